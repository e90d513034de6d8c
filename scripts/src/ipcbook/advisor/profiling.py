"""`ipcbook profile`: builds a chapter's profiler, and gives it the reader's program."""

import errno
import importlib
import json
import os
import shutil
import sys
from pathlib import Path

from ..workspace import chapters, toolchain
from ..workspace.console import if_slow, say
from ..workspace.processes import step
from ..workspace.project import COMMAND, ROOT, Problem


def profile(
    command: list[str], readers_path: str, document: Path | None, trace: Path | None
) -> int:
    """Whatever would lose the profile is found before the program starts."""
    command = command[command[:1] == ["--"] :]
    if not command:
        raise Problem(f"name a program, as in `{COMMAND} profile -- python main.py`")
    if sys.platform != "linux":
        raise Problem("profile needs Linux")
    for path in filter(None, (document, trace)):
        place = path if path.exists() else path.parent
        if path.is_dir() or not path.parent.is_dir() or not os.access(place, os.W_OK):
            raise Problem(f"{path} is not a file that you can write")
    if document and trace and document.resolve() == trace.resolve():
        raise Problem("--json and --trace need different files")
    if not shutil.which(command[0], path=readers_path):
        there = "/" in command[0] and os.path.exists(command[0])
        say(f"error: {command[0]}: {'cannot be run' if there else 'command not found'}")
        return 126 if there else 127  # as a shell would

    chapter = next(it for it in chapters.every() if "profiler" in it.spec)
    with chapter.importable():
        session = importlib.import_module(chapter.spec["profiler"])
    (package,) = chapter.spec["libraries"]
    try:
        return int(session.main(command, _build(package), document, trace))
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        say(f"error: {command[0]}: it is not a program, and has no #! line")
        return 126


def _build(package: str) -> str:
    toolchain.require_a_usable_path(ROOT)
    toolchain.require_rust()
    cargo = ["cargo", "build", "--quiet", "--release", "--message-format=json", "-p"]
    with if_slow("Building the profiler. This happens only once."):
        said = step("building the profiler", [*cargo, package]).splitlines()
    built = [json.loads(it) for it in said if '"compiler-artifact"' in it]
    return str(built[-1]["filenames"][0])
