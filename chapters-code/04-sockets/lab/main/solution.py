"""The model solution to chapter 4's main lab."""

import socket
from contextlib import suppress

LIMIT = 1_000_000


def exactly(client: socket.socket, count: int) -> bytearray:
    got = bytearray()
    while len(got) < count:
        if not (more := client.recv(count - len(got))):
            raise EOFError
        got += more
    return got


def serve(client: socket.socket) -> None:
    while (length := int.from_bytes(header := exactly(client, 4), "little")) <= LIMIT:
        client.sendall(header + exactly(client, length)[::-1])


def main() -> None:
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    print(listener.getsockname()[1], flush=True)
    while True:
        client, _ = listener.accept()
        with client, suppress(EOFError, ConnectionError):
            serve(client)


main()
