"""A class list, as a gradebook exports it."""

import csv
import io
import json
import re
from collections import defaultdict
from pathlib import Path

from ..workspace.project import Problem
from .inbox import plain

LARGEST_FILE = 4 * 2**20


class Roster:
    """A row of headings, and a row for each student. Any cell may serve as a label."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > LARGEST_FILE:
            raise Problem(f"{path} is larger than a roster may be (4 MiB)")
        data = path.read_bytes()
        try:
            text = data.decode(json.detect_encoding(data))  # by its byte-order mark
            first = next(
                (it for it in text.splitlines() if re.search("[,;\t].", it)), ""
            )
            delimiter = max(",;\t", key=first.count)
            lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            rows = [
                [cell.strip() for cell in it] for it in lines if "".join(it).strip()
            ]
        except (UnicodeError, csv.Error):
            raise Problem(f"{path} is not a CSV in UTF-8; save it as one") from None
        filled = [sum(map(bool, it)) > 1 for it in rows]
        rows = rows[filled.index(True) :] if any(filled) else rows  # past any titles
        if not rows[1:]:
            raise Problem(f"{path} needs a row of headings, and one for each student")
        self.head, *self.rows = rows
        self._rows_with = defaultdict[str, set[int]](set)
        for number, row in enumerate(self.rows):
            if any(row[len(self.head) :]):
                fault = f"the row of {row[0]!r} has more cells than the first row"
                raise Problem(f"{path}: {fault}, which should be the headings")
            row[:] = (row + [""] * len(self.head))[: len(self.head)]
            for cell in row:
                self._rows_with[_key(cell)].add(number)

    def rows_for(self, label: str) -> set[int]:
        return self._rows_with.get(_key(label), set())

    def who(self, label: str) -> int | str:
        """The row, if just one has this label."""
        rows = self.rows_for(label)
        return min(rows) if len(rows) == 1 else plain(label)


def _key(cell: str) -> str:
    """A spreadsheet drops the zeros in front of a number, or adds one after it."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", plain(cell))
