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
        self.written = 0

    def write(self, line: bytes) -> None:
        symbol, price, quantity, time = line.split()
        at = self.written % self.slots * TICK.size
        TICK.pack_into(self.memory, at, symbol, float(price), int(quantity), int(time))
        self.written += 1

    def publish(self) -> None:
        self.consumer.send(self.written.to_bytes(4, "little"))


def main() -> None:
    ring = Ring()
    while block := os.read(0, 65_536):
        for line in block.splitlines():
            ring.write(line)
            ring.publish()


main()
