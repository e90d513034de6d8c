"""A group of channels, in the terms that `ipcbook advise` takes."""

import os
from typing import Any

from .channels import LOCKSTEP, STREAM, Channel, Side
from .groups import Group
from .table import Table, in_use, text


def workload(group: Group, table: Table) -> dict[str, Any] | None:
    """None if there were too few messages to have a rate."""
    talks, pattern = group.talks, group.typical.pattern
    if (calls := sum(map(_calls, talks))) < 3:
        return None
    clients = round(group.side_by_side)
    servers = len({pid for it in talks for pid in it.second.pids}) or 1
    workers = min(servers, clients) if pattern == LOCKSTEP else servers
    work_ns = sum(_work_ns(it, group) for it in talks) / calls
    if pattern == LOCKSTEP:  # then clients that share a worker wait for each other too
        work_ns *= workers / clients
    paths = {
        text(it.name): it.path for it in in_use(table.program_keys, table.programs)
    }

    def language(side: Side) -> str:
        files = (os.path.basename(paths.get(it, b"")) for it in side.programs)
        return "python" if any(it.startswith(b"python") for it in files) else "native"

    return {
        "payload_bytes": max(round(sum(it.out.bytes for it in talks) / calls), 1),
        "reply_bytes": max(round(sum(it.replies.bytes for it in talks) / calls), 1),
        "rate_per_s": 1e9 * calls / group.in_use_ns,
        "work_ns": round(work_ns),
        "steady": True,  # a sender that has to wait cannot bunch its calls
        "one_way": pattern == STREAM,
        "clients": clients,
        "workers": workers,
        "client": language(group.typical.first),
        "server": language(group.typical.second),
    }


def _calls(it: Channel) -> int:
    if it.pattern == LOCKSTEP:
        return it.turns
    if it.out.largest >= 65_536:  # then short writes are probably headers
        return it.out.bytes // it.out.largest
    return it.out.moves


def _work_ns(it: Channel, group: Group) -> float:
    if it.pattern == LOCKSTEP or not it.second:  # it is what the client waited for
        by_pipe = it.partner in group.costs and it.partner
        waits = group.costs[by_pipe or it].waiting_ns
        return waits[1 if by_pipe else 0] or 0
    parts = "reads.inside_ns", "writes.inside_ns", "assembling_ns"
    return max(it.span_ns * len(it.second.pids) - sum(map(it.second.total, parts)), 0)
