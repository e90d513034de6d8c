"""Large messages, and the pool that they travel in."""

import mmap
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

FRAME = np.arange(200_000, dtype=np.int32).reshape(400, 500)


def buffer_of(array):
    """The inode of the shared memory under it, if it is in any."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(it, 16) for it in line.split()[0].split("-"))
        if start <= array.ctypes.data < end:
            return line.split()[4] if "memfd:shmring" in line else None
    return None


def resident_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"RssShmem:\s*(\d+)", status)[1]) >> 10


@pytest.mark.parametrize(
    "sent",
    [
        FRAME,
        FRAME.T,
        FRAME[::2, ::-3],
        np.broadcast_to(FRAME.T, FRAME.T.shape),
        FRAME.astype(">f8"),
        np.frombuffer(FRAME.tobytes(), np.uint8),
        np.ones(10_000, "u1,<f8"),
    ],
    ids=[
        "plain",
        "transposed",
        "strided",
        "read-only Fortran",
        "big-endian",
        "read-only",
        "records",
    ],
)
def test_an_array_arrives_in_the_pool_with_its_shape_and_dtype(pipe, sent):
    ours, theirs = pipe
    ours.send({"frame": sent})
    got = theirs.recv()["frame"]
    np.testing.assert_array_equal(got, sent, strict=True)
    assert buffer_of(got) and got.flags.writeable and got.ctypes.data % 64 == 0
    assert got.flags.fnc == sent.flags.fnc


def test_arrays_that_the_pool_has_no_use_for_still_arrive(pipe):
    ours, theirs = pipe
    dates = np.arange(20_000).astype("M8[s]")
    odd = [np.empty((0, 3)), np.array(5), FRAME.astype(object), dates, dates[::2]]
    for sent in [*odd, np.frombuffer(b"abc", np.uint8), np.ma.masked_less(FRAME, 9)]:
        ours.send(sent)
        got = theirs.recv()
        np.testing.assert_array_equal(got, sent, strict=True)
        assert type(got) is type(sent) and got.flags.writeable


def test_one_message_holds_any_number_of_buffers(pipe):
    ours, theirs = pipe
    copied = [np.full(4_200, n) for n in range(2_100)]
    in_place = [ours.empty(10, int) for _ in range(20)]
    for n, array in enumerate(in_place):
        array[:] = n
    ours.send([in_place, copied, pickle.PickleBuffer(b"x" * 50_000)])
    *lists, raw = theirs.recv()
    assert [len(it) for it in lists] == [20, 2_100] and raw == b"x" * 50_000
    assert all((it == n).all() for arrays in lists for n, it in enumerate(arrays))
    ours.send(FRAME)
    assert (pickle.loads(theirs.recv_bytes()) == FRAME).all()


def test_a_buffer_is_reused_once_its_last_view_has_gone(pipe):
    ours, theirs = pipe

    def another():
        ours.send(FRAME)
        return theirs.recv()

    row = another()[7]
    first = buffer_of(row)
    assert buffer_of(another()) != first
    del row
    both = [another(), another()]
    assert first in map(buffer_of, both)


def test_a_receiver_may_keep_everything(pipe, start):
    ours, theirs = pipe
    count = 20_000  # more than it will map

    def send():
        for n in range(count):
            ours.send(np.full(4_100, n))

    start(send)
    kept = [theirs.recv() for _ in range(count)]
    theirs.close()
    assert all((it == n).all() for n, it in enumerate(kept))


def test_an_array_filled_in_place_is_handed_over(pipe):
    ours, theirs = pipe
    frame = ours.empty(FRAME.shape, FRAME.dtype)
    frame[:] = FRAME
    ours.send(frame[:100])  # a part of it is copied, and leaves it ours
    assert buffer_of(theirs.recv()) != buffer_of(frame) and frame.flags.writeable
    ours.send((1, flat := frame.reshape(-1)))
    got = theirs.recv()[1]
    assert buffer_of(got) == buffer_of(frame) and (got == FRAME.ravel()).all()
    for array in (frame, flat):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
        with pytest.raises(ValueError, match="has been sent"):
            ours.send(array)
    del got
    ours.send(FRAME + 1)
    assert (theirs.recv() == FRAME + 1).all() and (frame == FRAME).all()


def test_a_buffer_never_goes_to_another_connections_peer(shmring, pipe):
    frame, (ours, theirs) = pipe[0].empty(10_000), shmring.Pipe()
    frame[:] = 1
    ours.send(frame)
    got = theirs.recv()
    assert (got == 1).all() and buffer_of(got) != buffer_of(frame)


@pytest.mark.parametrize("keeper", ["parent", "child"])
def test_an_array_that_a_fork_has_copied_never_changes(shmring, pipe, keeper):
    (ours, theirs), (parent, child) = pipe, shmring.Pipe()
    ours.send(FRAME)
    got = theirs.recv()
    if not (pid := os.fork()):
        got = got if keeper == "child" else FRAME
        child.send("ready")
        child.recv()
        os._exit(int((got != FRAME).any()))
    got = got if keeper == "parent" else FRAME
    parent.recv()
    ours.send(-FRAME)
    parent.send("look")
    assert os.waitpid(pid, 0)[1] == 0 and (got == FRAME).all()


def test_idle_memory_is_given_back_with_no_further_call(pipe, children):
    (ours, theirs), before = pipe, resident_megabytes()
    threads = children.held()[1]
    ours.send(np.ones(8 << 20))
    assert theirs.recv().all() and resident_megabytes() >= before + 64
    assert children.eventually(lambda: resident_megabytes() <= before + 2)
    assert children.eventually(lambda: children.held()[1] <= threads)
    ours.send(FRAME)
    assert (theirs.recv() == FRAME).all()


def test_a_gibibyte_goes_through_and_too_much_is_refused(shmring, pipe):
    ours, theirs = pipe
    large = ours.empty(1 << 27, np.int64)
    large[:] = 3
    ours.send(large)
    assert theirs.recv().sum() == 3 << 27
    with pytest.raises(ValueError, match="in pieces"):
        ours.send_bytes(mmap.mmap(-1, shmring.LARGEST_MESSAGE + 1))
    for shape, dtype, cause in [
        (1 << 40, int, "limit"),
        (-1, int, "negative"),
        (1, object, "objects"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ours.empty(shape, dtype)
    assert not theirs.poll()


def test_running_out_of_descriptors_loses_nothing(script):
    code = """
import os, resource, shmring
ours, theirs = shmring.Pipe()
ours.send_bytes(bytes(100_000))
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
hoard = []
try:
    while True: hoard.append(os.dup(1))
except OSError: pass
for attempt in (theirs.recv_bytes, lambda: ours.send_bytes(bytes(10**6))):
    try: attempt()
    except OSError as error: print(error.strerror)
os.close(hoard.pop())
print(len(theirs.recv_bytes()), theirs.poll())"""
    assert script(code) == "Too many open files\n" * 2 + "100000 False\n"


def test_a_thousand_tiles_need_few_descriptors(script):
    code = """
import resource, shmring, numpy as np
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
ours, theirs = shmring.Pipe()
tiles = np.hsplit(np.arange(5_000_000).reshape(10, -1), 1_000)
ours.send(tiles)
print(np.array_equal(theirs.recv(), tiles))"""
    assert script(code) == "True\n"
