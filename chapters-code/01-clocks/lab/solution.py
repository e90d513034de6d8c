"""Lab 1's model solution."""

from collections.abc import Callable
from statistics import median

Clock = Callable[[], int]
LONG_ENOUGH = 5_000_000  # fifty of the coarsest ticks


def measure(work: Callable[[], None], wall: Clock, monotonic: Clock) -> float:
    def batch(calls: int) -> int:
        start = monotonic()
        for _ in range(calls):
            work()
        return monotonic() - start

    # Growing the batch warms the work up. One long batch may only have been
    # interrupted.
    calls = 1
    while batch(calls) < LONG_ENOUGH or batch(calls) < LONG_ENOUGH:
        calls *= 2
    return median(batch(calls) / calls for _ in range(9))
