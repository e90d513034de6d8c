import mmap
import select
import sys

from words import Word  # load and store

HEAD, TAIL, SLOTS, SLOT_SIZE = 0, 64, 65_536, 64

memory, lifeline = mmap.mmap(int(sys.argv[1]), 0), int(sys.argv[2])
slots, head, tail = int(sys.argv[3]), Word(memory, HEAD), Word(memory, TAIL)


def gone() -> bool:
    return bool(select.select([lifeline], [], [], 0)[0])


def push(text: bytes) -> bool:
    """False if the ring is full and the consumer has gone."""
    raise NotImplementedError


def pop() -> bytes | None:
    """None if the ring is empty and the producer has gone."""
    raise NotImplementedError


print("ready", flush=True)
if sys.argv[4] == "produce":
    sent = all(push(line.rstrip(b"\n")) for line in sys.stdin.buffer)
    sys.exit(0 if sent else 3)
while (message := pop()) is not None:
    sys.stdout.buffer.write(message + b"\n")
