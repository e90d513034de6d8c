"""Lab 10's check: a simulated server, whose users' true waits are known."""

from typing import Any

from checking import check_module, draw, expect

MS = 1_000_000
START, PERIOD = draw.getrandbits(40), draw.randint(MS, 3 * MS // 2)


def quick(count: int) -> list[int]:
    return [draw.randint(MS // 20, MS // 10) for _ in range(count)]


def offered(
    attempt: Any, services: list[int], oversleep: int = 0
) -> tuple[list[int], list[int]]:
    """The latencies that the attempt reports, and the true ones."""
    clock, truth = [START], list[int]()

    def sleep(time: int) -> None:
        expect(
            time >= 0,
            "You asked to sleep for a negative time. When you are late, just send.",
        )
        clock[0] += time + oversleep * (time > 0)

    def call() -> None:
        expect(len(truth) < len(services), "You sent more requests than `count`.")
        due = START + len(truth) * PERIOD
        free = due - PERIOD + truth[-1] if truth else START
        expect(clock[0] >= due, f"Request {len(truth)} went before it was due.")
        late = clock[0] - max(due, free)
        expect(
            late <= oversleep,
            f"Request {len(truth)} went {late:,} ns later than it could have. Does "
            "your schedule slip by the time of each reply, or each sleep?",
        )
        clock[0] += services[len(truth)]
        truth.append(clock[0] - due)

    reported = attempt.generate(len(services), PERIOD, lambda: clock[0], sleep, call)
    expect(
        len(truth) == len(services),
        f"You sent {len(truth)} of {len(services)}. Those that you left out are the "
        "ones that would have waited.",
    )
    return list(reported), truth


def steady(attempt: Any) -> None:
    """a quick server, and a schedule that does not slip"""
    reported, truth = offered(attempt, quick(50))
    expect(
        reported == truth,
        "Each should be the time from when it was due until its reply.",
    )
    offered(attempt, quick(50), oversleep=MS // 20)


def frozen(attempt: Any) -> None:
    """the server freezes for a second"""
    services = [*quick(draw.randint(100, 200)), 1000 * MS, *quick(1200)]
    reported, truth = offered(attempt, services)
    seen, real = (sum(it > 100 * MS for it in each) for each in (reported, truth))
    expect(
        reported == truth,
        f"You report {seen} request(s) as taking over 100 ms, and {real:,} users "
        "waited that long. When did their wait begin?",
    )


def overloaded(attempt: Any) -> None:
    """the server cannot keep up"""
    reported, truth = offered(attempt, [2 * MS] * 100, oversleep=MS // 20)
    expect(
        reported == truth,
        "The backlog grows with every request, so the latency must too.",
    )


def percentiles(attempt: Any) -> None:
    """percentiles"""
    for count, ranks in {
        100: {0.5: 50, 0.99: 99, 0.995: 100, 1: 100, 0.001: 1, 0.504: 51},
        7: {0.5: 4, 0.1: 1, 0.9: 7},
    }.items():
        latencies = draw.sample(range(MS), count)
        for q, rank in ranks.items():
            found, afterwards = attempt.inside.percentile(latencies, q)
            expect(
                found == (right := sorted(latencies)[rank - 1]),
                f"Of {count} latencies, q = {q} should give the one of rank {rank}, "
                f"which is {right}. You gave {found}.",
            )
            expect(afterwards == latencies, "You reordered the caller's list.")


check_module(steady, frozen, overloaded, percentiles)
