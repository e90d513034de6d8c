"""A server and a client in Python. `src/player.rs` explains the orders."""

import json
import time
from functools import lru_cache
from time import perf_counter_ns as now
from typing import Any

import their_channels
from channels import OURS, Channel, Place, attending
from messages import ACCOUNT, CALL, HEADER, POST, REPLY, bodies, spin_until


def main(fields: dict[str, Any]) -> None:
    place = Place(**fields)
    with attending(place) as (line, ready):
        play = (OURS | their_channels.THEIRS)[place.transport]
        if channel := play(place, ready):  # a server never returns
            client = Client(channel)
            ready()
            for text in line:
                order = json.loads(text)
                try:
                    answer = {"numbers": getattr(client, order.pop("verb"))(**order)}
                except Exception as error:  # each library has its own
                    answer = {"error": repr(error)}
                print(json.dumps(answer), file=line, flush=True)


class Client:
    def __init__(self, channel: Channel) -> None:
        self.channel, self.bodies, self.sent = channel, lru_cache(2)(bodies), 0

    def call(self, size: int, verb: int, work_ns: int) -> tuple[int, ...]:
        self.sent += 1
        request = self.bodies(size)[self.sent % 3]
        HEADER.pack_into(request, 0, self.sent, work_ns << 2 | verb)
        self.channel.send(request)
        reply = REPLY.unpack(self.channel.receive())
        if reply[0] != self.sent or reply[3]:
            raise ValueError("the peer answered wrongly")
        return reply

    def calls(self, bytes: int, count: int) -> list[int]:
        start = now()
        for _ in range(count):
            self.call(bytes, CALL, 0)
        return [now() - start]

    def posts(self, bytes: int, count: int, work_ns: int, confirmed: bool) -> list[int]:
        requests, stamp, send = self.bodies(bytes), HEADER.pack_into, self.channel.send
        order, first, start = work_ns << 2 | POST, self.sent + 1, now()
        self.sent += count - confirmed
        for number in range(first, self.sent + 1):
            stamp(request := requests[number % 3], 0, number, order)
            send(request)
        if confirmed:
            self.call(bytes, CALL, work_ns)
        return [now() - start]

    def timed(
        self, bytes: int, work_ns: int, gaps_ns: list[int], scheduled: bool
    ) -> list[int]:
        due, times = now(), []
        for gap in gaps_ns:
            due = (due if scheduled else now()) + gap
            if gap:
                spin_until(due)
            self.call(bytes, CALL, work_ns)
            times.append(now() - due)
        return times

    def account(self) -> list[int]:
        _, received, theirs, _ = self.call(32, ACCOUNT, 0)
        return [self.sent, received, time.process_time_ns(), theirs]

    def respawn(self) -> list[int]:
        self.channel.respawn()
        return []
