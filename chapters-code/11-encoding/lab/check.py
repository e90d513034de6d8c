"""Lab 11's check: awkward arrays, and where their bytes end up."""

from functools import partial
from typing import Any

import numpy as np

from checking import expect, expect_error, run

SERIES = np.random.default_rng(0).normal(30_000, 100, 6_000)
ARRAYS: dict[str, Any] = {
    "a series": SERIES,
    "a table of 16-bit integers": np.arange(12, dtype=np.int16).reshape(3, 4),
    "odd floats": np.array([np.nan, -0.0, np.inf], np.float32),
    "big-endian numbers": SERIES[:5].astype(">f8"),
    "every other number": SERIES[::2],
    "a transposed table": SERIES.reshape(60, 100).T,
    "a lone number": np.array(3.0),
    "an empty table": np.zeros((0, 3)),
}


def message(attempt: Any, array: Any) -> bytes:
    return b"".join(attempt.encode(array))


def survives(attempt: Any) -> None:
    """every array survives"""
    for name, array in ARRAYS.items():
        back = attempt.decode(message(attempt, array))
        expect(
            (back.dtype, back.shape) == (array.dtype, array.shape),
            f"For {name}, {array.dtype} {array.shape} came back as {back.dtype} "
            f"{back.shape}. The header has to say both.",
        )
        expect(
            back.tobytes() == array.tobytes(),
            f"For {name}, the numbers changed. Do they lie in memory in the order "
            "that you assumed?",
        )


def compact(attempt: Any) -> None:
    """the message is hardly longer than the numbers"""
    extra = len(message(attempt, SERIES)) - SERIES.nbytes
    expect(
        extra <= 256,
        f"It is {extra:,} bytes longer. Something is done for each number.",
    )


def no_copies(attempt: Any) -> None:
    """neither end copies"""
    parts = [np.frombuffer(it, np.uint8) for it in attempt.encode(SERIES)]
    expect(
        any(np.shares_memory(it, SERIES) for it in parts),
        "`encode` copied the numbers. Return a view of the array's own memory, as a "
        "buffer apart from the header.",
    )
    for array in (SERIES, SERIES.reshape(2, -1), SERIES.reshape(10, 6, -1), SERIES[:7]):
        back = attempt.decode(sent := message(attempt, array))
        expect(
            np.shares_memory(back, np.frombuffer(sent, np.uint8)),
            "`decode` copied the numbers. Slicing bytes is a copy.",
        )
        expect(
            back.flags.aligned,
            "The numbers start at an odd address, which is slow on some CPUs and an "
            "error on others. How long is your header?",
        )


def damaged(attempt: Any) -> None:
    """a damaged message is refused"""
    whole = message(attempt, SERIES[:4])
    for wrong in [*(whole[:end] for end in range(len(whole))), whole + bytes(8)]:
        expect_error(
            ValueError,
            partial(attempt.decode, wrong),
            f"A message of {len(whole)} bytes arrived as {len(wrong)}, and you "
            "returned an array.",
        )


run(survives, compact, no_copies, damaged)
