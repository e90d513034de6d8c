"""Lab 4's model solution."""

import socket
from collections import deque
from itertools import islice

MOST_BUFFERS = 1024


def send_requests(connection: socket.socket, bodies: list[bytes]) -> None:
    parts: deque[memoryview] = deque()
    for body in bodies:
        parts += memoryview(len(body).to_bytes(4, "little")), memoryview(body)
    while parts:
        sent = connection.sendmsg(list(islice(parts, MOST_BUFFERS)))
        while parts and sent >= len(parts[0]):
            sent -= len(parts.popleft())
        if sent:
            parts[0] = parts[0][sent:]
