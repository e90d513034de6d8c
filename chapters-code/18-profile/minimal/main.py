"""Counts and times the writes of other programs, unchanged. It needs Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long calls, bytes, nanoseconds;

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

ssize_t write(int fd, const void *from, size_t count) {
    static ssize_t (*original)(int, const void *, size_t);
    if (!original) original = dlsym(RTLD_NEXT, "write");
    long start = now();
    ssize_t written = original(fd, from, count);
    if (fd == 1 && written > 0) {
        nanoseconds += now() - start;
        bytes += written;
        calls += 1;
    }
    return written;
}

__attribute__((destructor)) static void at_the_end(void) {
    FILE *log = fopen(getenv("LOG"), "w");
    fprintf(log, "%ld %ld %ld", calls, bytes, nanoseconds);
    fclose(log);
}
"""

WRITER = "import os\nfor n in range(0, 100_000, {0}): os.write(1, b'hello\\n' * {0})"
PROGRAMS = {
    "Python, a line at a time": [sys.executable, "-c", WRITER.format(1)],
    "Python, 100 at a time": [sys.executable, "-c", WRITER.format(100)],
    "seq 100000": ["seq", "100000"],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shim, log = Path(folder, "shim.so"), Path(folder, "log")
        compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-ldl", "-o", str(shim)]
        subprocess.run(compiler, input=SHIM, text=True, check=True)
        environment = os.environ | {"LD_PRELOAD": str(shim), "LOG": str(log)}
        print(f"{'':26}   writes  bytes seen  bytes that arrived  time in write")
        for name, command in PROGRAMS.items():
            arrived = len(subprocess.check_output(command, env=environment))
            calls, seen, ns = map(int, log.read_text().split())
            print(f"{name:26}{calls:9,}{seen:12,}{arrived:20,}{ns / 1e6:12.1f} ms")


main()
