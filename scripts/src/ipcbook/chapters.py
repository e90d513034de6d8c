"""The chapters, found by their folders, and the settings that each declares."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .project import ROOT, Json, Problem, shown, unknown

LONGEST_LIST = 64


@dataclass(frozen=True)
class Chapter:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name[:2])

    @property
    def slug(self) -> str:
        return self.folder.name[3:]

    @cached_property
    def spec(self) -> Json:
        path = self.folder / "experiment.toml"
        spec = read_toml(path)
        for key in ("title", "cpus", "settings"):
            if key not in spec:
                raise Problem(f"{shown(path)} does not give {key!r}")
        for key in ("launches", "deadline"):
            if key not in spec["settings"]:
                raise Problem(f"{shown(path)} does not declare the setting {key!r}")
        return spec

    @property
    def locks(self) -> list[str]:
        """The files that pin the Python packages that its experiment needs."""
        paths = (self.folder / it for it in self.spec.get("locks", []))
        return [shown(path.resolve()) for path in paths]

    def result_path(self, edition: str) -> Path:
        return ROOT / "data" / edition / self.slug / "result.json"

    def summary_path(self, edition: str) -> Path:
        return self.result_path(edition).with_name("summary.json")

    def figure_path(self, edition: str, figure: str) -> Path:
        return ROOT / "figures" / edition / self.slug / f"{figure}.svg"

    def changes(self, changes: dict[str, str]) -> list[str]:
        """Those of the reader's changes that this chapter takes, as KEY=VALUE."""
        declared = self.spec["settings"]
        return [
            f"{key}={_checked(key, text, declared[key])}"
            for key, text in changes.items()
            if key in declared
        ]


def read_toml(path: Path) -> Json:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise Problem(f"{shown(path)} is not valid TOML: {error}") from None


def every() -> list[Chapter]:
    specs = ROOT.glob("chapters-code/[0-9][0-9]-*/experiment.toml")
    return [Chapter(spec.parent) for spec in sorted(specs)]


def find(name: str) -> Chapter:
    """Accepts `pipes`, `3`, `03`, `03-pipes`, or a path as a shell completes it."""
    wanted = Path(name).name.lower().removesuffix(".md")
    for chapter in every():
        folder = chapter.folder.name
        if wanted in (chapter.slug, str(chapter.number), folder[:2], folder):
            return chapter
    raise unknown("chapter", name, (chapter.slug for chapter in every()))


def select(names: list[str]) -> list[Chapter]:
    return list(dict.fromkeys(map(find, names))) or every()


def parse_changes(words: list[str], chapters: list[Chapter]) -> dict[str, str]:
    """Checks every `--set` now, so that a slip does not wait for a build."""
    known = sorted({key for chapter in chapters for key in chapter.spec["settings"]})
    changes = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals:
            raise Problem(f"--set takes KEY=VALUE, not {word!r}")
        if key not in known:
            raise unknown("setting", key, known)
        changes[key] = text
    for chapter in chapters:
        chapter.changes(changes)
    return changes


def _checked(key: str, text: str, declared: Json) -> str:
    if "choices" in declared:
        if text not in declared["choices"]:
            raise unknown(f"{key} setting", text, declared["choices"])
        return text
    if "range" not in declared:
        # The experiment runs in another folder, and no shell expands a ~ after an =.
        path = os.path.abspath(os.path.expanduser(text))
        if not os.path.isfile(path):
            raise Problem(f"setting {key}: there is no file {text!r}")
        return path
    low, high = declared["range"]
    is_list = isinstance(declared["default"], list)
    words = [word.strip() for word in text.split(",")] if is_list else [text]
    if len(words) > LONGEST_LIST:
        raise Problem(f"setting {key}: a list holds at most {LONGEST_LIST} numbers")
    for word in words:
        if is_list and re.fullmatch(r"0\d\d", word):
            raise Problem(
                f"setting {key}: commas separate the numbers of a list, so "
                f"{text!r} is ambiguous; write thousands as 1000 or 1_000"
            )
        if not re.fullmatch(r"\d(_?\d){0,18}", word) or not low <= int(word) <= high:
            raise Problem(
                f"setting {key}: {word!r} is not a whole number from {low} to {high}"
            )
    return ",".join(str(int(word)) for word in words)
