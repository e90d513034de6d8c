"""Lab 3's model solution."""

from collections.abc import Callable

LIMIT = 1_000_000


class Receiver:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read, self.buffer = read, bytearray()

    def receive(self) -> bytes | None:
        if not self.has(1):
            return None
        if self.has(4):
            length = int.from_bytes(self.buffer[:4], "little")
            if length > LIMIT:
                raise ValueError(f"a message of {length} bytes is over the limit")
            if self.has(4 + length):
                message = bytes(self.buffer[4 : 4 + length])
                del self.buffer[: 4 + length]
                return message
        raise EOFError("the stream ended inside a message")

    def has(self, count: int) -> bool:
        while len(self.buffer) < count:
            if not (more := self.read(65_536)):
                return False
            self.buffer += more
        return True
