"""Takes a check's steps in turn, and gives its verdict."""

import os
import random
import signal
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from . import children

Step = Callable[[Any], None]

SECONDS = int(os.environ.get("IPCBOOK_LAB_SECONDS", "60"))
# How long to wait for something that a right answer does at once.
PATIENCE = max(SECONDS / 6, 5)
HANG = "Look for a loop whose condition never changes, or a wait that nothing can end."
draw = random.Random(os.environ.get("LAB_SEED"))


class Wrong(BaseException):
    """What to tell the student."""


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


def take(steps: Sequence[Step], prepare: Callable[[], object]) -> NoReturn:
    """Gives each step what `prepare` returns, and stops at the first that fails."""

    def too_long(*_: object) -> None:
        raise Wrong(f"The check was still going after {SECONDS} s. {HANG}")

    signal.signal(signal.SIGALRM, too_long)
    signal.alarm(SECONDS)
    try:
        subject = prepare()
        for number, step in enumerate(steps, start=1):
            print(f"Step {number} of {len(steps)}: {step.__doc__}")
            step(subject)
    except Wrong as wrong:
        finish(False, str(wrong))
    except Exception as error:
        unusable = (
            f"The check could not use what you gave it ({error!r:.200}). Are the "
            "names, and what each function returns, as the task says?"
        )
        finish(False, getattr(error, "account", unusable))
    finish(True)


def finish(passed: bool, why_not: str = "") -> NoReturn:
    signal.alarm(0)
    children.end_all()
    if printed := children.printed():
        print(f"\nYour code printed:\n{textwrap.indent(printed, '  | ', bool)}")
    verdict = "\n" + textwrap.fill(f"Not yet. {why_not:.2000}", 88)
    print("Every step passed." if passed else verdict, flush=True)
    os._exit(0 if passed else 1)  # without waiting for a thread that is stuck
