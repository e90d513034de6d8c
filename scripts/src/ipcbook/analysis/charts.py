"""What a figure shows, as plain data. `drawing` turns it into SVG."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from .formatting import write
from .measures import Measure

Grid = dict[str, dict[str, Measure]]
# A transport keeps its colour throughout the book. Markers and dashes differ as well,
# so that no figure depends on colour.
TRANSPORTS = {
    "pipe": "#2a86c8",
    "unix": "#009e73",
    "tcp": "#d55e00",
    "udp": "#cc79a7",
    "shared memory": "#c98a00",
}


class Histogram(NamedTuple):
    buckets: list[tuple[int, int]]  # nanoseconds and events, in rising order
    missing: str


class Axis(NamedTuple):
    label: str
    unit: str
    log: bool = True


class Point(NamedTuple):
    at: float  # its row, or its place along the horizontal axis
    value: float
    low: float
    high: float


@dataclass
class Chart:
    kind: Literal[
        "dots", "swarm", "stack", "lines", "curves", "bars", "points", "trace", "heat"
    ]
    values: Axis
    along: Axis | list[str]  # a horizontal axis, or the labels of the rows
    series: dict[str, list[Point]] = field(default_factory=dict)
    alt: list[str] = field(default_factory=list)  # the same, in words
    absent: dict[str, str] = field(default_factory=dict)  # what is left out, and why

    def add(self, series: str, at: float, where: str, measure: Measure) -> None:
        points = self.series.setdefault(series, [])
        label = ", ".join(filter(None, (series, where)))
        if measure.missing:
            self.absent[label] = measure.missing
        elif self.values.log and measure.median <= 0:
            self.absent[label] = "a logarithmic axis cannot show zero or less"
        else:
            points.append(Point(at, measure.median, *measure.interval))
            self.alt.append(f"{label}: {write(measure.median, self.values.unit)}")


def dots(values: Axis, grid: Grid) -> Chart:
    """A row for each row of the grid, with a marker and interval for each column."""
    return _by_rows(Chart("dots", values, list(grid)), grid)


def stack(values: Axis, grid: Grid) -> Chart:
    """A bar for each row, built from its columns. The last column is the whole."""
    return _by_rows(Chart("stack", values._replace(log=False), list(grid)), grid)


def _by_rows(chart: Chart, grid: Grid) -> Chart:
    for row, (label, cells) in enumerate(grid.items()):
        for column, measure in cells.items():
            chart.add(column, row, label, measure)
    return chart


def lines(
    along: Axis, values: Axis, sweeps: Mapping[str, Mapping[Any, Measure]]
) -> Chart:
    """A line for each sweep. One whose label starts with "model" has no markers.

    Sweeps labelled "X, theory", "X, simulated" and "X, measured" share a colour, and
    are drawn as a line, hollow markers and solid markers.
    """
    chart = Chart("lines", values, along)
    for label, sweep in sweeps.items():
        for at, measure in sweep.items():
            chart.add(label, at, write(at, along.unit), measure)
    return chart


def launches(values: Axis, measure: Measure, error: Measure) -> Chart:
    """Each launch by itself, with a bar of `error` on either side."""
    chart = Chart("points", values, Axis("launch", "count", log=False))
    if reason := measure.missing or error.missing:
        chart.absent["launches"] = reason
        return chart
    pairs = enumerate(zip(measure.launches, error.launches, strict=True), start=1)
    chart.series[""] = [Point(n, it, it - bar, it + bar) for n, (it, bar) in pairs]
    chart.alt = [write(it, values.unit) for it in measure.launches]
    return chart


def trace(
    along: Axis, values: Axis, readings: Mapping[float, float], missing: str
) -> Chart:
    """Single readings in order, drawn from zero so that steady ones look flat."""
    chart = Chart("trace", values._replace(log=False), along._replace(log=False))
    if missing:
        chart.absent[values.label] = missing
        return chart
    chart.series[""] = [Point(at, it, it, it) for at, it in readings.items()]
    least, most = (write(end(readings.values()), values.unit) for end in (min, max))
    chart.alt = [f"{len(readings)} readings, from {least} to {most}"]
    return chart


def heat_map(values: Axis, grid: Grid) -> Chart:
    """A coloured square for each cell. Rows and columns have the same labels."""
    chart = Chart("heat", values, list(grid))
    places = {label: place for place, label in enumerate(grid)}
    for row, cells in grid.items():
        for column, measure in cells.items():
            chart.add(row, places.get(column, 0), column, measure)
    return chart


def tails(label: str, histograms: dict[str, Histogram]) -> Chart:
    """For each time, the share of events that took at least that long."""
    chart = Chart("curves", Axis("share at least this slow", "fraction"), _time(label))
    for name, shares in _shares(chart, histograms, bins_per_decade=100).items():
        slowest_first = sorted(shares, reverse=True)
        totals = accumulate(shares[time] for time in slowest_first)
        pairs = zip(slowest_first, totals, strict=True)
        chart.series[name] = [Point(time, it, it, it) for time, it in pairs]
    return chart


def histogram(label: str, events: Histogram, marks: dict[str, Measure]) -> Chart:
    """Bars for the events, and an upright line at each mark."""
    chart = Chart("bars", Axis("share of events", "fraction", log=False), _time(label))
    for shares in _shares(chart, {"events": events}, bins_per_decade=20).values():
        chart.series[""] = [Point(time, it, it, it) for time, it in shares.items()]
    for name, mark in marks.items():
        if not mark.missing and mark.median > 0:
            chart.series[name] = [Point(mark.median, 0, 0, 0)]
            chart.alt.append(f"{name}: {write(mark.median, 'ns')}")
    return chart


def _time(label: str) -> Axis:
    return Axis(label, "ns")


def _shares(
    chart: Chart, histograms: dict[str, Histogram], bins_per_decade: int
) -> dict[str, dict[float, float]]:
    """Regroups events into bins of equal width on a logarithmic axis."""
    found = {}
    for name, (buckets, missing) in histograms.items():
        if not buckets:
            chart.absent[name] = missing or "no events were timed"
            continue
        bins: Counter[int] = Counter()
        for time, events in buckets:
            bins[round(bins_per_decade * math.log10(max(time, 1)))] += events
        found[name] = {
            10 ** (index / bins_per_decade): events / bins.total()
            for index, events in sorted(bins.items())
        }
        fastest, slowest = (write(buckets[end][0], "ns") for end in (0, -1))
        chart.alt.append(f"{name}: from {fastest} to {slowest}")
    return found
