"""Every kind of end, in a process that forks, execs, and has threads and signals."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import repeat

import pytest

WAITS = [
    "receive",
    "spin",
    "full ring",
    "call",
    "serve",
    "recv",
    "poll",
    "full",
    "accept",
]


@pytest.fixture(params=WAITS)
def waiting(request, shmring):
    """An end, and a call on it that will wait for ever."""
    here, there = socket.socketpair()
    if request.param in ("receive", "spin", "full ring"):
        sleep_after = None if request.param == "spin" else 0
        ends = shmring.Producer(here, sleep_after=sleep_after), shmring.Consumer(there)
    elif request.param in ("call", "serve"):
        ends = shmring.Caller(here), shmring.Responder(there)
    else:
        ends = shmring.Listener() if request.param == "accept" else None, None
        ends = ends if ends[0] else shmring.Pipe()
    first, second = ends
    yield {
        "full ring": (first, lambda: any(first.send(0, it) for it in repeat(b""))),
        "call": (first, lambda: first.call(0, b"")),
        "recv": (first, lambda: first.recv()),
        "poll": (first, lambda: first.poll(None)),
        "full": (first, lambda: any(map(first.send, repeat(bytes(20_000))))),
        "accept": (first, lambda: first.accept()),
    }.get(request.param, (second, lambda: second.receive()))
    for end in filter(None, ends):
        end.close()


@pytest.fixture
def soon_in_a_handler():
    previous = signal.getsignal(signal.SIGUSR1)

    def arrange(action):
        signal.signal(signal.SIGUSR1, lambda *_: action())
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGUSR1]).start()

    yield arrange
    signal.signal(signal.SIGUSR1, previous)


@pytest.mark.parametrize("closer", ["handler", "thread"])
def test_closing_ends_a_wait(waiting, soon_in_a_handler, closer):
    end, wait = waiting
    if closer == "handler":
        soon_in_a_handler(end.close)
    else:
        threading.Timer(0.1, end.close).start()
    with pytest.raises((ValueError, OSError), match="closed"):
        wait()


def test_a_handlers_exception_ends_a_wait(waiting, soon_in_a_handler):
    soon_in_a_handler(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        waiting[1]()


def test_a_second_thread_on_a_ring_is_told_why(shmring, children):
    here, there = socket.socketpair()
    producer, consumer = shmring.Producer(here), shmring.Consumer(there)

    def complaint():
        with pytest.raises((TimeoutError, RuntimeError)) as error:
            consumer.receive(0)
        return str(error.value)

    def receive():
        while True:
            with suppress(RuntimeError):  # it may meet our own attempt
                return consumer.receive(60)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(receive)
        assert children.eventually(lambda: "another thread" in complaint())
        producer.send(1, b"once")
        assert first.result() == (1, b"once")


def test_a_forked_child_can_neither_use_nor_spoil_its_parents_ends(script, tmp_path):
    code = """
import os, socket, sys, shmring
(a, b), (c, d) = socket.socketpair(), socket.socketpair()
producer, consumer = shmring.Producer(a), shmring.Consumer(b)
caller, responder = shmring.Caller(c), shmring.Responder(d)
(ours, theirs), at = shmring.Pipe(), shmring.Listener("socket")
producer.send(1, b"sent"); producer.write(2, b"held"); ours.send(bytes(10**6))
if not os.fork():
    for use in (lambda: producer.send(3, b""), producer.publish, consumer.receive,
                lambda: caller.call(0, b""), responder.receive):
        try: use()
        except RuntimeError as error: print("fork" in str(error), end=" ")
    for end in (producer, consumer, caller, responder, ours, theirs, at): end.close()
    sys.exit()
os.wait()
print(consumer.receive(0), end=" ")
try: consumer.receive(0.1)
except TimeoutError: producer.publish()
shmring.Client("socket").send("still here")
print(consumer.receive(0), theirs.recv() == bytes(10**6), at.accept().recv())"""
    expected = "True " * 5 + "(1, b'sent') (2, b'held') True still here\n"
    assert script(code, cwd=tmp_path) == expected


def test_a_child_can_close_an_end_that_a_thread_was_waiting_on(shmring, start):
    (ours, theirs), (told, tell) = shmring.Pipe(), shmring.Pipe()
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(ours.recv)
        assert not theirs.poll(0.1)
        start(lambda: (ours.close(), tell.send("closed"), tell.recv()))
        told.recv()
        ours.close()
        assert "closed" in str(waited.exception(60)) and theirs.poll(60)


def test_no_signal_descriptor_or_thread_goes_astray(script):
    code = """
import os, signal, socket, subprocess, shmring
from children import eventually, held
shmring.Pipe
before = held()
(a, b), (c, d) = socket.socketpair(), socket.socketpair()
for it in (a, b, c, d): it.set_inheritable(True)
ends = [shmring.Producer(a), shmring.Consumer(b), at := shmring.Listener()]
ends += [shmring.Caller(c), shmring.Responder(d)]
ends += [ours := shmring.Client(at.address), theirs := at.accept()]
ours.send(bytes(10**6)); theirs.recv(); theirs.poll(0.01)
print(held()[1] - before[1], "threads")

# Were any of those threads open to it, this signal would kill the process.
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getpid(), signal.SIGTERM)
print(signal.sigwait([signal.SIGTERM]).name)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
theirs.close()
try: ours.send(1)
except BrokenPipeError: print("no SIGPIPE")

listing = subprocess.check_output(["ls", "-l", "/proc/self/fd"], close_fds=False)
print(b"socket:" in listing, b"memfd" in listing)
for end in ends: end.close()
print(eventually(lambda: held() == before))"""
    with open(os.devnull) as nothing:
        assert (
            script(code, stdin=nothing)
            == "5 threads\nSIGTERM\nno SIGPIPE\nFalse False\nTrue\n"
        )


def test_busy_daemon_threads_do_not_abort_an_exit(script):
    busy = """
import shmring, threading, time, uuid
ours, theirs = shmring.Pipe()
class Slow:
    def __reduce__(self): return time.sleep, (time.sleep(0.001) or 0.001,)
def forever(step):
    while True: step()
for step in (lambda: ours.send([Slow()] + [uuid.uuid4()] * 9), theirs.recv):
    threading.Thread(target=forever, args=[step], daemon=True).start()
time.sleep(0.1)"""
    code = (
        f"import subprocess as s, sys; print(s.call([sys.executable, '-c', {busy!r}]))"
    )
    assert [script(code) for _ in range(5)] == ["0\n"] * 5
