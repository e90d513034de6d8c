"""`ipcbook grade`: runs this copy's checks on the code in a class's submissions."""

import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..measuring.machine import usable_cpus
from ..workspace import toolchain
from ..workspace.console import paragraph, say
from ..workspace.project import ROOT, Json, Problem, replace_file
from . import checking, inbox, labs, sheets
from .checking import Verdict
from .inbox import Student
from .labs import Lab
from .roster import Roster
from .sheets import as_text

Verdicts = dict[tuple[Lab, bytes], Verdict]


class Marked(NamedTuple):
    student: Student
    verdicts: dict[str, Verdict]  # by lab
    unverified: list[str]  # passes that are claimed, with no code to check


def grade(
    folder: Path, seed: int, roster_file: Path | None, chosen: str, output: Path | None
) -> None:
    toolchain.require_a_usable_path(ROOT)
    output = output or folder / "graded"
    roster = Roster(roster_file) if roster_file else None
    names = [labs.find(it).name for it in chosen.replace(",", " ").split()]
    who = roster.who if roster else inbox.plain
    students, notes = inbox.gather(folder, output, who, besides=roster_file)
    if not students:
        # Gradescope has to be able to tell a student what was wrong with their file.
        words = (
            "\n".join(f"{name}: {it}." for name, it in notes) or "No file was found."
        )
        _save(output / "results.json", {"score": 0, "output": words})
        raise Problem(f"found no submission that could be read in {str(folder)!r}")
    tried = {lab.name for it in students for lab in it.work.answers}
    names = [
        *dict.fromkeys(names or (it.name for it in labs.every() if it.name in tried))
    ]
    verdicts = _check_all(students, names, seed)
    marked = [_mark(it, names, verdicts) for it in students]

    sheets.save(output / "marks.csv", _rows(marked, names, roster))
    for stale in [*output.glob("students/*/results.json"), output / "results.json"]:
        stale.unlink(missing_ok=True)
    for it in marked:
        _save(
            output / "students" / _folder_name(it.student) / "results.json",
            _results(it),
        )
    if len(marked) == 1:
        _save(output / "results.json", _results(marked[0]))
    print(f"Students graded: {len(marked)}. Labs: {len(names)}. Seed: {seed}.")
    print(f"The marks are in {output / 'marks.csv'}, and the feedback is beside them.")


def _check_all(students: list[Student], names: list[str], seed: int) -> Verdicts:
    """Code that several have handed in is run once."""
    answers = (it for student in students for it in student.work.answers.items())
    jobs = {
        (lab, it.code): None for lab, it in answers if it.code and lab.name in names
    }
    say(f"Running {len(jobs)} pieces of students' code. {checking.weakness()}".strip())

    def check(job: tuple[Lab, bytes]) -> Verdict:
        with tempfile.NamedTemporaryFile(suffix=job[0].work.suffix) as file:
            Path(file.name).write_bytes(job[1])
            return checking.check(job[0], Path(file.name), seed, for_marks=True)

    # A check spends part of its time asleep, so there are more of them than CPUs.
    verdicts, pool = Verdicts(), ThreadPoolExecutor(2 * len(usable_cpus()))
    try:
        for job, verdict in zip(jobs, pool.map(check, jobs), strict=True):
            verdicts[job] = verdict
            if len(verdicts) % 50 == 0:
                say(f"Checked {len(verdicts)} of {len(jobs)}.")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return verdicts


def _mark(student: Student, names: list[str], verdicts: Verdicts) -> Marked:
    """Of a lab that was done in two languages, the better counts."""
    found, unverified = {}, []
    for name in names:
        answers = {k: it for k, it in student.work.answers.items() if k.name == name}
        checked = [verdicts[lab, it.code] for lab, it in answers.items() if it.code]
        no_code = Verdict(False, "There is no code for this lab in the submission.")
        found[name] = max(checked, default=no_code)
        if not found[name].passed and any(it.passed for it in answers.values()):
            if checked:
                student.notes.append(f"claims a pass of {name}, and fails it here")
                paragraph(f"{student.file}: {student.notes[-1]}.", "  ")
            else:
                unverified.append(name)
    return Marked(student, found, unverified)


def _rows(
    marked: list[Marked], names: list[str], roster: Roster | None
) -> list[list[object]]:
    head = ["label", "status", "total", *names, "self-reported passes"]
    head += ["file", "submitted (UTC)", "notes"]

    def cells(it: Marked) -> list[object]:
        work, marks = it.student.work, [int(it.verdicts[name].passed) for name in names]
        if (
            work.format == 1
        ):  # nothing was checked, so a zero would be as false as a one
            scores: list[object] = ["self-reported", *[""] * (1 + len(names))]
        else:
            scores = ["checked", sum(marks), *marks]
        rest = " ".join(it.unverified), it.student.file, work.submitted
        rest_too = [*rest, "; ".join(it.student.notes)]
        return [as_text(work.label), *scores, *map(as_text, rest_too)]

    if not roster:
        return [[*head], *map(cells, marked)]
    enrolled = {roster.who(it.student.work.label): it for it in marked}
    rows: list[list[object]] = [[*map(as_text, roster.head), *head]]
    absent = ["", "no submission", *[0] * (1 + len(names)), "", "", "", ""]
    for number, row in enumerate(roster.rows):
        theirs = cells(enrolled.pop(number)) if number in enrolled else absent
        if "Points Possible" in row:  # Canvas's second row, which is no student
            theirs = ["", "", len(names), *[1] * len(names), "", "", "", ""]
        rows.append([*map(as_text, row), *theirs])
    for it in enrolled.values():
        label = it.student.work.label
        where = "in several rows of" if roster.rows_for(label) else "not on"
        it.student.notes.append(f"{label!r} is {where} the roster")
        paragraph(f"{it.student.file}: {it.student.notes[-1]}.", "  ")
        rows.append([*[""] * len(roster.head), *cells(it)])
    return rows


def _results(marked: Marked) -> Json:
    """In Gradescope's format. The student reads it, so it names no other student."""
    work = marked.student.work
    tests = [
        {
            "name": name,
            "score": int(it.passed),
            "max_score": 1,
            "status": "passed" if it.passed else "failed",
            "output": it.words,
            "output_format": "text",
        }
        for name, it in marked.verdicts.items()
    ]
    remarks = [f"The submission of {work.label}.", *(f"{it}." for it in work.faults)]
    if work.format == 1:
        remarks.append(
            "It is self-reported, with no code. Update the book, and submit again."
        )
    return {
        "score": sum(it.passed for it in marked.verdicts.values()),
        "output": "\n".join(remarks),
        "output_format": "text",
        "tests": tests,
    }


def _folder_name(student: Student) -> str:
    label = inbox.plain(student.work.label)
    if re.fullmatch(r"[a-z0-9][a-z0-9@._-]*", label):
        return label
    return f"{re.sub(r'[^a-z0-9]+', '_', label)[:40]}+{labs.digest(label.encode())[:8]}"


def _save(path: Path, results: Json) -> None:
    replace_file(path, json.dumps(results, indent=1) + "\n")
