"""Runs in the student's process, to see what the check cannot from outside."""

import resource
import socket
import sys
from typing import Any

attempt = sys.modules["attempt"]


class Sending:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        self.sender, self.size = attempt.Sender(connection, size, count), size

    def send(self, mark: bytes, filling: Any) -> None:
        def fill(buffer: memoryview) -> None:
            filling()
            self.buffer = buffer
            self.write(mark)

        self.sender.send(fill)

    def write(self, mark: bytes) -> None:
        """Puts the mark all through the buffer that was last filled."""
        for start in range(0, self.size, 1024):
            self.buffer[start : start + len(mark)] = mark


class Receiving:
    def __init__(self, connection: socket.socket, size: int, count: int) -> None:
        self.receiver, self.messages = (
            attempt.Receiver(connection, size, count),
            list[Any](),
        )

    def receive(self) -> tuple[int, Any]:
        """Our own number for the message, and theirs."""
        number, message = self.receiver.receive()
        self.messages.append(message)
        return len(self.messages) - 1, number

    def marks(self, index: int) -> set[bytes]:
        message = self.messages[index]
        return {bytes(message[it : it + 8]) for it in range(0, len(message), 1024)}

    def release(self, index: int, number: int) -> None:
        self.messages[index] = None
        self.receiver.release(number)


def faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt
