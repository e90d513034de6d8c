"""Draws the audit's workloads. For others, from this chapter's folder:

PYTHONPATH=../../scripts/src python -m field_model.drawing SEED > field_model/drawn.json
"""

import json
import random
import sys
from typing import Any

from .forecast import Workload
from .options import OPTIONS, unsuitable

WORKLOADS = 20


def draw(seed: int) -> list[tuple[dict[str, Any], list[str]]]:
    """Each is one worker's share, and comes with our own options that suit it."""
    chance, drawn = random.Random(seed).random, []

    def spread(least: float, most: float) -> int:
        return int(float(f"{least * (most / least) ** chance():.2g}"))

    for _ in range(WORKLOADS):
        payload, one_way = spread(32, 32e6), chance() < 0.2
        reply = spread(32, 1e6) if not one_way and chance() < 0.3 else 32
        work = spread(2e3, 20e6) if chance() < 0.8 else 0
        depth = (
            8 if not one_way and min(payload, reply) <= 4096 and chance() < 0.3 else 1
        )
        client = "python" if chance() < 0.5 else "native"
        mixed, may_spin, steady = chance() < 0.2, chance() < 0.5, chance() < 0.5
        # Round numbers for a socket, so that the rate owes nothing to the model.
        roughly_ns = 100e3 / depth + payload + reply + work
        rate = spread(0.1e9 / roughly_ns, 0.6e9 / roughly_ns)
        load = Workload(
            payload, rate, work, steady, reply, depth=depth, one_way=one_way
        )
        names = [
            name
            for name, it in OPTIONS.items()
            if it.client == client
            and not (it.extra or unsuitable(name, load, mixed))
            and it.waits in ("sleeps", "spins" * may_spin)
        ]
        drawn.append((load._asdict() | {"mixed": mixed, "seed": seed}, names))
    return drawn


if __name__ == "__main__":
    lines = map(json.dumps, draw(int(sys.argv[1])))
    print("[\n  " + ",\n  ".join(lines) + "\n]")
