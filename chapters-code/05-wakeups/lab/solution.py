"""Lab 5's model solution."""

from typing import Any

SPINS = 3


def send(message: Any, asleep: Any, value: int) -> None:
    # Each side writes its own word and then reads the other's, so one of them must
    # notice.
    message.store(value)
    if asleep.load():
        message.wake()


def receive(message: Any, asleep: Any) -> Any:
    for _ in range(SPINS):
        if value := message.load():
            return value
    asleep.store(1)
    while not (value := message.load()):
        message.wait(0)
    return value
