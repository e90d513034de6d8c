"""Pipe, Listener and Client. A test with `library` runs on the standard ones too."""

import array
import collections
import multiprocessing
import os
import pickle
import random
import select
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import connection as standard

import pytest

SIZES = [0, 1, 7, 8, 9, 32_767, 32_768, 32_769, 100_000, 3_000_000]


@pytest.fixture(params=["shmring", "multiprocessing"])
def library(request, shmring):
    return shmring if request.param == "shmring" else standard


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_ends_pass_to_a_child(library, children, start, method):
    ours, theirs = library.Pipe()
    ours.send("before")
    assert theirs.recv() == "before"
    child = start(children.echo, theirs, ours, method=method)
    theirs.close()
    for message in [None, {"a": [1.5]}, *map(random.Random(1).randbytes, SIZES)]:
        ours.send(message)
        assert ours.recv() == message
    ours.close()
    child.join(60)
    assert child.exitcode == 0


def test_an_end_passes_through_another(library):
    (ours, theirs), (reader, writer) = library.Pipe(), library.Pipe(duplex=False)
    ours.send(writer)
    writer.close()
    with theirs.recv() as copy:
        assert (copy.readable, copy.writable) == (False, True)
        copy.send(1)
    assert reader.recv() == 1


def test_the_end_comes_after_the_last_message(library):
    ours, theirs = library.Pipe()
    theirs.send(1)
    assert ours.recv() == 1 and not ours.poll() and not ours.poll(-1)
    ours.send(2)
    assert theirs.recv() == 2
    theirs.send(bytes(50_000))
    theirs.close()
    with pytest.raises(BrokenPipeError):
        ours.send(3)
    assert ours.recv() == bytes(50_000) and ours.poll() and ours.poll(None)
    for _ in range(2):
        with pytest.raises(EOFError):
            ours.recv()
    ours.close()
    assert ours.closed
    for use in (ours.recv, ours.poll, ours.fileno, lambda: ours.send(1)):
        with pytest.raises(OSError, match="closed"):
            use()


def test_bytes_by_every_route(library):
    reader, writer = library.Pipe(duplex=False)
    for wrong in (writer.recv, writer.poll, lambda: reader.send(1)):
        with pytest.raises(OSError, match="-only"):
            wrong()
    for window in [(-1, None), (7, None), (0, -1), (3, 4)]:
        with pytest.raises(ValueError):
            writer.send_bytes(b"abcdef", *window)
    writer.send_bytes(b"abcdef", 1, 3)
    assert reader.recv_bytes(3) == b"bcd"
    writer.send_bytes(array.array("i", [1, 2]))
    room = array.array("i", [9] * 4)
    assert reader.recv_bytes_into(room, 4) == 8 and list(room) == [9, 1, 2, 9]
    writer.send_bytes(bytes(40_000))
    with pytest.raises(multiprocessing.BufferTooShort) as short:
        reader.recv_bytes_into(room)
    assert short.value.args == (bytes(40_000),)
    writer.send_bytes(pickle.dumps({1}))
    assert reader.recv() == {1}
    writer.send_bytes(b"long")
    with pytest.raises(OSError, match="bad message length"):
        reader.recv_bytes(3)
    assert reader.closed


def test_a_sender_does_not_wait_sooner_than_on_a_socket(library):
    for size, count in [(10, 250), (30_000, 6), (40_000, 4)]:
        ours, theirs = library.Pipe()
        for _ in range(count):
            ours.send_bytes(bytes(size))
        assert [len(theirs.recv_bytes()) for _ in range(count)] == [size] * count


def some_object(chance, depth=0):
    simple = [None, True, False, 0, -1, 2**63 - 1, -(2**63), 2**63, -0.0, float("inf")]
    simple += ["", "é☃", "é" * 128, "x" * 255, "x" * 256, "\ud800", b"", b"t" * 255]
    simple += [bytearray(b"a"), 1j, collections.OrderedDict(), stat.S_IFDIR]
    if depth > 3 or chance.random() < 0.4:
        return chance.choice(simple)
    items = [some_object(chance, depth + 1) for _ in range(chance.randrange(4))]
    return chance.choice([tuple(items), items, dict(zip([1, "k", (2, b"")], items))])  # noqa: B905


def test_objects_arrive_as_pickle_would_deliver_them(pipe):
    ours, theirs = pipe
    chance = random.Random(1)
    for _ in range(3_000):
        sent = some_object(chance)
        ours.send(sent)
        ours.send(sent)
        assert (
            repr(theirs.recv()) == repr(pickle.loads(theirs.recv_bytes())) == repr(sent)
        )
    shared, cycle = [], {}
    cycle[0] = cycle
    ours.send((shared, [shared]))
    ours.send(cycle)
    twice, cycle = theirs.recv(), theirs.recv()
    assert twice[0] is twice[1][0] and cycle[0] is cycle
    with pytest.raises((pickle.PicklingError, AttributeError)):
        ours.send([lambda: 0])
    assert not theirs.poll()


def test_the_descriptor_is_readable_exactly_when_there_is_a_message(pipe):
    ours, theirs = pipe
    chance, waiting = random.Random(1), collections.deque([b"before anyone watched"])
    ours.send_bytes(waiting[0])
    descriptor = theirs.fileno()
    for _ in range(3_000):
        assert bool(select.select([descriptor], [], [], 0)[0]) == bool(waiting)
        if len(waiting) < 4 and chance.random() < 0.5:
            waiting.append(chance.randbytes(chance.choice([0, 5, 30_000, 40_000])))
            ours.send_bytes(waiting[-1])
        elif waiting:
            assert theirs.recv_bytes() == waiting.popleft()


