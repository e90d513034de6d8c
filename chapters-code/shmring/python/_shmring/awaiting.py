"""Waiting in an event loop.

Each step either happens at once or does not happen, and the only `await` is between
steps. So a cancelled call has taken nothing and sent nothing.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class Turns:
    """A task whose steps never have to wait must still let timers and others run."""

    def __init__(self) -> None:
        self.due = 0.0

    async def give_way(self) -> None:
        if time.monotonic() >= self.due:
            import asyncio

            await asyncio.sleep(0)
            self.due = time.monotonic() + 0.001


class Readers:
    """The tasks that are waiting to read from one socket."""

    def __init__(self) -> None:
        self.closed, self.turns = False, Turns()
        self.waiting: dict[int, Callable[[], object]] = {}

    async def retry(self, step: Callable[[], T], fileno: Callable[[], int]) -> T:
        await self.turns.give_way()
        while True:
            with suppress(TimeoutError):
                return step()
            await self._readable(fileno())

    async def _readable(self, socket: int) -> None:
        import asyncio

        loop, event, process = asyncio.get_running_loop(), asyncio.Event(), os.getpid()
        # A loop keeps one callback for each descriptor, so every task has its own copy.
        copy = os.dup(socket)

        def end_wait() -> None:
            if os.getpid() != process:
                os.close(copy)  # a forked child has the descriptor, but not the task
            elif not loop.is_closed():
                loop.call_soon_threadsafe(event.set)

        self.waiting[copy] = end_wait
        try:
            loop.add_reader(copy, event.set)
            if not self.closed:  # by another thread, just now
                await event.wait()
        finally:
            self.waiting.pop(copy, None)
            if os.getpid() == process:
                loop.remove_reader(copy)
                os.close(copy)

    def close(self) -> None:
        self.closed = True
        while self.waiting:
            self.waiting.popitem()[1]()


async def when_there_is_room(send: Callable[[], None], turns: Turns) -> None:
    """No descriptor says that a full queue has room, so this looks ever less often."""
    import asyncio

    await turns.give_way()
    pause = 0.001
    while True:
        with suppress(TimeoutError):
            return send()
        await asyncio.sleep(pause)
        pause = min(1.5 * pause, 0.05)
