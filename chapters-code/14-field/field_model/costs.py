"""What one option costs at any size and after any idle spell, from its measurements."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence

SIZES = (32, 4096, 65_536, 1_200_000)
GAPS_US = (0, 20, 100, 400, 2_000, 10_000)
SPELLS = ("call_p50", *(f"after.{gap}" for gap in GAPS_US[1:]))
NEEDS = [f"{size}.{it}" for size in SIZES for it in (*SPELLS, "call_p90", "cpu", "rtt")]
# A sleeper that seldom slept in the hot loop has a tail there that is all wake-ups.
LONGEST_TAIL = 2
ALONG = [math.log(10_000 + 1_000 * gap) for gap in GAPS_US]

Measured = Mapping[str, float]  # the values that NEEDS names, and any others


def between(xs: Sequence[float], ys: Sequence[float], x: float) -> float:
    """Along straight lines between the points, and along the last line past the end."""
    right = min(max(bisect(xs, x), 1), len(xs) - 1)
    share = max(x - xs[right - 1], 0) / (xs[right] - xs[right - 1])
    return ys[right - 1] + share * (ys[right] - ys[right - 1])


def sizes_of(measured: Measured) -> list[int]:
    return sorted(int(it.split(".")[0]) for it in measured if it.endswith(".call_p50"))


def at_size(measured: Measured, name: str, size: float) -> float:
    """The largest sizes have only a median, which stands in for the rest."""
    sizes = sizes_of(measured)
    times = [measured.get(f"{it}.{name}", measured[f"{it}.call_p50"]) for it in sizes]
    return max(between(sizes, times, size), min(times))


def cooling(measured: Measured, size: float) -> list[float]:
    """A call's time after each spell. In the hot loop a sleeper may never get to sleep,
    which the least work would spoil, so that time is not believed."""
    hot, *others = (at_size(measured, name, size) for name in SPELLS)
    return [max(hot, others[0]), *others]


def after(times: list[float], idle: float) -> float:
    """A call's time after an idle spell. Past the longest one measured, it is flat."""
    return between(ALONG, times, min(math.log(10_000 + idle), ALONG[-1]))


def pace(measured: Measured, size: float) -> float:
    """The time from one message to the next, in a stream that nobody waits for."""
    sizes = sizes_of(measured)
    rates = (
        measured.get(f"{it}.stream", 2e9 / measured[f"{it}.call_p50"]) for it in sizes
    )
    times = [1e9 / it for it in rates]
    return max(between(sizes, times, size), min(times))


def tail(measured: Measured, size: float, name: str) -> float:
    """How far a percentile lies past the median, in medians. p90 stands in for p99."""
    size = min(size, SIZES[-1])
    excesses = [
        measured.get(f"{it}.call_{name}", measured[f"{it}.call_p90"])
        - measured[f"{it}.call_p50"]
        for it in SIZES
    ]
    excess = max(between(SIZES, excesses, size), 0)
    return min(excess / at_size(measured, "call_p50", size), LONGEST_TAIL)
