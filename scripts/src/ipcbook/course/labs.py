"""The labs, their files, and a student's record of each."""

import hashlib
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..workspace import chapters
from ..workspace.chapters import Chapter, read_toml
from ..workspace.project import LOCAL, ROOT, Json, Problem, unknown
from . import student_files

LANGUAGES = {"python": ".py", "c": ".c", "rust": ".rs"}
PROJECT, LARGEST_CODE = "project", 2**18


@dataclass(frozen=True)
class Lab:
    """One lab, in one language. A chapter may have a `main` lab after its first."""

    home: Path  # the chapter's folder, or the project's
    language: str
    main: bool = False

    @property
    def slug(self) -> str:
        return self.home.name.split("-", 1)[-1]

    @property
    def name(self) -> str:
        return self.slug + "-main" * self.main

    @property
    def folder(self) -> Path:
        return self.home / ("lab/main" if self.main else "lab")

    @cached_property
    def spec(self) -> Json:
        return read_toml(self.folder / "lab.toml")

    @property
    def work(self) -> Path:
        name = Path(self.spec["file"]).with_suffix(LANGUAGES[self.language])
        return self.home / "work" / name

    def source(self, name: str) -> Path:
        """`starter` or `solution`."""
        return self.folder / f"{name}{LANGUAGES[self.language]}"

    def starter(self) -> bytes:
        """A task that serves several languages stands once, in lab.toml."""
        code = self.source("starter").read_bytes()
        if "task" not in self.spec:
            return code
        lines = [f"{self.spec['title']}.", "", *self.spec["task"].splitlines()]
        task = "\n".join(
            textwrap.fill(it, 85, subsequent_indent="  " * it.startswith("- "))
            for it in lines
        )
        if self.language == "python":
            return f'"""{task}\n"""\n\n'.encode() + code
        comment = "".join(f"// {it}".rstrip() + "\n" for it in task.splitlines())
        return f"{comment}\n".encode() + code

    @cached_property
    def check_digest(self) -> str:
        files = sorted([*self.folder.glob("check.*"), *self.folder.glob("inside.py")])
        return digest(b"".join(it.read_bytes() for it in files))

    @property
    def record_path(self) -> Path:
        name = f"lab-{self.language}" if "task" in self.spec else "lab"
        return ROOT / "data" / LOCAL / self.slug / f"{name}.json"

    def record(self) -> Json:
        """How the last check went, and how many checks and hints there have been."""
        found = {"passed": False, "checks": 0, "hints": 0}
        found |= student_files.read(self.record_path)
        if not is_record(found):
            raise student_files.damaged(self.record_path)
        return found


def digest(code: bytes) -> str:
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()[:16]


def is_record(it: object) -> bool:
    match it:
        case {"passed": bool(), "checks": int(checks), "hints": int(hints)}:
            return 0 <= checks < 10**6 and 0 <= hints < 10**6
    return False


def within(home: Path) -> list[Lab]:
    found = (Lab(home, it, main) for main in (False, True) for it in LANGUAGES)
    return [it for it in found if it.source("starter").exists()]


def of(chapter: Chapter) -> list[Lab]:
    if not (found := within(chapter.folder)):
        raise Problem(f"the chapter {chapter.slug} has no lab")
    return found


def every() -> list[Lab]:
    homes = [it.folder for it in chapters.every()] + [ROOT / "chapters-code" / PROJECT]
    return [lab for home in homes for lab in within(home)]


def find(name: str, main: bool = False, language: str | None = None) -> Lab:
    """The first that fits, so a language that the warm-up lacks means the main lab."""
    name, main = name.removesuffix("-main"), main or name.endswith("-main")
    if name == PROJECT:
        labs = within(ROOT / "chapters-code" / PROJECT)
    else:
        labs = of(chapters.find(name))
    labs = [it for it in labs if it.main >= main] or labs
    if language and not any(it.language == language for it in labs):
        choices = dict.fromkeys(it.language for it in labs)
        raise unknown("version of that lab in", language, choices)
    return next(it for it in labs if language in (None, it.language))
