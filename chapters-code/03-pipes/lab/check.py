"""Lab 3's check: streams chopped up in every way, and then a real pipe."""

import io
import os
from functools import partial
from threading import Thread
from typing import Any

from checking import check_module, draw, expect, expect_error

MESSAGES = [draw.randbytes(it) for it in (5, 0, draw.randint(257, 400), 4)]


def framed(messages: list[bytes]) -> bytes:
    return b"".join(len(it).to_bytes(4, "little") + it for it in messages)


class Stream(io.BytesIO):
    """If it `stays_open`, a read past its end would wait for ever."""

    def __init__(
        self, data: bytes, most: int = 10**9, stays_open: bool = False
    ) -> None:
        super().__init__(data)
        self.most, self.stays_open, self.calls = most, stays_open, 0

    def __call__(self, count: int) -> bytes:
        self.calls += 1
        data = self.read(min(count, self.most))
        expect(
            data or not count or not self.stays_open,
            "You read again when you had all that you needed. On a real pipe you "
            "would wait for a peer who is waiting for you.",
        )
        expect(self.calls < 10_000, "You keep reading after the end of the stream.")
        return data


def all_arrive(attempt: Any, read: Any, messages: list[bytes], lesson: str) -> Any:
    receiver = attempt.Receiver(read)
    for number, expected in enumerate(messages, start=1):
        found = receiver.receive()
        expect(
            found == expected,
            f"Message {number} should be {expected[:12]!r}, with {len(expected)} "
            f"bytes, and you gave {found!r:.30}. {lesson}",
        )
    return receiver


def whole(attempt: Any) -> None:
    """messages that are all there, and then the end"""
    lesson = "An empty message is not the end, and bytes left over belong to the next."
    receiver = all_arrive(attempt, Stream(framed(MESSAGES)), MESSAGES, lesson)
    expect(receiver.receive() is None, "At a clean end, return None.")


def chopped(attempt: Any) -> None:
    """a few bytes at a time"""
    for most in (7, 3, 1):
        stream = Stream(framed(MESSAGES), most, stays_open=True)
        all_arrive(attempt, stream, MESSAGES, "Even a header can come in pieces.")


def broken(attempt: Any) -> None:
    """the sender dies part way, or talks nonsense"""
    for end in range(1, 9):
        receiver = attempt.Receiver(Stream(framed(MESSAGES)[:end]))
        expect_error(
            EOFError,
            receiver.receive,
            f"The stream ended {end} byte(s) into a frame. That is not a clean end, "
            "so raise EOFError.",
        )
    too_long = Stream((1_000_001).to_bytes(4, "little"), stays_open=True)
    receive = attempt.Receiver(too_long).receive
    expect_error(ValueError, receive, "A length over LIMIT needs a ValueError.")


def counted(attempt: Any) -> None:
    """1,000 small messages share their calls"""
    messages = [draw.randbytes(8) for _ in range(1000)]
    stream = Stream(framed(messages), stays_open=True)
    all_arrive(attempt, stream, messages, "")
    expect(
        stream.calls <= 12,
        f"That took {stream.calls:,} reads, and 12 would do. Ask for more than you "
        "need, and keep the rest.",
    )


def real(attempt: Any) -> None:
    """a real pipe, with a message of exactly LIMIT bytes, which is allowed"""
    messages, (ours, theirs) = [draw.randbytes(1_000_000), b"b"], os.pipe()

    def send() -> None:
        with open(theirs, "wb") as pipe:
            pipe.write(framed(messages))

    Thread(target=send, daemon=True).start()
    all_arrive(attempt, partial(os.read, ours), messages, "")


check_module(whole, chopped, broken, counted, real)
