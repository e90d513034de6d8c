"""Messages between processes on one machine, through shared memory.

`Pipe`, `Listener`, `Client` and `wait` stand in for those of
`multiprocessing.connection`. The book's appendix on shmring lists what differs.

Rings (`Producer`, `Consumer`) and call channels (`Caller`, `Responder`) are quicker
still, and carry only bytes. Their timeouts are in seconds, and None means for ever. A
wait raises TimeoutError, or BrokenPipeError if the peer has gone. Using such an end
from a forked child, or from two threads at once, raises RuntimeError.

Every wait releases the GIL, answers Ctrl-C, and ends if its end is closed. Close any
copy that you have of the peer's end, or its death will go unseen.
"""

from collections.abc import Iterable, Sequence
from multiprocessing import AuthenticationError as AuthenticationError
from multiprocessing import BufferTooShort as BufferTooShort
from os import PathLike
from socket import socket
from typing import Any, Protocol, Self, TypeAlias, TypeVar

import typing_extensions
from numpy.typing import DTypeLike, NDArray

# Before Python 3.12, NumPy's type hints do not say that an array is a buffer.
Buffer: TypeAlias = typing_extensions.Buffer | NDArray[Any]

_Address: TypeAlias = str | bytes | PathLike[str] | tuple[str, int]

class _HasFileno(Protocol):
    def fileno(self) -> int: ...

_Waitable = TypeVar("_Waitable", bound=_HasFileno | int)

LARGEST_MESSAGE: int

def Pipe(duplex: bool = True) -> tuple[Connection, Connection]:
    """Two connected ends. Unless it is duplex, the first only receives."""

def Client(
    address: _Address, family: str | None = None, authkey: bytes | None = None
) -> Connection: ...
def deliver_challenge(connection: Connection, authkey: bytes) -> None: ...
def answer_challenge(connection: Connection, authkey: bytes) -> None: ...
def wait(
    object_list: Iterable[_Waitable], timeout: float | None = None
) -> list[_Waitable]:
    """`multiprocessing.connection.wait` itself."""

class Connection:
    @property
    def closed(self) -> bool: ...
    @property
    def readable(self) -> bool: ...
    @property
    def writable(self) -> bool: ...
    def send(self, obj: object) -> None: ...
    def recv(self) -> Any: ...
    def send_bytes(
        self, buf: Buffer, offset: int = 0, size: int | None = None
    ) -> None: ...
    def recv_bytes(self, maxlength: int | None = None) -> bytes: ...
    def recv_bytes_into(self, buf: Buffer, offset: int = 0) -> int: ...
    def poll(self, timeout: float | None = 0.0) -> bool: ...
    def fileno(self) -> int:
        """It is readable when `recv` would not wait. Never read from it."""

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = ...) -> NDArray[Any]:
        """Like `numpy.empty`, but this end can send it with no copy.

        Once sent it is the receiver's: it turns read-only, and cannot be sent again.
        """

    async def send_async(self, obj: object) -> None: ...
    async def recv_async(self) -> Any: ...
    async def send_bytes_async(
        self, buf: Buffer, offset: int = 0, size: int | None = None
    ) -> None: ...
    async def recv_bytes_async(self, maxlength: int | None = None) -> bytes: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class Listener:
    address: Any
    last_accepted: str | None
    def __init__(
        self,
        address: _Address | None = None,
        family: str | None = None,
        backlog: int = 1,
        authkey: bytes | None = None,
        *,
        any_user: bool = False,
    ) -> None:
        """Only processes of the same user get in, unless `any_user` is set."""

    def accept(self) -> Connection: ...
    async def accept_async(self) -> Connection: ...
    def fileno(self) -> int: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class Producer:
    def __init__(
        self,
        socket: socket,
        *,
        slots: int = 4096,
        area_bytes: int = 1048576,
        sleep_after: float | None = 50e-6,
        portable: bool = False,
    ) -> None:
        """Takes over a connected Unix stream socket, and offers a ring through it.

        A message may be half of `area_bytes` long. Both ends spin for `sleep_after`
        seconds before they sleep, or for ever if it is None.

        The ring is in sealed memory, which needs Linux. If both ends say `portable`, a
        system without it uses POSIX shared memory, and each end must trust the other
        not to shorten that.
        """

    def send(self, kind: int, data: Buffer, /, timeout: float | None = None) -> None:
        """Copies one message into the ring, and publishes it."""

    def write(self, kind: int, data: Buffer, /, timeout: float | None = None) -> None:
        """Like `send`, but held back until a publish, a close or a full ring."""

    def publish(self) -> None: ...
    def send_batch(
        self, kinds: Buffer, records: Buffer, /, timeout: float | None = None
    ) -> None:
        """Sends each row of `records` as a message. `kinds` is an array of uint32.

        The timeout applies to each wait. If the call stops part way, the exception's
        `sent` says how many rows went.
        """

    def reserve(
        self, kind: int, length: int, /, timeout: float | None = None
    ) -> Reservation:
        """For a `with` block, which is lent the slot to fill in place."""

    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class Reservation:
    def __enter__(self) -> memoryview: ...
    def __exit__(self, failure: object, value: object, traceback: object) -> None:
        """Releases the view and sends the message, unless the block raised.

        If a slice or array made from the view is still alive, nothing is sent, and the
        producer raises BufferError until that and the view have been deleted.
        """

class Consumer:
    def __init__(
        self, socket: socket, timeout: float | None = None, *, portable: bool = False
    ) -> None:
        """Takes over the socket, and waits for a producer's offer."""

    def receive(self, timeout: float | None = None) -> tuple[int, bytes]:
        """The oldest message's kind, and a copy of its bytes."""

    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class Caller:
    def __init__(
        self,
        socket: socket,
        *,
        area_bytes: int = 1048576,
        sleep_after: float | None = 50e-6,
        portable: bool = False,
    ) -> None:
        """As for `Producer`, but it offers a call channel."""

    def call(
        self, kind: int, data: Buffer, /, timeout: float | None = None
    ) -> tuple[int, bytes]:
        """Sends a request, and returns the reply's kind and bytes."""

    def late_reply(self, timeout: float | None = None) -> tuple[int, bytes]:
        """After a call that timed out or was interrupted, this has to come next."""

    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class Responder:
    def __init__(
        self, socket: socket, timeout: float | None = None, *, portable: bool = False
    ) -> None:
        """Takes over the socket, and waits for a caller's offer."""

    def receive(self, timeout: float | None = None) -> tuple[int, bytes]:
        """The next request. Each needs a `reply` before another can come."""

    def reply(self, kind: int, data: Buffer, /) -> None: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
