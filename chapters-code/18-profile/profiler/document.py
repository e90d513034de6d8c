"""The profile as plain data: what `--json` writes, and what the terminal is shown."""

import os
from typing import Any

from .advice import CHANGES, Change, advise
from .channels import LOCKSTEP, STREAM, Channel, Direction, Side, idle_reads, pair
from .costs import Cost, cost_of
from .table import Table, in_use, text

Json = dict[str, Any]


def describe(table: Table, elapsed_ns: int, unseen: list[str]) -> Json:
    ends = list(in_use(table.end_keys, table.ends))
    found = {it: cost_of(it) for it in pair(ends)}
    costs = dict(sorted(found.items(), key=lambda it: -it[1].crossing_ns))
    numbers = {it: number for number, it in enumerate(costs, start=1)}
    share, changes = advise(costs, elapsed_ns)
    return {
        "format": 1,
        "elapsed_ns": elapsed_ns,
        "channels": [_channel(*it) for it in costs.items()],
        "idle_reads": idle_reads(ends),
        "unseen": unseen,
        "ipc_share": share if costs or not unseen else None,
        "advice": [_change(it, numbers, elapsed_ns) for it in changes],
        "workload": _workload(costs, table) if costs else None,
    }


def _channel(it: Channel, cost: Cost) -> Json:
    def both(out: int | None, back: int | None) -> int | None:
        return None if out is None or back is None else out + back

    sides = zip((it.first, it.second), cost.waiting_ns, strict=True)
    return {
        "kind": it.kind,
        "address": it.address,
        "pattern": it.pattern,
        "bytes": it.out.bytes + it.back.bytes,
        "writes": both(it.out.writes, it.back.writes),
        "reads": both(it.out.reads, it.back.reads),
        "ends": [{"processes": _processes(k), "waiting_ns": v} for k, v in sides],
        "out": _direction(it.out, it.span_ns),
        "back": _direction(it.back, it.span_ns),
        "in_use_ns": it.span_ns,
        "estimated_transport_ns": round(cost.transport_ns),
        "estimated_wakeups_ns": round(cost.wakeups_ns)
        if (it.first and it.second) or cost.wakeups_ns
        else None,
    }


def _processes(side: Side) -> list[Json]:
    named = sorted({(it.pid, text(it.name)) for it in side})
    return [{"pid": pid, "name": name} for pid, name in named]


def _direction(it: Direction, span_ns: int) -> Json:
    return {
        "writes": it.writes,
        "reads": it.reads,
        "bytes": it.bytes,
        "mean_bytes": it.bytes / max(it.moves, 1),
        "largest_bytes": it.largest,
        "rate_per_s": 1e9 * it.moves / span_ns,
    }


def _change(it: Change, numbers: dict[Channel, int], elapsed_ns: int) -> Json:
    words, page = CHANGES[it.name]
    knob = "SO_SNDBUF" if it.channels[0].kind == "unix" else "F_SETPIPE_SZ"
    return {
        "change": it.name,
        "words": words.format(knob),
        "channels": [numbers[each] for each in it.channels],
        "saved_ns": round(it.saved_ns),
        "gain": elapsed_ns / max(elapsed_ns - it.saved_ns, 1),
        "gain_while_in_use": it.in_use_ns / (it.in_use_ns - it.saved_ns),
        "chapter": f"book/{page}",
    }


def _workload(costs: dict[Channel, Cost], table: Table) -> Json:
    """The dearest channel and any like it, in the terms that `ipcbook advise` takes."""
    it = next(iter(costs))
    if it.partner and it.partner.period < it.period and it.pattern != STREAM:
        it = it.partner
    start, stop = it.period
    like = [
        each
        for each in costs
        if (each.kind, each.first.programs, each.second.programs, each.pattern)
        == (it.kind, it.first.programs, it.second.programs, it.pattern)
        and each.period[0] <= (start + stop) / 2 <= each.period[1]
        and 2 * each.out.moves > it.out.moves
        and each is not it.partner
    ]
    back = it.partner.out if it.partner else it.back
    calls = max(it.turns if it.pattern == LOCKSTEP else it.out.moves, 1)
    if it.pattern == STREAM and it.out.largest >= 65_536:  # headers are not messages
        calls = max(it.out.bytes // it.out.largest, 1)
    client_waits, server_waits = costs[it.partner or it].waiting_ns[
        :: -1 if it.partner else 1
    ]
    if it.pattern != LOCKSTEP and server_waits is not None:
        idle = sum(it.second.total(f"{flow}.inside_ns") for flow in ("reads", "writes"))
        client_waits = max(it.span_ns - idle - it.second.total("assembling_ns"), 0)
    files = {text(p.name): p.path for p in in_use(table.program_keys, table.programs)}

    def language(side: Side) -> str:
        paths = (os.path.basename(files.get(name, b"")) for name in side.programs)
        return "python" if any(p.startswith(b"python") for p in paths) else "native"

    workers = len({pid for each in like for pid in each.second.pids}) or 1
    return {
        "payload_bytes": max(round(it.out.bytes / calls), 1),
        "reply_bytes": max(round(back.bytes / calls), 1),
        "rate_per_s": 1e9 * calls * len(like) / it.span_ns,
        "work_ns": round((client_waits or 0) * workers / len(like) / calls),
        "steady": True,  # it has one call at a time, so they cannot bunch up
        "one_way": it.pattern == STREAM,
        "clients": len(like),
        "workers": workers,
        "client": language(it.first),
        "server": language(it.second),
    }
