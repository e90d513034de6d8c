"""Lab 11's model solution: a header's length, the header, and the block."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode(array: NDArray[Any]) -> list[bytes | memoryview]:
    header = json.dumps([array.dtype.str, array.shape]).encode()
    header += b" " * (-(4 + len(header)) % 16)
    block = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return [len(header).to_bytes(4, "little"), header, block.data]


def decode(message: bytes) -> NDArray[Any]:
    start = 4 + int.from_bytes(message[:4], "little")
    kind, shape = json.loads(message[4:start])  # its own errors are ValueErrors
    if len(message) != start + math.prod(shape) * np.dtype(kind).itemsize:
        raise ValueError("the message's length does not match its header")
    return np.frombuffer(message, kind, offset=start).reshape(shape)
