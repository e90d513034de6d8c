"""Miri and ThreadSanitizer. Both need a nightly Rust, with miri and rust-src.

Both see only one mapping in one process, so the ends are threads. Miri has no sockets
or shared files, so it cannot run the handshake, the notes or the pool.
"""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
NIGHTLY = os.environ.get("IPCBOOK_NIGHTLY")

pytestmark = pytest.mark.skipif(
    not NIGHTLY, reason="IPCBOOK_NIGHTLY names no toolchain"
)


def passes(words, **variables):
    command = ["rustup", "run", NIGHTLY, "cargo", *words.split()]
    variables["CARGO_TARGET_DIR"] = str(ROOT / "target/nightly")
    options = {"cwd": ROOT, "env": os.environ | variables, "timeout": 1800}
    return re.findall(
        r"(\d+) passed", subprocess.check_output(command, text=True, **options)
    )


def test_miri_finds_no_undefined_behaviour():
    words = "miri test --locked -p shmring --lib races"
    assert {*passes(words, MIRIFLAGS="-Zmiri-many-seeds=0..2")} == {"3"}


def test_thread_sanitizer_finds_no_race():
    target = f"-Zbuild-std --target {platform.machine()}-unknown-linux-gnu"
    words = f"test --locked {target} -p shmring --lib --test connections"
    counts = passes(words, RUSTFLAGS="-Zsanitizer=thread")
    assert len(counts) == 2 and "0" not in counts
