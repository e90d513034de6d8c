"""Lab 9: an orchestrator that loses nothing.

Each strategy has a bounded queue of orders, and so has each gateway. `turn` is called
over and over, and moves orders from the first to the second.

    queue.pop()         the oldest order, or None
    queue.push(order)   False if the queue is full
    order.venue         the index of the gateway that it must go to

Mend it so that:

- no order is lost, and each strategy's orders leave in the order that they came;
- a turn never waits, since the same thread has completions to attend to;
- a turn takes at most one order from each strategy, so that a busy one starves nobody;
- strategies that compete for a slow gateway get equal shares of it;
- a full gateway holds up only the strategies whose next order is for it;
- you hold at most one order for each strategy. Any more would be an unbounded queue.
"""

from typing import Any


class Orchestrator:
    def __init__(self, strategies: list[Any], gateways: list[Any]) -> None:
        self.strategies, self.gateways = strategies, gateways

    def turn(self) -> None:
        for strategy in self.strategies:
            while order := strategy.pop():
                self.gateways[order.venue].push(order)
