"""The model solution to chapter 7's main lab."""

import mmap
import os
import select
import sys

from words import Word

HEAD, TAIL, SLOTS, SLOT_SIZE = 0, 64, 65_536, 64

memory, lifeline = mmap.mmap(int(sys.argv[1]), 0), int(sys.argv[2])
slots, head, tail = int(sys.argv[3]), Word(memory, HEAD), Word(memory, TAIL)


def gone() -> bool:
    return bool(select.select([lifeline], [], [], 0)[0])


def held() -> int:
    return (head.load() - tail.load()) % 2**32


def push(text: bytes) -> bool:
    while held() == slots:
        if gone():
            return False
        os.sched_yield()
    at = SLOTS + head.load() % slots * SLOT_SIZE
    memory[at : at + 1 + len(text)] = bytes([len(text)]) + text
    head.store(head.load() + 1)
    return True


def pop() -> bytes | None:
    while not held():
        if gone() and not held():  # it may have sent one more before it died
            return None
        os.sched_yield()
    at = SLOTS + tail.load() % slots * SLOT_SIZE
    text = memory[at + 1 : at + 1 + memory[at]]
    tail.store(tail.load() + 1)
    return text


print("ready", flush=True)
if sys.argv[4] == "produce":
    sent = all(push(line.rstrip(b"\n")) for line in sys.stdin.buffer)
    sys.exit(0 if sent else 3)
while (message := pop()) is not None:
    sys.stdout.buffer.write(message + b"\n")
