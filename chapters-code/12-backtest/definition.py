"""The backtest, as plainly as it can be said. Every other kernel answers to this."""

import numpy as np
from numba import njit

from backtest_client import Floats, Integers

FEE = 0.09  # per cent, for each trade


# ANCHOR: signals
@njit(cache=True)
def wma(x: Floats, p: int) -> Floats:
    out = np.full(len(x), np.nan)
    for i in range(p - 1, len(x)):
        total = 0.0
        for j in range(p):
            total += (j + 1) * x[i + 1 - p + j]
        out[i] = total / (p * (p + 1) / 2)
    return out


@njit(cache=True)
def signals(close: Floats, windows: Integers) -> tuple[Floats, Floats]:
    w0, w1, w2, w3, w4, w5 = windows
    hma = wma(2 * wma(close, w0) - wma(close, w1), w2)
    hma3 = wma(3 * wma(close, w3) - wma(close, w4) - wma(close, w5), w5)
    return hma, hma3


# ANCHOR_END: signals


@njit(cache=True)
def trade(close: Floats, hma: Floats, hma3: Floats, fee: float) -> tuple[float, int]:
    pnl, trades, held, entry = 0.0, 0, 0, 0.0
    for i in range(len(close)):
        if np.isnan(hma[i]) or np.isnan(hma3[i]):
            continue
        side = 1 if hma[i] < hma3[i] else -1
        if side != held:
            if held:
                pnl += held * (close[i] - entry) / entry * 100 - fee
                trades += 1
            held, entry = side, close[i]
    return pnl, trades


@njit(cache=True)
def sweep(close: Floats, grid: Integers, fee: float = FEE) -> tuple[Floats, Integers]:
    pnl, trades = np.zeros(len(grid)), np.zeros(len(grid), np.int64)
    for k in range(len(grid)):
        hma, hma3 = signals(close, grid[k])
        pnl[k], trades[k] = trade(close, hma, hma3, fee)
    return pnl, trades
