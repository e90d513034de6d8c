"""Lab 14's check: a simulated server that is slow, dies and comes back."""

import math
from functools import partial
from typing import Any

from checking import check_module, draw, expect, expect_error

SECRET = f" #{draw.getrandbits(30)}"  # so that only the server knows a reply


class Network:
    """A request's text is done at once, and answered after its delay."""

    OFFERS = ("now", "sleep", "connect")

    def __init__(
        self, delays: dict[str, float], down: tuple[float, float] = (math.inf, math.inf)
    ) -> None:
        self.delays, self.down, self.time = delays, down, 0.0
        self.served: dict[int, str] = {}
        self.connects = self.sends = 0

    def now(self) -> float:
        return self.time

    def sleep(self, time: float) -> None:
        expect(time >= 0, "You asked to wait for a negative time.")
        self.time += time
        expect(self.time < 100, "You went on long after the call's deadline.")

    def connect(self) -> "Connection":
        self.connects += 1
        hammering = self.connects > 3 + 20 * self.time
        expect(not hammering, "You are hammering a dead server. Sleep between tries.")
        if self.down[0] <= self.time < self.down[1]:
            raise ConnectionRefusedError
        return Connection(self, self.down[0] if self.time < self.down[0] else math.inf)


class Connection:
    OFFERS = ("send", "receive")

    def __init__(self, network: Network, dies: float) -> None:
        self.network, self.dies = network, dies
        self.replies: list[tuple[float, int, str]] = []

    def send(self, number: int, text: str) -> None:
        network = self.network
        if network.time >= self.dies:
            raise BrokenPipeError
        repeat = number in network.served
        expect(
            repeat or text not in network.served.values(),
            "The work was done twice. A retry has to carry the same number.",
        )
        network.sends += 1
        done = network.served.setdefault(number, text)
        delay = 0.01 if repeat else network.delays.get(text, 0.01)
        after = max([network.time, *(it[0] for it in self.replies)])
        self.replies.append((after + delay, number, done + SECRET))

    def receive(self, timeout: float | None) -> tuple[int, str]:
        now, ready = self.network.time, self.replies[0][0] if self.replies else math.inf
        until = min(ready, self.dies, math.inf if timeout is None else now + timeout)
        expect(
            until < math.inf,
            "You would wait for ever. The server is paused, and no transport will "
            "tell you so.",
        )
        self.network.sleep(max(until - now, 0))
        if until == self.dies:
            raise ConnectionResetError
        if until < ready:
            raise TimeoutError
        return self.replies.pop(0)[1:]


def answers(client: Any, text: str, timeout: float, lesson: str) -> None:
    try:
        found = client.call(text, timeout)
    except (ConnectionError, TimeoutError) as error:
        found = error
    expect(
        found == text + SECRET,
        f"The reply should be {text + SECRET!r}, and you gave {found!r}. {lesson}",
    )


def gives_up(client: Any, network: Network, text: str) -> None:
    start, timeout = network.time, round(draw.uniform(0.9, 1.1), 2)
    expect_error(
        TimeoutError,
        partial(client.call, text, timeout),
        "It should have raised TimeoutError. Did you return the reply to an earlier "
        "call?",
    )
    took = network.time - start
    expect(
        abs(took - timeout) < 0.02,
        f"With a timeout of {timeout} s, you gave up after {took:.2f} s. The deadline "
        "is for the whole call, and not for each wait.",
    )


def healthy(attempt: Any) -> None:
    """a healthy server"""
    client = attempt.Client(network := Network({}))
    for text in "abc":
        answers(client, text, 1, "")
    used = network.connects, network.sends
    expect(used == (1, 3), "Three calls need one connection and three sends.")


def paused(attempt: Any) -> None:
    """the server is paused"""
    gives_up(attempt.Client(network := Network({"a": math.inf})), network, "a")


def late(attempt: Any) -> None:
    """a reply comes after its call has given up"""
    client = attempt.Client(network := Network({"a": 1.5, "b": 1.3, "c": 0.1}))
    gives_up(client, network, "a")
    gives_up(client, network, "b")
    answers(client, "c", 5, "Whose reply is that?")


def restarted(attempt: Any) -> None:
    """the server dies in a call, and is back in two seconds"""
    client = attempt.Client(network := Network({"a": 1.0}, down=(0.5, 2.5)))
    answers(client, "a", 5, "There was time to reconnect and ask again.")
    prompt = network.time < 2.8
    expect(prompt, "The server was back for a long while before you noticed.")
    answers(client, "b", 1, "")


def gone(attempt: Any) -> None:
    """the server stays dead for longer than the timeout"""
    client = attempt.Client(network := Network({"a": 9}, down=(0.33, 3)))
    gives_up(client, network, "a")
    answers(client, "b", 5, "One failed call should not spoil the next.")


check_module(healthy, paused, late, restarted, gone)
