"""`Listener` and `Client`."""

import errno
import os
import secrets
import sys
from multiprocessing import connection as standard
from multiprocessing.connection import wait
from typing import Any, Self

from _shmring import Acceptor
from _shmring.awaiting import Readers
from _shmring.connection import Connection, Pipe

__all__ = ["Client", "Connection", "Listener", "Pipe", "wait"]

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
        if isinstance(address, tuple) and address[1] == 0:
            self.address, self._acceptor = _at_a_free_port(address[0], any_user)
        else:
            self.address, self._acceptor = address, Acceptor(_path(address), any_user)
        self.last_accepted: str | None = None
        self._authkey, self._readers = authkey, Readers()

    def accept(self) -> Connection:
        return self._accept(None)

    async def accept_async(self) -> Connection:
        return await self._readers.retry(lambda: self._accept(0), self.fileno)

    def fileno(self) -> int:
        return self._acceptor.fileno()

    def close(self) -> None:
        self._acceptor.close()
        self._readers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _accept(self, timeout: float | None) -> Connection:
        end = self._acceptor.accept(Connection, timeout)
        self.last_accepted = ""  # a Unix socket's client has no address
        if self._authkey:
            _prove(
                end,
                self._authkey,
                standard.deliver_challenge,
                standard.answer_challenge,
            )
        return end


def Client(
    address: Address, family: str | None = None, authkey: bytes | None = None
) -> Connection:
    """Connects to a `Listener`."""
    _check(family, authkey)
    end = Connection._connect(_path(address))
    if authkey is not None:
        _prove(end, authkey, standard.answer_challenge, standard.deliver_challenge)
    return end


def _prove(end: Connection, authkey: bytes, *steps: Any) -> None:
    try:
        for step in steps:
            step(end, authkey)
    except BaseException:
        end.close()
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
        return standard.arbitrary_address("AF_UNIX")
    return f"@shmring-{secrets.token_hex(8)}"


def _at_a_free_port(host: str, any_user: bool) -> tuple[Address, Acceptor]:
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
