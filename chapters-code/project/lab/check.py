"""The project's check: a step for each numbered rule of its specification."""

import fcntl
import os
import select
import socket
import struct

from checking import PATIENCE, Program, Stream, check_program, draw, expect

REQUEST, REPLY = struct.Struct("<III"), struct.Struct("<II")
PUT, GET, SHARE, OK, ABSENT = 1, 2, 3, 0, 1
KEYS, LARGEST, MIB = 256, 8 * 2**20, 2**20
SEALS = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW


def putting(key: int, value: bytes) -> bytes:
    return REQUEST.pack(PUT, key, len(value)) + value


def holding(value: bytes) -> bytes:
    return REPLY.pack(OK, len(value)) + value


class Client(Stream):
    def put(self, key: int, size: int, lesson: str = "") -> bytes:
        self.give(putting(key, value := draw.randbytes(size)), lesson)
        self.says(holding(b""), lesson)
        return value

    def gets(self, key: int, value: bytes, lesson: str = "") -> None:
        self.give(REQUEST.pack(GET, key, 0), lesson)
        self.says(holding(value), lesson)

    def shared(self, value: bytes) -> int:
        """Takes the reply to a SHARE."""
        self.ready(select.POLLIN, "There is no reply to SHARE.")
        first, files, _, _ = socket.recv_fds(self.end, 1, 1)
        expect(files, "No descriptor came with the first byte of a SHARE's reply.")
        header = first + self.take(REPLY.size - 1, "")
        expect(header == REPLY.pack(OK, len(value)), "A SHARE's header is wrong.")
        expect(os.pread(files[0], LARGEST, 0) == value, "The file is not the value.")
        return files[0]


class Server(Program):
    def __init__(self) -> None:
        self.path, self.keys = (
            f"{draw.getrandbits(60)}.socket",
            draw.sample(range(KEYS), 9),
        )
        super().__init__(self.path)
        self.output.says(b"ready\n", "Say so, and flush, once you are listening.")

    def connect(self) -> Client:
        (connection := socket.socket(socket.AF_UNIX)).settimeout(PATIENCE)
        if connection.connect_ex(self.path):
            self.fail("It no longer takes clients.")
        return Client(connection, self)


def stores() -> None:
    """rule 1: values are kept, replaced, and seen by every client"""
    server = Server()
    one, key = server.connect(), server.keys[0]
    one.gets(key, one.put(key, draw.randint(1, 99)))
    for verb in (GET, SHARE):
        one.give(REQUEST.pack(verb, server.keys[1], 0))
        one.says(REPLY.pack(ABSENT, 0), "That key has no value.")
    for size in (0, LARGEST, 9):
        server.connect().gets(key, one.put(key, size), "There are two clients.")


def in_any_pieces() -> None:
    """rule 2: requests come in pieces, or many at once"""
    server = Server()
    client, value = server.connect(), draw.randbytes(9)
    client.dribble(
        putting(server.keys[0], value) + REQUEST.pack(GET, server.keys[0], 0)
    )
    client.says(holding(b"") + holding(value), "Even a header can come in pieces.")
    keys = draw.choices(server.keys, k=200)
    values = {it: client.put(it, draw.randint(1, 50)) for it in server.keys}
    client.give(b"".join(REQUEST.pack(GET, it, 0) for it in keys))
    client.says(b"".join(holding(values[it]) for it in keys), "Answer them in order.")


def shares() -> None:
    """rule 3: SHARE gives a sealed file, which a later PUT leaves alone"""
    server = Server()
    client, key = server.connect(), server.keys[0]
    value = client.put(key, draw.randint(MIB, 2 * MIB))
    client.give(REQUEST.pack(GET, key, 0) + 2 * REQUEST.pack(SHARE, key, 0))
    client.says(holding(value), "")
    first, second = client.shared(value), client.shared(value)
    sealed = fcntl.fcntl(first, fcntl.F_GET_SEALS) & SEALS == SEALS
    expect(sealed, "A client could change the file. Seal it in all three ways.")
    expect(os.path.sameopenfile(first, second), "It made a new copy for each SHARE.")
    held = len(server.descriptors())
    for _ in range(5):
        newer = client.put(key, 99)
        client.give(REQUEST.pack(SHARE, key, 0))
        client.shared(newer)
    leak = "It keeps the files of values that have been replaced."
    server.until(lambda: len(server.descriptors()) <= held, leak)


def independent() -> None:
    """rule 4: 90 clients stall, and hold up nobody"""
    server, lesson = Server(), "One client is holding up another."
    key = server.keys[0]
    value, stalled = server.connect().put(key, MIB), []
    for number in range(90):
        stalled.append(server.connect())
        request = REQUEST.pack(GET, key, 0)
        stalled[-1].give(request if number % 10 == 0 else request[: number % 12])
    stalled[0].ready(select.POLLIN, lesson)
    (other := server.connect()).gets(key, other.put(key, MIB, lesson), lesson)
    stalled[0].says(holding(value), "A reply that has begun must keep its old value.")
    server.sleeps("With every client stalled, it should sleep.")


def bounded() -> None:
    """rule 5: a client asks for 500 MiB, and reads none of it"""
    server = Server()
    greedy, key = server.connect(), server.keys[0]
    value = greedy.put(key, MIB)
    greedy.give(500 * REQUEST.pack(GET, key, 0))
    greedy.ready(select.POLLIN, "There is no reply.")
    server.connect().gets(key, value)
    server.sleeps()
    peak = int((server.proc / "status").read_text().split("VmHWM:")[1].split()[0])
    expect(peak < 100 * 1024, "It made replies that nobody was reading. Push back.")


def survives() -> None:
    """rule 6: clients send nonsense, or die"""
    server, lesson = Server(), "It should carry on after a bad or a dead client."
    witness, key = server.connect(), server.keys[0]
    value = witness.put(key, MIB)
    witness.give(REQUEST.pack(SHARE, key, 0))
    witness.shared(value)
    held = len(server.descriptors())
    for bad in ((9, key, 0), (GET, KEYS, 0), (GET, key, 1), (PUT, key, LARGEST + 1)):
        (client := server.connect()).give(REQUEST.pack(*bad))
        refusal = f"The request {bad} should close its connection."
        expect(not client.some(1, refusal), refusal)
    half = putting(key, bytes(99))[:50]
    for last in (half, *(9 * REQUEST.pack(it, key, 0) for it in (GET, SHARE))):
        (client := server.connect()).gets(key, value, lesson)
        with server.stopped():
            client.give(last)
            client.close()
    witness.gets(key, value, f"{lesson} Half of a PUT changes nothing.")
    server.until(lambda: len(server.descriptors()) <= held, "It leaks descriptors.")


check_program(stores, in_any_pieces, shares, independent, bounded, survives)
