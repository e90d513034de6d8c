import os


def main() -> None:
    number, in_line = 0, False
    while byte := os.read(0, 1):
        if not in_line:
            number += 1
            os.write(1, b"%d " % number)
        os.write(1, byte)
        in_line = byte != b"\n"


main()
