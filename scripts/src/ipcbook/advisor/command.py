"""`ipcbook advise`: gives a workload to a chapter's model, and reports its advice."""

import argparse
import importlib
import json
import math
from typing import Any

from ..analysis import summaries
from ..analysis.formatting import write
from ..measuring import machine
from ..workspace import chapters
from ..workspace.project import COMMAND, REFERENCE, Json, Problem, unknown
from . import printing, workloads
from .verifying import Verifier

DEEP = 64


def advise(asked: argparse.Namespace) -> None:
    chapter = next(it for it in chapters.every() if "verifier" in it.spec)
    with chapter.importable():
        model = importlib.import_module(f"{chapter.slug}_model")
    given = workloads.read(asked)
    names = "payload_bytes rate_per_s work_ns steady reply_bytes clients workers depth"
    load = model.Workload(*(given[it] for it in names.split()), given["one_way"])
    p99, mixed = given["p99_ns"], given["client"] != given["server"]
    must_cross = asked.among is not None
    edition = asked.edition or chapter.nearest_edition
    summary = summaries.load(chapter, edition) or summaries.summarise(chapter, edition)

    def advice_for(load: Any) -> Any:
        options = _options(model, load, given, asked)
        return model.advise(summary, options, load, p99, mixed, must_cross)

    advice = predicted = advice_for(load)
    sleepers = (it for it in advice.ranked if it.option.waits == "sleeps")
    strained = all(it.forecast.utilisation > 0.8 for it in sleepers)
    hints = []
    if strained and load.depth == 1 and not (load.one_way or must_cross):
        hints = _deeper(advice_for(load._replace(depth=DEEP)))
    verifier = Verifier(chapter, edition, load, mixed, 1_000 * model.GAPS_US[-1])
    if asked.verify:
        advice = verifier.settle(
            predicted,
            lambda found: model.overrule(predicted, found, load, p99, must_cross),
        )
    advice.warnings += hints

    where = machine.describe(summary["machine"])
    source = f"From the edition {edition}, measured on: {where}."
    if edition == REFERENCE:
        source += f" For this machine, first do `{COMMAND} run {chapter.slug}`."
    if not asked.json:
        printing.advice(advice, given, source)
        if asked.verify:
            printing.verified(predicted, verifier.found)
        return
    forecasts = {it.name: it.forecast for it in predicted.ranked}
    document = {
        "edition": edition,
        "source": source,
        "workload": given,
        "choice": _choice(advice),
        "predicted_choice": _choice(predicted),
        "reason": advice.reason,
        "warnings": advice.warnings,
        "options": [
            _as_json(it, forecasts[it.name], load) | verifier.found.get(it.name, {})
            for it in advice.ranked
        ],
        "not_measured": advice.unmeasured,
    }
    print(json.dumps(document, indent=1))


def _options(model: Any, load: Any, given: Json, asked: argparse.Namespace) -> Json:
    """The call in process is always among them, as the measure of the rest."""
    ours = {k: it for k, it in model.OPTIONS.items() if it.client == given["client"]}
    faults = {
        k: model.unsuitable(k, load, given["client"] != given["server"]) for k in ours
    }
    faults |= {
        k: "it spins" for k in ours if asked.no_spin and ours[k].waits == "spins"
    }
    remote = {k.removeprefix("py_"): k for k in ours if ours[k].waits != "in process"}
    wanted = set(remote)
    if asked.among is not None:
        wanted = {
            it.strip().lower().removeprefix("py_") for it in asked.among.split(",")
        }
        for word in sorted(wanted):
            if word not in remote:
                raise unknown(f"{given['client']} option", word, remote)
            if fault := faults[remote[word]]:
                raise Problem(
                    f"--among: {word} does not suit this workload, as {fault}"
                )
    unwanted = {name for word, name in remote.items() if word not in wanted}
    return {k: it for k, it in ours.items() if not faults[k] and k not in unwanted}


def _deeper(advice: Any) -> list[str]:
    calm = (it for it in advice.ranked if it.meets and it.forecast.utilisation < 0.8)
    return [
        f"If calls need not wait for each other, try --depth {DEEP}. Then "
        f'"{it.option.label}" has a median of {write(it.forecast.p50, "ns")}.'
        for it in calm
        if it.option.waits == "sleeps"
    ][:1]


def _choice(advice: Any) -> str | None:
    return str(advice.ranked[0].name) if advice.ranked[0].meets else None


def _as_json(it: Any, forecast: Any, load: Any) -> Json:
    finite = math.isfinite(forecast.p50)
    return {
        "name": it.name,
        "label": it.option.label,
        "waits": it.option.waits,
        "meets": it.meets,
        "p50_ns": forecast.p50 if finite else None,
        "p99_ns": forecast.p99 if finite else None,
        "call_ns": forecast.call,
        "boundary_share": it.share,
        "utilisation": forecast.utilisation,
        "cpus": it.cpus,
        "if_the_peer_dies": it.failure,
        "extrapolated": max(load.payload, load.reply) > it.measured_up_to,
    }
