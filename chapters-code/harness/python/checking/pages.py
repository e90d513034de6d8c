"""Memory that a check shares with a student's program."""

import mmap
import os
import signal

from words import Word

from .programs import Program, pipe

HALF = 65_536  # a whole number of pages on any machine


class Shared:
    """The words that say what may be touched are in its first half, and the things
    that they guard are in its second."""

    def __init__(self) -> None:
        self.file = open(os.memfd_create("lab"), "r+b")  # noqa: SIM115
        self.file.truncate(2 * HALF)
        self.memory = mmap.mmap(self.file.fileno(), 0)
        self.their_lifeline, self.lifeline = pipe()

    def word(self, offset: int) -> Word:
        return Word(self.memory, offset)

    def start(self, *arguments: object) -> Program:
        program = Program(self.file, self.their_lifeline, *arguments)
        program.output.says(b"ready\n", "Say so, and flush, once the file is mapped.")
        return program

    def die(self) -> None:
        """What the kernel does for a process that dies: it closes its descriptors."""
        self.lifeline.close()

    def set_trap(self) -> None:
        """Touching the second half now kills with SIGBUS. What the first half holds by
        then shows what the program did first, with no race to be won."""
        self.file.truncate(HALF)

    def spring_trap(self, program: Program) -> None:
        program.ends(-signal.SIGBUS, "It never touched the second half of the file.")
