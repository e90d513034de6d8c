"""SIGKILL at random moments. Each scenario has a small process, which forks quickly."""

import itertools
import os
import random
import signal
import socket
import threading
import time
from contextlib import suppress
from functools import partial

import pytest

CHANCE = random.Random(1)


def message(n):
    return n.to_bytes(4) * (20_000 if n % 7 == 6 else 1 + n % 900)


def fork(work, *to_close):
    if not (pid := os.fork()):
        try:
            for end in to_close:
                end.close()
            work()
        finally:
            os._exit(1)
    return pid


def kill(pid):
    time.sleep(CHANCE.random() / 500)
    os.kill(pid, signal.SIGKILL)


def reap(pid):
    assert os.waitpid(pid, 0)[1] == signal.SIGKILL


def send_all(send):
    for n in itertools.count():
        send(message(n))


def receive_all(receive):
    for n in itertools.count():
        assert receive() == message(n)


def duel(theirs, ours):
    """Plays our part until the kill, which comes some time after they have started."""
    pid = fork(theirs)
    (killer := threading.Thread(target=kill, args=[pid])).start()
    with suppress(EOFError, BrokenPipeError):
        ours()
    killer.join()
    reap(pid)


def with_a_pipe(shmring, we_send):
    ours, theirs = shmring.Pipe()

    def play(end, other, sends):
        other.close()
        with end:
            send_all(end.send_bytes) if sends else receive_all(end.recv_bytes)

    duel(partial(play, theirs, ours, not we_send), partial(play, ours, theirs, we_send))


def with_a_ring(shmring, we_send):
    ours, theirs = socket.socketpair()

    def play(end, other, sends):
        other.close()
        with shmring.Producer(end, slots=8) if sends else shmring.Consumer(end) as ring:
            send_all(partial(ring.send, 0)) if sends else receive_all(
                lambda: ring.receive()[1]
            )

    duel(partial(play, theirs, ours, not we_send), partial(play, ours, theirs, we_send))


def with_calls(shmring, we_send):
    ours, theirs = socket.socketpair()

    def play(end, other, calls):
        other.close()
        with shmring.Caller(end) if calls else shmring.Responder(end) as it:
            for n in itertools.count():
                got = it.call(0, message(n)) if calls else it.receive()
                assert got == (0, message(n))
                calls or it.reply(*got)

    duel(partial(play, theirs, ours, not we_send), partial(play, ours, theirs, we_send))


def sharing_its_end(shmring, we_send):
    """The victim may die holding the lock, and we go on to use the very same end."""
    sender, receiver = shmring.Pipe()
    with sender, receiver:
        victims = [fork(partial(send_all, sender.send_bytes))]
        victims.append(fork(partial(receive_all, receiver.recv_bytes)))
        receiver.fileno() if we_send else None
        for pid in CHANCE.sample(victims, 2):
            kill(pid)
        for pid in victims:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # it stays a zombie
        (last := threading.Thread(target=sender.send_bytes, args=[b"last"])).start()
        left = list(iter(receiver.recv_bytes, b"last"))
        last.join()
        first = int.from_bytes(left[0][:4]) if left else 0
        assert left == [message(first + n) for n in range(len(left))]
        assert not receiver.poll()
        for pid in victims:
            reap(pid)


SCENARIOS = [with_a_pipe, with_a_ring, with_calls, sharing_its_end]


def run(name):
    from children import eventually, held

    import shmring

    assert shmring.Pipe
    before = held()
    for round in range(250):
        globals()[name](shmring, we_send=round % 2)
    print(eventually(lambda: held() == before))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_kills_leave_no_hang_half_message_or_leftover(script, scenario):
    code = f"exec(open({__file__!r}).read()); run({scenario.__name__!r})"
    assert script(code) == "True\n"
