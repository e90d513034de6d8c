"""Lab 18: split a reader's time, from a trace.

A trace is a list of calls, from several processes, in no particular order. A channel is
a stream of bytes that runs one way. Its calls may be of any sizes: one write can feed
several reads, and one read can take several writes.

1. Write `split`. For each read, find the write that sent its FIRST byte. The part of
   the read's time before that write BEGAN is waiting for the peer, and the rest is
   delivery. Return the totals for each channel from which bytes were read.

   A read of no bytes is an end of file, and counts for nothing. If the trace has no
   write for some read's first byte, the writer was out of sight: give None for that
   channel, and never a zero.

2. Write `gain`. A run took `elapsed`, of which `delivery` was delivery, one call at a
   time. How many times as fast will it be, if `batch` calls share each delivery?
"""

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
    raise NotImplementedError


def gain(elapsed: float, delivery: float, batch: int) -> float:
    raise NotImplementedError
