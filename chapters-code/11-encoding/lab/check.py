"""Lab 11's check: awkward arrays, encoded in one process and decoded in another."""

from functools import cache, partial
from typing import Any

import numpy as np

from checking import Attempt, check_module, draw, expect, expect_error

ROWS = draw.randint(50, 70)
SERIES = np.random.default_rng(draw.getrandbits(32)).normal(30_000, 100, ROWS * 100)
ARRAYS: dict[str, Any] = {
    "a series": SERIES,
    "a table of 16-bit integers": SERIES[:12].astype(np.int16).reshape(3, 4),
    "odd floats": np.array([np.nan, -0.0, np.inf], np.float32),
    "big-endian numbers": SERIES[:5].astype(">f8"),
    "every other number": SERIES[::2],
    "a transposed table": SERIES.reshape(ROWS, 100).T,
    "a lone number": np.array(draw.random()),
    "an empty table": np.zeros((0, 3)),
}
receiver = cache(Attempt)


def encoded(attempt: Any, array: Any) -> Any:
    lie = "C" if array.flags.c_contiguous else "F" if array.ndim == 2 else "apart"
    return attempt.inside.encode(array.dtype.str, array.shape, array.tobytes(), lie)


def survives(attempt: Any) -> None:
    """every array survives"""
    for name, array in ARRAYS.items():
        kind, shape, data, _, _ = receiver().inside.decode(encoded(attempt, array)[0])
        expect(
            (kind, shape) == (array.dtype.str, array.shape),
            f"For {name}, {array.dtype.str} {array.shape} came back as {kind} {shape}. "
            "The header has to say both.",
        )
        expect(
            data == array.tobytes(),
            f"For {name}, the numbers changed. Do they lie in memory in the order "
            "that you assumed?",
        )


def compact(attempt: Any) -> None:
    """the message is hardly longer than the numbers"""
    extra = len(encoded(attempt, SERIES)[0]) - SERIES.nbytes
    expect(
        extra <= 256,
        f"It is {extra:,} bytes longer. Something is done for each number.",
    )


def no_copies(attempt: Any) -> None:
    """neither end copies"""
    for array in (SERIES, SERIES.reshape(2, -1), SERIES.reshape(10, 5, -1), SERIES[:7]):
        message, shared = encoded(attempt, array)
        expect(
            shared,
            "`encode` copied the numbers. Return a view of the array's own memory, as "
            "a buffer apart from the header.",
        )
        *_, shared, aligned = receiver().inside.decode(message)
        expect(shared, "`decode` copied the numbers. Slicing bytes is a copy.")
        expect(
            aligned,
            "The numbers start at an odd address, which is slow on some CPUs and an "
            "error on others. How long is your header?",
        )


def damaged(attempt: Any) -> None:
    """a damaged message is refused"""
    whole, _ = encoded(attempt, SERIES[:4])
    for wrong in [*(whole[:end] for end in range(len(whole))), whole + bytes(8)]:
        expect_error(
            ValueError,
            partial(receiver().inside.decode, wrong),
            f"A message of {len(whole)} bytes arrived as {len(wrong)}, and you "
            "returned an array.",
        )


check_module(survives, compact, no_copies, damaged)
