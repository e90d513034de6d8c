"""The check of chapter 5's main lab: the client, in the same shared memory."""

import time
from threading import Thread

from checking import check_program, draw, expect
from checking.pages import HALF, Shared
from checking.programs import GONE


class Client(Shared):
    def __init__(self) -> None:
        super().__init__()
        self.request, self.server_asleep, self.question = map(self.word, (0, 4, 8))
        self.reply, self.asleep, self.answer = map(self.word, (64, 68, HALF))
        self.request.store(first := draw.getrandbits(30))
        self.reply.store(first)
        self.server = self.start()

    def send(self) -> None:
        self.question.store(draw.getrandbits(30))
        self.request.store(self.request.load() + 1)
        if self.server_asleep.load():
            self.request.wake()

    def call(self) -> None:
        self.send()
        self.server.until(lambda: self.reply.load() == self.request.load(), "No reply.")
        right = self.answer.load() == 3 * self.question.load()
        expect(right, "The answer is not three times the question.")

    def let_it_sleep(self) -> None:
        lesson = "With nothing to do, it should go to sleep on `request`."
        self.server.until(self.request.sleepers, lesson)
        expect(self.server_asleep.load(), "It sleeps, and has not said so in its flag.")

    def leave_a_sleeper(self) -> None:
        """A thread of ours sleeps on `reply`, so that a wake-up call leaves a trace."""
        Thread(
            target=self.reply.wait, args=(self.reply.load(), 60), daemon=True
        ).start()
        self.server.until(self.reply.sleepers, "It keeps waking `reply`.")

    def call_with_a_sleeper(self) -> None:
        self.leave_a_sleeper()
        self.call()
        self.let_it_sleep()


def answers() -> None:
    """200 calls, some at once and some after a pause"""
    client = Client()
    for _ in range(200):
        time.sleep(draw.choice([0, 0, 0.001]))
        client.call()


def sleeps() -> None:
    """it sleeps, and is woken for no reason"""
    client = Client()
    client.call()
    client.let_it_sleep()
    client.answer.store(1)
    client.request.wake()
    client.let_it_sleep()
    expect(client.answer.load() == 1, "It answered again. A sleep can end by itself.")
    client.call()


def in_order() -> None:
    """it clears its flag, then answers, then replies"""
    client = Client()
    client.let_it_sleep()
    client.set_trap()
    client.send()
    client.spring_trap(client.server)
    early = client.reply.load() == client.request.load()
    expect(
        not early, "It stored `reply` first, so the client could read a stale answer."
    )
    lesson = "Its flag stays set, so every request would cost the client a system call."
    expect(not client.server_asleep.load(), lesson)


def wake_ups() -> None:
    """it wakes a client that sleeps, and only such a one"""
    client = Client()
    client.asleep.store(1)
    client.call_with_a_sleeper()
    expect(not client.reply.sleepers(), "The client was left asleep.")
    client.asleep.store(0)
    client.call_with_a_sleeper()
    expect(client.reply.wake(), "It made a wake-up call for a client that was awake.")


def last_moment() -> None:
    """in C, the client falls asleep between the answer and the reply"""
    client = Client()
    client.let_it_sleep()
    client.leave_a_sleeper()
    for _ in client.server.instructions(client.send):
        if client.reply.load() == client.request.load():
            break
        client.asleep.store(bool(client.answer.load()))
        expect(client.reply.sleepers(), "It woke the client before it stored `reply`.")
    if client.asleep.load():
        lesson = "A lost wake-up. Look at `client_asleep` only after storing `reply`."
        client.server.until(lambda: not client.reply.sleepers(), lesson)


def client_dies() -> None:
    """the client dies"""
    client = Client()
    client.call()
    client.let_it_sleep()
    client.die()
    client.server.ends(GONE, "A futex does not know of a death. Look at the lifeline.")


check_program(answers, sleeps, in_order, wake_ups, last_moment, client_dies)
