"""Lab 10: remove coordinated omission.

`generate` should offer `count` requests, one every `period` nanoseconds, with the first
at once. It returns the latency that each one's user would have seen. Time is simulated:

    now()          the time, in nanoseconds
    sleep(time)    passes that long, or a little longer. It must not be negative.
    call()         sends a request, and returns when it has been answered

You have one connection, so a request cannot go until the last has been answered. But
its user started waiting when it was due. Never send one early, and never leave one out.

`percentile(latencies, q)` should return the least of the latencies that at least a
share `q` of them do not exceed, and leave the list as it was.
`q` is above 0. Both functions are wrong.
"""

from collections.abc import Callable


def generate(
    count: int,
    period: int,
    now: Callable[[], int],
    sleep: Callable[[int], None],
    call: Callable[[], None],
) -> list[int]:
    latencies = []
    for _ in range(count):
        start = now()
        call()
        latencies.append(now() - start)
        sleep(period)
    return latencies


def percentile(latencies: list[int], q: float) -> int:
    return latencies[int(q * len(latencies))]
