"""What a chapter's report.py works with: measures in; claims and figures out."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from ..workspace.project import Json
from . import charts
from .charts import Axis, Chart, Grid, Histogram
from .claims import judge, worst
from .formatting import split_unit, write
from .measures import Measure

NOT_IN_RUN = "this run did not include"
BARS = "Bars span the interval."


def why_missing(name: str, reasons: dict[str, str]) -> str:
    """The reason recorded for a value, or else for the case that it belongs to."""
    parts = name.split(".")
    owners = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next(filter(None, map(reasons.get, owners)), f"{NOT_IN_RUN} {name}")


class Report:
    """Every metric of every case is already a value, called `CASE.METRIC`."""

    def __init__(self, result: Json) -> None:
        self.settings: Json = result["settings"]
        self.cases: Json = result["cases"]
        self.values: dict[str, Measure] = {}
        self.missing: dict[str, str] = {}
        self.claims: Json = {}
        self.exact: set[str] = set()  # the claims that every launch must bear out
        self.evidence: list[Measure] = []  # what the other claims rest on
        self.costs: Json = {}
        self.tables: Json = {}
        self.figures: dict[str, tuple[str, Chart]] = {}
        for name, case in self.cases.items():
            if "skipped" in case:
                self.missing[name] = case["skipped"]
                continue
            for metric, launches in case["metrics"].items():
                reason = case["missing"].get(metric, "")
                measure = Measure(
                    "", "count", tuple(launches), reason, frozenset([name])
                )
                self.value(f"{name}.{metric}", measure)

    def __getitem__(self, name: str) -> Measure:
        return self.values.get(name) or Measure(
            name, missing=why_missing(name, self.missing)
        )

    def value(self, name: str, measure: Measure) -> Measure:
        """Names a measure, for pages and tables. The name ends in its unit."""
        name, unit = split_unit(name)
        if measure.missing:
            self.missing[name] = measure.missing
        else:
            self.values[name] = replace(measure, name=name, unit=unit)
        return self[name]

    def sweep(self, pattern: str) -> dict[int, Measure]:
        """`size.{}.rtt_p50` at each number that the run put in place of `{}`."""
        start = re.escape(pattern.partition("{}")[0]) + r"(\d+)(\.|$)"
        matches = (re.match(start, name) for name in [*self.cases, *self.values])
        numbers = sorted({int(match[1]) for match in matches if match})
        return {number: self[pattern.format(number)] for number in numbers}

    def sweeps(
        self, rows: dict[str, str], pattern: str
    ) -> dict[str, dict[int, Measure]]:
        """A sweep for each label. Its name fills `{row}` in `size.{row}.{}.rtt_p50`."""
        return {
            label: self.sweep(pattern.replace("{row}", row))
            for label, row in rows.items()
        }

    def grid(self, rows: dict[str, str], columns: dict[str, str]) -> Grid:
        """Both map labels to names. Each row's name fills each column's `{}`."""
        return {
            label: {head: self[cell.format(row)] for head, cell in columns.items()}
            for label, row in rows.items()
        }

    def histogram(self, case: str) -> Histogram:
        """Every timed event of a case, from all its launches together."""
        events = self[f"{case}.events"]
        buckets = [] if events.missing else self.cases[case]["histogram"]
        return Histogram(buckets, events.missing)

    def table(
        self,
        name: str,
        caption: str,
        grid: Grid | dict[str, str],
        columns: dict[str, str] | None = None,
    ) -> None:
        """Takes a grid, or the rows and columns that `grid` would make one from."""
        if columns is not None:
            grid = self.grid(cast(dict[str, str], grid), columns)
        grid = cast(Grid, grid)
        rows = []
        for label, cells in grid.items():
            names = [measure.name for measure in cells.values()]
            cases = {name.rpartition(".")[0] for name in names} & self.cases.keys()
            methods = {self.cases[case]["method"] for case in cases}
            method = methods.pop() if len(methods) == 1 else ""
            rows.append({"label": label, "method": method, "cells": names})
        heads = list(next(iter(grid.values()), {}))
        self.tables[name] = {"caption": caption, "columns": heads, "rows": rows}

    def sweep_table(
        self,
        name: str,
        caption: str,
        along: Axis,
        sweeps: Mapping[str, Mapping[Any, Measure]],
        across: bool = False,
    ) -> None:
        """A column for each sweep, or a row if `across`. All have the same numbers."""
        grid: Grid = {}
        for label, sweep in sweeps.items():
            for at, measure in sweep.items():
                where = write(at, along.unit)
                row, column = (label, where) if across else (where, label)
                grid.setdefault(row, {})[column] = measure
        self.table(name, caption, grid)
        self.tables[name]["corner"] = "" if across else along.label

    def figure(self, name: str, caption: str, chart: Chart) -> None:
        self.figures[name] = caption, chart

    def dots(self, name: str, caption: str, values: Axis, grid: Grid) -> None:
        """A figure of `charts.dots`, whose caption goes on to explain the bars."""
        self.figure(name, f"{caption} {BARS}", charts.dots(values, grid))

    def lines(
        self,
        name: str,
        caption: str,
        along: Axis,
        values: Axis,
        sweeps: Mapping[str, Mapping[Any, Measure]],
    ) -> None:
        """A figure of `charts.lines`, whose caption goes on to explain the bars."""
        self.figure(name, f"{caption} {BARS}", charts.lines(along, values, sweeps))

    def cost(self, label: str, name: str, transport: str = "") -> None:
        """Puts a time in the book's opening figure, in its transport's colour."""
        self.costs[name] = {"label": label, "transport": transport}

    def claim(
        self,
        name: str,
        sentence: str,
        measure: Measure | list[Measure],
        *,
        above: float = -math.inf,
        below: float = math.inf,
        exactly: float | None = None,
        within: float | None = None,
        otherwise: str,
    ) -> None:
        """`otherwise` tells a reader for whom it fails what usually causes that.

        `within=0.25` is for a ratio that should be near 1: above 0.75 and below 1.25.
        A claim about several measures gets the worst of their verdicts.
        """
        if name in self.claims:
            raise ValueError(f"claim {name} is made twice, so one could never fail")
        if within is not None:
            above, below = max(above, 1 - within), min(below, 1 + within)
        low, high = (above, below) if exactly is None else (exactly, exactly)
        if math.isinf(low) and math.isinf(high):
            raise ValueError(f"claim {name} has no bound, so it could never fail")
        measures = measure if isinstance(measure, list) else [measure]
        if exactly is None:
            self.evidence += (it for it in measures if not it.missing)
        else:
            self.exact.add(name)
        measure = worst(measures, low, high)
        verdict = judge(measure, low, high, otherwise)
        self.claims[name] = {"sentence": sentence, "formula": measure.name, **verdict}
