"""The check of chapter 3's main lab: it plays the child."""

import fcntl
import os
import socket
import stat
import sys

from checking import Program, Stream, check_program, draw, expect
from checking.programs import GONE

# The real child hands its two pipes to us, and exits when and how we tell it to.
CHILD = """
import os, socket, sys
check = socket.socket(socket.AF_UNIX)
check.connect(sys.argv[1])
socket.send_fds(check, [b"!"], [0, 1])
os.closerange(0, 2)
check.send(b"!")
status = ord(check.recv(1) or b"!")
os.kill(os.getpid(), 9) if status == 9 else os._exit(status)"""


def some(size: int) -> bytes:
    return draw.randbytes(size).replace(b"\n", b" ")


def framed(frames: list[bytes]) -> bytes:
    return b"".join(len(it).to_bytes(4, "little") + it for it in frames)


class Conversation:
    def __init__(self, given: bytes) -> None:
        path = f"{draw.getrandbits(60)}.socket"
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            self.program = Program(sys.executable, "-ISc", CHILD, path)
            for pipe in (self.program.input, self.program.output):
                fcntl.fcntl(pipe.end, fcntl.F_SETPIPE_SZ, 2**19)  # these never fill
            self.program.input.give(given)
            self.program.input.close()
            Stream(listener, self.program).ready(1, "It did not start the command.")
            self.child, _ = listener.accept()
        _, ends, _, _ = socket.recv_fds(self.child, 1, 2)
        self.child.recv(1)
        pipes = [it for it in ends if stat.S_ISFIFO(os.fstat(it).st_mode)]
        expect(len(pipes) == 2, "The child's input and output should both be pipes.")
        self.input = Stream(open(ends[0], "rb", 0), self.program)  # noqa: SIM115
        self.output = Stream(open(ends[1], "wb", 0), self.program)  # noqa: SIM115

    def end(
        self, frames: list[bytes], lesson: str, status: int = 0, its: int = 0
    ) -> None:
        self.input.close()
        self.output.close()
        self.child.send(bytes([status]))
        self.program.output.says(b"".join(it + b"\n" for it in frames), lesson)
        self.program.ends(its, lesson)
        expect(
            not self.program.output.unread(), "It printed more than the whole frames."
        )


def end_of_input() -> None:
    """a child that reads to the end of its input, and then answers"""
    talk, frames = Conversation(given := some(200)), [some(9), b"", some(300)]
    talk.input.says(given, "The child should get the program's input as it is.")
    lesson = "The child never saw the end of its input. Who still has the writing end?"
    expect(not talk.input.some(1, lesson), "The child got too much.")
    talk.output.give(framed(frames))
    talk.end(frames, "An empty frame is not the end.")


def pieces() -> None:
    """frames come a byte at a time"""
    talk, frames = Conversation(b""), [some(draw.randint(1, 9)) for _ in range(4)]
    talk.output.dribble(framed(frames))
    talk.end(frames, "Even a header can come in pieces.")


def counted() -> None:
    """300 small frames share their reads"""
    talk, frames = Conversation(b""), [some(8) for _ in range(300)]
    talk.input.some(1, "The child never saw the end of its input.")
    with talk.program.stopped():
        before = talk.program.calls("read")
        talk.output.give(framed(frames))
    talk.program.until(lambda: not talk.output.unread(), "It stopped reading.")
    reads = talk.program.calls("read") - before
    expect(reads <= 10, f"That took {reads} reads. Ask for more than you need.")
    talk.end(frames, "One read can bring many frames.")


def both_full() -> None:
    """a child that answers at length, while much is still unsent"""
    talk = Conversation(given := some(400_000))
    frames = [some(100_000), some(draw.randint(70_000, 99_999))]
    talk.output.give(
        framed(frames), "Deadlock: both pipes are full. Read as you write."
    )
    talk.input.says(given, "A write may take only part of what you offer.")
    talk.end(frames, "A frame can be larger than a pipe.")


def deaf() -> None:
    """a child that closes its input early"""
    talk, frames = Conversation(some(400_000)), [some(100_000), some(5)]
    talk.input.close()
    lesson = "A write to a pipe with no reader fails. Give up writing, and read on."
    talk.output.give(framed(frames), lesson)
    talk.end(frames, f"{lesson} Have you closed your copy of the child's end?")


def dying() -> None:
    """a child that dies in a header, in a body, or between frames"""
    header, body = draw.randint(1, 3), draw.randint(4, 20)
    for part, status in ((header, 0), (body, 0), (0, 1), (0, 9)):  # 9 is by SIGKILL
        talk, frames = Conversation(b""), [some(6)]
        talk.output.give(framed(frames) + framed([some(20)])[:part])
        lesson = "If it broke off, was killed, or did not exit with 0, exit with 3."
        talk.end(frames, lesson, status, GONE)


check_program(end_of_input, pieces, counted, both_full, deaf, dying)
