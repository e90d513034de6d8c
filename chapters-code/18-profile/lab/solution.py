"""Lab 18's model solution."""

from bisect import bisect
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple


class Call(NamedTuple):
    channel: str
    wrote: bool
    size: int
    start: int
    stop: int


class Split(NamedTuple):
    waiting: int
    delivery: int


def split(trace: list[Call]) -> dict[str, Split | None]:
    reads: dict[str, list[Call]] = defaultdict(list)
    writes: dict[str, list[Call]] = defaultdict(list)
    for call in sorted((it for it in trace if it.size), key=lambda it: it.start):
        (writes if call.wrote else reads)[call.channel].append(call)
    return {name: split_one(it, writes[name]) for name, it in reads.items()}


def split_one(reads: list[Call], writes: list[Call]) -> Split | None:
    written = list(accumulate(it.size for it in writes))
    position = waiting = delivery = 0
    for read in reads:
        if (source := bisect(written, position)) == len(writes):
            return None
        sent = max(writes[source].start, read.start)
        waiting += sent - read.start
        delivery += read.stop - sent
        position += read.size
    return Split(waiting, delivery)


def gain(elapsed: float, delivery: float, batch: int) -> float:
    return elapsed / (elapsed - delivery + delivery / batch)
