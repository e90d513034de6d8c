"""Lab 15's check: litmus tests whose outcomes are known, with random values."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from checking import check_module, draw, expect

X, Y, Z = draw.sample("abcdefgh", 3)
A, B, C = draw.sample(range(1, 100), 3)
FENCE = ("fence",)


def gives(attempt: Any, program: Any, allowed: Iterable[Any], lesson: str) -> None:
    found, wanted = set(attempt.outcomes(program)), set(allowed)
    for outcome in wanted - found:
        expect(False, f"{program} can give {outcome}, which you missed. {lesson}")
    for outcome in found - wanted:
        expect(False, f"{program} cannot give {outcome}, but you found it. {lesson}")


def either(*values: int) -> set[Any]:
    """Every outcome in which each thread loads either 0 or its one of these values."""
    return set(product(*([(0,), (it,)] for it in values)))


def buffered(attempt: Any) -> None:
    """the chapter's test, in which both threads may load 0"""
    program = [[("store", X, A), ("load", Y)], [("store", Y, B), ("load", X)]]
    lesson = "A store may wait in the buffer, and may leave it at any moment."
    gives(attempt, program, either(B, A), lesson)


def forwarded(attempt: Any) -> None:
    """a thread sees its own stores, before anyone else does"""
    lesson = "A load takes the newest match in its own buffer, and leaves it there."
    program: Any = [[("store", X, A), ("store", X, B), ("load", X)]]
    gives(attempt, program, [((B,),)], lesson)
    program = [
        [("store", X, A), ("load", X), ("load", Y)],
        [("store", Y, B), ("load", Y), ("load", X)],
    ]
    gives(attempt, program, product([(A, 0), (A, B)], [(B, 0), (B, A)]), lesson)


def in_order(attempt: Any) -> None:
    """a message and then its flag, as in chapter 6"""
    program = [[("store", X, A), ("store", Y, B)], [("load", Y), ("load", X)]]
    allowed = [((), it) for it in [(0, 0), (0, A), (B, A)]]
    gives(attempt, program, allowed, "Stores leave one at a time, oldest first.")


def fenced(attempt: Any) -> None:
    """fences in both threads, and then in only one"""
    lesson = "A fence waits for its own thread's buffer to empty, and for no other."
    first = [("store", X, A), FENCE, ("load", Y)]
    program = [first, [("store", Y, B), FENCE, ("load", X)]]
    gives(attempt, program, either(B, A) - {((0,), (0,))}, lesson)
    program = [first, [("store", Y, B), ("load", X)]]
    gives(attempt, program, either(B, A), lesson)


def three(attempt: Any) -> None:
    """three threads in a circle, with every choice of fences"""
    circle = [(X, A, Y), (Y, B, Z), (Z, C, X)]
    for fences in product([0, 1], repeat=3):
        program = [
            [("store", mine, value), *[FENCE] * count, ("load", theirs)]
            for (mine, value, theirs), count in zip(circle, fences, strict=True)
        ]
        forbidden = {((0,), (0,), (0,))} if all(fences) else set()
        lesson = "Each thread has a buffer of its own."
        gives(attempt, program, either(B, C, A) - forbidden, lesson)


check_module(buffered, forwarded, in_order, fenced, three)
