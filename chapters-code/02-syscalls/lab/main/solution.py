"""The model solution to chapter 2's main lab."""

import io
import os
import select
import sys


def write_all(data: bytearray) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(1, rest) :]
        except BlockingIOError:
            select.select([], [1], [])
        except BrokenPipeError:
            sys.exit(3)


def main() -> None:
    number, in_line = 0, False
    while block := os.read(0, 65_536):
        output = bytearray()
        for piece in io.BytesIO(block):  # it splits after each newline
            if not in_line:
                number += 1
                output += b"%d " % number
            output += piece
            in_line = not piece.endswith(b"\n")
        write_all(output)


main()
