"""Loads orders into Redis, and prints the seconds that it took.

usage: loader.py ADDRESS ORDERS BATCH, where the address is a port or a socket's path.
"""

import json
import os
import socket
import sys
import time


def command(*words: str) -> bytes:
    """Redis's protocol: the number of words, and then each after its length."""
    parts = [f"*{len(words)}", *(f"${len(it)}\r\n{it}" for it in words), ""]
    return "\r\n".join(parts).encode()


# ANCHOR: load
def store(line: str) -> bytes:
    order = json.loads(line)
    order["total"] = sum(it["price"] * it["count"] for it in order["items"])
    return command("SET", f"order:{order['number']}", json.dumps(order))


def load(server: socket.socket, lines: list[str], batch: int) -> None:
    for first in range(0, len(lines), batch):
        requests = [store(it) for it in lines[first : first + batch]]
        ask(server, requests)


def ask(server: socket.socket, requests: list[bytes]) -> None:
    server.sendall(b"".join(requests))
    expected = b"+OK\r\n" * len(requests)
    if (replies := server.recv(len(expected), socket.MSG_WAITALL)) != expected:
        raise ValueError(f"Redis answered {replies!r}")


# ANCHOR_END: load


def main(address: str, orders: str, batch: str) -> None:
    items = [{"part": f"part-{n}", "price": 250 + n, "count": n} for n in range(1, 4)]
    lines = [json.dumps({"number": n, "items": items}) for n in range(int(orders))]
    if address.isdigit():
        server = socket.create_connection(("127.0.0.1", int(address)))
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    else:
        server = socket.socket(socket.AF_UNIX)
        server.connect(address)
    if password := os.environ.get("REDISCLI_AUTH"):
        ask(server, [command("AUTH", password)])
    start = time.perf_counter()
    load(server, lines, int(batch))
    print(time.perf_counter() - start)


main(*sys.argv[1:])
