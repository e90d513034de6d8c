"""What the check of a lab is written with.

A check is a list of steps. The student's code runs in other processes, and the check's
own exit status is the verdict, so nothing that they print or patch can change it.
"""

from remote.wire import Traced

from .modules import Attempt, check_module
from .programs import Program, Stream, check_program
from .released import run
from .steps import PATIENCE, Wrong, draw, expect, expect_error

__all__ = [
    "PATIENCE",
    "Attempt",
    "Program",
    "Stream",
    "Traced",
    "Wrong",
    "check_module",
    "check_program",
    "draw",
    "expect",
    "expect_error",
    "run",
]
