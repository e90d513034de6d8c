"""Checks a student's whole program, by being the process that it talks to."""

import fcntl
import os
import select
import signal
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

from . import children
from .landlock import libc
from .steps import PATIENCE, Step, Wrong, expect, take

GONE = 3  # in every lab, the exit status that says "my peer has gone"
_command: list[str] = []
SINGLE_STEP, DETACH, SEIZE, INTERRUPT = 9, 17, 0x4206, 0x4207  # ptrace's requests
MOST_INSTRUCTIONS = 20_000


class Stream:
    """Our end of a pipe or socket. No wait on it is endless."""

    def __init__(self, end: Any, program: "Program") -> None:
        self.end, self.program = end, program
        os.set_blocking(end.fileno(), False)

    def ready(self, event: int, lesson: str) -> None:
        (waiter := select.poll()).register(self.end, event)
        self.program.until(lambda: waiter.poll(20), lesson)

    def give(self, data: bytes, lesson: str = "Keep reading.") -> None:
        rest = memoryview(data)
        while rest:
            self.ready(select.POLLOUT, lesson)
            try:
                rest = rest[os.write(self.end.fileno(), rest) :]
            except ConnectionError:
                self.program.fail(f"It closed what the check was writing to. {lesson}")

    def dribble(self, data: bytes) -> None:
        """A byte at a time, each when the program has had its chance at the last."""
        for byte in data:
            self.give(bytes([byte]))
            time.sleep(0.001)

    def some(self, most: int, lesson: str) -> bytes:
        """Empty at the end of the stream."""
        self.ready(select.POLLIN, lesson)
        try:
            return os.read(self.end.fileno(), most)
        except ConnectionResetError:
            return b""

    def take(self, count: int, lesson: str) -> bytes:
        got = bytearray()
        while len(got) < count:
            if not (more := self.some(count - len(got), lesson)):
                self.program.fail(f"Its output ended too soon. {lesson}")
            got += more
        return bytes(got)

    def line(self, lesson: str) -> bytes:
        got = b""
        while not got.endswith(b"\n") and len(got) < 200:
            got += self.take(1, lesson)
        return got.rstrip(b"\n")

    def says(self, wanted: bytes, lesson: str) -> None:
        while wanted:
            got = self.some(len(wanted), f"{wanted[:30]!r} never came. {lesson}")
            if not got or not wanted.startswith(got):
                differing = (n for n, it in enumerate(got) if it != wanted[n])
                at = max(next(differing, 0) - 8, 0)
                found = repr(got[at : at + 30]) if got else "the end of the stream"
                right = wanted[at : at + 30]
                self.program.fail(f"We expected {right!r}, and got {found}. {lesson}")
            wanted = wanted[len(got) :]

    def unread(self) -> int:
        count = fcntl.ioctl(self.end, termios.FIONREAD, bytes(4))
        return int.from_bytes(count, sys.byteorder)

    def close(self) -> None:
        self.end.close()


class Program:
    """One process of the student's program. An argument that is a file or a socket is
    inherited, and is given as its descriptor's number."""

    def __init__(self, *arguments: Any, output_blocks: bool = True) -> None:
        kept = [it.fileno() for it in arguments if hasattr(it, "fileno")]
        words = [str(it.fileno() if hasattr(it, "fileno") else it) for it in arguments]
        (its_input, ours), (reader, its_output) = pipe(), pipe()
        os.set_blocking(its_output.fileno(), output_blocks)
        with its_input, its_output:
            self.process = children.start(
                _command + words, stdin=its_input, stdout=its_output, pass_fds=kept
            )
        self.input, self.output = Stream(ours, self), Stream(reader, self)
        self.pid, self.proc = self.process.pid, Path(f"/proc/{self.process.pid}")

    def fail(self, lesson: str) -> NoReturn:
        time.sleep(0.1)  # if it is dying, that is worth knowing
        if (status := self.process.poll()) is not None:
            lesson += f" (Your program {children.ending(status)}.)"
        raise Wrong(lesson)

    def until(self, condition: Callable[[], object], lesson: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            hopeless = self.process.poll() is not None or time.monotonic() > deadline
            if condition():
                return
            if hopeless:
                self.fail(lesson)
            time.sleep(0.0001)

    def ends(self, status: int, lesson: str) -> None:
        self.until(lambda: self.process.poll() is not None, f"It did not end. {lesson}")
        if self.process.returncode != status:
            self.fail(f"It did not end in the right way. {lesson}")

    def state(self) -> str:
        if self.process.poll() is not None:
            self.fail("It ended too soon.")
        return (self.proc / "stat").read_text().rpartition(")")[2].split()[0]

    def sleeps(self, lesson: str = "With nothing to do, it should sleep.") -> None:
        self.until(lambda: self.state() == "S", lesson)

    def calls(self, kind: str) -> int:
        """The kernel's count of its `read` calls, or of its `write` calls."""
        self.state()
        counts = dict(
            it.split(": ") for it in (self.proc / "io").read_text().splitlines()
        )
        return int(counts[f"sysc{kind[0]}"])

    def descriptors(self) -> list[str]:
        self.state()
        return [os.path.realpath(it) for it in (self.proc / "fd").iterdir()]

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Meanwhile it stands at whatever instruction it had reached."""
        self.process.send_signal(signal.SIGSTOP)
        self.until(lambda: self.state() == "T", "It cannot be stopped.")
        yield
        self.process.send_signal(signal.SIGCONT)

    def instructions(self, begin: Callable[[], object]) -> Iterator[None]:
        """Halts it, calls `begin`, and then yields after each instruction that it runs.

        Python runs too many, and some sandboxes forbid it. Then this only begins.
        """
        if _command != ["./attempt"] or libc.ptrace(SEIZE, self.pid, None, None):
            begin()
            return
        try:
            for count in range(MOST_INSTRUCTIONS):
                libc.ptrace(SINGLE_STEP if count else INTERRUPT, self.pid, None, None)
                status = os.waitpid(self.pid, 0)[1]
                expect(os.WIFSTOPPED(status), "It ended too soon.")
                if not count:
                    begin()
                yield
        finally:
            libc.ptrace(DETACH, self.pid, None, None)


def pipe() -> tuple[Any, Any]:
    reader, writer = os.pipe()
    return open(reader, "rb", buffering=0), open(writer, "wb", buffering=0)


def compile_with(command: list[str], **options: Any) -> None:
    if children.start(command, **options).wait() != 0:
        print(children.printed(end=False))
        raise Wrong("It does not compile yet. Start with the first error.")


def _prepare() -> None:
    source = Path(os.environ["LAB_FILE"])
    name = children.bring(source, f"attempt{source.suffix}")
    if source.suffix == ".c":
        compile_with(["cc", "-O2", "-Wall", "-pthread", name, "-o", "attempt", "-lm"])
    _command[:] = (
        ["./attempt"] if source.suffix == ".c" else [sys.executable, "-B", name]
    )


def check_program(*steps: Callable[[], None]) -> NoReturn:
    """Each step starts the processes that it needs, and they end with it."""

    def tidily(step: Callable[[], None]) -> Step:
        @wraps(step)
        def tidied(_: object) -> None:
            step()
            children.end_all()

        return tidied

    take([*map(tidily, steps)], _prepare)
