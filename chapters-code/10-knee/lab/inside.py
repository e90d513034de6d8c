"""Runs in the student's process, to see what the check cannot from outside."""

import sys


def percentile(latencies: list[int], q: float) -> tuple[int, list[int]]:
    return sys.modules["attempt"].percentile(latencies, q), latencies
