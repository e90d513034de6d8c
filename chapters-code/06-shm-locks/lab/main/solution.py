"""The model solution to chapter 6's main lab."""

import mmap
import os
import sys

from words import Word

LOCK, NOTED, NOTE, BALANCES = 0, 4, 8, 65_536

memory, me = mmap.mmap(int(sys.argv[1]), 0), os.getpid()
lock, noted = Word(memory, LOCK), Word(memory, NOTED)
source, source_had, target, target_had = (Word(memory, NOTE + 4 * n) for n in range(4))
balances = [Word(memory, BALANCES + 4 * n) for n in range(16)]


def is_dead(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def take_lock() -> None:
    while True:
        holder = lock.load()
        if (holder == 0 or is_dead(holder)) and lock.compare_exchange(holder, me):
            return
        os.sched_yield()  # the holder may be waiting for this very CPU


def transfer(payer: int, payee: int, amount: int) -> None:
    take_lock()
    if noted.load():
        balances[source.load()].store(source_had.load())
        balances[target.load()].store(target_had.load())
        noted.store(0)
    source.store(payer)
    source_had.store(balances[payer].load())
    target.store(payee)
    target_had.store(balances[payee].load())
    noted.store(1)
    balances[payer].store(source_had.load() - amount)
    balances[payee].store(target_had.load() + amount)
    noted.store(0)
    lock.store(0)


print("ready", flush=True)
for line in sys.stdin:
    payer, payee, amount, times = map(int, line.split())
    for _ in range(times):
        transfer(payer, payee, amount)
