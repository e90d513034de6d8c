"""The live engine, inside Python's process. The package `hurdle-python` builds it."""

class Sweep:
    def __init__(self, grid: list[list[int]], bars: int) -> None: ...
    def feed(self, piece: bytes) -> bytes:
        """As `Sweep::feed` in `src/lib.rs`."""
