"""How far a measurement has got, and how long is left."""

import shutil
import sys
import time

from .units import duration


class Progress:
    """Rewrites one line on a terminal. In a log, it prints a line for each round."""

    def __init__(self, title: str, usual_seconds: float | None) -> None:
        self.title, self.usual_seconds = title, usual_seconds
        self.start = time.monotonic()
        self.shown = ""

    def update(self, done: int, cases: int, rounds: int) -> None:
        if not done:
            return
        spent, this_round = time.monotonic() - self.start, (done - 1) // cases + 1
        # Cases differ in length, so only whole rounds say much about the rest.
        if done >= cases or self.usual_seconds is None:
            left = spent * (cases * rounds / done - 1)
        else:
            left = max(self.usual_seconds - spent, 0)
        line = f"{self.title}: round {this_round} of {rounds}, {duration(left)} left"
        if not sys.stderr.isatty():
            if done % cases == 0:
                print(line, file=sys.stderr)
        elif line != self.shown:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
            self.shown = line

    def clear(self) -> None:
        if self.shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
