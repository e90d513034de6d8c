"""Turning an object into a message: a pickle, then the large buffers left out of it."""

import io
import itertools
import math
import operator
import pickle
import pickletools
import sys
from multiprocessing.reduction import ForkingPickler
from typing import Any

from _shmring import LARGEST_SMALL, MOST_PARTS, End, Memory

# Each costs a descriptor, and one message can hand over no more than this.
MOST_REARRANGED = 7


def empty(end: End, shape: Any, dtype: Any) -> Any:
    import numpy

    dtype = numpy.dtype(dtype)
    if dtype.hasobject:
        raise ValueError("an array of Python objects cannot be in shared memory")
    shape = [*map(operator.index, shape if numpy.iterable(shape) else [shape])]
    if min(shape, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    memory: Any = end._memory(math.prod(shape) * dtype.itemsize)
    return numpy.ndarray(shape, dtype, memory)


def pooled(array: object) -> Memory | None:
    """The buffer under an array from `empty`, or under a view of one."""
    while array is not None and not isinstance(array, Memory):
        array = getattr(array, "base", None)
    return array


class Message:
    def __init__(self, end: End, obj: object) -> None:
        self.end = end
        self.buffers: list[object] = []
        self.in_place: list[tuple[Any, Memory]] = []
        self.rearranged = 0
        file = io.BytesIO()
        pickler = ForkingPickler(file, 5, True, self._keep_in_the_pickle)
        if numpy := sys.modules.get("numpy"):
            pickler.dispatch_table.setdefault(numpy.ndarray, self._reduce_array)
        pickler.dump(obj)
        self.pickled = file.getbuffer()

    def send(self, timeout: float | None) -> None:
        self.end._put([self.pickled, *self.buffers], timeout)
        # What was handed over is the receiver's now, and must not change under it.
        for array, memory in self.in_place:
            while memory.sent and hasattr(array, "flags"):
                array.flags.writeable, array = False, array.base

    def _reduce_array(self, array: Any) -> Any:
        if (memory := pooled(array)) is not None:
            if memory.sent:
                raise ValueError(
                    "this array has been sent, and is now the receiver's; "
                    "ask empty() for another"
                )
            self.in_place.append((array, memory))
        # NumPy would pickle these with extra copies, or deliver them read-only.
        if not ((array.flags.forc and array.flags.writeable) or array.dtype.hasobject):
            array = self._rearrange(array)
        return array.__reduce_ex__(5)

    def _rearrange(self, array: Any) -> Any:
        """A contiguous copy, made straight into the pool if it is going there."""
        for_the_pool = array.nbytes > LARGEST_SMALL and array.dtype.kind not in "mM"
        if not for_the_pool or self.rearranged == MOST_REARRANGED:
            return array.copy("A")
        self.rearranged += 1
        copy = empty(self.end, array.size, array.dtype)
        copy = copy.reshape(array.shape, order="F" if array.flags.fnc else "C")
        copy[...] = array
        return copy

    def _keep_in_the_pickle(self, buffer: pickle.PickleBuffer) -> bool:
        if len(self.buffers) == MOST_PARTS - 1:
            return True
        raw, memory = buffer.raw(), pooled(memoryview(buffer).obj)
        if memory is not None and len(memory) == raw.nbytes:
            self.buffers.append(memory)
        elif raw.nbytes > LARGEST_SMALL:
            self.buffers.append(raw)
        else:
            return True
        return False


def load(parts: list[bytes | memoryview]) -> Any:
    return pickle.loads(parts[0], buffers=parts[1:])


def in_one_piece(parts: list[bytes | memoryview]) -> bytes | memoryview:
    """A message as bytes. If it is a pickle, its buffers are put back in their places.

    The peer may be a stranger, so the pickle is only read, and never loaded.
    """
    if len(parts) == 1:
        return parts[0]
    pickled, buffers, pieces = bytes(parts[0]), iter(parts[1:]), list[Any]()
    try:
        steps = [(it.name, start) for it, _, start in pickletools.genops(pickled)]
    except ValueError:
        steps = []
    if [name for name, _ in steps].count("NEXT_BUFFER") != len(parts) - 1:
        return b"".join(parts)  # from Rust, whose parts can be anything
    for (name, start), (_, end) in itertools.pairwise([*steps, ("", None)]):
        if name == "NEXT_BUFFER":
            buffer = next(buffers)
            pieces += [pickle.BYTEARRAY8, len(buffer).to_bytes(8, "little"), buffer]
        elif name != "FRAME":  # its length would be wrong, and it is optional
            pieces.append(pickled[start:end])
    return b"".join(pieces)
