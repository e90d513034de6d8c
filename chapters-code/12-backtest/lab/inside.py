"""Runs in the student's process, to see what the check cannot from outside."""

from typing import Any

kept: list[float] = []


def backtest(client: Any, close: list[float], windows: list[int]) -> Any:
    """Gives the client the very same list every time, with new contents."""
    kept[:] = close
    return client.backtest(kept, windows)
