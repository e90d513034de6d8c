"""Lab 9's check: queues that fill, and a ledger of where every order is."""

from collections import Counter, deque
from typing import Any, NamedTuple

from checking import check_module, draw, expect


class Order(NamedTuple):
    strategy: int
    number: int
    venue: int


class Queue:
    OFFERS = ("pop", "push")

    def __init__(self, room: int, orders: list[Order]) -> None:
        self.room, self.orders, self.tries, self.popped = room, deque(orders), 0, 0

    def pop(self) -> Order | None:
        self.tried()
        self.popped += bool(self.orders)
        return self.orders.popleft() if self.orders else None

    def push(self, order: Order) -> bool:
        self.tried()
        if fits := len(self.orders) < self.room:
            self.orders.append(order)
        return fits

    def tried(self) -> None:
        self.tries += 1
        expect(
            self.tries < 1000,
            "You keep trying one queue within a turn. Nobody else can run until you "
            "return.",
        )


class Engine:
    def __init__(self, attempt: Any, venues: list[list[int]], room: int) -> None:
        first = draw.getrandbits(30)
        orders = [
            [Order(who, first + n, it) for n, it in enumerate(own)]
            for who, own in enumerate(venues)
        ]
        self.made = {order for own in orders for order in own}
        self.strategies = [Queue(10**6, it) for it in orders]
        self.gateways = [Queue(room, []) for _ in range(2)]
        self.orchestrator = attempt.Orchestrator(self.strategies[:], self.gateways[:])
        self.done: list[Order] = []

    def turn(self, *draining: int) -> None:
        before = [it.popped for it in self.strategies]
        for queue in self.strategies + self.gateways:
            queue.tries = 0
        self.orchestrator.turn()
        queued = [order for it in self.gateways for order in it.orders]
        expect(self.made.issuperset(queued), "You sent an order that nobody made.")
        sent = Counter(it.strategy for it in self.done + queued)
        for who, queue in enumerate(self.strategies):
            expect(
                queue.popped - before[who] <= 1,
                "You took several orders from one strategy in a turn, while the "
                "others waited.",
            )
            expect(
                queue.popped - sent[who] <= 1,
                "Orders that you took have not reached a gateway. Either you dropped "
                "them when `push` failed, or you are hoarding them.",
            )
        for venue in draining:
            if orders := self.gateways[venue].orders:
                expect(orders[0].venue == venue, "An order went to the wrong gateway.")
                self.done.append(orders.popleft())


def plenty_of_room(attempt: Any) -> None:
    """one turn, with plenty of room"""
    engine = Engine(attempt, [[0] * 50, [], [1]], room=100)
    engine.turn(0, 1)
    served = len(engine.done)
    expect(served == 2, "Each strategy that has an order should be served in a turn.")


def filling(attempt: Any) -> None:
    """slow gateways, whose queues keep filling"""
    venues = [[draw.randrange(2) for _ in range(30)] for _ in range(3)]
    engine = Engine(attempt, venues, room=2)
    for _ in range(600):
        engine.turn(*(it for it in (0, 1) if draw.random() < 0.3))
    expect(
        len(set(engine.done)) == len(engine.done) == 90,
        f"90 orders went in, and {len(engine.done)} came out.",
    )
    for key in {(it.strategy, it.venue) for it in engine.done}:
        numbers = [it.number for it in engine.done if (it.strategy, it.venue) == key]
        expect(numbers == sorted(numbers), "One strategy's orders overtook each other.")


def stuck(attempt: Any) -> None:
    """one gateway has stopped"""
    engine = Engine(attempt, [[0] * 20, [1] * 20], room=2)
    for _ in range(25):
        engine.turn(1)
    expect(
        len(engine.done) == 20,
        "A strategy that trades elsewhere was held up by the stopped gateway.",
    )


def scarce(attempt: Any) -> None:
    """three strategies compete for one slow gateway"""
    engine = Engine(attempt, [[0] * 100] * 3, room=1)
    for turn in range(180):
        engine.turn(*[0] * (turn % 3 == 0))
    shares = [sum(it.strategy == who for it in engine.done) for who in range(3)]
    expect(
        min(shares) >= 15,
        f"They got {shares} orders through. Who is first in line when a place comes "
        "free?",
    )


check_module(plenty_of_room, filling, stuck, scarce)
