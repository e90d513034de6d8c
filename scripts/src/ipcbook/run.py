"""`ipcbook run` and `ipcbook report`."""

from concurrent.futures import Future
from threading import Thread

from . import book, chapters, experiments, machine, results, summaries, terminal, tools
from .chapters import Chapter
from .progress import Progress
from .project import REFERENCE, Problem, editions, unknown


def run(
    names: list[str], edition: str, size: str, cpus: str | None, sets: list[str]
) -> None:
    chosen = chapters.select(names)
    changes = chapters.parse_changes(sets, chosen)
    options = [] if size == "default" else [f"--{size}"]
    if cpus is not None:
        machine.check_pair(cpus)
        options += ["--cpus", cpus]
    programs = _set_up(chosen)
    for chapter in chosen:
        if chapter.spec.get("extras", {}).get("when") in chapter.changes(changes):
            experiments.install_extras(chapter)

    for place, chapter in enumerate(chosen, start=1):
        command = [programs[chapter], *options]
        command += [f"--set={change}" for change in chapter.changes(changes)]
        title = chapter.slug + (f" ({place} of {len(chosen)})" if chosen[1:] else "")
        usual = usual_seconds(chapter) if size == "default" and not changes else None
        progress = Progress(title, usual)
        tools.say(f"Measuring {title}. Leave the machine idle until it ends.")
        try:
            result = experiments.measure(chapter, command, size, progress)
        finally:
            progress.clear()
        if chapter.result_path(edition).exists():
            tools.say(f"This replaces the earlier result in the edition {edition}.")
        results.save(chapter, edition, result)
        summaries.save(chapter, edition)
        terminal.show(chapter, edition)
    if not names:
        book.build(edition)


def usual_seconds(chapter: Chapter) -> float | None:
    summary = summaries.load(chapter, REFERENCE)
    return summary["seconds"] if summary else None


def _set_up(chosen: list[Chapter]) -> dict[Chapter, str]:
    """Everything is built before anything is measured. pip works while cargo does."""
    tools.require_rust()
    installed: Future[None] = Future()

    def install() -> None:
        try:
            tools.install_python_packages()
            for lock in dict.fromkeys(lock for it in chosen for lock in it.locks):
                tools.install_python_packages(lock)
            installed.set_result(None)
        except Exception as error:
            installed.set_exception(error)

    Thread(target=install, daemon=True).start()  # a daemon does not hold up Ctrl-C
    programs = {}
    for chapter in chosen:
        tools.say(
            f"Building {chapter.slug}. The first time, this can take a minute or two."
        )
        programs[chapter] = str(experiments.build(chapter))
    installed.result()
    return programs


def report(names: list[str], edition: str | None) -> None:
    """Remakes summaries and figures. One damaged result does not hold up the others."""
    if edition and edition not in editions():
        raise unknown("edition", edition, editions())
    problems = []
    for chapter in chapters.select(names):
        for each in [edition] if edition else editions():
            if chapter.result_path(each).exists() or (names and edition):
                try:
                    summaries.save(chapter, each)
                    print(f"{each}/{chapter.slug}: summary and figures are up to date")
                except Problem as problem:
                    problems.append(str(problem))
    if problems:
        raise Problem("\nerror: ".join(problems))
