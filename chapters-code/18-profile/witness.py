"""Adds up strace's account of a run, to check the profiler's against it."""

import re
from collections import Counter
from pathlib import Path

READS = ["read", "readv", "recvfrom", "recvmsg"]
WRITES = ["write", "writev", "sendto", "sendmsg"]
# -yy says what each descriptor is. A call that is restarted ends in ?, not a number.
OPTIONS = ["-ff", "-yy", "-s0", f"--trace={','.join(READS + WRITES)}"]
CALL = re.compile(r"(\w+)\(\d+<(?:pipe|UNIX|TCP|UDP).*\) += (-?\d+)")


def totals(folder: Path) -> Counter[str]:
    """`folder` has a file for each thread, as `-ff -o` leaves them."""
    found: Counter[str] = Counter()
    for path in folder.iterdir():
        for call in filter(None, map(CALL.match, path.read_text().splitlines())):
            found["writes" if call[1] in WRITES else "reads"] += 1
            found["bytes"] += max(int(call[2]), 0) * (call[1] in WRITES)
    return found
