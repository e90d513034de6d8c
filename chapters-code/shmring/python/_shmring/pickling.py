"""Turning an object into a message: a pickle, then the large buffers left out of it."""

import io
import math
import operator
import pickle
import sys
from multiprocessing.reduction import ForkingPickler
from typing import Any

from _shmring import LARGEST_SMALL, MOST_PARTS, End, Memory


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
            if array.nbytes > LARGEST_SMALL and array.dtype.kind not in "mM":
                original, array = array, empty(self.end, array.shape, array.dtype)
                array[...] = original
            else:
                array = array.copy("K")
        return array.__reduce_ex__(5)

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
