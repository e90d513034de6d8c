"""Runs a lab's check on some code. The checks themselves stand with the chapters."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from threading import Lock, Thread
from typing import NamedTuple

from ..workspace import environment, toolchain
from ..workspace.console import if_slow
from ..workspace.processes import ask, started, step
from ..workspace.project import ROOT, Json, Problem
from .labs import LARGEST_CODE, Lab

PASSED = "Every step passed."
PATIENCE_VARIABLE = "IPCBOOK_LAB_SECONDS"
MOST_OUTPUT, GRACE_SECONDS = 20_000, 5
LIBRARY = ROOT / "chapters-code" / "harness" / "python"
_building = Lock()


class Verdict(NamedTuple):
    passed: bool
    words: str  # for the code's author


def check(lab: Lab, attempt: Path, seed: int, for_marks: bool = False) -> Verdict:
    if attempt.stat().st_size > LARGEST_CODE:
        return Verdict(False, "Not yet. Your file is larger than 256 KiB.")
    if not (seconds := os.environ.get(PATIENCE_VARIABLE, "60")).isdecimal():
        raise Problem(f"{PATIENCE_VARIABLE} has to be a whole number of seconds")
    with _building:
        told = _prepare(lab) | {"LAB_FILE": str(attempt), "LAB_SEED": str(seed)}
    told |= {"LAB_FOR_MARKS": "yes"} if for_marks else {}
    python = environment.PYTHON if lab.spec.get("numpy") else sys.executable
    command = [str(python), "-u", str(lab.folder / "check.py")]
    if not os.path.exists(command[-1]):  # a reader's lab, in the first edition's style
        if for_marks:
            raise Problem(f"the lab {lab.name} cannot give marks without a check.py")
        command = ["cargo", "run", "--quiet", "-p", f"{lab.slug}-lab"]
    told["LAB_FOLDER"] = folder = os.path.realpath(tempfile.mkdtemp(prefix="lab-"))
    try:
        status, words = _run(command, told, int(seconds) + GRACE_SECONDS)
    finally:
        ask("rm", "-rf", folder)  # Python's own way fails on a deep enough tree
    if status == 2 and for_marks:
        raise Problem(f"the lab {lab.name} cannot give marks: {words}")
    passed = status == 0 and words.endswith(PASSED)
    if not passed and status != 1:
        words += "\nThe check ended before it had finished."
    return Verdict(passed, words)


def weakness() -> str:
    """What this machine cannot stop a student's code from doing, if anything."""
    landlock = runpy.run_path(str(LIBRARY / "checking" / "landlock.py"))
    if not (version := landlock["version"]()):
        return "This kernel has no Landlock, so the code can do all that you can."
    old = "This kernel's Landlock is old, so the code can signal your processes."
    return old if version < landlock["COMPLETE"] else ""


@cache
def _prepare(lab: Lab) -> dict[str, str]:
    told = {"PYTHONPATH": str(LIBRARY), "RUST_BACKTRACE": "0", "PYTHONUTF8": "1"}
    told["PYTHONDONTWRITEBYTECODE"] = ""  # the student's processes cannot write it
    if "task" in lab.spec and sys.platform != "linux":
        raise Problem(f"the lab {lab.name} needs Linux; a virtual machine will do")
    if lab.spec.get("numpy"):
        environment.install()
    if program := lab.spec.get("program"):
        built = _built(program, "--release", "-p", lab.slug, "--bin", program)
        told["LAB_PROGRAM"] = built[program]["executable"]
    if lab.language == "rust":
        built = _built("loom", "--release", "-p", "checking")
        crates = {it: built[it]["filenames"][0] for it in ("loom", "checking")}
        crates["sysroot"] = ask("rustc", "--print", "sysroot")
        told["LAB_CRATES"] = json.dumps(crates)
    return told


def _built(what: str, *options: str) -> dict[str, Json]:
    """What cargo says of each thing that it made, by name."""
    toolchain.require_rust()
    cargo = ["cargo", "build", "--message-format=json-render-diagnostics", *options]
    with if_slow(f"Building {what}, which this lab needs."):
        said = step(f"building {what}", cargo)
    messages = (json.loads(it) for it in said.splitlines() if it.startswith("{"))
    return {it["target"]["name"]: it for it in messages if "filenames" in it}


def _run(
    command: list[str], more: dict[str, str], seconds: int
) -> tuple[int | None, str]:
    """The status, or None if time ran out, and the end of what was printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    kept = [""]
    with started(command, env=os.environ | more, **pipes) as child:

        def keep_the_end() -> None:
            assert child.stdout
            while text := child.stdout.readline(MOST_OUTPUT):
                kept[0] = (kept[0] + text)[-MOST_OUTPUT:]

        reader = Thread(target=keep_the_end, daemon=True)
        reader.start()
        try:
            status = child.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
            child.kill()
        reader.join(2)
    return status, kept[0].rstrip()
