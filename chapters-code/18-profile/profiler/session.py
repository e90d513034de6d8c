"""One profile, from starting the program to the last word of advice."""

import json
import sys
import time
from pathlib import Path

from . import running, terminal, timeline
from .blind_spots import BlindSpots
from .document import Json, describe
from .table import MOST_EVENTS, create


def profile(command: list[str], library: str, trace: Path | None = None) -> Json:
    table, path = create(tracing=trace is not None)
    blind, variables = BlindSpots(), running.environment(library, path)
    start = time.monotonic_ns()
    status = running.run(command, variables, blind.inspect)
    elapsed, unseen = time.monotonic_ns() - start, blind.sentences(table, command[0])
    found = describe(table, elapsed, unseen) | {"status": status}
    if trace:
        timeline.write(table, start, trace)
        found["calls_before_the_trace"] = max(table.events_begun - MOST_EVENTS, 0)
    return found


def main(
    command: list[str], library: str, document: Path | None, trace: Path | None
) -> int:
    """Standard output is the program's, so we print to standard error."""
    found = profile(command, library, trace)
    print(f"\n{terminal.render(found)}", file=sys.stderr)
    if dropped := found.get("calls_before_the_trace"):
        print(f"The trace leaves out the first {dropped:,} calls.", file=sys.stderr)
    if document:
        document.write_text(json.dumps(found, indent=1) + "\n", "utf-8")
    return running.end_as(found["status"])
