"""The process that holds a student's module, and calls it for the check."""

import builtins
import importlib
import numbers
import os
import socket
import sys
import traceback
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from .wire import End

NEARLY_PLAIN: dict[Any, Any] = {numbers.Integral: int, numbers.Real: float}
NEARLY_PLAIN |= {Mapping: dict, Iterator | deque | range: list}


class Abandoned(BaseException):
    """The check wants no more of this call."""


def account(error: BaseException, path: str) -> str:
    """What went wrong, and where in the student's file. Empty if it was not there."""
    if isinstance(error, SyntaxError):
        return f"Python cannot read line {error.lineno} of your file: {error.msg}."
    frames = traceback.extract_tb(error.__traceback__)
    if not (yours := [it for it in frames if it.filename == path]):
        return ""
    where = f"{yours[-1].name}, at line {yours[-1].lineno}"
    if isinstance(error, NotImplementedError):
        return f"You have yet to write {where}."
    return f"Your code stopped with {error!r:.200} in {where}: {yours[-1].line}"


class Host(End):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self.lent[0] = importlib.import_module
        self.traced: dict[int, tuple[int, bytes]] = {}

    def call(self, key: int, name: str, /, *arguments: Any, **named: Any) -> Any:
        self.send("call", key, name, arguments, named)
        return self.serve()

    def serve(self) -> Any:
        """Answers the check's calls, until it answers ours."""
        while True:
            match self.receive():
                case "call", key, name, arguments, named:
                    self.answer(self.lent[key], name, arguments, named)
                case "returned", result:
                    return result
                case "raised", kind, words:
                    raise getattr(builtins, kind)(words)
                case _:
                    raise Abandoned

    def answer(self, target: Any, name: str, arguments: Any, named: Any) -> None:
        try:
            self.send("returned", getattr(target, name)(*arguments, **named))
        except BaseException as error:
            kind = next(it for it in type(error).mro() if it.__module__ == "builtins")
            where = account(error, os.path.abspath("attempt.py"))
            self.send("raised", kind.__name__, str(error), where)

    def is_plain(self, it: object) -> bool:
        return super().is_plain(it) and id(it) not in self.traced

    def describe(self, it: Any) -> tuple[Any, ...]:
        if isinstance(it, bytes | memoryview):
            owner = it.obj if isinstance(it, memoryview) else it
            key = self.traced[id(owner)][0] if id(owner) in self.traced else None
            return "bytes", memoryview(it).tobytes(), key
        for kind, plain in NEARLY_PLAIN.items():
            if isinstance(it, kind):
                return "plain", plain(it)
        return super().describe(it)

    def rebuild(self, kind: str, *parts: Any) -> Any:
        match kind, parts:
            case "socket", _:
                return socket.socket(fileno=self.descriptors[0])
            case "traced", (key, data):
                self.traced[id(data)] = key, data
                return data
            case "record", (name, _, values) if hasattr(sys.modules["attempt"], name):
                return getattr(sys.modules["attempt"], name)(*values)
        return super().rebuild(kind, *parts)


def main() -> None:
    sys.path[0] = os.getcwd()
    Host(socket.socket(fileno=int(sys.argv[1]))).serve()
