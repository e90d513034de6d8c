"""Lab 3: frame messages across short reads.

Each message is sent as its length, in four bytes with the least significant first, and
then its bytes. `read(n)` is a system call, like `os.read` on a pipe: it returns from 1
to `n` bytes, or none at the end of the stream. Mend `Receiver`, so that `receive`:

- returns the next message, whatever sizes the reads come in;
- returns None if the stream ends between messages;
- raises EOFError if it ends inside one;
- raises ValueError for a length over LIMIT, without waiting for the body;
- fetches many small messages with one call, when they are there to be fetched;
- never reads when it already has a whole message, since that read might wait for ever.
"""

from collections.abc import Callable

LIMIT = 1_000_000


class Receiver:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read

    def receive(self) -> bytes | None:
        length = int.from_bytes(self.read(4), "little")
        return self.read(length) or None
