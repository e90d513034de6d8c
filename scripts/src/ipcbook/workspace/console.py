"""Words for the terminal."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Timer

WIDTH = 88


def in_a_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def say(message: str) -> None:
    """A notebook shows standard error in red, so there that is kept for warnings."""
    print(message, file=sys.stdout if in_a_notebook() else sys.stderr, flush=True)


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr, flush=True)


@contextmanager
def if_slow(message: str) -> Iterator[None]:
    """Explains a wait, unless it is over at once."""
    (timer := Timer(1.5, say, [message])).start()
    try:
        yield
    finally:
        timer.cancel()


def paragraph(text: str, lead: str = "") -> None:
    wrapper = textwrap.TextWrapper(WIDTH, lead, " " * len(lead))
    print(wrapper.fill(_harmless(text)))


def columns(rows: Sequence[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns are aligned left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            text.ljust(width) if place < labels else text.rjust(width)
            for place, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        print(_harmless("  " + "  ".join(cells)).rstrip())


def _harmless(text: str) -> str:
    """Someone else's result must not be able to send commands to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
