"""Lab 16: a pool of shared buffers.

This pair works, but makes a new file for every message. Change it so that:

- the sender makes `count` buffers once, and both ends map them once;
- `fill` and `receive` get the shared buffer itself, and nothing is copied;
- a buffer is the receiver's from `receive` until `release`, in any order;
- when the receiver holds them all, `send` waits before it calls `fill`;
- a `send` that waits raises EOFError if the receiver has gone.

The sender is always made first. The two ends may talk only through the socket, and
the messages themselves must not go through it.
"""

import mmap
import os
import socket
import tempfile
from collections.abc import Callable


def new_file(size: int) -> int:
    """The descriptor of a nameless file of zeros."""
    if hasattr(os, "memfd_create"):
        file = os.memfd_create("buffer")
    else:
        with tempfile.TemporaryFile() as temporary:
            file = os.dup(temporary.fileno())
    os.ftruncate(file, size)
    return file


class Sender:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        self.connection, self.size = connection, size

    def send(self, fill: Callable[[memoryview], None]) -> None:
        """`fill` writes the message in place, into a view of `size` bytes."""
        file = new_file(self.size)
        fill(memoryview(mmap.mmap(file, self.size)))
        socket.send_fds(self.connection, [b"!"], [file])
        os.close(file)


class Receiver:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        self.connection, self.size = connection, size

    def receive(self) -> tuple[int, memoryview]:
        """A number to give to `release`, and the message."""
        _, (file,), _, _ = socket.recv_fds(self.connection, 1, 1)
        message = memoryview(mmap.mmap(file, self.size))
        os.close(file)
        return 0, message

    def release(self, number: int) -> None:
        """The caller has finished with that message."""
