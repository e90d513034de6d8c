"""What the check of a lab in Python is written with."""

import importlib.util
import os
import sys
import textwrap
import threading
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

Step = Callable[[Any], None]


class Wrong(BaseException):
    """What to tell the student. Their own `except Exception` cannot swallow it."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Wrong(otherwise)


def expect_error(
    kind: type[Exception], attempt: Callable[[], object], otherwise: str
) -> None:
    try:
        attempt()
    except kind:
        return
    raise Wrong(otherwise)


def run(*steps: Step) -> None:
    """Gives each step the student's module, and stops at the first that fails."""
    path = os.environ["LAB_FILE"]
    try:
        spec = importlib.util.spec_from_file_location("attempt", path)
        assert spec and spec.loader
        attempt = sys.modules["attempt"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(attempt)
        for number, step in enumerate(steps, start=1):
            print(f"Step {number} of {len(steps)}: {step.__doc__}")
            step(attempt)
    except Wrong as wrong:
        _fail(str(wrong))
    except SyntaxError as error:
        _fail(f"Python cannot read line {error.lineno} of your file: {error.msg}.")
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        if not (yours := [it for it in frames if it.filename == path]):
            _fail(
                f"The check could not use what you gave it ({error!r}). Are the "
                "names, and what each function returns, as the task says?"
            )
        where = f"{yours[-1].name}, at line {yours[-1].lineno}"
        if isinstance(error, NotImplementedError):
            _fail(f"You have yet to write {where}.")
        _fail(f"Your code stopped with {error!r} in {where}: {yours[-1].line}")
    print("Every step passed.", flush=True)
    if threading.active_count() > 1:
        os._exit(0)  # without waiting for a thread that has nothing left to do


def _fail(words: str) -> NoReturn:
    print("\n" + textwrap.fill(f"Not yet. {words}", 88), flush=True)
    os._exit(1)  # without waiting for any thread that the attempt left stuck
