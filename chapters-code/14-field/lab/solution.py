"""Lab 14's model solution."""

from typing import Any

PAUSE = 0.1


class Client:
    def __init__(self, network: Any) -> None:
        self.network, self.number = network, 0
        self.connection: Any = None

    def call(self, text: str, timeout: float) -> Any:
        self.number += 1
        deadline = self.network.now() + timeout
        while self.left(deadline):
            try:
                self.connection = self.connection or self.network.connect()
                self.connection.send(self.number, text)
                return self.reply(deadline)
            except ConnectionError:
                self.connection = None
                self.network.sleep(min(PAUSE, self.left(deadline)))
        raise TimeoutError

    def reply(self, deadline: float) -> Any:
        while True:
            number, text = self.connection.receive(self.left(deadline))
            if number == self.number:  # any other is for a call that we gave up on
                return text

    def left(self, deadline: float) -> Any:
        return max(deadline - self.network.now(), 0)
