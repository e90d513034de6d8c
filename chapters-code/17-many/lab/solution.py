"""Lab 17's model solution."""

import select
import socket
import struct

HEADER = struct.Struct("<II")


def take_whole(arrived: bytearray, replies: dict[int, bytes]) -> None:
    """Moves every complete reply out of `arrived`."""
    while len(arrived) >= HEADER.size:
        number, length = HEADER.unpack_from(arrived)
        if len(arrived) < (end := HEADER.size + length):
            return
        replies[number] = bytes(arrived[HEADER.size : end])
        del arrived[:end]


def call_all(server: socket.socket, requests: list[bytes], depth: int) -> list[bytes]:
    try:
        return pipeline(server, requests, depth)
    except ConnectionError as error:  # it left without reading all that we sent
        raise EOFError("the server hung up") from error


def pipeline(server: socket.socket, requests: list[bytes], depth: int) -> list[bytes]:
    server.setblocking(False)
    unsent, arrived, started = bytearray(), bytearray(), 0
    replies: dict[int, bytes] = {}
    while len(replies) < len(requests):
        while started < min(len(requests), len(replies) + depth):
            unsent += HEADER.pack(started, len(requests[started])) + requests[started]
            started += 1
        readable, writable, _ = select.select([server], [server] if unsent else [], [])
        if readable:
            if not (more := server.recv(65_536)):
                raise EOFError("the server hung up")
            arrived += more
            take_whole(arrived, replies)
        if writable:
            del unsent[: server.send(unsent)]
    return [replies[it] for it in range(len(requests))]
