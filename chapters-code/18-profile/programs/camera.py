"""One process draws frames and another checks them. It prints the seconds that it took.

usage: camera.py WAY FRAMES BYTES, where the way is bytes, pickled or shared.
"""

import mmap
import multiprocessing
import sys
import time
import zlib
from multiprocessing.connection import Connection

WAY, FRAMES, BYTES = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
# A forked child shares these.
BUFFERS = [mmap.mmap(-1, BYTES) for _ in range(2) if WAY == "shared"]


def draw(frame: bytearray, number: int) -> None:
    frame[:4] = number.to_bytes(4)
    frame[-4:] = zlib.crc32(memoryview(frame)[:-4]).to_bytes(4)


def check(frame: memoryview, number: int) -> None:
    intact = zlib.crc32(frame[:-4]) == int.from_bytes(frame[-4:])
    if not intact or int.from_bytes(frame[:4]) != number:
        raise ValueError(f"frame {number} is damaged")


# ANCHOR: ways
def send(pipe: Connection, frame: bytearray, number: int) -> None:
    if WAY == "bytes":
        pipe.send_bytes(frame)
    elif WAY == "pickled":
        pipe.send(frame)
    else:
        if number >= 2:
            pipe.recv_bytes()  # the frame before last is done with
        BUFFERS[number % 2][:] = frame
        pipe.send_bytes(b"ready")


def receive(pipe: Connection, number: int) -> None:
    if WAY == "shared":
        pipe.recv_bytes()
        check(memoryview(BUFFERS[number % 2]), number)
        pipe.send_bytes(b"done")
    else:
        check(memoryview(pipe.recv_bytes() if WAY == "bytes" else pipe.recv()), number)


# ANCHOR_END: ways


def consume(pipe: Connection) -> None:
    for number in range(FRAMES):
        receive(pipe, number)


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    frame = bytearray(b"grey" * BYTES)[:BYTES]
    checker = multiprocessing.get_context("fork").Process(target=consume, args=[theirs])
    checker.start()
    theirs.close()
    start = time.perf_counter()
    for number in range(FRAMES):
        draw(frame, number)
        send(ours, frame, number)
    checker.join()
    print(time.perf_counter() - start)
    sys.exit(checker.exitcode)


main()
