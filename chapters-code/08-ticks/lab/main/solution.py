"""The model solution to chapter 8's main lab."""

import mmap
import os
import socket
import struct
import sys

BATCH, TICK = 32, struct.Struct("<8sdIQ4x")


class Ring:
    def __init__(self) -> None:
        file, consumer, self.slots = map(int, sys.argv[1:])
        self.memory, self.consumer = mmap.mmap(file, 0), socket.socket(fileno=consumer)
        self.written = self.published = self.finished = 0

    def write(self, line: bytes) -> None:
        while self.written - self.finished == self.slots:
            self.publish()
            if not (count := self.consumer.recv(4)):
                raise ConnectionError
            self.finished = int.from_bytes(count, "little")
        symbol, price, quantity, time = line.split()
        at = self.written % self.slots * TICK.size
        TICK.pack_into(self.memory, at, symbol, float(price), int(quantity), int(time))
        self.written += 1
        if self.written - self.published == BATCH:
            self.publish()

    def publish(self) -> None:
        if self.written > self.published:
            self.consumer.send(self.written.to_bytes(4, "little"))
            self.published = self.written


def main() -> None:
    ring, rest = Ring(), b""
    while block := os.read(0, 65_536):
        *lines, rest = (rest + block).split(b"\n")
        for line in lines:
            ring.write(line)
        ring.publish()


try:
    main()
except ConnectionError:
    sys.exit(3)
