"""Lab 16's model solution."""

import mmap
import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress


def new_file(size: int) -> int:
    """The descriptor of a nameless file of zeros."""
    if hasattr(os, "memfd_create"):
        file = os.memfd_create("buffer")
    else:
        with tempfile.TemporaryFile() as temporary:
            file = os.dup(temporary.fileno())
    os.ftruncate(file, size)
    return file


def buffers_in(file: int, size: int, count: int) -> list[memoryview]:
    whole = memoryview(mmap.mmap(file, size * count))
    os.close(file)
    return [whole[it * size : (it + 1) * size] for it in range(count)]


def next_number(connection: socket.socket) -> int:
    with suppress(ConnectionResetError):  # it went without reading all that we sent
        if number := connection.recv(4, socket.MSG_WAITALL):
            return int.from_bytes(number)
    raise EOFError("the other end has gone")


class Sender:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        socket.send_fds(connection, [b"!"], [file := new_file(size * count)])
        self.connection, self.buffers = connection, buffers_in(file, size, count)
        self.unused = list(range(count))

    def send(self, fill: Callable[[memoryview], None]) -> None:
        number = self.unused.pop() if self.unused else next_number(self.connection)
        fill(self.buffers[number])
        self.connection.sendall(number.to_bytes(4))


class Receiver:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        _, (file,), _, _ = socket.recv_fds(connection, 1, 1)
        self.connection, self.buffers = connection, buffers_in(file, size, count)

    def receive(self) -> tuple[int, memoryview]:
        number = next_number(self.connection)
        return number, self.buffers[number]

    def release(self, number: int) -> None:
        self.connection.sendall(number.to_bytes(4))
