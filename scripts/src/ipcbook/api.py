"""Results and runs, for notebooks and scripts. The command line is built on the same.

The book's appendix on labs and notebooks has examples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from . import chapters, experiments, machine, results, summaries, tools
from .chapters import Chapter
from .progress import Progress
from .project import LOCAL, REFERENCE, Json, Problem, edition_name, unknown
from .report import Report, why_missing

SIZES = ("quick", "default", "full")


class Svg(str):
    """A figure, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Results:
    """One run of one chapter. Times are in nanoseconds, and rates are per second."""

    chapter: Chapter
    edition: str  # empty if it was not saved
    result: Json

    @cached_property
    def report(self) -> Report:
        return summaries.report_on(self.chapter, self.result)

    def names(self, containing: str = "") -> list[str]:
        return [name for name in self.report.values if containing in name]

    def samples(self, name: str) -> list[float]:
        """A value in each launch. If it was skipped, this is empty and says why."""
        if name in self.report.values:
            return list(self.report.values[name].launches)
        if not any(f"{name}.".startswith(f"{it}.") for it in self.report.missing):
            raise unknown("value", name, self.report.values)
        tools.say(f"{name} was not measured: {why_missing(name, self.report.missing)}.")
        return []

    def value(self, name: str) -> float:
        """The median over the launches, or NaN if it was skipped."""
        return self.report[name].median if self.samples(name) else float("nan")

    def sweep(self, pattern: str) -> dict[int, float]:
        """The medians of `size.{}.rtt_p50`, for each number that can stand for `{}`."""
        found = self.report.sweep(pattern).items()
        return {number: it.median for number, it in found if not it.missing}

    def histogram(self, case: str) -> dict[int, int]:
        """How many of a case's timed events took each number of nanoseconds."""
        if case not in self.report.cases:
            raise unknown("case", case, self.report.cases)
        return dict(self.report.histogram(case).buckets)

    def claims(self) -> dict[str, str]:
        return {it["sentence"]: it["verdict"] for it in self.report.claims.values()}

    def figure(self, name: str) -> Svg:
        if name not in self.report.figures:
            raise unknown("figure", name, self.report.figures)
        return Svg(summaries.drawn(*self.report.figures[name]))

    def __repr__(self) -> str:
        whose = f"the edition {self.edition}" if self.edition else "a trial, not saved"
        where = machine.describe(self.result["machine"])
        return f"<{self.chapter.slug}: {whose}; {where}>"


def load(chapter: str | int, edition: str | None = None) -> Results:
    """Saved results: by default your own if there are any, or else the reference."""
    found = chapters.find(str(chapter))
    nearest = LOCAL if found.result_path(LOCAL).exists() else REFERENCE
    edition = edition_name(edition or nearest)
    return Results(found, edition, results.load(found, edition))


def measure(
    chapter: str | int,
    *,
    only: str = "",
    size: str = "quick",
    cpus: str | None = None,
    edition: str = "",
    **settings: int | str | Sequence[int],
) -> Results:
    """Runs the cases whose names start with `only`. Without `edition`, nothing
    is saved."""
    sets = [
        f"{key}={it if isinstance(it, int | float | str) else ','.join(map(str, it))}"
        for key, it in settings.items()
    ]
    return next(measure_each([str(chapter)], edition, size, cpus, sets, only))


def measure_each(
    names: list[str],
    edition: str,
    size: str,
    cpus: str | None,
    sets: list[str],
    only: str = "",
) -> Iterator[Results]:
    """Builds all of these chapters, and then measures them in turn."""
    chosen = chapters.select(names)
    changes = chapters.parse_changes(sets, chosen)
    if size not in SIZES:
        raise unknown("size", size, SIZES)
    if edition and edition_name(edition) and only:
        raise Problem("an edition holds whole runs, so it cannot be given with `only`")
    options = [f"--only={only}"] + [f"--{size}"] * (size != "default")
    if cpus is not None:
        machine.check_pair(cpus)
        options += ["--cpus", cpus]
    tools.extend_path()
    programs = experiments.set_up(chosen, changes)

    for place, chapter in enumerate(chosen, start=1):
        command = [programs[chapter], *options]
        command += [f"--set={change}" for change in chapter.changes(changes)]
        title = chapter.slug + (f" ({place} of {len(chosen)})" if chosen[1:] else "")
        as_usual = size == "default" and not changes and not only
        progress = Progress(
            title, summaries.usual_seconds(chapter) if as_usual else None
        )
        tools.say(f"Measuring {title}. Leave the machine idle until it ends.")
        try:
            result = experiments.measure(chapter, command, size, progress)
        finally:
            progress.clear()
        if edition:
            if chapter.result_path(edition).exists():
                tools.say(f"This replaces the earlier result in the edition {edition}.")
            results.save(chapter, edition, result)
            summaries.save(chapter, edition)
        yield Results(chapter, edition, result)
