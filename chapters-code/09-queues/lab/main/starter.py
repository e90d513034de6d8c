import mmap
import select
import sys

from words import Word  # load, store and compare_exchange(old, new)

NEXT_TICKET, SEQUENCES, VALUES = 0, 64, 65_536

memory, lifeline = mmap.mmap(int(sys.argv[1]), 0), int(sys.argv[2])
slots, next_ticket = int(sys.argv[3]), Word(memory, NEXT_TICKET)
sequences = [Word(memory, SEQUENCES + 4 * n) for n in range(slots)]
values = [Word(memory, VALUES + 4 * n) for n in range(slots)]


def gone() -> bool:
    return bool(select.select([lifeline], [], [], 0)[0])


def push(value: int) -> bool:
    ticket = next_ticket.load()
    next_ticket.store(ticket + 1)
    sequences[ticket % slots].store(ticket + 1)
    values[ticket % slots].store(value)
    return True


print("ready", flush=True)
for line in sys.stdin:
    first, count = map(int, line.split())
    if not all(map(push, range(first, first + count))):
        sys.exit(3)
