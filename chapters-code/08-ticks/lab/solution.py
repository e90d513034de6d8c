"""Lab 8's model solution."""

import struct
from typing import Any

SENTINEL, BATCH = 0, 32
TICK = struct.Struct("<8sdIQ4x")


def pump(market: Any, ring: Any) -> None:
    kind = None
    while kind != SENTINEL:
        tick, held = market.wait(), 0
        while tick:
            kind, *fields = tick
            ring.write(kind, TICK.pack(*fields))
            held += 1
            tick = market.poll() if held < BATCH and kind != SENTINEL else None
        ring.publish()
