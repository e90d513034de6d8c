"""The same calls on the same socket, with more and more of them in flight."""

import os
import socket
import struct
import time
from collections import deque

CALL = struct.Struct("<Q24x")  # a number, padded to 32 bytes
CALLS = 20_480


def serve(client: socket.socket) -> None:
    """Returns whatever has arrived, be that one request or many."""
    while requests := client.recv(65_536):
        client.sendall(requests)


def call(server: socket.socket, depth: int, batch: int) -> tuple[float, float]:
    """Keeps up to `depth` calls in flight, sending and receiving `batch` at a time."""
    sent, waited = 0, 0.0
    sent_at: deque[float] = deque()
    start = time.perf_counter()
    for answered in range(0, CALLS, batch):
        while sent < CALLS and sent - answered < depth:
            sent_at.append(time.perf_counter())
            server.sendall(b"".join(map(CALL.pack, range(sent, sent + batch))))
            sent += batch
        replies = server.recv(batch * CALL.size, socket.MSG_WAITALL)
        numbers = [number for (number,) in CALL.iter_unpack(replies)]
        assert numbers == list(range(answered, answered + batch))
        waited += batch * (time.perf_counter() - sent_at.popleft())
    return CALLS / (time.perf_counter() - start), waited / CALLS


def main() -> None:
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        serve(theirs)
        return
    theirs.close()
    print("depth  batch  calls a second     latency  their product")
    for depth, batch in [(1, 1), (4, 1), (16, 1), (64, 1), (4, 4), (16, 16), (64, 64)]:
        rate, latency = call(ours, depth, batch)
        micros, product = latency * 1e6, rate * latency
        print(f"{depth:5}{batch:7}{rate:16,.0f}{micros:9.1f} µs{product:15.1f}")
    ours.close()
    os.wait()


main()
