"""Lab 12: make a chatty client stateful.

`exchange(body)` sends one request to a real backtest-engine, and returns the body of
its reply. The book's appendix on the engine has the protocol. `backtest` works, but
sends the whole series every time. Change it so that:

- a series is sent only if the engine does not already hold it;
- otherwise a backtest is one request, of 57 bytes;
- the answers are still right if the caller changes the prices, even in the same list;
- a refusal still raises ValueError, and does not confuse later calls;
- if the engine is restarted behind `exchange`, the caller does not notice.
"""

import struct
from collections.abc import Callable


class Client:
    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self.exchange = exchange

    def backtest(self, close: list[float], windows: list[int]) -> tuple[float, int]:
        """One combination's PnL and trades."""
        return struct.unpack("<dq", self.request(0, close, windows))

    def request(self, opcode: int, close: list[float], windows: list[int]) -> bytes:
        layout = f"<BII{len(close)}d{len(windows)}q"
        counts = len(close), len(windows) // 6
        reply = self.exchange(struct.pack(layout, opcode, *counts, *close, *windows))
        if len(reply) % 2:
            raise ValueError(reply[16:].decode())
        return reply
