"""Lab 12's check: the real engine, behind a meter."""

import math
import os
import struct
from functools import partial
from subprocess import PIPE, Popen
from typing import Any

from checking import Wrong, check_module, draw, expect, expect_error

WINDOWS, PHASE = [3, 6, 2, 1, 2, 3], draw.uniform(0, 6)


class Engine:
    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.restart()

    def restart(self) -> None:
        command = [os.environ["LAB_PROGRAM"], "--stdio"]
        self.child = Popen(command, stdin=PIPE, stdout=PIPE)

    def __call__(self, body: bytes) -> bytes:
        assert self.child.stdin and self.child.stdout
        self.sizes.append(len(body))
        expect(len(self.sizes) < 1000, "You keep asking the engine, and never give up.")
        self.child.stdin.write(len(body).to_bytes(4, "little") + body)
        self.child.stdin.flush()
        length = int.from_bytes(self.child.stdout.read(4), "little")
        return self.child.stdout.read(length)

    def loads(self) -> int:
        return sum(it > 1000 for it in self.sizes)


REFEREE = Engine()


def prices(phase: float = 0) -> list[float]:
    return [
        100 + 5 * math.sin(n / 7 + PHASE + phase) + math.sin(n * n)
        for n in range(2_000)
    ]


def ask(
    backtest: Any, close: list[float], lesson: str, windows: list[int] = WINDOWS
) -> None:
    request = struct.pack(f"<BII{len(close)}d6q", 0, len(close), 1, *close, *windows)
    right = struct.unpack("<dq", REFEREE(request))
    found = tuple(backtest(close, windows))
    expect(found == right, f"The answer is wrong. {lesson}")


def sweep(attempt: Any) -> None:
    """a sweep of 20 combinations sends the series once"""
    client = attempt.Client(engine := Engine())
    for length in range(6, 26):
        ask(client.backtest, prices(), "", [length // 2, length, 3, 1, 2, 3])
    expect(
        engine.loads() == 1,
        f"You sent the series {engine.loads()} times, and {sum(engine.sizes):,} bytes "
        "in all. Equal prices need not be sent again.",
    )
    later = engine.sizes[2:]
    expect(later == [57] * 19, "Once it is loaded, a backtest is one request.")


def changing(attempt: Any) -> None:
    """the prices change"""
    client, close = attempt.Client(Engine()), prices()
    ask(client.backtest, prices(1), "")
    with_one_list = partial(attempt.inside.backtest, client)
    ask(with_one_list, close, "The engine still holds the earlier series.")
    close[draw.randint(900, 1100)] *= 1.5
    ask(
        with_one_list,
        close,
        "One price was changed in the same list, and the engine was not told. Did "
        "you keep the list, or a copy?",
    )


def refused(attempt: Any) -> None:
    """the engine refuses a request"""
    client, bad = attempt.Client(engine := Engine()), [*prices(), -1.0]
    ask(client.backtest, prices(), "")
    for _ in range(2):
        expect_error(
            ValueError,
            partial(client.backtest, bad, WINDOWS),
            "A negative price should raise ValueError every time. Did you note it as "
            "loaded before the engine had agreed?",
        )
    ask(client.backtest, prices(), "")
    before = engine.loads()
    no_windows = partial(client.backtest, prices(), [0] * 6)
    expect_error(ValueError, no_windows, "A window of 0 should raise ValueError.")
    reloaded = engine.loads() != before
    expect(not reloaded, "A bad window is no reason to send the series again.")


def restarted(attempt: Any) -> None:
    """the engine is restarted"""
    client = attempt.Client(engine := Engine())
    ask(client.backtest, prices(), "")
    engine.restart()
    try:
        ask(client.backtest, prices(), "")
    except ValueError as error:
        lesson = "State can vanish, so be ready to send it again."
        raise Wrong(f"The caller got {error!r}. {lesson}") from None


check_module(sweep, changing, refused, restarted)
