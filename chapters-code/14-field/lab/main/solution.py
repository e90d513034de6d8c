"""The model solution to chapter 14's main lab."""

import socket
import sys
import time

PAUSE = 0.1


class Client:
    def __init__(self) -> None:
        self.server: socket.socket | None = None
        self.deadline = 0.0

    def left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def call(self, request: bytes, seconds: float) -> bytes:
        self.deadline = time.monotonic() + seconds
        while self.left():
            try:
                return self.attempt(request)
            except OSError:
                # A late reply, or half of a message, goes with the connection.
                if self.server:
                    self.server.close()
                self.server = None
                time.sleep(min(PAUSE, self.left()))
        return b"timeout"

    def attempt(self, request: bytes) -> bytes:
        if not self.server:
            self.server = socket.socket(socket.AF_UNIX)
            self.server.settimeout(self.left())
            self.server.connect(sys.argv[1])
        self.server.settimeout(self.left())
        self.server.sendall(request)
        reply = b""
        while not reply.endswith(b"\n"):
            self.server.settimeout(self.left())
            if not (more := self.server.recv(65_536)):
                raise ConnectionResetError
            reply += more
        return reply.split()[1]


def main() -> None:
    client = Client()
    for number, line in enumerate(sys.stdin.buffer):
        seconds, text = line.split()
        reply = client.call(b"%d %s\n" % (number, text), float(seconds))
        print(reply.decode(), flush=True)


main()
