"""A folder of submissions: each student's latest, and notes for the instructor."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..workspace import chapters
from ..workspace.console import paragraph
from ..workspace.project import Problem
from . import labs, likeness, submissions
from .submissions import Submission

OUR_FILES = re.compile(r"class\.html|(gradebook|marks).*\.csv|results\.json")


@dataclass
class Student:
    file: str
    work: Submission
    notes: list[str] = field(default_factory=list)


def plain(label: str) -> str:
    """The same for labels that differ only in how they were typed."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def gather(
    folder: Path,
    output: Path,
    who: Callable[[str], object] = plain,
    besides: Path | None = None,
) -> tuple[list[Student], list[tuple[str, str]]]:
    """The students, in order of label, and a note on each file that needs one."""
    if not folder.is_dir():
        raise Problem(f"there is no folder {str(folder)!r}")
    known, every_lab = {it.slug: it for it in chapters.every()}, labs.every()
    files, notes = defaultdict[object, list[Student]](list), []
    ours = [it.resolve() for it in (output, folder / "merged", folder / "graded")]
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        hidden = any(it.startswith(".") for it in name.split("/"))
        made_here = any(map(path.parent.resolve().is_relative_to, ours))
        is_folder = path.is_dir() and not path.is_symlink()
        if hidden or is_folder or (made_here and OUR_FILES.fullmatch(path.name)):
            continue
        if besides and path.resolve() == besides.resolve():
            continue
        try:
            if path.is_symlink() or not path.is_file():
                raise ValueError("it is not an ordinary file")
            work = submissions.read(path, known, every_lab)
            files[who(work.label)].append(Student(name, work, [*work.faults]))
        except (ValueError, OSError) as fault:
            notes.append((name, f"left out, {getattr(fault, 'strerror', fault)}"))
    students = []
    for theirs in files.values():
        students.append(latest := max(theirs, key=lambda it: it.work.submitted))
        for it in (it for it in theirs if it is not latest):
            if it.work[3:] == latest.work[3:]:
                notes.append((it.file, f"left out, a duplicate of {latest.file}"))
            else:
                notes.append((it.file, f"left out, replaced by {latest.file}"))
                latest.notes.append(f"replaces {it.file}")
    students.sort(key=lambda it: plain(it.work.label))
    for student, alike in zip(
        students, likeness.notes([it.work for it in students]), strict=True
    ):
        student.notes += alike
    notes += [(it.file, "; ".join(it.notes)) for it in students if it.notes]
    for name, note in notes:
        paragraph(f"{name}: {note}.", "  ")
    return students, notes
