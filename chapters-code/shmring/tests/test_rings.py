"""The ring and the call channel, from Python."""

import fcntl
import gc
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent


@pytest.fixture(params=[0, None], ids=["sleeping", "spinning"])
def ends(shmring, request):
    here, there = socket.socketpair()
    producer = shmring.Producer(
        here, slots=4, area_bytes=256, sleep_after=request.param
    )
    return producer, shmring.Consumer(there)


def is_empty(consumer):
    with pytest.raises(TimeoutError):
        consumer.receive(0)
    return True


def test_the_first_editions_ring_is_still_written_and_read(shmring):
    """The sample is its greeting, then its memory after these two messages."""
    sample = (HERE / "ring-1.bin").read_bytes()
    messages = [(1, b"short"), (2, bytes(range(100)))]
    here, there = socket.socketpair()
    with there, shmring.Producer(here, slots=4, area_bytes=256) as producer:
        for message in messages:
            producer.send(*message)
        greeting, (memory,), *_ = socket.recv_fds(there, 48, 1)
        with open(memory, "rb") as file:
            assert greeting + file.read() == sample

    here, there = socket.socketpair()
    with here, open(os.memfd_create("old", os.MFD_ALLOW_SEALING), "wb", 0) as file:
        file.write(sample[48:])
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        socket.send_fds(here, [sample[:48]], [file.fileno()])
        consumer = shmring.Consumer(there)
        assert [consumer.receive(0) for _ in messages] == messages


@pytest.fixture
def without_memfd(script, tmp_path):
    """Runs `code` where memfd_create is refused, with `connection` as `end`."""

    def run(code, connection):
        under = [sys.executable, HERE.parents[2] / "tests/restricted.py", tmp_path]
        start = "from shmring import *; import socket; end = socket.socket(fileno=0)"
        with connection:
            return script(f"{start}; {code}", *under, "no memfd", stdin=connection)

    return run


def test_connections_and_calls_work_without_memfd(without_memfd):
    code = """a, b = Pipe(); a.send(bytes(10**6)); print(len(b.recv()))
at = Listener(); Client(at.address).send("hello"); print(at.accept().recv())
a, b = socket.socketpair(); caller = Caller(a, portable=True)
Responder(b, portable=True); print("joined")"""
    assert without_memfd(code, socket.socketpair()[0]) == "1000000\nhello\njoined\n"


def test_the_seal_is_given_up_only_if_asked_and_impossible(shmring, without_memfd):
    def offered():
        here, there = socket.socketpair()
        send = "Producer(end, portable=True).send(1, b'hello')"
        assert without_memfd(send, here) == ""
        return there

    receive = "print(Consumer(end, portable=True).receive())"
    assert without_memfd(receive, offered()) == "(1, b'hello')\n"
    assert "not sealed" in without_memfd("Consumer(end)", offered())
    with pytest.raises(ValueError, match="not sealed"):
        shmring.Consumer(offered(), portable=True)

    here, there = socket.socketpair()
    with there:
        assert "not permitted" in without_memfd("Producer(end)", here)
    here, there = socket.socketpair()
    shmring.Producer(here, portable=True).send(1, b"sealed")
    assert shmring.Consumer(there).receive() == (1, b"sealed")


def test_every_way_to_send(ends):
    producer, consumer = ends
    producer.send(1, b"bytes")
    producer.send(2, np.arange(10.0))
    with producer.reserve(3, 4) as slot:
        slot[:] = b"view"
    producer.write(4, bytearray(b"held"))
    expected = [(1, b"bytes"), (2, np.arange(10.0).tobytes()), (3, b"view")]
    assert [consumer.receive(0) for _ in expected] == expected
    assert is_empty(consumer)
    producer.publish()
    assert consumer.receive(0) == (4, b"held")


def test_a_batch_that_stops_says_how_far_it_got(ends):
    producer, consumer = ends
    records = np.array([(n, n / 2) for n in range(6)], "<u4,<f8")
    with pytest.raises(TimeoutError) as stopped:
        producer.send_batch(np.arange(6, dtype=np.uint32), records, 0)
    assert stopped.value.sent == 4
    for n in range(4):
        assert consumer.receive(0) == (n, records[n].tobytes())
    producer.send_batch(np.zeros(0, np.uint32), records[:0])
    assert is_empty(consumer)


def test_a_view_kept_past_its_commit_is_an_exception(ends):
    producer, consumer = ends
    with producer.reserve(1, 1) as slot:
        slot[0] = 7
    with pytest.raises(ValueError, match="released"):
        slot[0] = 8
    assert consumer.receive(0) == (1, b"\7")


@pytest.mark.parametrize(
    "derive", [lambda it: it[:], memoryview, lambda it: np.frombuffer(it, np.uint8)]
)
def test_a_surviving_slice_stops_the_commit_and_the_close(ends, derive):
    producer, consumer = ends
    with pytest.raises(BufferError), producer.reserve(1, 8) as slot:
        survivor = derive(slot)
    for attempt in (producer.close, lambda: producer.send(1, b"")):
        with pytest.raises(BufferError):
            attempt()
    survivor[0] = 1
    assert is_empty(consumer)
    del survivor, slot
    producer.send(2, b"next")
    assert consumer.receive(0) == (2, b"next")


def test_a_view_keeps_the_memory_mapped(shmring):
    here, _there = socket.socketpair()
    slot = shmring.Producer(here).reserve(1, 4096).__enter__()
    gc.collect()
    slot[:] = bytes(range(256)) * 16
    assert slot[-1] == 255


