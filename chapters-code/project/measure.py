"""Times GET against SHARE on a cache server: python measure.py COMMAND...

It prints CSV, with a row for each launch, size and verb. The analysis is yours.
"""

import mmap
import os
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time

REQUEST, REPLY = struct.Struct("<III"), struct.Struct("<II")
PUT, GET, SHARE = 1, 2, 3
SIZES, LAUNCHES, CALLS = [4**n * 128 for n in range(9)], 9, 30


def fetch(server: socket.socket, verb: int, room: memoryview) -> bytes:
    """Returns a byte from every 64, so that both ways touch every cache line."""
    server.sendall(REQUEST.pack(verb, 0, 0))
    header, files, _, _ = socket.recv_fds(server, REPLY.size, 1)
    if len(header) < REPLY.size:
        header += server.recv(REPLY.size - len(header), socket.MSG_WAITALL)
    _, length = REPLY.unpack(header)
    if verb == GET:
        server.recv_into(room, length, socket.MSG_WAITALL)
        return bytes(room[:length:64])
    with mmap.mmap(files[0], length, mmap.MAP_PRIVATE, mmap.PROT_READ) as pages:
        os.close(files[0])
        with memoryview(pages) as view:
            return bytes(view[::64])


def measure(server: socket.socket, size: int) -> dict[str, float]:
    value, room = os.urandom(size), memoryview(bytearray(size))
    server.sendall(REQUEST.pack(PUT, 0, size) + value)
    server.recv(REPLY.size, socket.MSG_WAITALL)
    right, times = value[::64], {"GET": list[int](), "SHARE": list[int]()}
    for _ in range(CALLS):
        for name, verb in (
            ("GET", GET),
            ("SHARE", SHARE),
        ):  # by turns, as machines drift
            start = time.perf_counter_ns()
            found = fetch(server, verb, room)
            times[name].append(time.perf_counter_ns() - start)
            if found != right:
                sys.exit(f"{name} gave the wrong bytes, for a value of {size}")
    return {name: statistics.median(it) for name, it in times.items()}


def main(command: list[str]) -> None:
    print("launch,bytes,verb,median_ns")
    for launch in range(1, LAUNCHES + 1):
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            process = subprocess.Popen(
                [*command, f"{folder}/s"], stdout=subprocess.PIPE
            )
            try:
                if not process.stdout or process.stdout.readline() != b"ready\n":
                    sys.exit("the server did not say that it was ready")
                with socket.socket(socket.AF_UNIX) as server:
                    server.connect(f"{folder}/s")
                    for size in SIZES:
                        for name, median in measure(server, size).items():
                            print(f"{launch},{size},{name},{median:.0f}")
            finally:
                process.kill()
                process.wait()


main(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
