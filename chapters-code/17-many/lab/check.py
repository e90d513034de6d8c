"""Lab 17's check: real servers, each awkward in its own way."""

import select
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any

from checking import PATIENCE, Wrong, check_module, draw, expect, expect_error

HEADER = struct.Struct("<II")
DEPTH, CALLS = draw.randint(4, 9), 30
SECRET = bytes(draw.sample(range(256), 256))  # so that only the server knows a reply


def exactly(client: socket.socket, length: int) -> bytes:
    got = bytearray()
    while len(got) < length:
        if not (more := client.recv(length - len(got))):
            raise EOFError
        got += more
    return bytes(got)


def next_reply(client: socket.socket) -> bytes:
    """Reads a request. Its reply has the same length."""
    _, length = HEADER.unpack(header := exactly(client, HEADER.size))
    return header + exactly(client, length).translate(SECRET)


def against(
    attempt: Any, serve: Callable[[socket.socket], None], size: int, stalled: str
) -> None:
    """A server with a complaint hangs up, so the client cannot wait for ever."""
    requests = [draw.randbytes(draw.randint(1, size)) for _ in range(CALLS - 1)]
    requests.append(b"")
    (ours, theirs), complaints = socket.socketpair(), []
    theirs.settimeout(PATIENCE)

    def attend() -> None:
        with theirs, suppress(EOFError, ConnectionError):
            try:
                serve(theirs)
            except TimeoutError:
                complaints.append(stalled)
            except Wrong as wrong:
                complaints.append(str(wrong))

    Thread(target=attend, daemon=True).start()
    with ours:
        try:
            replies = attempt.call_all(ours, requests, DEPTH)
        finally:
            if complaints:
                raise Wrong(complaints[0])
    lesson = "Use each reply's number, and wait until all its bytes have come."
    right = [it.translate(SECRET) for it in requests]
    expect(replies == right, f"The replies are wrong. {lesson}")


def hoard(client: socket.socket, answer: Callable[[list[bytes]], object]) -> None:
    """Answers one call at a time, and only when the window is full."""
    waiting: list[bytes] = []
    for left in range(CALLS, 0, -1):
        while len(waiting) < min(DEPTH, left):
            waiting.append(next_reply(client))
        too_many = select.select([client], [], [], 0.005)[0]
        expect(not too_many, f"More than {DEPTH} calls were in flight.")
        answer(waiting)


IDLE = f"Fewer than {DEPTH} calls were in flight. Send another after every reply."


def window(attempt: Any) -> None:
    """it keeps exactly `depth` calls in flight"""
    against(attempt, lambda c: hoard(c, lambda it: c.sendall(it.pop(0))), 20, IDLE)


def jumbled(attempt: Any) -> None:
    """replies come in any order, a byte at a time"""

    def serve(client: socket.socket) -> None:
        def dribble(waiting: list[bytes]) -> None:
            for byte in waiting.pop(draw.randrange(len(waiting))):
                select.select([], [], [], 0.0002)
                client.sendall(bytes([byte]))

        hoard(client, dribble)

    against(attempt, serve, 20, IDLE)


def together(attempt: Any) -> None:
    """several replies come in one write, and the last is empty"""

    def serve(client: socket.socket) -> None:
        for left in range(CALLS, 0, -DEPTH):
            client.sendall(
                b"".join(next_reply(client) for _ in range(min(DEPTH, left)))
            )
        client.recv(1)  # stays until the client has finished

    stalled = "Your client stalled. One `recv` can bring several whole replies."
    against(attempt, serve, 20, stalled)


def large(attempt: Any) -> None:
    """large messages, to a server that writes each reply before it reads again"""

    def serve(client: socket.socket) -> None:
        for _ in range(CALLS):
            client.sendall(next_reply(client))

    deadlock = "Deadlock: both ends are waiting. Go on reading while you write."
    against(attempt, serve, 400_000, deadlock)


def hung_up(attempt: Any) -> None:
    """the server hangs up in the middle of a reply, or of a request"""

    def serve(client: socket.socket) -> None:
        first, *_ = [next_reply(client) for _ in range(DEPTH)]
        client.sendall(first[:-1])

    lesson = "It should raise EOFError when `recv` returns nothing."
    expect_error(EOFError, lambda: against(attempt, serve, 20, IDLE), lesson)

    def walk_out(client: socket.socket) -> None:
        client.recv(1)

    try:
        expect_error(EOFError, lambda: against(attempt, walk_out, 20, IDLE), lesson)
    except ConnectionError:
        expect(
            False,
            "A server that leaves bytes unread gives a ConnectionError. "
            "Turn that into EOFError too.",
        )


check_module(window, jumbled, together, large, hung_up)
