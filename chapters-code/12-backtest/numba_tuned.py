"""The tuned kernel's algorithm in numba. `src/kernels/tile.rs` explains the steps.

numba's cache notices changes to this file only. Touch it after editing `definition.py`.
"""

import math
from concurrent.futures import Executor

import numpy as np
from numba import njit

from backtest_client import Floats, Integers
from definition import FEE, signals

LANES, STRETCH, GROUP = 16, 1024, 8
EPSILON = np.finfo(np.float64).eps


@njit(cache=True)
def lead_of(w: Integers) -> int:
    return int(max(max(w[0], w[1]) + w[2], max(w[3], w[4], w[5]) + w[5]) - 2)


@njit(cache=True)
def lay_out(close: Floats, start: int, lead: int, prices: Floats) -> Floats:
    """Fills each lane with its stretch of the series, and returns their tolerances."""
    rows, tolerance = len(prices) - lead - 1, np.full(LANES, np.inf)
    for lane in range(LANES):
        first = start + lane * (rows - lead) - lead
        base, reach = close[min(max(first, 0), len(close) - 1)], 0.0
        for row in range(rows):
            price = close[min(max(first + row, 0), len(close) - 1)] - base
            prices[lead + 1 + row, lane], reach = price, max(reach, abs(price))
        if 1e-100 <= base + reach < 1e100:
            tolerance[lane] = 20 * EPSILON * rows * (rows * reach + base + reach)
    return tolerance


@njit(cache=True)
def add_average(x: Floats, p: int, times: float, first: int, out: Floats) -> None:
    plain, weighted = np.zeros(LANES), np.zeros(LANES)
    scale = times / (p * (p + 1) / 2)
    # Unsigned, or numba would allow for negative indices and not use vectors.
    for row in range(np.uint64(first), np.uint64(len(x))):
        old = np.uint64(row - np.uint64(p))
        for lane in range(LANES):
            new = x[row, lane]
            weighted[lane] += p * new - plain[lane]
            plain[lane] += new - x[old, lane]
            out[row, lane] += weighted[lane] * scale


@njit(cache=True)
def find_gaps(
    prices: Floats, w: Integers, first: int, inner: Floats, gap: Floats
) -> None:
    inner[:], gap[:] = 0.0, 0.0
    add_average(prices, w[0], 2.0, first, inner)
    add_average(prices, w[1], -1.0, first, inner)
    add_average(inner, w[2], 1.0, first, gap)
    inner[:] = 0.0
    add_average(prices, w[3], 3.0, first, inner)
    add_average(prices, w[4], -1.0, first, inner)
    add_average(prices, w[5], -1.0, first, inner)
    add_average(inner, w[5], -1.0, first, gap)


@njit(cache=True)
def find_sides(gap: Floats, long: Integers, nearest: Floats) -> None:
    long[:], nearest[:] = 0, np.inf
    for row in range(np.uint64(len(gap))):
        word, bit = row // np.uint64(64), 1 << np.int64(row % np.uint64(64))
        for lane in range(LANES):
            long[word, lane] |= bit if gap[row, lane] < 0 else 0
            nearest[word, lane] = min(nearest[word, lane], abs(gap[row, lane]))


@njit(cache=True)
def take_side(account: Floats, side: float, close: float) -> None:
    """An account holds the side, the entry price, the PnL and the number of trades."""
    if side != account[0]:
        if account[0]:
            account[2] += account[0] * (close - account[1]) / account[1] * 100 - FEE
            account[3] += 1
        account[0], account[1] = side, close


@njit(cache=True)
def trade_exactly(close: Floats, w: Integers, account: Floats) -> None:
    hma, hma3 = signals(close, w)
    for i in range(len(close)):
        if not (np.isnan(hma[i]) or np.isnan(hma3[i])):
            take_side(account, 1.0 if hma[i] < hma3[i] else -1.0, close[i])


@njit(cache=True)
def trade(
    close: Floats,
    start: int,
    w: Integers,
    long: Integers,
    sure: Floats,
    account: Floats,
) -> None:
    lead = lead_of(w)
    for lane in range(LANES):
        for word in range(len(long)):
            origin = start + 64 * (lane * len(long) + word)
            first, end = max(origin, lead), min(origin + 64, len(close))
            if first < end and sure[word, lane]:
                bits = long[word, lane] >> (first - origin)
                turns = (bits ^ (bits << 1)) | 1
                while turns:
                    bar = first + math.frexp(turns & -turns)[1] - 1  # its lowest bit
                    if bar >= end:
                        break
                    side = 1.0 if bits >> (bar - first) & 1 else -1.0
                    take_side(account, side, close[bar])
                    turns &= turns - 1
            elif first < end:
                trade_exactly(close[first - lead : end], w, account)


@njit(cache=True, nogil=True)
def sweep_group(close: Floats, group: Integers) -> Floats:
    accounts, leads = np.zeros((len(group), 4)), [lead_of(w) for w in group]
    lead = max([it if it < len(close) else 0 for it in leads])
    words = (max(STRETCH, 4 * lead) + 63) // 64
    prices = np.zeros((2 * lead + 1 + 64 * words, LANES))
    inner, gap = np.zeros_like(prices), np.zeros_like(prices)
    long, nearest = np.zeros((words, LANES), np.int64), np.zeros((words, LANES))
    for start in range(0, len(close), 64 * words * LANES):
        tolerance = lay_out(close, start, lead, prices)
        for k, w in enumerate(group):
            if leads[k] < len(close):
                find_gaps(prices, w, lead + 1, inner, gap)
                find_sides(gap[2 * lead + 1 :], long, nearest)
                trade(close, start, w, long, nearest > tolerance, accounts[k])
    return accounts


def sweep(close: Floats, grid: Integers, threads: Executor) -> tuple[Floats, Integers]:
    groups = [grid[first : first + GROUP] for first in range(0, len(grid), GROUP)]
    accounts = np.vstack([*threads.map(lambda it: sweep_group(close, it), groups)])
    return accounts[:, 2], accounts[:, 3].astype(np.int64)
