"""Checks Rust under loom, which has to share a process with the code that it watches.

So the student's code may not be `unsafe`, and `check.rs` proves that it ran to its end
by repeating a secret that it read before any of their code ran.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from . import children
from .programs import compile_with
from .steps import draw, expect, take


def check_rust() -> NoReturn:
    take([], _explore)


def _explore() -> None:
    crates = json.loads(os.environ["LAB_CRATES"])
    sysroot, folder = crates.pop("sysroot"), os.path.dirname(crates["loom"])
    children.READABLE += [sysroot, folder]
    crates["checking"] = children.bring(crates["checking"], "libchecking.rlib")
    children.bring(Path(sys.argv[0]).with_suffix(".rs"), "check.rs")
    told = {"LAB_FILE": children.bring(os.environ["LAB_FILE"], "attempt.rs")}
    rustc = [f"{sysroot}/bin/rustc", "--edition=2024", "-Cstrip=symbols", "check.rs"]
    rustc += ["-Ccodegen-units=1", "-L", folder]
    compile_with(
        [*rustc, *(f"--extern={k}={it}" for k, it in crates.items())], env=told
    )

    secret = secrets.token_hex()
    with tempfile.TemporaryFile() as output:
        command = ["./check", str(draw.getrandbits(30))]
        loom = children.start(command, stdin=subprocess.PIPE, stdout=output)
        loom.communicate(secret.encode())
        output.seek(0)
        said = output.read(2**20).decode(errors="replace")
    steps, failed, why = said.partition("\nNot yet. ")
    for line in steps.splitlines()[-30:]:
        if line != secret:
            print(line if line.startswith("Step ") else f"  | {line!r:.200}")
    expect(not failed, why)
    how = children.ending(loom.returncode)
    early = f"Your process {how}, so the check ended before it had finished."
    expect(steps.endswith(f"{secret}\n"), early)
