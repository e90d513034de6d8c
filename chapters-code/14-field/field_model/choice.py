"""Ranks the options for a workload, and says why."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from ipcbook.analysis.formatting import write
from ipcbook.analysis.report import why_missing
from ipcbook.workspace.project import Json, Problem

from .costs import NEEDS, Measured, at_size, sizes_of
from .forecast import Forecast, Workload, forecast
from .options import Option, twin
from .reasons import KNEE, Rated, failure_in_words, hopeless, merit, warnings

CALLS, NEARLY = 10_000, 1.1


@dataclass
class Advice:
    ranked: list[Rated]  # the first is the one advised, if it meets the need
    reason: str
    warnings: list[str]
    unmeasured: dict[str, str]
    home: Rated  # the call in process, which is not ranked if we must cross


def advise(
    summary: Json,
    options: dict[str, Option],
    load: Workload,
    p99: float | None,
    mixed: bool = False,
    must_cross: bool = False,
    calls: int = CALLS,
) -> Advice:
    """`options` are those that the reader would accept, and the call in process.

    If `mixed`, the server is in the other language.
    """
    values = {name: it["value"] for name, it in summary["values"].items()}
    pairs, unmeasured = {}, {}
    for name, option in options.items():
        names = name, twin(name) if mixed else name
        if why := _lacking(names, values, summary["missing"]):
            unmeasured[option.label] = why
        else:
            pairs[name] = [_own(it, values) for it in names]
    home = next((it for it in pairs if options[it].waits == "in process"), None)
    if home is None or len(pairs) < 2:
        why = "; ".join(dict.fromkeys(unmeasured.values()))
        raise Problem(f"too little was measured ({why}); try --edition reference")

    forecasts = {k: forecast(it[0], load, calls, it[1]) for k, it in pairs.items()}
    rated = [
        Rated(
            name,
            options[name],
            expected,
            share=max(1 - forecasts[home].call / expected.call, 0),
            cpus=_cpus(options[name], pairs[name][1], expected, load),
            meets=_meets(expected, p99),
            failure=failure_in_words(values, options[name]),
            measured_up_to=min(sizes_of(it)[-1] for it in pairs[name]),
        )
        for name, expected in forecasts.items()
    ]
    return _rank(rated, load, p99, must_cross, unmeasured)


def overrule(
    advice: Advice,
    measured: dict[str, tuple[float, float | None]],
    load: Workload,
    p99: float | None,
    must_cross: bool,
) -> Advice:
    """Ranks again, with measured medians and p99s in place of predicted ones."""
    rated = []
    for it in [*advice.ranked, *[advice.home] * must_cross]:
        if it.name in measured:
            p50, tail = measured[it.name]
            likely = it.forecast.p99 * p50 / it.forecast.p50
            found = it.forecast._replace(p50=p50, p99=tail or likely)
            it = replace(it, forecast=found, meets=_meets(found, p99), verified=True)
        rated.append(it)
    return _rank(rated, load, p99, must_cross, advice.unmeasured)


def _rank(
    rated: list[Rated],
    load: Workload,
    p99: float | None,
    must_cross: bool,
    unmeasured: dict[str, str],
) -> Advice:
    rated = sorted(rated, key=lambda it: (it.forecast.p50, it.forecast.call))
    rated.sort(key=lambda it: (it.option.waits == "in process", not it.meets))
    *remote, home = rated
    choice, reason = choose(remote, home, load, p99, must_cross)
    rated = sorted(remote if must_cross else rated, key=lambda it: it is not choice)
    if max(load.payload, load.reply) > choice.measured_up_to and not choice.verified:
        largest = write(choice.measured_up_to, "bytes")
        reason += f" This is extrapolated from {largest}, the most that was measured."
    return Advice(rated, reason, warnings(choice, load, p99), unmeasured, home)


def choose(
    remote: list[Rated],
    home: Rated,
    load: Workload,
    p99: float | None,
    must_cross: bool,
) -> tuple[Rated, str]:
    """The simplest thing that will do. `remote` comes with the quickest first."""
    best = remote[0]
    if not home.meets and not best.meets:
        return best if must_cross else home, hopeless(home, load, p99)

    # ANCHOR: choose
    def will_do(it: Rated) -> bool:
        """Given a target, only that counts. If not, it must be nearly the best."""
        nearly = it.forecast.p50 <= NEARLY * best.forecast.p50
        return it.meets and (p99 is not None or nearly)

    calm = [it for it in remote if it.forecast.utilisation < KNEE] or remote
    sleepers = [it for it in calm if it.option.waits == "sleeps"]
    sockets = [it for it in sleepers if it.option.label == "Unix socket"]
    dominant = best.share > 0.5 and best.share * best.forecast.utilisation > 0.1
    for group, verdict in [
        (sockets, "A plain Unix socket is enough"),
        (sleepers, 'Use "{}", which needs no CPU set aside'),
        (remote, 'Use "{}"'),
    ]:
        choice = next(filter(will_do, group), None)
        if choice and (must_cross or p99 is not None or not dominant):
            return choice, merit(verdict, choice, sleepers, p99)
    # ANCHOR_END: choose
    if math.isinf(best.forecast.p50):
        why = "no boundary here can keep up with this rate"
    elif p99 is not None:
        least = write(min(it.forecast.p99 for it in remote), "ns")
        why = f"the best p99 across a boundary is {least}, over your target"
    else:
        why = f'even "{best.option.label}" would spend {write(best.share, "fraction")} '
        why += "of each call on the boundary. If you must cross, use that, and batch"
    if must_cross:
        return best, f"None of these will do: {why}."
    return home, f"Stay in process: {why}."


def _lacking(names: Collection[str], values: Measured, missing: dict[str, str]) -> str:
    needed = [f"{name}.{it}" for name in names for it in [*NEEDS, "idle"]]
    if absent := [it for it in needed if it not in values]:
        return why_missing(absent[0], missing)
    if any(values[it] <= 0 for it in needed if not it.endswith(("cpu", "idle"))):
        return "its calls were too quick for the clock"
    return ""


def _own(name: str, values: Measured) -> Measured:
    mine = (it for it in values if it.startswith(f"{name}."))
    return {it.removeprefix(f"{name}."): values[it] for it in mine}


def _meets(expected: Forecast, p99: float | None) -> bool:
    return expected.p99 < (math.inf if p99 is None else p99)


def _cpus(
    option: Option, measured: Measured, expected: Forecast, load: Workload
) -> float:
    busy = min(expected.utilisation, 1)
    if option.waits == "sleeps":  # both sides can be at work at once
        cpu, rtt = (at_size(measured, it, load.payload) for it in ("cpu", "rtt"))
        crossing = max(1 - load.work / expected.call, 0)
        busy *= 1 + crossing * min(max(cpu / rtt - 1, 0), 1)
    return load.busy_workers * (measured["idle"] + busy)
