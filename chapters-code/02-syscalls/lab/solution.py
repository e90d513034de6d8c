"""Lab 2's model solution."""

from collections.abc import Callable

Bytes = bytes | bytearray | memoryview


class Batcher:
    def __init__(self, write: Callable[[Bytes], int], capacity: int) -> None:
        self.write, self.capacity, self.waiting = write, capacity, bytearray()

    def send(self, message: bytes) -> None:
        if len(self.waiting) + len(message) > self.capacity:
            self.flush()
        if len(message) >= self.capacity:
            self.write_all(message)
        else:
            self.waiting += message

    def flush(self) -> None:
        batch, self.waiting = self.waiting, bytearray()
        self.write_all(batch)

    def write_all(self, data: Bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.write(rest) :]
