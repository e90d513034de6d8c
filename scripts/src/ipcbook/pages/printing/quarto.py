"""Quarto brings pandoc, the typesetter Typst and reveal.js in one package."""

import shutil
from functools import cache
from pathlib import Path

from ...workspace.console import say
from ...workspace.processes import step
from ...workspace.project import TOOLS, Problem
from ...workspace.toolchain import one_at_a_time

VERSION = "1.9.38"


@cache
def command() -> list[str]:
    if shutil.which("quarto"):
        return ["quarto"]
    if not (conda := next(filter(shutil.which, ["micromamba", "mamba", "conda"]), "")):
        raise Problem(
            "this needs Quarto 1.9 or later; install it from quarto.org, or install "
            "micromamba, with which the book can fetch it"
        )
    home = (TOOLS / "quarto").resolve()
    with one_at_a_time("quarto"):
        if not (home / "bin" / "quarto").exists():
            say("Installing Quarto, which takes 500 MB. This happens only once.")
            create = [conda, "create", "-y", "-q", "-p", str(home), "-c", "conda-forge"]
            step("installing Quarto", [*create, f"quarto={VERSION}"])
    return [conda, "run", "-p", str(home), "quarto"]


def run(doing: str, *words: str | Path) -> None:
    step(doing, [*command(), *words], XDG_CACHE_HOME=str(TOOLS / "cache"))
