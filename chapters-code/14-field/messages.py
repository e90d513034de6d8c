"""The workload's messages. `src/message.rs` explains them."""

import struct
import time
from collections import deque
from functools import lru_cache

from bookkit.frames import Bytes

POST, CALL, ACCOUNT, TRACKED, NOTED, RECALL = range(6)
HEADER, REPLY = struct.Struct("<QQ"), struct.Struct("<QQQQ")
PATTERN = bytes(range(251))


def bodies(size: int) -> list[bytearray]:
    long = bytearray(PATTERN * (size // 251 + 2))
    return [long[85 * turn : 85 * turn + size] for turn in range(3)]


def long_reply(size: int) -> bytearray:
    return bodies(size if size > REPLY.size else 0)[0]


def shared_clock_ns() -> int:
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC)


class Server:
    def __init__(self, reply_size: int = REPLY.size) -> None:
        self.bodies, self.last, self.received = lru_cache(2)(bodies), 0, 0
        self.notes: deque[int] = deque()
        self.long_reply = long_reply(reply_size)

    def answer(self, request: Bytes) -> Bytes:
        """The reply, which is empty for a post."""
        number, order = HEADER.unpack_from(request)
        expected = self.bodies(len(request))[number % 3]
        HEADER.pack_into(expected, 0, number, order)
        if expected != request or number <= self.last:
            raise ValueError(f"request {number} is damaged or repeated")
        self.last, self.received = number, self.received + 1
        verb, work_ns = order & 7, order >> 3
        if work_ns:
            spin_until(time.perf_counter_ns() + work_ns)
        if verb == POST:
            return b""
        asked = 0 if verb == CALL else self.attend_to(verb)
        if asked is None:
            return b""
        if self.long_reply:
            REPLY.pack_into(self.long_reply, 0, number, self.received, asked, 0)
            return self.long_reply
        return REPLY.pack(number, self.received, asked, 0)

    def attend_to(self, verb: int) -> int | None:
        """The time that was asked for, or None if there is to be no reply."""
        if verb == ACCOUNT:
            return time.process_time_ns()
        if verb == RECALL:
            return self.notes.popleft()
        if verb == NOTED:
            self.notes.append(shared_clock_ns())
        else:
            print(flush=True)
        return None


def spin_until(due: int) -> None:
    while time.perf_counter_ns() < due:
        pass
