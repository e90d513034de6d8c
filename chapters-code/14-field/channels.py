"""Python's own transports and the book's, as candidates.

Each function plays either part. A server calls `ready` and serves for ever. A client
returns its channel.
"""

import io
import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO

from bookkit import frames, launch
from bookkit.frames import Bytes
from messages import Server
from pool import Buffers

Ready = Callable[[], None]


class Place(NamedTuple):
    transport: str
    serves: bool
    spins: bool
    largest: int
    folder: str
    prefix: str
    conductor: str
    server_cpu: int | None
    reply: int = 32
    depth: int = 1

    @property
    def socket(self) -> str:
        return f"{self.folder}/socket"

    @property
    def ring_bytes(self) -> int:
        return max(2**20, 1 << (2 * self.largest + 255).bit_length())


class Channel(NamedTuple):
    send: Callable[[Any], object]
    receive: Callable[[], Bytes]
    respawn: Callable[[], None] = lambda: None


@contextmanager
def attending(place: Place) -> Iterator[tuple[TextIO, Ready]]:
    """Our line to the conductor, which also hears why we could not go on."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(place.conductor)
        line = connection.makefile("rw")

        def say(**news: object) -> None:
            print(json.dumps(news), file=line, flush=True)

        try:
            yield line, partial(say, ready=os.getpid())
        except OSError as refusal:
            say(skipped=repr(refusal))
        except Exception as error:
            say(error=repr(error))


def serve(channel: Channel, place: Place) -> NoReturn:
    answer, (send, receive, _) = Server(place.reply).answer, channel
    while True:
        if reply := answer(receive()):
            send(reply)


def one_call_at_a_time(call: Callable[[Any], Bytes]) -> Channel:
    last: list[Bytes] = [b""]
    return Channel(lambda request: last.__setitem__(0, call(request)), lambda: last[0])


def in_process(place: Place, ready: Ready) -> Channel:
    return one_call_at_a_time(Server(place.reply).answer)


def connections(place: Place, ready: Ready, count: int) -> list[socket.socket]:
    if place.serves:
        listener = socket.create_server(place.socket, family=socket.AF_UNIX)
        ready()
        return [listener.accept()[0] for _ in range(count)][::-1]
    sockets = [socket.socket(socket.AF_UNIX) for _ in range(count)]
    for it in sockets:
        it.connect(place.socket)
    return sockets


def unix(place: Place, ready: Ready) -> Channel:
    (connection,) = connections(place, ready, 1)
    channel = Channel(
        partial(frames.send, connection), frames.Receiver(connection).receive
    )
    return serve(channel, place) if place.serves else channel


def batched(place: Place, ready: Ready) -> Channel:
    """Nothing is written until there is nothing left to read."""
    (connection,) = connections(place, ready, 1)
    output = connection.makefile("wb", 1 << 16)

    class Flushing(socket.SocketIO):
        def readinto(self, room: Any) -> int | None:
            output.flush()
            return connection.recv_into(room)

    read = io.BufferedReader(Flushing(connection, "rb"), 1 << 16).read

    def send(message: Bytes) -> None:
        if len(message) < 1 << 15:
            output.write(frames.LENGTH.pack(len(message)) + message)
        else:
            output.flush()
            frames.send(connection, message)

    channel = Channel(send, lambda: read(*frames.LENGTH.unpack(read(4))))
    return serve(channel, place) if place.serves else channel


def pool(place: Place, ready: Ready) -> Channel:
    sockets = connections(place, ready, 2)
    out, back = (
        Buffers(
            it, f"{place.prefix}-{replies:d}", place.reply if replies else place.largest
        )
        for it, replies in zip(sockets, (place.serves, not place.serves), strict=True)
    )
    channel = Channel(out.send, back.receive)
    return serve(channel, place) if place.serves else channel


def ring(place: Place, ready: Ready) -> Channel:
    from shmring import Consumer, Producer

    out, back = connections(place, ready, 2)
    sleep_after = None if place.spins else 0.0
    producer = Producer(
        out, area_bytes=place.ring_bytes, sleep_after=sleep_after, portable=True
    )
    receive = Consumer(back, portable=True).receive
    channel = Channel(partial(producer.send, 0), lambda: receive()[1])
    return serve(channel, place) if place.serves else channel


def multiprocessing_channel(transport: str, ends: Any) -> Channel:
    if transport == "pipe":
        return Channel(ends.send_bytes, ends.recv_bytes)
    # A queue pickles later, in another thread, so it must be given a copy to keep.
    return Channel(lambda message: ends[0].put(bytes(message)), ends[1].get)


def child(place: Place, ends: Any) -> None:
    with attending(place) as (_, ready):
        ready()
        serve(multiprocessing_channel(place.transport, ends), place)


def by_multiprocessing(place: Place, ready: Ready) -> Channel:
    import multiprocessing

    # Semaphores get our prefix, so that the run can remove them however it ends.
    multiprocessing.current_process()._config["semprefix"] = f"/{place.prefix}"  # type: ignore[attr-defined]
    context = multiprocessing.get_context("spawn")

    def start(theirs: Any) -> None:
        with launch.running_on(place.server_cpu):
            context.Process(target=child, args=(place, theirs), daemon=True).start()

    ours: Any
    again: Any
    if place.transport == "queue":
        ours = [context.Queue(), context.Queue()]
        start(again := ours[::-1])
    else:
        ours, theirs = context.Pipe()
        with theirs:  # left open here, it would hide the child's death
            start(theirs)
        # So a second child can have only a new pipe, which `ours` knows nothing of.
        again, other_end = context.Pipe()
        os.dup(other_end.fileno())  # kept open, or that child would exit at once
    channel = multiprocessing_channel(place.transport, ours)
    return channel._replace(respawn=partial(start, again))


def http_with_json(place: Place, ready: Ready) -> Channel:
    """The standard library at both ends, on one connection. The bytes go as base64."""
    from base64 import b64decode, b64encode
    from http.client import HTTPConnection
    from http.server import BaseHTTPRequestHandler, HTTPServer

    def pack(data: Bytes) -> bytes:
        return json.dumps({"data": b64encode(data).decode()}).encode()

    def unpack(text: bytes) -> bytes:
        return b64decode(json.loads(text)["data"])

    answer, record = (
        Server(place.reply).answer,
        Path(place.conductor).with_suffix(".port"),
    )
    port = int(record.read_text()) if record.exists() else 0

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            reply = pack(answer(unpack(request)))
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    if place.serves:
        server = HTTPServer(("127.0.0.1", port), Handler)
        record.write_text(str(server.server_port))
        ready()
        server.serve_forever()
    connection = HTTPConnection("127.0.0.1", port)

    def call(request: Bytes) -> bytes:
        connection.request("POST", "/", pack(request))
        return unpack(connection.getresponse().read())

    return one_call_at_a_time(call)


OURS = {
    "call": in_process,
    "unix": unix,
    "batched": batched,
    "pool": pool,
    "ring": ring,
    "pipe": by_multiprocessing,
    "queue": by_multiprocessing,
    "http": http_with_json,
}
