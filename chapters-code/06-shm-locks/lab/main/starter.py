import mmap
import os
import sys

from words import Word  # load, store and compare_exchange(old, new)

LOCK, NOTED, NOTE, BALANCES = 0, 4, 8, 65_536

memory, me = mmap.mmap(int(sys.argv[1]), 0), os.getpid()
lock, noted = Word(memory, LOCK), Word(memory, NOTED)
source, source_had, target, target_had = (Word(memory, NOTE + 4 * n) for n in range(4))
balances = [Word(memory, BALANCES + 4 * n) for n in range(16)]


def transfer(payer: int, payee: int, amount: int) -> None:
    balances[payer].store(balances[payer].load() - amount)
    balances[payee].store(balances[payee].load() + amount)


print("ready", flush=True)
for line in sys.stdin:
    payer, payee, amount, times = map(int, line.split())
    for _ in range(times):
        transfer(payer, payee, amount)
