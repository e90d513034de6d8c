"""`ipcbook merge`: a folder of submissions becomes a table and a page."""

from collections.abc import Iterator
from pathlib import Path

from ..workspace import chapters
from ..workspace.chapters import Chapter
from ..workspace.project import COMMAND, Problem, replace_file
from . import class_page, inbox, labs, predictions, sheets
from .inbox import Student
from .sheets import as_text
from .submissions import Answer, Work

UNITS = {"ns": "ns", "per_s": "per second", "bytes_per_s": "bytes per second"}


def merge(folder: Path, output: Path | None) -> None:
    output = output or folder / "merged"
    students, notes = inbox.gather(folder, output)
    if not students:
        raise Problem(f"found no submission that could be read in {str(folder)!r}")
    known, names = chapters.every(), dict.fromkeys(it.name for it in labs.every())
    rows = [dict(_cells(it, known, [*names])) for it in students]
    book, page = output / "gradebook.csv", output / "class.html"
    sheets.save(book, [rows[0].keys(), *(it.values() for it in rows)])
    replace_file(page, class_page.render(students, notes, known))
    print(f"Merged {len(students)} into {book} and {page}.")
    print(f"Every outcome is self-reported. `{COMMAND} grade` checks the labs itself.")


def _cells(
    student: Student, known: list[Chapter], lab_names: list[str]
) -> Iterator[tuple[str, object]]:
    """The first edition's columns keep their places, and the rest follow."""
    label, submitted, _, work, answers, _ = student.work
    best = {
        k.name: it for k, it in sorted(answers.items(), key=lambda it: it[1].passed)
    }
    runs = [it.run for it in work.values() if it.run]
    nothing = Work(None, {}, {}, {})
    yield "label", as_text(label)
    yield "file", as_text(student.file)
    yield "submitted (UTC)", submitted
    yield "labs passed (self-reported)", sum(it.passed for it in best.values())
    yield "chapters run", sum(not it.partial for it in runs)
    for slug in (it.slug for it in known):
        run, _, _, guesses = work.get(slug, nothing)
        yield from _lab_cells(slug, best.get(slug))
        yield f"{slug} run", ("partial" if run.partial else run.size) if run else ""
        early = sum(it["before_run"] for it in guesses.values())
        yield f"{slug} predictions", early if slug in work else ""
    for name in lab_names:
        yield from _lab_cells(name, best.get(name))
    yield "notes", as_text("; ".join(student.notes))
    yield "CPU", as_text("; ".join(dict.fromkeys(it.cpu for it in runs)))
    yield "virtual machine", "yes" if any(it.virtual for it in runs) else ""
    disturbed = (slug for slug, it in work.items() if it.run and it.run.disturbed)
    yield "disturbed runs", " ".join(disturbed)
    for chapter in known:
        _, values, _, guesses = work.get(chapter.slug, nothing)
        for name, asked in predictions.questions(chapter).items():
            what, unit = (
                f"{chapter.slug} {name}",
                UNITS.get(asked["unit"], asked["unit"]),
            )
            yield f"{what} guessed ({unit})", guesses.get(name, {}).get("value", "")
            yield f"{what} measured ({unit})", values.get(name, "")


def _lab_cells(name: str, answer: Answer | None) -> Iterator[tuple[str, object]]:
    outcome = "passed" if answer and answer.passed else "not passed" * bool(answer)
    if answer and answer.passed and answer.other_check:
        outcome = "passed a different check"
    yield f"{name} lab", outcome
    yield f"{name} hints", answer.hints if answer else ""
