"""Starts a student's processes under limits, in a scratch folder, and ends them."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from . import landlock

LINUX = sys.platform == "linux"
MOST_MEMORY, LARGEST_FILE, MOST_SHOWN = 2 * 2**30, 16 * 2**20, 2_000
SET_CHILD_SUBREAPER = 36
LIBRARY = str(Path(__file__).resolve().parents[1])
READABLE = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/nix/store", LIBRARY]
READABLE += [sys.prefix, sys.base_prefix]

_started: list["subprocess.Popen[bytes]"] = []


def bring(source: str | Path, name: str) -> str:
    """Copies a file to the scratch folder, which is the current one from then on."""
    shutil.copyfile(source, Path(os.environ["LAB_FOLDER"], name))
    os.chdir(os.environ["LAB_FOLDER"])
    return name


def start(command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Its environment is new, so that it learns nothing of ours, such as the seed."""
    folder = os.environ["LAB_FOLDER"]
    rules = landlock.ruleset(READABLE, folder) if landlock.version() else None

    def confine() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
        if LINUX:
            resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        if rules is not None:
            landlock.restrict(rules)

    if LINUX:  # an orphan then becomes our child, where `end_all` finds it
        landlock.libc.prctl(SET_CHILD_SUBREAPER, 1)
    kept = ("PATH", "LD_LIBRARY_PATH")
    variables = {it: os.environ[it] for it in kept if it in os.environ}
    variables |= {"HOME": folder, "TMPDIR": folder, "PYTHONPATH": LIBRARY}
    variables |= {"PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
    variables |= {"MALLOC_ARENA_MAX": "1"} | options.pop("env", {})
    options = {"stdin": subprocess.DEVNULL, "stdout": _log(), **options}
    _started.append(
        subprocess.Popen(
            command, env=variables, preexec_fn=confine, stderr=_log(), **options
        )
    )
    if rules is not None:
        os.close(rules)
    return _started[-1]


def ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    name = {it.value: it.name for it in signal.Signals}.get(-status, -status)
    return f"was killed by {name}"


def end_all() -> None:
    while _started:
        _started[-1].kill()
        _started.pop().wait()
    while orphans := _children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
        for pid in orphans:
            os.waitpid(pid, 0)


def _children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


@cache
def _log() -> IO[bytes]:
    return tempfile.TemporaryFile("a+b", buffering=0)


def printed(end: bool = True) -> str:
    """The end, or else the start, of what they have printed since the last call."""
    size = _log().seek(0, os.SEEK_END)
    _log().seek(max(size - MOST_SHOWN, 0) if end else 0)
    text = _log().read(MOST_SHOWN).decode(errors="replace")
    _log().truncate(0)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text).strip()
