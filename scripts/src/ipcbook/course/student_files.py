"""A student's own small files: predictions, records of labs, and working copies."""

import json
from pathlib import Path

from ..workspace.project import Json, Problem, replace_file, shown

FORMAT = 1


def read(path: Path) -> Json:
    """Nothing, if there is no such file."""
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        version = record.pop("format")
        if version > FORMAT:
            fault = f"has a newer format, {version}"
            raise Problem(f"{shown(path)} {fault}; update the book")
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise damaged(path) from None
    return dict(record)


def damaged(path: Path) -> Problem:
    return Problem(f"{shown(path)} is damaged; delete it, and record it again")


def write(path: Path, record: Json) -> None:
    replace_file(path, json.dumps({"format": FORMAT, **record}, indent=1) + "\n")


def create_once(path: Path, content: bytes) -> bool:
    """Whether it had to make the file. Whatever is there already is left alone."""
    path.parent.mkdir(exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
