"""The model solution to chapter 9's main lab."""

import mmap
import os
import select
import sys

from words import Word

NEXT_TICKET, SEQUENCES, VALUES = 0, 64, 65_536

memory, lifeline = mmap.mmap(int(sys.argv[1]), 0), int(sys.argv[2])
slots, next_ticket = int(sys.argv[3]), Word(memory, NEXT_TICKET)
sequences = [Word(memory, SEQUENCES + 4 * n) for n in range(slots)]
values = [Word(memory, VALUES + 4 * n) for n in range(slots)]


def gone() -> bool:
    return bool(select.select([lifeline], [], [], 0)[0])


def push(value: int) -> bool:
    while True:
        ticket = next_ticket.load()
        sequence = sequences[ticket % slots].load()
        if sequence == ticket and next_ticket.compare_exchange(ticket, ticket + 1):
            values[ticket % slots].store(value)
            sequences[ticket % slots].store(ticket + 1)
            return True
        if sequence < ticket:  # it still holds a value from the last time round
            if gone():
                return False
            os.sched_yield()


print("ready", flush=True)
for line in sys.stdin:
    first, count = map(int, line.split())
    if not all(map(push, range(first, first + count))):
        sys.exit(3)
