"""Lab 16's check: real sockets and real pages, with the faults counted."""

import mmap
import random
import resource
import select
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from checking import expect, expect_error, run

PAGES, COUNT = 256, random.randint(3, 5)
SIZE = PAGES * mmap.PAGESIZE
MESSAGES = [random.randbytes(SIZE) for _ in range(COUNT + 2)]
PATIENCE = 10  # seconds


class Pair:
    def __init__(self, attempt: Any, ours: socket.socket, theirs: socket.socket):
        self.sender = attempt.Sender(ours, SIZE, COUNT)
        self.receiver, self.theirs = attempt.Receiver(theirs, SIZE, COUNT), theirs
        self.thread, self.filled = ThreadPoolExecutor(1), 0

    def start(self, index: int) -> Any:
        def fill(buffer: memoryview) -> None:
            self.filled += 1
            buffer[:] = MESSAGES[index]

        return self.thread.submit(self.sender.send, fill)

    def finish(self, sending: Any) -> None:
        stuck = "`send` is still waiting, with a buffer free or the receiver gone."
        expect(wait([sending], PATIENCE).done, stuck)
        sending.result()

    def cross(self, index: int) -> Any:
        self.finish(self.start(index))
        number, message = self.receiver.receive()
        expect(message == MESSAGES[index], "A message did not arrive as it was made.")
        return number, message


@contextmanager
def connected(attempt: Any) -> Iterator[Pair]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        yield Pair(attempt, ours, theirs)


def reused(attempt: Any) -> None:
    """once every buffer has been used, messages cost no page faults"""
    with connected(attempt) as pair:
        for rounds in (2 * COUNT, 20):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for turn in range(rounds):
                pair.receiver.release(pair.cross(turn % len(MESSAGES))[0])
        each = (resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) / rounds
    # Linux maps up to 16 pages in one fault for a reader, so the limit is below that.
    expect(
        each < PAGES / 32, f"A message took {each:.0f} page faults. Keep the mappings."
    )


def in_place(attempt: Any) -> None:
    """both ends see one buffer, and the receiver hears of it only when it is filled"""
    with connected(attempt) as pair:
        lent = []

        def fill(buffer: memoryview) -> None:
            early = select.select([pair.theirs], [], [], 0)[0]
            expect(not early, "The receiver was told before `fill` had finished.")
            lent.append(buffer)

        pair.receiver.release(pair.cross(0)[0])
        pair.sender.send(fill)
        message = pair.receiver.receive()[1]
        with suppress(ValueError):  # a sender may take back the view that it lent
            lent[0][:] = MESSAGES[1]
            expect(message == MESSAGES[1], "One of the two ends works on a copy.")


def held(attempt: Any) -> None:
    """a message that is held stays as it was, while others come and go"""
    with connected(attempt) as pair:
        _, kept = pair.cross(0)
        for turn in range(3 * COUNT):
            pair.receiver.release(pair.cross(1 + turn % COUNT)[0])
            lesson = "Reuse only the buffer that was released."
            expect(kept == MESSAGES[0], f"A held message was overwritten. {lesson}")


def full(attempt: Any) -> None:
    """with every buffer held, the sender waits for a release"""
    with connected(attempt) as pair:
        numbers = [pair.cross(it)[0] for it in range(COUNT)]
        wait([sending := pair.start(COUNT)], 0.2)
        expect(pair.filled == COUNT, "`send` called `fill` with no buffer free.")
        pair.receiver.release(numbers[1])
        pair.finish(sending)
        late = pair.receiver.receive()[1]
        expect(late == MESSAGES[COUNT], "The message that had to wait is wrong.")
        for number in numbers[2:] + numbers[:1]:  # several releases arrive together
            pair.receiver.release(number)
        for index in range(COUNT - 1):
            pair.cross(index)


def gone(attempt: Any) -> None:
    """it does not wait for a receiver that has gone, with or without reading"""
    lesson = "`send` should raise EOFError. At end of file, `recv` returns nothing."
    with connected(attempt) as pair:
        for index in range(COUNT):
            pair.cross(index)
        pair.theirs.shutdown(socket.SHUT_WR)
        expect_error(EOFError, lambda: pair.finish(pair.start(COUNT)), lesson)
    with connected(attempt) as pair:
        for index in range(COUNT):
            pair.finish(pair.start(index))
        pair.theirs.shutdown(socket.SHUT_WR)  # in case they hold a copy of it
        pair.theirs.close()
        try:
            expect_error(EOFError, lambda: pair.finish(pair.start(COUNT)), lesson)
        except ConnectionResetError:
            expect(
                False,
                "A peer that leaves bytes unread gives ConnectionResetError. "
                "Turn that into EOFError too.",
            )


run(reused, in_place, held, full, gone)
