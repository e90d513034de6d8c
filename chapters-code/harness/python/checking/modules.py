"""Checks a student's functions and classes, which live in a process of their own."""

import builtins
import os
import socket
import sys
from pathlib import Path
from typing import Any, NoReturn

from remote.wire import End, Traced

from . import children
from .steps import HANG, PATIENCE, Step, Wrong, expect, take


class Link(End):
    """Their process is not trusted. It may call a function that it has been given, and
    those methods of an object that its `OFFERS` names."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        super().__init__(ours)
        ours.settimeout(2 * PATIENCE)
        host = [sys.executable, "-Buc", "from remote.host import main; main()"]
        with theirs:
            number = theirs.fileno()
            self.process = children.start([*host, str(number)], pass_fds=[number])

    def call(self, key: int, name: str, /, *arguments: Any, **named: Any) -> Any:
        reply, interruption = self.exchange("call", key, name, arguments, named), None
        while reply[0] == "call":
            try:
                answer: tuple[Any, ...] = "returned", self.answer(*reply[1:])
            except Wrong:
                raise
            except Exception as error:
                answer = "raised", type(error).__name__, str(error)
            except BaseException as error:
                answer, interruption = ("abandoned",), error
            reply = self.exchange(*answer)
        if interruption:
            raise interruption
        if reply[0] == "raised":
            raise their_error(*reply[1:])
        return reply[1]

    def answer(self, key: int, name: str, arguments: Any, named: Any) -> Any:
        if name not in getattr(self.lent[key], "OFFERS", ["__call__"]):
            raise AttributeError(f"the task does not offer {name}")
        return getattr(self.lent[key], name)(*arguments, **named)

    def exchange(self, *message: Any) -> Any:
        try:
            self.send(*message)
            return self.receive()
        except TimeoutError:
            silence = f"Your code gave no answer in {2 * PATIENCE:.0f} s."
            raise Wrong(f"{silence} {HANG}") from None
        except (EOFError, ConnectionError):
            how = children.ending(self.process.wait())
            early = f"Your process {how}, so the check ended before it had finished."
            raise Wrong(early) from None

    def describe(self, it: Any) -> tuple[Any, ...]:
        if isinstance(it, socket.socket):
            self.descriptors = [it.fileno()]
            return ("socket",)
        if isinstance(it, Traced):
            return "traced", self.lend(it), bytes(it)
        return super().describe(it)

    def rebuild(self, kind: str, *parts: Any) -> Any:
        match kind, parts:
            case ("plain", (it,)) | ("bytes", (it, None)):
                return it
            case "yours", _:  # a pickle can set the attributes of whatever it is handed
                return object()
            case "bytes", (data, key):
                view = Traced(data)
                view.obj = self.lent[key]
                return view
        return super().rebuild(kind, *parts)


def their_error(name: str, words: str, account: str) -> Exception:
    kind = getattr(builtins, name)
    expect(issubclass(kind, Exception) and kind is not StopIteration, account)
    error: Exception = kind.__new__(kind, words)
    error.args = (words,)
    vars(error).update({"account": account} if account else {})
    return error


class Attempt:
    """The student's module, in a new process."""

    def __init__(self) -> None:
        self.link = Link()
        self.module = self.link.call(0, "__call__", "attempt")

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)

    @property
    def inside(self) -> Any:
        """The lab's `inside.py`, in their process, for what we cannot see."""
        return self.link.call(0, "__call__", "inside")


def check_module(*steps: Step) -> NoReturn:
    """Gives each step an `Attempt`."""
    if (inside := Path(sys.argv[0]).with_name("inside.py")).exists():
        children.bring(inside, inside.name)
    children.bring(os.environ["LAB_FILE"], "attempt.py")
    take(steps, Attempt)
