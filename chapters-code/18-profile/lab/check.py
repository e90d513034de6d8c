"""Lab 18's check: traces whose answers are known."""

import math
from typing import Any, NamedTuple

from checking import check_module, draw, expect

Row = tuple[str, bool, int, int, int]


class Call(NamedTuple):
    channel: str
    wrote: bool
    size: int
    start: int
    stop: int


def write(size: int, start: int, stop: int, channel: str = "up") -> Row:
    return channel, True, size, start, stop


def read(size: int, start: int, stop: int, channel: str = "up") -> Row:
    return channel, False, size, start, stop


def gives(attempt: Any, rows: list[Row], answer: dict[str, Any], lesson: str) -> None:
    found = attempt.split([Call(*it) for it in rows])
    expect(found == answer, f"It gave {found}, and should give {answer}. {lesson}")


def early(attempt: Any) -> None:
    """the reader is waiting when the message is sent"""
    lesson = "Delivery begins when the write begins, not when it returns."
    gives(attempt, [read(8, 0, 50), write(8, 30, 42)], {"up": (30, 20)}, lesson)


def late(attempt: Any) -> None:
    """the message is waiting when the reader comes"""
    lesson = "Time before the read began is not the reader's."
    gives(attempt, [write(8, 0, 5), read(8, 90, 93)], {"up": (0, 3)}, lesson)


def uneven(attempt: Any) -> None:
    """reads and writes do not match one for one"""
    rows = [write(4, 10, 11), write(4, 14, 15), write(10, 40, 60), read(8, 0, 20)]
    rows += [read(6, 25, 50), read(4, 52, 65)]
    lesson = "Count bytes, to find the write that sent each read's first."
    gives(attempt, rows, {"up": (25, 33)}, lesson)


def unseen(attempt: Any) -> None:
    """an end of file, and a writer that is out of sight"""
    rows = [write(8, 5, 6), read(8, 0, 9), read(0, 10, 900)]
    gives(attempt, rows, {"up": (5, 4)}, "A read of nothing counts for nothing.")
    rows += [write(3, 1, 2, "unread")]
    gives(attempt, rows, {"up": (5, 4)}, "Leave out a channel that nobody read.")
    rows += [read(8, 0, 9, "down")]
    gives(attempt, rows, {"up": (5, 4), "down": None}, "Unknown is not zero.")
    gives(attempt, [*rows[:2], read(1, 10, 20)], {"up": None}, "It read too much.")


def conversation(attempt: Any) -> None:
    """a long conversation on two channels, in any order"""
    rows, now, idle_since = [], 0, {"up": 0, "down": 0}
    totals = {"up": (0, 0), "down": (0, 0)}
    for turn in range(2_000):
        name, size = ("up", "down")[turn % 2], draw.randint(1, 99)
        sent = now + draw.randint(3, 50)
        now = sent + draw.randint(5, 30)
        rows += [
            write(size, sent, sent + 2, name),
            read(size, idle_since[name], now, name),
        ]
        waiting, delivery = totals[name]
        totals[name] = waiting + sent - idle_since[name], delivery + now - sent
        idle_since[("down", "up")[turn % 2]] = sent + 2
    draw.shuffle(rows)
    gives(attempt, rows, totals, "Keep channels apart, and sort each by time.")


def amdahl(attempt: Any) -> None:
    """it predicts the gain from batching"""
    work = draw.randint(10, 500)
    for given, answer in {
        (90, 80, 16): 6,
        (100, 3, 2): 100 / 98.5,
        (7, 5, 1): 1,
        (work + 40, 40, 8): (work + 40) / (work + 5),
    }.items():
        found = attempt.gain(*given)
        lesson = "Only the delivery shrinks, and it does not vanish."
        expect(math.isclose(found, answer), f"gain{given} gave {found}. {lesson}")


check_module(early, late, uneven, unseen, conversation, amdahl)