def test_wait_never_names_an_end_that_would_block(library, start):
    def count(end):
        for n in range(2_000):
            end.send(bytes(40_000) if n % 100 == 99 else n)

    received = {}
    for _ in range(3):
        reader, writer = library.Pipe(duplex=False)
        with writer:
            start(count, writer)
        received[reader] = []
    readers = list(received)
    while readers:
        ready = standard.wait(readers, 60)
        assert ready and all(it.poll() for it in ready)
        for reader in ready:
            try:
                received[reader].append(reader.recv())
            except EOFError:
                readers.remove(reader)
    expected = [bytes(40_000) if n % 100 == 99 else n for n in range(2_000)]
    assert list(received.values()) == [expected] * 3


@pytest.mark.parametrize("workers", ["processes", "threads"])
def test_an_end_that_many_share_loses_and_repeats_nothing(
    shmring, pipe, start, workers
):
    ours, theirs = pipe
    results, report = shmring.Pipe()

    def send(who):
        for n in range(1_000):
            ours.send((who, n, bytes([n % 256]) * (50_000 if n % 20 == 0 else n)))
        ours.send(None)

    def receive(_):
        got = list(iter(theirs.recv, None))
        report.send([(who, n) for who, n, data in got if set(data) <= {n % 256}])

    for who in range(3):
        for work in (send, receive):
            if workers == "threads":
                threading.Thread(target=work, args=[who], daemon=True).start()
            else:
                start(work, who)
    got = [it for _ in range(3) if results.poll(60) for it in results.recv()]
    assert sorted(got) == [(who, n) for who in range(3) for n in range(1_000)]


@pytest.mark.parametrize("address", [None, "path", ("localhost", 0)])
def test_a_client_meets_a_listener(library, tmp_path, address):
    address = str(tmp_path / "s") if address == "path" else address
    with library.Listener(address, authkey=b"key") as at, ThreadPoolExecutor() as pool:
        accepted = pool.submit(at.accept)
        with library.Client(at.address, authkey=b"key") as client:
            client.send([1])
        assert accepted.result(60).recv() == [1]
        accepted = pool.submit(at.accept)
        with pytest.raises(multiprocessing.AuthenticationError):
            library.Client(at.address, authkey=b"wrong")
        assert isinstance(accepted.exception(60), multiprocessing.AuthenticationError)
        with pytest.raises(OSError, match="in use"):
            library.Listener(address := at.address)
    with pytest.raises((FileNotFoundError, ConnectionRefusedError)):
        library.Client(address)
    assert not list(tmp_path.iterdir())


def test_a_listener_replaces_only_an_abandoned_socket(shmring, tmp_path):
    with socket.socket(socket.AF_UNIX) as abandoned:
        abandoned.bind(str(tmp_path / "s"))
    with shmring.Listener(tmp_path / "s") as at, socket.socket(socket.AF_UNIX) as mute:
        assert stat.S_IMODE((tmp_path / "s").stat().st_mode) == 0o600
        mute.connect(str(at.address))
        shmring.Client(at.address).send(1)
        assert at.accept().recv() == 1
    (tmp_path / "notes").write_text("precious")
    with pytest.raises(OSError, match="in use"):
        shmring.Listener(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "precious"
    for address, cause in [("x" * 200, "100 bytes"), (("0.0.0.0", 6000), "a path")]:
        with pytest.raises(ValueError, match=cause):
            shmring.Listener(address)


def test_closing_frees_the_path_though_a_child_has_the_socket(library, start, tmp_path):
    with library.Listener(str(tmp_path / "s")):
        start(threading.Event().wait)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("any_user", [False, True])
def test_another_user_gets_in_only_if_invited(shmring, start, any_user):
    def stranger(address):
        os.setuid(65534)
        shmring.Client(address).send("stranger")

    with shmring.Listener(any_user=any_user) as at:
        start(stranger, at.address).join()
        shmring.Client(at.address).send("owner")
        assert at.accept().recv() == ("stranger" if any_user else "owner")


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_receiving_bytes_never_unpickles(shmring, pipe, tmp_path):
    ours, theirs = pipe
    message = Planted(tmp_path / "ran"), pickle.PickleBuffer(bytes(50_000))
    with shmring.Listener(authkey=b"key") as at:
        (keyless := shmring.Client(at.address)).send(message)
        with pytest.raises(OSError, match="bad message length"):
            at.accept()
        keyless.close()
    ours.send(message)
    ours.send(message)
    theirs.recv_bytes_into(bytearray(60_000))
    pickled = theirs.recv_bytes()
    assert not (tmp_path / "ran").exists()
    assert pickle.loads(pickled)[1] == bytes(50_000) and (tmp_path / "ran").exists()


def test_a_client_that_was_not_migrated_is_named(shmring, tmp_path):
    with (
        shmring.Listener(tmp_path / "s") as at,
        standard.Client(str(at.address)) as old,
    ):
        old.send_bytes(bytes(100))
        with pytest.raises(ValueError, match="not using shmring"):
            at.accept()
    with pytest.raises(FileNotFoundError, match="nowhere"):
        shmring.Client("nowhere")
