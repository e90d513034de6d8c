"""CSV files that a spreadsheet will open."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from ..workspace.project import replace_file


def save(path: Path, rows: Iterable[Iterable[object]]) -> None:
    csv.writer(text := io.StringIO()).writerows(rows)
    content = "\ufeff" + text.getvalue()  # with this mark, spreadsheets read UTF-8
    if path.exists() and path.read_bytes() != content.encode():
        # It may have marks typed into it.
        names = (path.with_stem(f"{path.stem}-earlier-{n}") for n in itertools.count(1))
        kept = path.rename(next(it for it in names if not it.exists()))
        print(f"The earlier {path.name} is kept as {kept}.")
    replace_file(path, content)


def as_text(words: str) -> str:
    """An apostrophe keeps a spreadsheet from running a formula.

    Nothing else gets one, or a gradebook would not know its own student numbers.
    """
    words = re.sub(r"[\x00-\x1f]", " ", words)
    return re.sub(r"""(?:^|(?<=[;,]))(?=[\s"]*[=+@-])""", "'", words)  # or split there
