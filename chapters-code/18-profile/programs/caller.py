"""For each line of input, makes 1,000 calls on a pipe and prints their nanoseconds.

The line says how many bytes to hash beside each call, which stands for real work.
"""

import hashlib
import os
import sys
import time

read_end, write_end = os.pipe()
for line in sys.stdin:
    work, start = bytes(int(line)), time.perf_counter_ns()
    for _ in range(500):
        os.write(write_end, hashlib.sha256(work).digest())
        hashlib.sha256(work).update(os.read(read_end, 32))
    print(time.perf_counter_ns() - start, flush=True)
