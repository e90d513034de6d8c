"""Lab 4's check: a socket that counts its calls, and then a real one."""

import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from checking import Traced, Wrong, check_module, draw, expect


def some(size: int) -> bytes:
    return Traced(draw.randbytes(size))


def framed(bodies: list[bytes]) -> bytes:
    return b"".join(len(it).to_bytes(4, "little") + it for it in bodies)


class Counter:
    OFFERS = ("sendmsg", "send", "sendall", "setsockopt")

    def __init__(self, most: int) -> None:
        self.most, self.calls, self.wire = most, 0, b""
        self.owners: list[object] = []

    def sendmsg(self, buffers: Any) -> int:
        buffers = list(buffers)
        count = len(buffers)
        expect(count <= 1024, f"The kernel refuses {count:,} buffers in one call.")
        self.calls += 1
        expect(self.calls < 2_000, "You keep sending, and never come to an end.")
        self.owners += [getattr(it, "obj", it) for it in buffers]
        self.wire += (taken := b"".join(buffers)[: self.most])
        return len(taken)

    def send(self, data: Any) -> int:
        return self.sendmsg([data])

    def sendall(self, data: Any) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest) :]

    def setsockopt(self, *_: object) -> None:
        raise Wrong(
            "That would hide the stall, but leave the options alone. Write less often."
        )


def sent(attempt: Any, bodies: list[bytes], most: int = 10**9) -> Counter:
    attempt.send_requests(counter := Counter(most), bodies)
    expect(
        counter.wire == framed(bodies),
        "The wrong bytes arrived. A call can stop in the middle of a buffer, and the "
        "next must start just there.",
    )
    return counter


def one_call(attempt: Any) -> None:
    """a request goes in one call"""
    calls = sent(attempt, [some(draw.randint(5, 50))]).calls
    expect(
        calls == 1,
        f"It took {calls}. The second write waits for an acknowledgement that the "
        "server delays, as it has nothing to say yet.",
    )
    expect(sent(attempt, []).calls == 0, "With no requests, make no call.")


def many(attempt: Any) -> None:
    """600 requests go in two"""
    calls = sent(attempt, [draw.randbytes(3) for _ in range(599)] + [b""]).calls
    expect(calls <= 2, f"They took {calls:,}. One call can hold many requests.")


def no_copy(attempt: Any) -> None:
    """the body is not copied"""
    body = some(100_000)
    expect(
        any(it is body for it in sent(attempt, [body]).owners),
        "Joining the header to the body copies the body. Let the kernel gather them.",
    )


def short(attempt: Any) -> None:
    """the socket is nearly full"""
    bodies = [some(200), b"", some(3)]
    for most in (1, 3, 4, 50, 204):
        counter = sent(attempt, bodies, most)
        least = -(-len(counter.wire) // most)
        expect(
            counter.calls == least,
            f"At {most} bytes a call, {least} would do, and you made {counter.calls}.",
        )
        copies = [it for it in counter.owners if len(it) > 20 and it is not bodies[0]]  # type: ignore[arg-type]
        expect(not copies, "Slicing bytes copies them. Slice a memoryview.")


def real(attempt: Any) -> None:
    """real TCP, on loopback"""
    bodies = [draw.randbytes(300_000) for _ in range(20)]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = socket.create_connection(listener.getsockname())
        arrived = ThreadPoolExecutor().submit(listener.accept()[0].makefile("rb").read)
    attempt.send_requests(ours, bodies)
    ours.shutdown(socket.SHUT_WR)
    expect(arrived.result() == framed(bodies), "The wrong bytes arrived.")


check_module(one_call, many, no_copy, short, real)
