"""shmring beside the standard library. It needs shmring, NumPy and two minutes.

Every launch spawns a fresh child, which echoes what it gets. Both processes check every
message. Nothing is pinned. The candidates take turns, and a ratio is the median of
those within each round, with the least and the greatest after it.
"""

import multiprocessing
import os
import socket
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np

import shmring

ROUNDS, LARGE, IDLE_ENDS = 9, 32 << 20, 200
SPAWN = multiprocessing.get_context("spawn")

Pipe = Callable[[], tuple[Any, Any]]


class Small:
    trips = 20_000

    def __init__(self) -> None:
        self.all = {
            it: {"id": it, "op": "bid", "price": 1.5} for it in numbers(self.trips)
        }

    def make(self, trip: int) -> Any:
        return self.all[trip]

    def check(self, message: Any, trip: int) -> None:
        if message != self.all[trip]:
            raise ValueError(f"message {trip} is wrong")


class Large:
    """The first word is the trip's number. Any other wrong word spoils the sum."""

    trips = 10

    def __init__(self) -> None:
        self.words = np.random.default_rng(1).integers(2**63, size=LARGE // 8)
        self.rest = self.words[1:].sum()

    def make(self, trip: int) -> Any:
        self.words[0] = trip
        return self.words

    def check(self, message: Any, trip: int) -> None:
        if message[0] != trip or message[1:].sum() != self.rest:
            raise ValueError(f"array {trip} is wrong")


class ByHand:
    """What people write today: a reused segment each way, and a Pipe to say when."""

    def __init__(self, pipe: Any, out: SharedMemory, back: SharedMemory) -> None:
        self.pipe, self.out, self.back = pipe, out, back

    def send(self, array: Any) -> None:
        np.ndarray(array.shape, array.dtype, self.out.buf)[:] = array
        self.pipe.send((array.shape, array.dtype.str))

    def recv(self) -> Any:
        shape, dtype = self.pipe.recv()
        return np.ndarray(shape, dtype, self.back.buf)


class BySocket:
    """At its best: it reads into one buffer, whose pages are already there."""

    def __init__(self, end: socket.socket) -> None:
        self.end, self.room = end, np.ones(LARGE // 8, np.int64)

    def send(self, array: Any) -> None:
        self.end.sendall(array)

    def recv(self) -> Any:
        self.end.recv_into(self.room.data, LARGE, socket.MSG_WAITALL)
        return self.room


class ByRings:
    def __init__(self, out: socket.socket, back: socket.socket) -> None:
        self.sockets = out, back

    def open(self) -> None:
        self.out = shmring.Producer(self.sockets[0], area_bytes=2 * LARGE)
        self.back = shmring.Consumer(self.sockets[1])

    def send(self, array: Any) -> None:
        self.out.send(0, array)

    def recv(self) -> Any:
        return np.frombuffer(self.back.receive()[1], np.int64)


@contextmanager
def segments() -> Iterator[Pipe]:
    one, two = (SharedMemory(create=True, size=LARGE) for _ in range(2))

    def pipe() -> tuple[Any, Any]:
        ours, theirs = multiprocessing.Pipe()
        return ByHand(ours, one, two), ByHand(theirs, two, one)

    try:
        yield pipe
    finally:
        one.unlink()
        two.unlink()


def sockets() -> tuple[Any, Any]:
    ours, theirs = socket.socketpair()
    return BySocket(ours), BySocket(theirs)


def rings() -> tuple[Any, Any]:
    (a, b), (c, d) = socket.socketpair(), socket.socketpair()
    return ByRings(a, c), ByRings(d, b)


def numbers(trips: int) -> range:
    """Those below zero are to warm up."""
    return range(-max(3, trips // 10), trips)


def echo(end: Any, kind: type[Small | Large]) -> None:
    load = kind()
    if isinstance(end, ByRings):
        end.open()
    for trip in numbers(load.trips):
        load.check(message := end.recv(), trip)
        end.send(message)


def round_trip(pipe: Pipe, kind: type[Small | Large]) -> float:
    (ours, theirs), load = pipe(), kind()
    child = SPAWN.Process(target=echo, args=(theirs, kind), daemon=True)
    child.start()
    del theirs
    if isinstance(ours, ByRings):
        ours.open()
    for trip in numbers(load.trips):
        if trip == 0:
            start = time.perf_counter()
        ours.send(load.make(trip))
        load.check(ours.recv(), trip)
    seconds = time.perf_counter() - start
    child.join()
    return seconds / load.trips


def race(title: str, kind: type[Small | Large], pipes: dict[str, Pipe]) -> None:
    rounds = [[round_trip(it, kind) for it in pipes.values()] for _ in range(ROUNDS)]
    print(f"\n{title}")
    for index, name in enumerate(pipes):
        micros = 1e6 * statistics.median(times[index] for times in rounds)
        ratios = [times[index] / times[0] for times in rounds]
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        print(
            f"  {name:<26}{micros:>12,.1f} µs{statistics.median(ratios):>8.2f}×", spread
        )


def idle(title: str, make: Callable[[], tuple[Any, Callable[[], object]]]) -> None:
    def wait(receive: Callable[[], object]) -> None:
        try:
            receive()
        except (EOFError, BrokenPipeError):
            return

    ends = [make() for _ in range(IDLE_ENDS)]
    for _, receive in ends:
        threading.Thread(target=wait, args=[receive]).start()
    time.sleep(0.5)
    before = time.process_time()
    time.sleep(seconds := 10)
    share = (time.process_time() - before) / seconds
    print(f"  {title:<26}{share:>12.2%} of a CPU")
    for sender, _ in ends:
        sender.close()


def idle_pipe() -> tuple[Any, Callable[[], object]]:
    ours, theirs = shmring.Pipe()
    return ours, theirs.recv


def idle_ring() -> tuple[Any, Callable[[], object]]:
    ours, theirs = socket.socketpair()
    return shmring.Producer(ours), shmring.Consumer(theirs).receive


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or each child starts threads that spin
    pipes: dict[str, Pipe] = {"shmring.Pipe": shmring.Pipe}
    pipes["multiprocessing.Pipe"] = multiprocessing.Pipe
    race("A small dict, there and back", Small, pipes)
    with segments() as by_hand:
        pipes["shared_memory, by hand"] = by_hand
        race("A 32 MiB array, there and back", Large, pipes)
    bare: dict[str, Pipe] = {"Producer and Consumer": rings, "Unix socket": sockets}
    race("32 MiB of bytes, there and back", Large, bare)
    print(f"\n{IDLE_ENDS} threads waiting, each on an empty end")
    idle("Connection", idle_pipe)
    idle("Consumer", idle_ring)


if __name__ == "__main__":
    main()
