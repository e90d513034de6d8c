"""What to change, and what each change would gain."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .channels import LOCKSTEP, STREAM, Channel
from .costs import Cost, shape_of, transport_ns, work_of
from .table import End
from .trials import Shape, chill_ns, copy_ns, times

BATCH, SLIGHT, MOST_WEIGHED, MOST_TRIED = 16, 0.05, 100, 4
CHANGES = {
    "batch": (
        f"Batch or pipeline: put {BATCH} independent requests in one write",
        "17-many.md#why-wait-for-the-answer",
    ),
    "gather": (
        f"Batch: gather {BATCH} writes into one, if they can wait",
        "17-many.md#how-deep-is-deep-enough",
    ),
    "unix": ("Use a Unix socket in place of TCP", "04-sockets.md#the-race"),
    "nodelay": (
        "Set TCP_NODELAY, or send each message in one write",
        "04-sockets.md#the-option-that-does-nothing-until-it-does",
    ),
    "buffer": ("Ask for a larger buffer: 1 MiB, by {}", "16-bulk.md#ten-ways-across"),
    "shared": (
        "Pass the bytes in shared buffers that are reused",
        "16-bulk.md#the-same-lesson-in-python",
    ),
}


class Change(NamedTuple):
    name: str
    channels: list[Channel]
    saved_ns: float
    in_use_ns: float


class Group:
    """Channels of one kind, used in one way, between the same programs."""

    def __init__(self, channels: list[Channel], costs: dict[Channel, Cost]) -> None:
        self.channels, self.ends = channels, [end for it in channels for end in it.ends]
        self.costs = costs
        self.typical = max(channels, key=lambda it: costs[it].crossing_ns)
        self.transport_ns = sum(costs[it].transport_ns for it in channels)
        self.crossing_ns = sum(costs[it].crossing_ns for it in channels)
        self.in_use_ns, covered = 1, 0
        for start, stop in sorted(it.period for it in channels):
            self.in_use_ns += max(stop - max(start, covered), 0)
            covered = max(covered, stop)
        self.side_by_side = max(sum(it.span_ns for it in channels) / self.in_use_ns, 1)

        # Any of its processes may be the bottleneck, and so may their neighbours.
        own = {it.pid for it in self.ends}
        near = [it for it in costs if it.ends.pids & own and it.out.moves >= 10]
        self.cpu_ns: defaultdict[int, float] = defaultdict(float)
        for end in [*self.ends, *(end for it in near for end in it.ends)]:
            lasted = min(end.last_ns - end.first_ns, self.in_use_ns)
            self.cpu_ns[end.pid] = max(self.cpu_ns[end.pid], _cpu_share(end) * lasted)

    # ANCHOR: saved
    def saved_ns(self, left: float, *besides: tuple[int, float]) -> float:
        """If a change leaves this fraction of the crossing. `besides` has any other CPU
        time that it spares a process, which is negative if it adds some."""
        spared = defaultdict(float, dict.fromkeys(self.cpu_ns, 0.0))
        transport = ((it.pid, (1 - left) * transport_ns(it)) for it in self.ends)
        for pid, ns in (*transport, *besides):
            spared[pid] += ns
        busy = [self.cpu_ns[pid] - spared[pid] for pid in spared]
        bottleneck = max(*busy, sum(busy) / len(os.sched_getaffinity(0)), 1)

        # Time that is saved on several connections at once is saved only once.
        removed = (1 - left) * self.crossing_ns + sum(ns for _, ns in besides)
        removed = max(removed / self.side_by_side, *spared.values())
        return max(min(removed, self.in_use_ns - bottleneck), 0)

    # ANCHOR_END: saved

    def changes(self) -> Iterator[tuple[str, float]]:
        """Each change that suits it, and the time that it would save."""
        it, now = self.typical, shape_of(self.typical)
        if it.stalls:
            trips_ns = sum(each.turns for each in self.channels) * times(now)[0]
            yield "nodelay", self.saved_ns(trips_ns / self.crossing_ns)
            return
        small = max(now.out, now.back) < 16_384
        if small and it.out.moves >= 4 * BATCH:
            yield "gather" if it.pattern == STREAM else "batch", self._by_batching(now)
        if it.kind == "tcp":  # the transport's cost would change, but not the wake-ups
            tcp = now._replace(alone=small)
            cheaper = 1 - _ratio(tcp._replace(kind="unix"), tcp)
            yield (
                "unix",
                self.saved_ns(1 - cheaper * self.transport_ns / self.crossing_ns),
            )
        if (largest := max(it.out.largest, it.back.largest)) >= 65_536:
            bulky = Shape(it.kind, largest, min(now.back, 1))
            if it.kind != "tcp":  # which sizes its own
                roomy = bulky._replace(large_buffer=True)
                yield "buffer", self.saved_ns(_ratio(roomy, bulky))
            a_byte_ns = copy_ns(largest) / largest
            copies = ((end.pid, -a_byte_ns * end.writes.bytes) for end in self.ends)
            yield "shared", self.saved_ns(0, *copies)

    def _by_batching(self, now: Shape) -> float:
        it, warmth = self.typical, []
        if it.pattern == LOCKSTEP:
            work_ns = max(it.span_ns - self.costs[it].crossing_ns, 0) / it.turns
            now = now._replace(work_ns=min(round(work_ns), 100_000))
            # All but the first in a batch find the caches warm. That can halve a job.
            warmth = [
                (pid, (1 - 1 / BATCH) * min(each.turns * chill_ns(it.kind), ns / 2))
                for each in self.channels
                for pid, ns in work_of(each, self.costs[each])
            ]
        larger = Shape(
            now.kind, BATCH * now.out, BATCH * now.back, work_ns=BATCH * now.work_ns
        )
        return self.saved_ns(_ratio(larger, now) / BATCH, *warmth)


def _ratio(after: Shape, before: Shape) -> float:
    new, old = times(after, before)
    return new / old


def advise(costs: dict[Channel, Cost], elapsed_ns: int) -> tuple[float, list[Change]]:
    """The share of the run that free IPC would save, and the changes, best first."""
    alike = defaultdict(list)
    for it in costs:
        programs = [it.first.programs, it.second.programs]
        if it.partner and it.pattern == LOCKSTEP:  # the two pipes are changed together
            programs.sort()
        alike[it.kind, it.pattern, *programs].append(it)
    dearest = sorted(
        alike.values(), key=lambda like: -sum(costs[it].crossing_ns for it in like)
    )
    groups = [Group(it, costs) for it in dearest[:MOST_WEIGHED]]
    if (share := min(sum(it.saved_ns(0) for it in groups) / elapsed_ns, 1)) < SLIGHT:
        return share, []
    found = [
        Change(name, it.channels, saved, it.in_use_ns)
        for it in groups[:MOST_TRIED]
        if it.saved_ns(0) > SLIGHT * it.in_use_ns
        for name, saved in it.changes()
        if saved > max(SLIGHT * it.in_use_ns, 0.01 * elapsed_ns)
    ]
    return share, sorted(found, key=lambda it: -it.saved_ns)


def _cpu_share(end: End) -> float:
    """How busy its process was, counting no more than one CPU."""
    if (elapsed := end.latest.at_ns - end.earliest.at_ns) <= 0:
        return 0
    return float(min((end.latest.cpu_ns - end.earliest.cpu_ns) / elapsed, 1))
