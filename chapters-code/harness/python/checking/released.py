"""The first edition's way to check, with the student's module in this process."""

import importlib.util
import os
import sys
from functools import wraps
from types import ModuleType
from typing import Any, NoReturn

from remote.host import account

from .steps import Step, Wrong, take


def run(*steps: Step) -> NoReturn:
    if "LAB_FOR_MARKS" in os.environ:
        print("A check that uses `run` can be fooled. Change it to `check_module`.")
        sys.exit(2)
    take([*map(_explained, steps)], _explained(_load))


def _load() -> ModuleType:
    spec = importlib.util.spec_from_file_location("attempt", os.environ["LAB_FILE"])
    assert spec and spec.loader
    attempt = sys.modules["attempt"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(attempt)
    return attempt


def _explained(function: Any) -> Any:
    @wraps(function)
    def explaining(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            if words := account(error, os.environ["LAB_FILE"]):
                raise Wrong(words) from None
            raise

    return explaining
