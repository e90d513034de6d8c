"""One direction of a pool of shared buffers. `src/pool.rs` explains it."""

import mmap
import os
import socket

from bookkit.frames import LENGTH, Bytes


class Buffers:
    def __init__(self, connection: socket.socket, name: str, each: int) -> None:
        self.connection, self.each, self.used = connection, each, 0
        self.count = min(max(2**20 // each, 2), 128)
        fd = os.open(f"/dev/shm/{name}", os.O_RDWR | os.O_CREAT, 0o600)
        os.ftruncate(fd, each * self.count)
        self.memory = memoryview(mmap.mmap(fd, 0))
        os.close(fd)

    def next(self, length: int) -> memoryview:
        start = self.used % self.count * self.each
        self.used += 1
        return self.memory[start : start + length]

    def send(self, message: Bytes) -> None:
        if self.used >= self.count and not self.connection.recv(1):
            raise EOFError("the peer has gone")
        self.next(len(message))[:] = message
        self.connection.sendall(LENGTH.pack(len(message)))

    def receive(self) -> memoryview:
        """The message where it lies, which is good until the next call."""
        if self.used:
            self.connection.sendall(b"\0")
        return self.next(*LENGTH.unpack(self.connection.recv(4, socket.MSG_WAITALL)))
