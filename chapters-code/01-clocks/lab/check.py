"""Lab 1's check: machines whose true costs are known."""

from dataclasses import dataclass, replace
from typing import Any

from checking import check_module, draw, expect

MS = 1_000_000


@dataclass
class Machine:
    OFFERS = ("advance",)

    cost: int
    read: int = 0
    tick: int = 1
    cold_until: int = 0
    next_interruption: int = 10**18
    wall_rate: float = 1
    now: int = 0

    def spend(self, time: int) -> None:
        self.now += time
        if self.now >= self.next_interruption:
            self.now += 20 * MS
            self.next_interruption = self.now + 50 * MS

    def take(self, calls: int, clock: str) -> int:
        """So many calls of `work`, and then a reading."""
        while calls > 0:  # all together, as far as the next change
            cold = self.now < self.cold_until
            cost, change = self.cost * (5 if cold else 1), self.next_interruption
            change = min(change, self.cold_until) if cold else change
            together = min(calls, max((change - self.now) // cost, 1))
            self.spend(together * cost)
            calls -= together
        self.spend(self.read if clock != "none" else 0)
        reading = self.now - self.now % self.tick
        return int(reading * self.wall_rate) if clock == "wall" else reading

    def advance(self, done: Any, repeats: int, coming: Any, count: int) -> list[int]:
        """Takes the turns that are done, and says what the coming ones would read."""
        for _ in range(repeats):
            self.take(*done)
        expect(self.now < 1000 * MS, "You have used more than a simulated second.")
        future = replace(self)
        return [future.take(*coming) for _ in range(count)]


def near(cost: int) -> int:
    return draw.randint(cost * 7 // 10, cost)


def trial(attempt: Any, machine: Machine, lesson: str) -> None:
    found = attempt.inside.measure(machine)
    expect(
        abs(found / machine.cost - 1) <= 0.05,
        f"The work takes {machine.cost:,} ns, and you said {found:,.1f}. {lesson}",
    )


def adjusted(attempt: Any) -> None:
    """someone is setting the time of day"""
    trial(
        attempt,
        Machine(near(100_000), wall_rate=draw.uniform(0.3, 0.8)),
        "Which clock can be adjusted?",
    )


def dear_clock(attempt: Any) -> None:
    """the clock costs more than the work"""
    trial(
        attempt, Machine(near(200), read=1_000), "How much of that was the stopwatch?"
    )


def coarse_clock(attempt: Any) -> None:
    """the clock ticks seldom"""
    for cost in (130, 70_000):
        machine = Machine(near(cost), read=25, tick=100_000)
        trial(attempt, machine, "How many ticks does one of your samples span?")


def cold(attempt: Any) -> None:
    """the work starts slowly"""
    trial(
        attempt, Machine(near(900), read=25, cold_until=2 * MS), "It had not warmed up."
    )


def interrupted(attempt: Any) -> None:
    """the machine is interrupted"""
    lesson = (
        "One interrupted sample must not sway the answer, or the size of the batch."
    )
    for first in (0, 3 * MS, 12 * MS, 30 * MS):
        for cost in (1_000, 2 * MS):
            machine = Machine(near(cost), 25, 100_000, next_interruption=first)
            trial(attempt, machine, lesson)


check_module(adjusted, dear_clock, coarse_clock, cold, interrupted)
