"""Lays a table out with several editions side by side, for the page or the terminal."""

from typing import NamedTuple

from ..workspace.project import Json
from .formatting import write, write_interval
from .report import why_missing


class Cell(NamedTuple):
    text: str
    detail: str = ""  # a row's method, or a value's interval


class Layout(NamedTuple):
    head: list[str]
    groups: list[list[list[Cell]]]  # the lines that belong to each row
    labels: int  # how many columns at the left hold words
    notes: list[str]


def cell(summary: Json, name: str) -> Cell | None:
    value = summary["values"].get(name)
    if value is None:
        return None
    interval = write_interval(value["low"], value["high"], value["unit"])
    return Cell(write(value["value"], value["unit"]), interval)


def words(summary: Json, name: str) -> str:
    found = cell(summary, name)
    return found.text if found else "not measured"


def names_in(table: Json) -> list[str]:
    return [name for row in table["rows"] for name in row["cells"]]


def lay_out(
    name: str, table: Json, editions: dict[str, Json], published: dict[str, Json]
) -> Layout:
    """One column of values gets a column per source. More get a line per source."""
    cited = {
        label: source
        for label, source in published.items()
        if any(it in source["values"] for it in names_in(table))
    }
    sources = editions | cited
    reasons: list[str] = []

    def shown(label: str, name: str) -> Cell:
        if found := cell(sources[label], name):
            return found
        if "missing" not in sources[label]:  # it never set out to have every value
            return Cell("")
        reason = why_missing(name, sources[label]["missing"])
        if reason not in reasons:
            reasons.append(reason)
        return Cell(f"[{reasons.index(reason) + 1}]")

    across = len(table["columns"]) == 1 or len(sources) == 1
    methods = {row["method"] for row in table["rows"]}
    common = methods.pop() if len(methods) == 1 else ""
    groups = []
    for row in table["rows"]:
        title = Cell(row["label"], "" if common else row["method"])
        lines = {it: [shown(it, cell) for cell in row["cells"]] for it in sources}
        if across:
            groups.append([[title, *(it for line in lines.values() for it in line)]])
        else:
            filled = [[Cell(k), *v] for k, v in lines.items() if any(c.text for c in v)]
            first, *rest = filled or [[Cell("")] * (1 + len(row["cells"]))]
            groups.append([[title, *first], *([Cell(""), *it] for it in rest)])

    corner, columns = table.get("corner", ""), table["columns"]
    if len(sources) == 1:
        head = [corner, *columns]
    else:
        head = [*columns, *sources] if across else [corner, "", *columns]
    notes = [f"Every row: {common}."] if common else []
    for label, summary in editions.items():
        if state := summary.get("tables", {}).get(name, {}).get("state"):
            notes.append(
                f"{label}: {state[0].lower()}{state[1:]}" if len(sources) > 1 else state
            )
    notes += [f"[{n}] No value: {it}." for n, it in enumerate(reasons, start=1)]
    notes += [
        f"{label}: {it['credit']}, on {it['machine']}; {it['method']}."
        for label, it in cited.items()
    ]
    return Layout(head, groups, 1 if across else 2, notes)
