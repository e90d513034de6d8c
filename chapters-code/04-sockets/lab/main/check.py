"""The check of chapter 4's main lab: awkward clients, over real TCP."""

import re
import socket
import struct
from pathlib import Path

from checking import PATIENCE, Program, Stream, check_program, draw, expect

DATA_SEGMENTS_IN = 152  # where Linux's `struct tcp_info` counts them


def framed(body: bytes) -> bytes:
    return len(body).to_bytes(4, "little") + body


class Server(Program):
    def __init__(self) -> None:
        super().__init__()
        said = self.output.line("Print the port, and flush.")
        self.port = int(said) if said.isdigit() else 0
        listening = rf"0100007F:{self.port:04X} \S+ 0A(?: +\S+){{5}} +(\d+)"
        inodes = re.findall(listening, Path("/proc/net/tcp").read_text())
        expect(
            any(f"socket:[{it}]" in " ".join(self.descriptors()) for it in inodes),
            "It is not listening on 127.0.0.1, at the port that it printed.",
        )

    def connect(self) -> Stream:
        client = socket.socket()
        client.settimeout(PATIENCE)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
        if client.connect_ex(("127.0.0.1", self.port)):
            self.fail("It no longer takes clients.")
        return Stream(client, self)

    def answers(self, lesson: str) -> Stream:
        ask(client := self.connect(), draw.randint(1, 99), lesson)
        return client


def ask(client: Stream, size: int, lesson: str) -> None:
    client.give(framed(body := draw.randbytes(size)), lesson)
    client.says(framed(body[::-1]), lesson)


def in_turn() -> None:
    """three clients in turn"""
    server = Server()
    for _ in range(3):
        client = server.answers("When a client leaves, accept the next.")
        ask(client, 0, "An empty request is not the end.")
        client.close()


def pieces() -> None:
    """a request comes a byte at a time, and then two come together"""
    client, bodies = Server().connect(), [draw.randbytes(it) for it in (12, 300, 7)]
    client.dribble(framed(bodies[0]))
    client.give(framed(bodies[1]) + framed(bodies[2]))
    for body in bodies:
        client.says(framed(body[::-1]), "TCP keeps no boundaries, even in a header.")


def segments() -> None:
    """20 small replies take 20 segments"""
    client = Server().connect()
    for _ in range(20):
        ask(client, draw.randint(1, 99), "")
    facts = client.end.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
    (count,) = struct.unpack_from("I", facts, DATA_SEGMENTS_IN)
    # A busy machine may send one or two again.
    expect(count <= 24, f"They took {count}. Send the header and the body in one call.")


def large() -> None:
    """requests of the largest size, and one that is larger"""
    server = Server()
    client = server.connect()
    for size in (1_000_000, draw.randint(500_000, 999_999)):
        ask(client, size, "Both `recv` and `send` can do less than you ask.")
    client.give((1_000_001).to_bytes(4, "little"))
    lesson = "A length over the limit should close the connection."
    expect(not client.some(1, lesson), lesson)
    server.answers("It should carry on after a bad client.")


def vanishing() -> None:
    """clients vanish in a header, in a body, and with replies on the way"""
    server, lesson = Server(), "It should carry on after a client vanishes."
    client = server.answers("")
    held = len(server.descriptors())
    client.close()
    request = framed(draw.randbytes(draw.randint(10, 99)))
    for resets in (False, True):
        for sent in (b"", request[:2], request[:9], request * 9):
            client = server.answers(lesson)
            with server.stopped():
                client.give(sent)
                linger = struct.pack("ii", resets, 0)
                client.end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                client.close()
    client = server.answers(lesson)
    leak = "It has more descriptors than it had. Close each client's socket."
    server.until(lambda: len(server.descriptors()) <= held, leak)


check_program(in_turn, pieces, segments, large, vanishing)
