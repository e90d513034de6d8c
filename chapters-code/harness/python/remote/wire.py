"""Calls from one process to another, and back again while the first is under way.

Plain data crosses as a copy, and any other object as a number that stands for it. The
format is pickle, without the part that can run code.
"""

import io
import pickle
import socket
from collections import namedtuple
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

PLAIN = {type(None), bool, int, float, str, bytes, bytearray}
PLAIN |= {tuple, list, set, frozenset, dict}
LARGEST_MESSAGE = 16 * 2**20


class Traced(bytes):
    """Bytes that are known again when they come back, or a view of them does.

    What comes back has `obj`, as a memoryview has, unless it was copied on the way.
    """

    obj: bytes


class StandIn:
    """An object in the other process. All that can be done with it is to call."""

    def __init__(self, call: Callable[..., Any], key: int) -> None:
        self._call, self._key = call, key

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._call(self._key, "__call__", *arguments, **named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return partial(self._call, self._key, name)

    def __repr__(self) -> str:
        return "<an object>"


class End:
    """What the two ends have in common. Each adds to `describe` and `rebuild`."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.lent = connection, dict[int, Any]()
        self.descriptors: list[int] = []

    def call(self, key: int, name: str, /, *arguments: Any, **named: Any) -> Any:
        raise NotImplementedError

    def lend(self, it: object) -> int:
        self.lent[id(it)] = it
        return id(it)

    def describe(self, it: Any) -> tuple[Any, ...]:
        if isinstance(it, StandIn):
            return "yours", it._key
        if isinstance(it, tuple) and hasattr(it, "_fields"):
            return "record", type(it).__name__, it._fields, tuple(it)
        return "mine", self.lend(it)

    def rebuild(self, kind: str, *parts: Any) -> Any:
        if kind == "record":
            return record(*parts[:2])(*parts[2])
        return self.lent[parts[0]] if kind == "yours" else StandIn(self.call, parts[0])

    def is_plain(self, it: object) -> bool:
        return type(it) in PLAIN

    def send(self, *message: Any) -> None:
        self.descriptors = []
        _Pickler(self, data := io.BytesIO()).dump(message)
        whole = data.tell().to_bytes(4) + data.getvalue()
        sent = socket.send_fds(self.connection, [whole], self.descriptors)
        if sent < len(whole):
            self.connection.sendall(whole[sent:])

    def receive(self) -> Any:
        header, self.descriptors, _, _ = socket.recv_fds(self.connection, 4, 1)
        left, pieces = int.from_bytes(header), []
        if left > LARGEST_MESSAGE:
            raise ValueError("it is over 16 MiB")
        while left and (piece := self.connection.recv(left)):
            pieces.append(piece)
            left -= len(piece)
        if left or not header:
            raise EOFError
        return _Unpickler(self, b"".join(pieces)).load()


@cache
def record(name: str, fields: Iterable[str]) -> Any:
    return namedtuple(name, fields)


class _Pickler(pickle.Pickler):
    def __init__(self, end: End, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.end = end

    def persistent_id(self, it: Any) -> Any:
        return None if self.end.is_plain(it) else self.end.describe(it)


class _Unpickler(pickle.Unpickler):
    def __init__(self, end: End, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self.end = end

    def persistent_load(self, description: Any) -> Any:
        return self.end.rebuild(*description)

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")
