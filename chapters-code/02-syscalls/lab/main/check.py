"""The check of chapter 2's main lab: both ends of a filter."""

import fcntl
import time

from checking import Program, check_program, draw, expect
from checking.programs import GONE


def lines(count: int, longest: int = 30) -> list[bytes]:
    lengths = (draw.randrange(longest // 2) for _ in range(count))
    return [draw.randbytes(it).hex().encode() + b"\n" for it in lengths]


def numbered(given: list[bytes], first: int = 1) -> bytes:
    return b"".join(b"%d %s" % it for it in enumerate(given, start=first))


def under_way() -> Program:
    """It has answered line 1, so none of what follows is its start-up."""
    program = Program(output_blocks=False)
    program.input.give(b"\n")
    program.output.says(b"1 \n", "Write what you have before you sleep.")
    return program


def few() -> None:
    """a few lines, of which the last has no newline"""
    program, given = Program(), [*lines(draw.randint(3, 9)), b"\n", b"last"]
    program.input.give(b"".join(given))
    program.input.close()
    program.output.says(numbered(given), "")
    expect(not program.output.some(1, "It did not end."), "It wrote too much.")
    program.ends(0, "At the end of its input, it should exit with 0.")


def pieces() -> None:
    """lines come in pieces, and each is answered before the next is sent"""
    program = under_way()
    for number, line in enumerate(lines(4), start=2):
        program.input.dribble(line)
        program.output.says(numbered([line], number), "A read can end in mid-line.")


def counted() -> None:
    """a burst of 300 lines shares its calls"""
    program, given = under_way(), lines(300, longest=20)
    with program.stopped():
        before = program.calls("read") + program.calls("write")
        program.input.give(b"".join(given))
    program.output.says(numbered(given, 2), "")
    calls = program.calls("read") + program.calls("write") - before
    expect(calls <= 10, f"It took {calls:,} reads and writes, and 10 would do.")


def full() -> None:
    """its output is full, and then is read slowly"""
    program, given = under_way(), [*lines(1_000), b"x" * 9_000 + b"\n"]
    fcntl.fcntl(program.output.end, fcntl.F_SETPIPE_SZ, 4096)
    with program.stopped():
        program.input.give(b"".join(given))
    program.until(program.output.unread, "It wrote nothing.")
    program.sleeps("It spins on a full pipe. Sleep in `poll`.")
    before = program.calls("write")
    time.sleep(0.1)
    retries = program.calls("write") - before
    expect(retries < 5, "It keeps trying a full pipe. `poll` says when there is room.")
    program.output.says(numbered(given, 2), "Do you look at what `write` returns?")


def reader_gone() -> None:
    """its reader dies"""
    program = under_way()
    program.output.close()
    program.input.give(b"anyone there?\n")
    program.ends(GONE, "With no reader, it should exit with 3.")


check_program(few, pieces, counted, full, reader_gone)
