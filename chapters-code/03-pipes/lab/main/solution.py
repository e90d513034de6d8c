"""The model solution to chapter 3's main lab."""

import os
import select
import sys


def start(command: list[str]) -> tuple[int, int, int]:
    """The child's process id, our end of its input, and our end of its output."""
    (its_input, to_child), (from_child, its_output) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        os.dup2(its_input, 0)
        os.dup2(its_output, 1)
        os.execvp(command[0], command)  # Python has `exec` close the four originals
    os.close(its_input)
    os.close(its_output)
    return child, to_child, from_child


def print_whole_frames(arrived: bytearray) -> None:
    while len(arrived) >= (end := 4 + int.from_bytes(arrived[:4], "little")):
        sys.stdout.buffer.write(arrived[4:end] + b"\n")
        del arrived[:end]


def main() -> int:
    child, to_child, from_child = start(sys.argv[1:])
    unsent, arrived = bytearray(sys.stdin.buffer.read()), bytearray()
    os.set_blocking(to_child, False)
    reading, writing = [from_child], [to_child]
    while reading or writing:
        readable, writable, _ = select.select(reading, writing, [])
        if writable:
            try:
                del unsent[: os.write(to_child, unsent)]
            except BrokenPipeError:
                unsent.clear()
            if not unsent:
                os.close(writing.pop())
        if readable:
            arrived += (more := os.read(from_child, 65_536))
            print_whole_frames(arrived)
            reading = reading if more else []
    _, status = os.waitpid(child, 0)
    return 3 if arrived or status else 0


sys.exit(main())
