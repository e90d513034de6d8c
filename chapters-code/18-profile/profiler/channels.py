"""Pairs ends into channels, and works out what each was used for."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from .table import KINDS, End, text

LOCKSTEP, PIPELINED, STREAM = "request and reply", "pipelined", "stream"
DELAYED_ACK_NS = 40e6


class Side(list[End]):
    """Every process that used one end of a channel. It is empty if we saw none."""

    def total(self, field: str) -> int:
        flow, _, field = field.rpartition(".")
        return sum(getattr(getattr(it, flow) if flow else it, field) for it in self)

    def moves(self, flow: str) -> int:
        return self.total(f"{flow}.calls") - self.total(f"{flow}.empty")

    @property
    def pids(self) -> frozenset[int]:
        return frozenset(it.pid for it in self)

    @property
    def programs(self) -> tuple[str, ...]:
        return tuple(sorted({text(it.name) for it in self}))


@dataclass
class Direction:
    sender: Side
    receiver: Side

    @cached_property
    def bytes(self) -> int:
        """If only one side was in sight, it still tells us this."""
        return max(
            self.sender.total("writes.bytes"), self.receiver.total("reads.bytes")
        )

    @property
    def writes(self) -> int | None:
        unseen = self.bytes and not self.sender.moves("writes")
        return None if unseen else self.sender.total("writes.calls")

    @property
    def reads(self) -> int | None:
        unseen = self.bytes and not self.receiver
        return None if unseen else self.receiver.total("reads.calls")

    @property
    def moves(self) -> int:
        return self.sender.moves("writes") or self.receiver.moves("reads")

    @property
    def largest(self) -> int:
        writes = max((it.writes.largest for it in self.sender), default=0)
        return int(writes or max((it.reads.largest for it in self.receiver), default=0))


@dataclass(eq=False)
class Channel:
    first: Side  # the side that wrote first, which is usually the client
    second: Side
    partner: "Channel | None" = None  # for a pipe, the one that runs the other way

    @cached_property
    def ends(self) -> Side:
        return Side(self.first + self.second)

    @property
    def kind(self) -> str:
        return str(KINDS[self.ends[0].kind])

    @cached_property
    def out(self) -> Direction:
        return Direction(self.first, self.second)

    @cached_property
    def back(self) -> Direction:
        return Direction(self.second, self.first)

    @property
    def replies(self) -> Direction:
        return self.partner.out if self.partner else self.back

    @property
    def answers(self) -> bool:
        """Whether this is the second pipe of a conversation."""
        if not self.partner or STREAM in (self.pattern, self.partner.pattern):
            return False
        ours, theirs = (
            min(e.first_write_ns for e in it.first) for it in (self, self.partner)
        )
        return bool(ours > theirs)

    @cached_property
    def period(self) -> tuple[int, int]:
        used = [it for it in self.ends if it.first_ns]
        return min(it.first_ns for it in used), max(it.last_ns for it in used)

    @property
    def span_ns(self) -> int:
        return max(self.period[1] - self.period[0], 1)

    @property
    def turns(self) -> int:
        return (self.first or self.second).total("turns")

    @cached_property
    def pattern(self) -> str:
        back = self.replies
        if not (self.out.bytes and back.bytes) or self.turns < self.out.moves / 50:
            return STREAM
        # With one call at a time, nothing is left unread when a side takes its turn.
        writers = (self.out.sender, back.sender)
        crowded = any(it.total("backlogs") > it.total("probed") / 5 for it in writers)
        return PIPELINED if crowded else LOCKSTEP

    @property
    def stalls(self) -> bool:
        """Whether Nagle's algorithm holds a second write until a delayed ACK comes."""
        split = any(it.nagle and it.writes.calls > 1.5 * it.turns for it in self.ends)
        if self.pattern != LOCKSTEP or not split or self.turns < 5:
            return False
        late = self.ends.total("reads.delivery_ns")
        if not (self.first and self.second):  # then we cannot tell it from work
            late = self.ends.total("reads.inside_ns")
        return late > DELAYED_ACK_NS / 2 * self.turns

    @property
    def address(self) -> str:
        paths = [text(it.path) for it in self.ends if it.path]
        port = (self.first or self.second)[0].peer_port
        return paths[0] if paths else f"port {port}" if port else ""


def idle_reads(ends: list[End]) -> int:
    """Reads on channels that never carried a byte, and so have no row."""
    ours, groups = _inherited(), _connected([it for it in ends if it.kind])
    idle = (
        it for group in groups if not any(it.first_ns for it in group) for it in group
    )
    return sum(it.reads.calls for it in idle if it.local and it.inode not in ours)


def pair(ends: Iterable[End]) -> list[Channel]:
    ours, channels = _inherited(), []
    for group in _connected([it for it in ends if it.kind]):
        if any(it.local for it in group) and any(it.first_ns for it in group):
            channel = _with_sides(group)
            if (channel.first and channel.second) or group[0].inode not in ours:
                channels.append(channel)
    _find_partners([it for it in channels if it.kind in ("pipe", "fifo")])
    return channels


def _find_partners(pipes: list[Channel]) -> None:
    """The busiest pipe each way between two processes."""
    busiest = {
        (writer, reader): it
        for it in sorted(pipes, key=lambda it: it.out.moves)
        for writer in it.first.pids
        for reader in it.second.pids - {writer}
    }
    for (writer, reader), it in busiest.items():
        other = busiest.get((reader, writer))
        if other and not (it.partner or other.partner):
            it.partner, other.partner = other, it


def _connected(ends: list[End]) -> Iterable[list[End]]:
    """Union-find. A datagram socket and all who send to it make one group."""
    leaders: dict[int, int] = {}

    def leader(of: int) -> int:
        while (above := leaders.get(of, of)) != of:
            leaders[of] = of = leaders.get(above, above)
        return of

    named = {it.peer for it in ends}
    for it in ends:
        if other := it.peer or (it.id not in named and it.rendezvous):
            leaders[leader(it.id)] = leader(other)
    groups = defaultdict(list)
    for it in ends:
        groups[leader(it.id) if it.id else it.inode].append(it)
    return groups.values()


def _with_sides(group: list[End]) -> Channel:
    opener = min(group, key=lambda it: it.first_write_ns or float("inf"))

    def beside(it: End) -> bool:
        return bool(it.id == opener.id or (it.peer and it.peer == opener.peer))

    near = Side(it for it in group if beside(it))
    far = Side(it for it in group if not beside(it))
    spoke_first = opener.first_write_ns and (
        far or opener.first_write_ns <= opener.first_ns
    )
    return Channel(near, far) if spoke_first else Channel(far, near)


def _inherited() -> set[int]:
    """Pipes that lead out of the program, such as its standard output."""
    inodes = set()
    for fd in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            inodes.add(os.fstat(int(fd)).st_ino)
    return inodes
