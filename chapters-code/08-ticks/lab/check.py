"""Lab 8's check: a market that comes in bursts, and a ring that counts."""

import struct
from typing import Any

from checking import check_module, draw, expect

Tick = tuple[int, bytes, float, int, int]
SYMBOL = bytes(draw.choices(b"ABCDEFGH", k=3))
PRICE, TIME = draw.uniform(1, 500), draw.getrandbits(60)


class World:
    """Both the market and the ring. `bursts` are the ticks between quiet spells."""

    OFFERS = ("poll", "wait", "write", "publish")

    def __init__(self, bursts: list[int], strict: bool = True) -> None:
        self.total, self.bursts, self.strict = sum(bursts), bursts[::-1], strict
        self.ready = self.taken = self.published = self.publishes = self.polls = 0
        self.written: list[tuple[int, bytes]] = []

    def poll(self) -> Tick | None:
        self.polls += 1
        spinning = self.polls >= 10_000
        expect(not spinning, "You spin on `poll`. When the market is quiet, wait.")
        if not self.ready:
            return None
        self.ready, self.taken = self.ready - 1, self.taken + 1
        return (
            int(self.taken < self.total),
            SYMBOL,
            PRICE,
            self.taken,
            TIME + self.taken,
        )

    def wait(self) -> Tick | None:
        if not self.ready:
            held = self.taken - self.published
            expect(
                not (self.strict and held),
                f"You went to sleep with {held} tick(s) unpublished. In a quiet "
                "market, they could wait for minutes.",
            )
            expect(self.bursts, "You waited for another tick after the sentinel.")
            self.ready = self.bursts.pop()
        return self.poll()

    def write(self, kind: int, data: bytes) -> None:
        self.written.append((kind, bytes(data)))
        expect(
            len(self.written) - self.published <= 32,
            "More than BATCH ticks are unpublished. In a long burst the consumer "
            "would starve.",
        )

    def publish(self) -> None:
        expect(len(self.written) > self.published, "You published with nothing new.")
        self.published, self.publishes = len(self.written), self.publishes + 1


def layout(attempt: Any) -> None:
    """the bytes are those that Rust expects"""
    attempt.pump(world := World([1], strict=False), world)
    ((_, data),) = world.written
    expect(len(data) == 32, f"A tick has 32 bytes, and yours has {len(data)}.")
    expect(
        data[20:28] == (TIME + 1).to_bytes(8, "little"),
        "The time should start at byte 20. Has padding crept in?",
    )
    expect(
        data[:20] == struct.pack("<8sdI", SYMBOL, PRICE, 1),
        "The symbol, price or quantity is not where the chapter puts it.",
    )


def pumped(attempt: Any, bursts: list[int]) -> None:
    attempt.pump(world := World(bursts), world)
    found = [(kind, int.from_bytes(it[16:20], "little")) for kind, it in world.written]
    expect(
        found == [(int(n < world.total), n) for n in range(1, world.total + 1)],
        "A tick was lost, repeated or given the wrong kind.",
    )
    expect(
        world.published == world.total,
        "You returned with ticks unpublished, so the consumer never sees the sentinel.",
    )
    least = sum(-(-it // 32) for it in bursts)
    expect(
        world.publishes == least,
        f"You published {world.publishes} times, and {least} would do. While more "
        "ticks are ready, let them share a publish.",
    )


def quiet(attempt: Any) -> None:
    """a quiet market"""
    pumped(attempt, [1] * 5)


def busy(attempt: Any) -> None:
    """one long burst"""
    pumped(attempt, [draw.randint(900, 1100)])


def mixed(attempt: Any) -> None:
    """bursts of every awkward size"""
    pumped(attempt, draw.sample([3, 32, 1, 33, 64, 31, 2, 32], 8))


check_module(layout, quiet, busy, mixed)