def test_an_exception_in_the_block_sends_nothing(ends):
    producer, consumer = ends
    with pytest.raises(KeyError), producer.reserve(1, 8):
        raise KeyError
    with producer.reserve(2, 0) as slot:
        slot.release()
        with pytest.raises(BufferError):
            producer.close()
    assert consumer.receive(0) == (2, b"") and is_empty(consumer)


def test_a_wait_lets_other_threads_run(ends):
    producer, consumer = ends
    received = []
    reader = threading.Thread(
        target=lambda: received.extend(consumer.receive(60)[0] for _ in range(50))
    )
    reader.start()
    for n in range(50):
        producer.send(n, b"", 60)
    reader.join()
    assert received == list(range(50))


def test_every_wait_answers_ctrl_c(shmring, ends):
    def interrupted(wait):
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            with pytest.raises(KeyboardInterrupt):
                wait()
        finally:
            signal.signal(signal.SIGINT, previous)

    producer, consumer = ends
    _silent, there = socket.socketpair()
    interrupted(lambda: shmring.Consumer(there))
    interrupted(consumer.receive)
    interrupted(lambda: [producer.send(n, b"") for n in range(5)])
    assert consumer.receive(0) == (0, b"")


def test_closing_one_end_reaches_the_other(ends):
    producer, consumer = ends
    producer.write(1, b"last")
    producer.close()
    producer.close()
    assert consumer.receive() == (1, b"last")
    with pytest.raises(BrokenPipeError):
        consumer.receive()
    with pytest.raises(ValueError, match="closed"):
        producer.send(1, b"")


def test_bad_arguments_name_their_cause(shmring, ends):
    producer, consumer = ends
    kinds = np.zeros(2, np.uint32)
    datagrams = socket.socketpair(type=socket.SOCK_DGRAM)
    for attempt, error, cause in [
        (lambda: producer.send(1, bytes(129)), ValueError, "area_bytes = 512"),
        (lambda: producer.send(1, "text"), TypeError, "bytes-like"),
        (lambda: producer.send(1, np.arange(8)[::2]), ValueError, "contiguous"),
        (lambda: producer.send(1, b"", -1), ValueError, "length of time"),
        (lambda: producer.send_batch(kinds, np.zeros(3)), ValueError, "one kind"),
        (lambda: producer.send_batch([1], np.zeros(1)), TypeError, "bytes-like"),
        (lambda: producer.send_batch(np.zeros(1), np.zeros(1)), BufferError, "u32"),
        (lambda: producer.send(1, np.array([None])), ValueError, "Python objects"),
        (lambda: producer.send_batch(kinds.astype(">u4"), kinds), ValueError, "endian"),
        (lambda: shmring.Producer(datagrams[0]), ValueError, "stream socket"),
        (lambda: shmring.Producer(socket.socket()), ValueError, "Unix socket"),
        (lambda: shmring.Producer(socket.socketpair()[0], slots=3), ValueError, "two"),
    ]:
        with pytest.raises(error, match=cause):
            attempt()
    assert is_empty(consumer)


def test_large_messages_arrive_whether_or_not_their_length_was_foreseen(shmring):
    here, there = socket.socketpair()
    producer = shmring.Producer(here, area_bytes=16 << 20)
    consumer, chance = shmring.Consumer(there), np.random.default_rng(1)
    sent = [chance.bytes(it) for it in (5 << 20, 5 << 20, 6 << 20, 9, 5 << 20)]
    received = []
    for message in sent:
        threading.Timer(0.05, producer.send, [0, message]).start()
        received.append(consumer.receive(60)[1])
    assert received == sent


@pytest.fixture
def calls(shmring):
    here, there = socket.socketpair()
    with shmring.Caller(here, area_bytes=256) as caller, shmring.Responder(there) as it:
        yield caller, it


def test_calls_of_every_length_are_answered(calls):
    caller, responder = calls

    def serve():
        for _ in range(129):
            kind, request = responder.receive(60)
            responder.reply(kind + 1, request[::-1])

    threading.Thread(target=serve).start()
    for n in range(129):
        assert caller.call(n, bytes(range(n)), 60) == (n + 1, bytes(range(n))[::-1])
    with pytest.raises(ValueError, match="area_bytes = 512"):
        caller.call(0, bytes(129))
    responder.close()
    with pytest.raises(BrokenPipeError):
        caller.call(0, b"", 60)


def test_a_late_reply_is_kept_and_never_taken_for_the_next(calls):
    caller, responder = calls
    with pytest.raises(ValueError, match="no request"):
        responder.reply(0, b"")
    with pytest.raises(TimeoutError):
        caller.call(1, b"slow", 0)
    assert responder.receive(0) == (1, b"slow")
    with pytest.raises(ValueError, match="needs its reply"):
        responder.receive(0)
    responder.reply(2, b"late")
    with pytest.raises(ValueError, match="late_reply"):
        caller.call(3, b"next", 0)
    assert caller.late_reply(0) == (2, b"late")
    with pytest.raises(ValueError, match="no call"):
        caller.late_reply(0)


def test_an_end_of_the_wrong_kind_is_named(shmring):
    here, there = socket.socketpair()
    with shmring.Caller(here), pytest.raises(ValueError, match="needs a Responder"):
        shmring.Consumer(there)
