"""Lab 9's model solution."""

from typing import Any


class Orchestrator:
    def __init__(self, strategies: list[Any], gateways: list[Any]) -> None:
        self.strategies, self.gateways = strategies, gateways
        self.held: list[Any] = [None] * len(strategies)
        self.line = list(range(len(strategies)))

    def turn(self) -> None:
        served = []
        for who in self.line:
            order = self.held[who] or self.strategies[who].pop()
            sent = order and self.gateways[order.venue].push(order)
            self.held[who] = None if sent else order
            served += [who] if sent else []
        # Whoever was served goes to the back, or the first would win every free place.
        self.line = [who for who in self.line if who not in served] + served
