"""The report's test of the advice, against running every option."""

import json
from pathlib import Path

from ipcbook import Measure, Report, combine
from ipcbook.analysis.formatting import write
from ipcbook.workspace.project import Problem

from .choice import advise
from .forecast import Workload
from .options import OPTIONS

DRAWN = json.loads(Path(__file__).with_name("drawn.json").read_bytes())


def label(load: Workload, python: bool, mixed: bool, spins: bool) -> str:
    languages = ["Python", "Rust"] if python else ["Rust", "Python"]
    parts = [" to ".join(languages[: 1 + mixed]), write(load.payload, "bytes")]
    parts += [f"{write(load.reply, 'bytes')} back"] * (load.reply > 32)
    parts += [write(load.rate, "per_s"), *["steady"] * load.steady]
    parts += [f"{write(load.work, 'ns')} of work"] * (load.work > 0)
    parts += [f"depth {load.depth}"] * (load.depth > 1) + ["one way"] * load.one_way
    return ", ".join(parts + ["may spin"] * spins)


def audit(r: Report) -> dict[str, str]:
    """Makes each workload's values, and returns the rows for a table."""
    values = {name: {"value": it.median} for name, it in r.values.items()}
    summary, rows = {"values": values, "missing": r.missing}, {}
    for number, (fields, names) in enumerate(DRAWN):
        load = Workload(*(fields[it] for it in Workload._fields))
        home = "py_call" if (python := names[0].startswith("py_")) else "call"
        spins = any(OPTIONS[it].waits == "spins" for it in names)
        case = rows[label(load, python, fields["mixed"], spins)] = f"audit.{number}"
        times = {it: r[f"{case}.{it}.latency_p50"] for it in names}
        options = {it: OPTIONS[it] for it in (*names, home)}
        try:
            if lacking := [it.missing for it in times.values() if it.missing]:
                raise Problem(lacking[0])
            advice = advise(summary, options, load, None, fields["mixed"], True, 2_000)
        except Problem as why:
            advised = best = predicted = Measure(case, missing=str(why))
        else:
            choice = advice.ranked[0]
            advised, median = times[choice.name], min(choice.forecast.p50, 1e9)
            best = min(times.values(), key=lambda it: it.median)
            predicted = Measure("forecast", "ns", (median,) * len(best.launches))
        r.value(f"{case}.predicted_ns", predicted)
        r.value(f"{case}.advised_ns", advised)
        r.value(f"{case}.fit_ratio", r[f"{case}.predicted"] / advised)
        r.value(f"{case}.behind_ratio", advised / best)
    return rows


def count_within(margin: float, ratios: list[Measure]) -> Measure:
    def count(*each: float) -> float:
        return sum(abs(it - 1) <= margin for it in each)

    return combine("count", "count", count, *ratios)
