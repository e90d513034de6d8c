"""What the tests' child processes run. Spawned ones have to be able to import it."""

import os
import time
from contextlib import suppress
from pathlib import Path


def echo(end, *to_close):
    for it in to_close:
        it.close()
    with suppress(EOFError):
        while True:
            end.send(end.recv())


def held():
    """This process's descriptors, threads and shared mappings."""
    maps = Path("/proc/self/maps").read_text().count("shmring (deleted)")
    return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task")), maps


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
