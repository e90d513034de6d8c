"""Lab 11: a format that only moves the block.

`encode` turns a NumPy array of numbers into a list of buffers, which will be sent one
after another. `decode` is given them joined together, and returns the array. As written
they use JSON. Design a format of your own, in which:

- the type, the byte order, the shape and every bit survive;
- the message is at most 256 bytes longer than the numbers;
- `encode` does not copy an array whose numbers already lie in one block, in C order;
- `decode` returns an array that points into the message, and is aligned if that is;
- a message that is cut short or too long raises ValueError.

Do not use pickle, since a pickle can run code.
"""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode(array: NDArray[Any]) -> list[bytes | memoryview]:
    return [json.dumps(array.tolist()).encode()]


def decode(message: bytes) -> NDArray[Any]:
    return np.array(json.loads(message))
