"""Print [read cost, smallest step] in nanoseconds for one of Python's clocks.

Usage: python3 python_clocks.py perf_counter_ns 100000
"""

import json
import math
import sys
import time
from collections.abc import Callable
from itertools import repeat


def read_cost_ns(clock: Callable[[], float], reads: int) -> float:
    """The loop's own cost is included: a Python program cannot avoid it either."""
    start = time.perf_counter_ns()
    for _ in repeat(None, reads):
        clock()
    return (time.perf_counter_ns() - start) / reads


def smallest_step(clock: Callable[[], float], reads: int) -> float:
    step = math.inf
    while step == math.inf:
        for _ in repeat(None, reads):
            before, after = clock(), clock()
            if after > before:
                step = min(step, after - before)
    return step


if __name__ == "__main__":
    name, reads = sys.argv[1], int(sys.argv[2])
    clock = getattr(time, name)
    step_ns = smallest_step(clock, reads) * (1 if name.endswith("_ns") else 1e9)
    print(json.dumps([read_cost_ns(clock, reads), step_ns]))
