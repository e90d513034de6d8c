"""The kernels, inside Python's own process. The package `backtest-python` builds it."""

import numpy as np
from numpy.typing import NDArray

def sweep(
    close: NDArray[np.float64], windows: NDArray[np.int64], kernel: str
) -> tuple[list[float], list[int], int]:
    """Each combination's PnL and trades, and the nanoseconds spent in the kernel."""
