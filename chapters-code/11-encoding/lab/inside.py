"""Runs in the student's process, to see what the check cannot from outside."""

import sys
from typing import Any

import numpy as np

attempt = sys.modules["attempt"]


def encode(kind: str, shape: Any, data: bytes, lie: str) -> tuple[bytes, bool]:
    """The message, and whether part of it was the array's own memory."""
    array = np.frombuffer(data, kind).reshape(shape).copy("F" if lie == "F" else "C")
    if lie == "apart":
        array = np.repeat(array, 2)[::2]
    parts = attempt.encode(array)
    shared = any(np.shares_memory(np.frombuffer(it, np.uint8), array) for it in parts)
    return b"".join(parts), shared


def decode(message: bytes) -> tuple[str, Any, bytes, bool, bool]:
    array = attempt.decode(message)
    shared = np.shares_memory(array, np.frombuffer(message, np.uint8))
    return (
        array.dtype.str,
        array.shape,
        array.tobytes(),
        bool(shared),
        array.flags.aligned,
    )
