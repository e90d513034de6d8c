"""`Pipe` and `Connection`. The compiled base class has `send`, `recv` and `poll`."""

import multiprocessing.connection
from multiprocessing import BufferTooShort
from multiprocessing.reduction import DupFd, ForkingPickler
from typing import Any, Self

from _shmring import End, pickling, to_bytes
from _shmring.awaiting import Readers, Turns, when_there_is_room


class Descriptor:
    """Goes to another process as an object that closes the copy there."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection._arrived, (DupFd(self.number),)


class Connection(End):
    """One end of a `Pipe`, or what `Client` and `Listener.accept` return."""

    __module__ = "shmring"

    def __init__(self, _made: object) -> None:
        self._readers, self._turns = Readers(), Turns()
        self._file = Descriptor(self._descriptors()[1])

    def send_bytes(self, buf: Any, offset: int = 0, size: int | None = None) -> None:
        self._put([_window(buf, offset, size)], None)

    def recv_bytes(self, maxlength: int | None = None) -> bytes:
        _check_limit(maxlength)
        return self._as_bytes(self._take(None), maxlength)

    def recv_bytes_into(self, buf: Any, offset: int = 0) -> int:
        with memoryview(buf) as view, view.cast("B") as room:
            if room.readonly:
                raise TypeError("the buffer is read-only")
            if not 0 <= offset <= len(room):
                raise ValueError(
                    "negative offset" if offset < 0 else "offset too large"
                )
            data = pickling.in_one_piece(self._take(None))
            if len(data) > len(room) - offset:
                raise BufferTooShort(bytes(data))
            room[offset : offset + len(data)] = data
        return len(data)

    def empty(self, shape: Any, dtype: Any = float) -> Any:
        return pickling.empty(self, shape, dtype)

    async def send_async(self, obj: object) -> None:
        message = pickling.Message(self, obj)
        await when_there_is_room(lambda: message.send(0), self._turns)

    async def recv_async(self) -> Any:
        return pickling.load(await self._take_async())

    async def send_bytes_async(
        self, buf: Any, offset: int = 0, size: int | None = None
    ) -> None:
        window = _window(buf, offset, size)
        await when_there_is_room(lambda: self._put([window], 0), self._turns)

    async def recv_bytes_async(self, maxlength: int | None = None) -> bytes:
        _check_limit(maxlength)
        return self._as_bytes(await self._take_async(), maxlength)

    def close(self) -> None:
        super().close()
        self._readers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send_any(self, obj: object) -> None:
        pickling.Message(self, obj).send(None)

    async def _take_async(self) -> list[bytes | memoryview]:
        return await self._readers.retry(lambda: self._take(0), self._watch_once)

    def _as_bytes(self, parts: list[bytes | memoryview], limit: int | None) -> bytes:
        if limit is None or sum(map(len, parts)) <= limit:
            data = pickling.in_one_piece(parts)
            if limit is None or len(data) <= limit:
                return data if isinstance(data, bytes) else to_bytes(data)
        self._allow(False, self.writable)
        if not self.writable:
            self.close()
        raise OSError(f"bad message length: it is over maxlength={limit}")

    def _reduce(self) -> tuple[Any, ...]:
        socket, _, first = self._descriptors()
        state = Descriptor(socket), self._file, first, self.readable, self.writable
        return Connection._rebuild, state

    # Pickle finds these two through the class, which loads this file in a new process.

    @staticmethod
    def _arrived(copy: Any) -> Any:
        return multiprocessing.connection.Connection(copy.detach())

    @classmethod
    def _rebuild(cls, socket: Any, file: Any, first: bool, *ways: bool) -> Self:
        end = cls._adopt(socket.fileno(), file.fileno(), first)
        end._allow(*ways)
        return end


Connection._arrived.__module__ = "shmring"
ForkingPickler.register(Connection, Connection._reduce)


def Pipe(duplex: bool = True) -> tuple[Connection, Connection]:
    """Two connected ends. Unless it is duplex, the first only receives."""
    first, second = Connection._pair()
    second._file = first._file  # spawn refuses to pass one descriptor twice
    first._allow(True, bool(duplex))
    second._allow(bool(duplex), True)
    return first, second


def _window(buf: Any, offset: int, size: int | None) -> bytes | memoryview:
    if type(buf) is bytes and not offset and size is None:
        return buf
    view = memoryview(buf)
    view = view.cast("B") if view.nbytes else memoryview(b"")
    size = len(view) - offset if size is None else size
    if offset < 0 or size < 0 or offset + size > len(view):
        raise ValueError(
            f"offset {offset} and size {size} do not fit {len(view)} bytes"
        )
    return view[offset : offset + size]


def _check_limit(maxlength: int | None) -> None:
    if maxlength is not None and maxlength < 0:
        raise ValueError("negative maxlength")
