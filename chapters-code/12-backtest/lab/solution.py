"""Lab 12's model solution."""

import struct
from collections.abc import Callable

LOAD, SWEEP_LOADED = 2, 3


class Client:
    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self.exchange = exchange
        self.loaded: list[float] | None = None

    def backtest(self, close: list[float], windows: list[int]) -> tuple[float, int]:
        if close == self.loaded:
            try:
                return struct.unpack("<dq", self.request(SWEEP_LOADED, [], windows))
            except ValueError as refusal:
                if "no series is loaded" not in str(refusal):
                    raise
        self.request(LOAD, close, [])
        self.loaded = close.copy()
        return struct.unpack("<dq", self.request(SWEEP_LOADED, [], windows))

    def request(self, opcode: int, close: list[float], windows: list[int]) -> bytes:
        header = struct.pack("<BII", opcode, len(close), len(windows) // 6)
        reply = self.exchange(
            header + struct.pack(f"<{len(close)}d{len(windows)}q", *close, *windows)
        )
        if len(reply) % 2:
            raise ValueError(reply[16:].decode())
        return reply
