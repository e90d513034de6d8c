import os
import sys


def start(command: list[str]) -> tuple[int, int, int]:
    """The child's process id, our end of its input, and our end of its output."""
    (its_input, to_child), (from_child, its_output) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        os.dup2(its_input, 0)
        os.dup2(its_output, 1)
        os.execvp(command[0], command)  # Python has `exec` close the four originals
    os.close(its_output)
    return child, to_child, from_child


def main() -> int:
    _child, to_child, from_child = start(sys.argv[1:])
    os.write(to_child, sys.stdin.buffer.read())
    while header := os.read(from_child, 4):
        frame = os.read(from_child, int.from_bytes(header, "little"))
        sys.stdout.buffer.write(frame + b"\n")
    return 0


sys.exit(main())
