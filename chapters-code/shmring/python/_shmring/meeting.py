"""`Listener` and `Client`."""

import errno
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import AuthenticationError, BufferTooShort, connection
from multiprocessing.connection import answer_challenge, deliver_challenge, wait
from typing import Any, Self

from _shmring import Acceptor
from _shmring.awaiting import Readers
from _shmring.connection import Connection, Pipe

__all__ = [
    "AuthenticationError",
    "BufferTooShort",
    "Client",
    "Connection",
    "Listener",
    "Pipe",
    "answer_challenge",
    "deliver_challenge",
    "wait",
]

Address = str | bytes | os.PathLike[str] | tuple[str, int]


class Listener:
    """Accepts connections from `Client`s of the same user on this machine."""

    __module__ = "shmring"

    def __init__(
        self,
        address: Address | None = None,
        family: str | None = None,
        backlog: int = 1,
        authkey: bytes | None = None,
        *,
        any_user: bool = False,
    ) -> None:
        _check(family, authkey)
        address = address or _some_address(family)
        with _naming(address):
            self.address, self._acceptor = _listen(address, any_user)
        self.last_accepted: str | None = None
        self._authkey, self._readers = authkey, Readers()

    def accept(self) -> Connection:
        end = self._acceptor.accept(Connection, None)
        with _closed_on_failure(end):
            self._welcome(end)
        return end

    async def accept_async(self) -> Connection:
        import asyncio

        step = partial(self._acceptor.accept, Connection, 0)
        end = await self._readers.retry(step, self.fileno)
        with _closed_on_failure(end):  # which also ends the thread's wait
            if self._authkey:
                await asyncio.to_thread(self._welcome, end)
            else:
                self._welcome(end)
        return end

    def fileno(self) -> int:
        return self._acceptor.fileno()

    def close(self) -> None:
        self._acceptor.close()
        self._readers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _welcome(self, end: Any) -> None:
        self.last_accepted = ""  # a Unix socket's client has no address
        if self._authkey:
            deliver_challenge(end, self._authkey)
            answer_challenge(end, self._authkey)


def Client(
    address: Address, family: str | None = None, authkey: bytes | None = None
) -> Connection:
    """Connects to a `Listener`."""
    _check(family, authkey)
    with _naming(address):
        end = Connection._connect(_path(address))
    if authkey is not None:
        with _closed_on_failure(end) as it:
            answer_challenge(it, authkey)
            deliver_challenge(it, authkey)
    return end


@contextmanager
def _closed_on_failure(end: Connection) -> Iterator[Any]:
    try:
        yield end
    except BaseException:
        end.close()
        raise


@contextmanager
def _naming(address: Address) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno:
            error.filename = address
        raise


def _check(family: str | None, authkey: object) -> None:
    if family not in (None, "AF_UNIX", "AF_INET"):
        raise ValueError(f"family {family} is not recognised")
    if authkey is not None and not isinstance(authkey, bytes):
        raise TypeError("authkey should be a byte string")


def _some_address(family: str | None) -> Address:
    if family == "AF_INET":
        return "localhost", 0
    if sys.platform != "linux":
        return connection.arbitrary_address("AF_UNIX")
    return f"@shmring-{secrets.token_hex(8)}"


def _listen(address: Address, any_user: bool) -> tuple[Address, Acceptor]:
    if not isinstance(address, tuple) or address[1] != 0:
        return address, Acceptor(_path(address), any_user)
    host = address[0]
    for port in range(49152, 65536):
        try:
            return (host, port), Acceptor(_path((host, port)), any_user)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise OSError(errno.EADDRINUSE, "every port is taken")


def _path(address: Address) -> str:
    """A loopback host and port become the name of a Unix socket. No port is opened."""
    if not isinstance(address, tuple):
        return os.fsdecode(address)
    host, port = address
    if host not in ("localhost", "127.0.0.1", "::1") or sys.platform != "linux":
        raise ValueError(
            f"shmring cannot serve {address}: use a path, or on Linux 'localhost'"
        )
    return f"@shmring-port-{port:d}"
