"""Lab 10's model solution."""

from collections.abc import Callable


def generate(
    count: int,
    period: int,
    now: Callable[[], int],
    sleep: Callable[[int], None],
    call: Callable[[], None],
) -> list[int]:
    latencies, start = [], now()
    for number in range(count):
        due = start + number * period
        if (early := due - now()) > 0:
            sleep(early)
        call()
        latencies.append(now() - due)
    return latencies


def percentile(latencies: list[int], q: float) -> int:
    ordered = enumerate(sorted(latencies), start=1)
    return next(it for rank, it in ordered if rank / len(latencies) >= q)
