"""Lab 16's check: a sender and a receiver in two processes, with faults counted."""

import mmap
import select
import socket
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from checking import PATIENCE, Attempt, Wrong, check_module, draw, expect, expect_error

PAGES, COUNT = 256, draw.randint(3, 5)
SIZE = PAGES * mmap.PAGESIZE


class Pair:
    def __init__(self, attempt: Any) -> None:
        ours, self.theirs = socket.socketpair()
        self.ends = attempt, Attempt()
        self.sender = self.ends[0].inside.Sending(ours, SIZE, COUNT)
        self.receiver = self.ends[1].inside.Receiving(self.theirs, SIZE, COUNT)
        self.thread, self.filled, self.mark = ThreadPoolExecutor(1), 0, b""

    def filling(self) -> None:
        self.filled += 1
        self.told_early = bool(select.select([self.theirs], [], [], 0)[0])

    def start(self) -> Any:
        self.mark = draw.randbytes(8)
        return self.thread.submit(self.sender.send, self.mark, self.filling)

    def finish(self, sending: Any) -> None:
        stuck = "`send` is still waiting, with a buffer free or the receiver gone."
        expect(wait([sending], PATIENCE).done, stuck)
        sending.result()

    def receive(self) -> Any:
        held = self.receiver.receive()
        right = self.receiver.marks(held[0]) == {self.mark}
        expect(right, "A message did not arrive as it was made.")
        return held

    def cross(self) -> Any:
        self.finish(self.start())
        return self.receive()

    def faults(self) -> int:
        """From the kernel, where it will tell."""
        if not Path("/proc/self").exists():
            return sum(it.inside.faults() for it in self.ends)
        stats = (Path(f"/proc/{it.link.process.pid}/stat") for it in self.ends)
        return sum(int(it.read_text().rpartition(")")[2].split()[7]) for it in stats)


def reused(attempt: Any) -> None:
    """once every buffer has been used, messages cost no page faults"""
    pair = Pair(attempt)
    for rounds in (2 * COUNT, 20):
        before = pair.faults()
        for _ in range(rounds):
            pair.receiver.release(*pair.cross())
    each = (pair.faults() - before) / rounds
    # Linux maps up to 16 pages in one fault for a reader, so the limit is below that.
    expect(
        each < PAGES / 32, f"A message took {each:.0f} page faults. Keep the mappings."
    )


def in_place(attempt: Any) -> None:
    """both ends see one buffer, and the receiver hears of it only when it is filled"""
    pair = Pair(attempt)
    pair.receiver.release(*pair.cross())
    index, _ = pair.cross()
    expect(not pair.told_early, "The receiver was told before `fill` had finished.")
    with suppress(ValueError):  # a sender may take back the view that it lent
        pair.sender.write(mark := draw.randbytes(8))
        shared = pair.receiver.marks(index) == {mark}
        expect(shared, "One of the two ends works on a copy.")


def held(attempt: Any) -> None:
    """a message that is held stays as it was, while others come and go"""
    pair = Pair(attempt)
    (index, _), mark = pair.cross(), pair.mark
    for _ in range(3 * COUNT):
        pair.receiver.release(*pair.cross())
        expect(
            pair.receiver.marks(index) == {mark},
            "A held message was overwritten. Reuse only the buffer that was released.",
        )


def full(attempt: Any) -> None:
    """with every buffer held, the sender waits for a release"""
    pair = Pair(attempt)
    messages = [pair.cross() for _ in range(COUNT)]
    wait([sending := pair.start()], 0.2)
    expect(pair.filled == COUNT, "`send` called `fill` with no buffer free.")
    pair.receiver.release(*messages.pop(1))
    pair.finish(sending)
    pair.receive()
    for it in reversed(messages):  # several releases arrive together
        pair.receiver.release(*it)
    for _ in messages:
        pair.cross()


def gone(attempt: Any) -> None:
    """the receiver is killed, after reading all that was sent or before"""
    for reads in (True, False):
        pair = Pair(attempt)
        for _ in range(COUNT):
            pair.cross() if reads else pair.finish(pair.start())
        pair.ends[1].link.process.kill()
        pair.ends[1].link.process.wait()
        pair.theirs.close()
        lesson = "`send` should raise EOFError. At end of file, `recv` returns nothing."
        try:
            expect_error(EOFError, lambda it=pair: it.finish(it.start()), lesson)  # type: ignore[misc]
        except ConnectionResetError:
            raise Wrong(
                "A peer that leaves bytes unread gives ConnectionResetError. "
                "Turn that into EOFError too."
            ) from None


check_module(reused, in_place, held, full, gone)
