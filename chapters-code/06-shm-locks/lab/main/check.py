"""The check of chapter 6's main lab: an auditor, a rival and an assassin."""

import os
import time

from checking import Program, check_program, draw, expect
from checking.pages import HALF, Shared

WRAP, ENDLESS = 2**32, 2**31 - 1


class Bank(Shared):
    def __init__(self) -> None:
        super().__init__()
        self.lock, self.noted, *self.note = map(self.word, range(0, 24, 4))
        self.accounts = [self.word(HALF + 4 * n) for n in range(16)]
        self.owed = [draw.getrandbits(30) for _ in self.accounts]
        for account, balance in zip(self.accounts, self.owed, strict=True):
            account.store(balance)

    def order(self, program: Program, times: int, among: int = 16) -> None:
        (payer, payee), amount = draw.sample(range(among), 2), draw.randint(1, 999)
        self.owed[payer] = (self.owed[payer] - amount * times) % WRAP
        self.owed[payee] = (self.owed[payee] + amount * times) % WRAP
        program.input.give(b"%d %d %d %d\n" % (payer, payee, amount, times))

    def balances(self) -> list[int]:
        return [it.load() for it in self.accounts]

    def repaired(self) -> list[int]:
        """The balances, as the next holder would leave them if this one died now."""
        balances, note = self.balances(), [it.load() for it in self.note]
        if self.noted.load():
            balances[note[0] % 16], balances[note[2] % 16] = note[1], note[3]
        return balances

    def settle(self, programs: list[Program], lesson: str) -> None:
        for it in programs:
            it.input.close()
        for it in programs:
            it.ends(0, lesson)
        expect(self.balances() == self.owed, f"The balances are wrong. {lesson}")
        expect(
            not self.lock.load() + self.noted.load(), "It left `lock` or `noted` set."
        )


def alone() -> None:
    """one process by itself"""
    program = (bank := Bank()).start()
    for _ in range(20):
        bank.order(program, draw.randint(1, 9))
    bank.settle([program], "Each line asks for TIMES transfers.")


def locks_first() -> None:
    """it has the lock when it first touches an account"""
    program = (bank := Bank()).start()
    bank.set_trap()
    bank.order(program, 1)
    bank.spring_trap(program)
    expect(bank.lock.load() == program.pid, "The lock did not hold its process id.")


def audited() -> None:
    """it is stopped at 150 random instructions"""
    program = (bank := Bank()).start()
    bank.order(program, ENDLESS)
    total, holding = sum(bank.owed) % WRAP, 0
    for _ in range(150):
        before = bank.balances()
        program.until(lambda: bank.balances() != before, "It stopped work.")  # noqa: B023
        with program.stopped():
            expect(
                sum(bank.repaired()) % WRAP == total,
                "Had it died here, the note would not have put the money right.",
            )
            if not bank.lock.compare_exchange(0, os.getpid()):
                holding += 1
                continue
            expect(not bank.noted.load(), "It let go of the lock with `noted` set.")
            before = bank.balances()
        time.sleep(0.001)
        expect(
            bank.balances() == before and bank.lock.compare_exchange(os.getpid(), 0),
            "It went on while a living process held the lock. Is taking it one step, "
            "and is ESRCH the only sign of a death?",
        )
    expect(holding, "It was never seen to hold the lock.")


def together() -> None:
    """three processes at once"""
    bank = Bank()
    programs = [bank.start() for _ in range(3)]
    bank.lock.store(os.getpid())  # a starting gate
    for it in programs:
        bank.order(it, 4_000, among=2)
    before = bank.balances()
    time.sleep(0.05)
    expect(bank.balances() == before, "It took the lock from a living process.")
    bank.lock.store(0)
    bank.settle(programs, "Two processes were in at once.")


def repairs_first() -> None:
    """it dies in the middle of a repair"""
    victim, heir = (bank := Bank()).start(), bank.start()
    victim.process.kill()
    victim.process.wait()
    bank.lock.store(victim.pid)
    bank.noted.store(1)
    bank.set_trap()
    bank.order(heir, 1)
    bank.spring_trap(heir)
    expect(bank.noted.load(), "It cleared `noted` before it put the balances back.")


def killed() -> None:
    """a holder is killed, in a transfer and between two"""
    for half_done in (1, 0):
        victim, heir = (bank := Bank()).start(), bank.start()
        payer, payee = draw.sample(range(16), 2)
        note = payer, bank.owed[payer] + 1 - half_done, payee, bank.owed[payee]
        for word, value in zip(bank.note, note, strict=True):
            word.store(value)
        bank.lock.store(victim.pid)
        bank.noted.store(half_done)
        for account in (payer, payee)[: 2 * half_done]:
            bank.accounts[account].store(draw.getrandbits(30))
        bank.order(heir, 3)
        victim.process.kill()
        victim.process.wait()
        bank.settle([heir], "Take over from the dead, and undo only what is noted.")


check_program(alone, locks_first, audited, together, killed, repairs_first)
