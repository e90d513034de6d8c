"""The latest calls, in the Trace Event Format that Perfetto opens."""

import json
from collections.abc import Iterator
from pathlib import Path

from .document import Json
from .table import KINDS, MOST_EVENTS, End, Table, text


def write(table: Table, start_ns: int, path: Path) -> None:
    """One event at a time, so that they are never all in memory."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [')
        for n, event in enumerate(_events(table, start_ns)):
            file.write(f"{',' * bool(n)}\n{json.dumps(event)}")
        file.write("\n]}\n")


def _events(table: Table, start_ns: int) -> Iterator[Json]:
    names, begun = {}, table.events_begun
    for n in range(max(begun - MOST_EVENTS, 0), begun):
        event = table.events[n % MOST_EVENTS]
        if event.stop_ns >= event.start_ns > 0:  # or its process died while writing it
            end = End.from_buffer(table, event.end)
            names[end.pid] = text(end.name)
            yield {
                "name": f"{'write' if event.wrote else 'read'} {KINDS[end.kind]}",
                "ph": "X",
                "pid": end.pid,
                "tid": event.thread,
                "ts": (event.start_ns - start_ns) / 1000,
                "dur": (event.stop_ns - event.start_ns) / 1000,
                "args": {"bytes": event.bytes, "inode": end.inode},
            }
    for pid, name in names.items():
        yield {"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}}
