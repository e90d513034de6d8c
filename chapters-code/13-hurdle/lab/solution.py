"""Lab 13's model solution."""

import math
from collections.abc import Callable
from typing import Any

Engine = Callable[[list[int]], list[int]]


def break_even(costs: Any) -> int | None:
    saved = costs.local - costs.remote - costs.send
    return costs.floor // saved + 1 if saved > 0 else None


def batch_for(costs: Any, share: float) -> int | None:
    # floor + n·send <= share · (floor + n·(send + remote)), solved for n
    room = share * costs.remote - (1 - share) * costs.send
    return max(math.ceil((1 - share) * costs.floor / room), 1) if room > 0 else None


def dispatch(items: list[int], costs: Any, local: Engine, remote: Engine) -> list[int]:
    hurdle, results = break_even(costs) or math.inf, []
    for start in range(0, len(items), costs.most):
        piece = items[start : start + costs.most]
        results += (remote if len(piece) >= hurdle else local)(piece)
    return results
