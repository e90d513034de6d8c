"""Lab 1: mend a lying benchmark.

`measure` should return the time that one call of `work` takes, in nanoseconds, once it
has settled down and when nothing interrupts it. It has to be right to within 5%.

The machine is simulated, so that yours makes no difference. Use only the two clocks
that you are given, which both count nanoseconds. You may assume that:

- one call of `work` takes between 50 ns and 2 ms;
- a clock read takes at most 1 µs, and a clock may tick as seldom as every 100 µs;
- the first 2 ms of work may be slower than the rest;
- an interruption lasts up to 20 ms, and comes at most once in 50 ms.

Finish within one simulated second.
"""

from collections.abc import Callable

Clock = Callable[[], int]


def measure(work: Callable[[], None], wall: Clock, monotonic: Clock) -> float:
    times = []
    for _ in range(100):
        start = wall()
        work()
        times.append(wall() - start)
    return sum(times) / len(times)
