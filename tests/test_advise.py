"""Units as people type them, the queueing model, and the advice that rests on it."""

import json
import math
import random

import pytest

from field_model import drawing
from field_model.audit import DRAWN
from field_model.choice import Option, advise, overrule
from field_model.forecast import NEEDS, SIZES, Workload, forecast, workers_needed
from ipcbook.advisor import verifying
from ipcbook.analysis import parsing
from ipcbook.workspace.project import Problem
from support import add_edition, refusal, succeed

TYPED = {
    parsing.size: {
        64: ["64B", "64", "64 bytes", "64b"],
        4096: ["4 KiB", "4kib", "4_096", "4 096 B"],
        1.2e6: ["1.2MB", "1,2 MB", "1.2mb", "1,200,000", "1.2e6", "1200 kB"],
    },
    parsing.rate: {
        50_000: ["50k/s", "50 kHz", "0.05M/s", "50K msgs/sec", "50k rps", "50/ms"],
        40: ["40/s", "40 per second", "2400/min", "40 Hz", "40 calls/s"],
    },
    parsing.time: {
        14_000: ["14us", "14\u00b5s", "14\u03bcs", "14 microseconds", "0,014 ms"],
        0: ["0", "0ms"],
        90e9: ["1.5min", "90 s"],
    },
}


def test_units_are_read_as_people_type_them():
    for parse, amounts in TYPED.items():
        for amount, texts in amounts.items():
            for text in texts:
                assert parse(text) == pytest.approx(amount), text


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("payload", "4K", "4KB or 4KiB"),
        ("payload", "8Mb", "bits"),
        ("payload", "1,200 kB", "1200 or 1.200"),
        ("payload", "1TB", "not a size"),
        ("payload", "1GB", "outside the range"),
        ("payload", "nan", "not a positive amount"),
        ("rate", "40", "add /s or /min"),
        ("rate", "1m/s", "capital M"),
        ("rate", "10MB/s", "not a rate of calls"),
        ("rate", "0/s", "outside the range"),
        ("work", "25", "give a unit"),
        ("work", "-1ms", "not a positive amount"),
        ("p99", "1.2.3ms", "not an amount"),
        ("reply", "4K", "4KB or 4KiB"),
        ("clients", "0", "outside the range"),
        ("depth", "2.5", "whole number"),
    ],
)
def test_a_doubtful_amount_is_refused_with_its_cause(flag, text, cause):
    given = {"payload": "64B", "rate": "1/s"} | {flag: text}
    line = refusal("advise", *(f"--{key}={it}" for key, it in given.items()))
    assert f"--{flag}" in line and cause in line


def test_any_text_gives_an_amount_or_a_message():
    draw, read = random.Random(1), 0
    for _ in range(5_000):
        pieces = draw.choices("10,.e9kMiBb/sm\u00b5-_\u0663", k=4)
        for parse in TYPED:
            try:
                assert 0 <= parse("".join(pieces)) < math.inf
                read += 1
            except Problem:
                pass
    assert read > 100


def costing(ns, idle=0.0):
    """An option whose every call takes the same time."""
    return dict.fromkeys(NEEDS, ns) | {"idle": idle}


def test_the_model_agrees_with_queueing_theory():
    def at(rate, steady=False):
        return forecast(costing(400), Workload(64, rate, 600, steady), 100_000)

    assert at(100)[:3:2] == (1000, pytest.approx(1000))
    assert at(900_000, steady=True).p99 == pytest.approx(1000)
    # In M/D/1, (1 - rho) * exp(rho * t) of the calls wait for no more than t services.
    assert at(600_000).p50 == pytest.approx(1000 * (1 + math.log(1.25) / 0.6), rel=0.03)
    assert at(1_000_001).p50 == math.inf


def test_the_model_interpolates_sizes_and_spells():
    measured = costing(1000) | {"4096.after.10000": 3000}
    for rate, median in ((1, 2000), (1e5, 1000)):
        load = Workload(2064, rate, 0, steady=True)
        assert forecast(measured, load).p50 == pytest.approx(median)


def test_a_pool_is_sized_by_the_chance_of_waiting():
    load = Workload(64, 1000, 0)
    assert workers_needed(load, 1e6, None) == 2
    # At this load, Erlang's chance of waiting is 2% with 4 workers and 0.4% with 5.
    assert workers_needed(load, 1e6, 1e6) == 5
    assert workers_needed(load, 1e6, 0.9e6) is None


FIELD = {
    "ring": (Option("Ring, spinning", "native", "spins"), costing(200, idle=1)),
    "nap": (Option("Ring", "native", "sleeps"), costing(10_000)),
    "unix": (Option("Unix socket", "native", "sleeps"), costing(20_000)),
    "call": (Option("In process", "native", "in process"), costing(10)),
}


@pytest.mark.parametrize(
    ("rate", "work", "p99", "choice", "words"),
    [
        (10, 1e6, None, "unix", "socket is enough"),
        (10, 0, 25_000, "unix", "socket is enough"),
        (10, 0, 15_000, "nap", "no CPU set aside"),
        (10, 1_000, 5_000, "ring", "a whole CPU"),
        (200_000, 1_000, None, "ring", "a whole CPU"),
        (10, 0, 100, "call", "Stay in process"),
        (10, 20, None, "ring", '"Ring" needs no CPU set aside'),
        (2e6, 20, None, "call", "Stay in process"),
        (2e7, 0, None, "call", "no boundary here can keep up"),
        (40, 25e6, 30e6, "call", "impossible for one worker"),
        (1, 25e6, 20e6, "call", "Only less work"),
        (20, 25e6, 30e6, "call", "No option can meet"),
    ],
)
def test_the_simplest_option_that_will_do_is_chosen(rate, work, p99, choice, words):
    advice = advice_for(Workload(64, rate, work), p99)
    assert advice.ranked[0].name == choice and words in advice.reason


def advice_for(load, p99=None, **more):
    values = {
        f"{name}.{key}": {"value": it}
        for name, (_, measured) in FIELD.items()
        for key, it in measured.items()
    }
    options = {name: option for name, (option, _) in FIELD.items()}
    return advise({"values": values, "missing": {}}, options, load, p99, **more)


def test_an_option_that_took_no_time_is_left_out(monkeypatch):
    option, measured = FIELD["ring"]
    monkeypatch.setitem(FIELD, "ring", (option, dict.fromkeys(measured, 0)))
    assert "clock" in advice_for(Workload(64, 10, 0)).unmeasured[option.label]


def test_the_knee_is_warned_of():
    assert advice_for(Workload(64, 700, 1e6)).warnings == []
    assert "near the knee" in advice_for(Workload(64, 900, 1e6)).warnings[0]


def test_the_command_names_its_edition_and_keeps_to_the_client(clone):
    words = ["advise", "--payload", "1.2MB", "--rate", "10/s", "--work", "25ms"]
    words += ["--client", "Python", "--no-spin"]
    assert "edition reference" in succeed(*words, root=clone)

    def without_grpc(result):
        result["cases"]["py_grpc"] = {"method": "", "skipped": "it was away"}

    add_edition(clone, "local", "field", without_grpc)
    advice = json.loads(succeed(*words, "--json", root=clone))
    assert advice["edition"] == "local"
    assert advice["not_measured"] == {"gRPC": "it was away"}
    assert advice["choice"] == advice["options"][0]["name"] == "py_unix"
    for option in advice["options"]:
        assert option["name"].startswith("py_") and option["waits"] != "spins"
        assert option["p50_ns"] > 25e6 and option["utilisation"] > 0.25


def test_depth_overlaps_the_crossing_and_workers_share_the_work():
    measured = costing(10_000) | {f"{it}.stream": 1e6 for it in SIZES}

    def at(rate, work=0, **more):
        return forecast(measured, Workload(64, rate, work, steady=True, **more))

    assert at(200_000).p50 == math.inf
    assert at(200_000, depth=8) == at(200_000, clients=4, depth=2)
    assert at(200_000, depth=8).utilisation == pytest.approx(0.4)  # two messages a call
    assert at(600_000, depth=64).p50 == math.inf
    assert at(100, 1e6, one_way=True).p50 == pytest.approx(1e6 + 5_000)
    assert at(3_000, 1e6, workers=4).p50 == math.inf  # only one call is in flight
    assert at(3_000, 1e6, workers=4, depth=4).p50 == pytest.approx(1e6 + 10_000)


def test_whoever_receives_a_message_pays_for_its_size():
    quick = costing(1_000)
    slow = quick | {it: 9_000 for it in NEEDS if it.startswith("4096.")}

    def median(client, server, **sizes):
        load = Workload(**{"payload": 32, "rate": 1, "work": 0} | sizes)
        return forecast(client, load, server=server).p50

    assert median(quick, slow, payload=4096) == median(slow, quick, reply=4096) == 9_000
    assert median(slow, quick, payload=4096) == median(quick, slow, reply=4096) == 1_000


def test_a_measurement_overrules_the_model():
    load = Workload(64, 10, 0)
    predicted = advice_for(load, 15_000)
    assert predicted.ranked[0].name == "nap"
    runs = {"nap": (40_000, None), "unix": (9_000, 12_000), "ring": (30_000, None)}
    advice = overrule(predicted, runs, load, 15_000, False)
    assert advice.ranked[0].name == "unix" and "measured at 9 µs" in advice.reason
    assert [it.name for it in advice.ranked if not it.meets] == ["ring", "nap"]


def test_whatever_takes_the_lead_is_verified_too(monkeypatch):
    load, runs = Workload(64, 10, 0), {"nap": 9e4, "unix": 8e4, "ring": 7e4, "call": 9}
    monkeypatch.setattr(verifying, "FEWEST", 1)
    monkeypatch.setattr(
        verifying.Verifier,
        "_run",
        lambda _, it: {"measured_p50_ns": runs[it.name], "measured_p99_ns": None},
    )
    predicted, verifier = advice_for(load), verifying.Verifier(None, "", load, False, 0)
    advice = verifier.settle(
        predicted, lambda it: overrule(predicted, it, load, None, False)
    )
    assert [*verifier.found] == ["ring", "nap", "unix"]
    assert advice.ranked[0].name == "ring" and "overrules" not in advice.reason

    runs["ring"], verifier = 9e4, verifying.Verifier(None, "", load, False, 0)
    advice = verifier.settle(
        predicted, lambda it: overrule(predicted, it, load, None, False)
    )
    assert advice.ranked[0].name == "unix" and "overrules" in advice.reason


def test_a_choice_past_the_largest_size_measured_says_so():
    assert "extrapolated" not in advice_for(Workload(1.2e6, 1, 1e6)).reason
    assert "extrapolated from 1.2 MB" in advice_for(Workload(2e6, 1, 1e6)).reason
    assert "extrapolated" in advice_for(Workload(64, 1, 1e6, reply=2e6)).reason


def advised(*words):
    return json.loads(succeed("advise", *words, "--json", "--edition=reference"))


def test_among_and_the_languages_narrow_the_field():
    words = ["--payload=32MiB", "--rate=2/s", "--client=python"]
    options = advised(*words, "--among= Unix,py_pool")["options"]
    assert {it["name"] for it in options} == {"py_unix", "py_pool"}
    assert not any(it["extrapolated"] for it in options)
    mixed = {
        it["name"] for it in advised(*words, "--server=rust", "--depth=2")["options"]
    }
    assert "py_batched" in mixed and "py_pipe" not in mixed
    assert "choose from" in refusal("advise", *words, "--among=tcp")
    assert "several calls" in refusal("advise", *words, "--among=batched")
    assert "no replies" in refusal("advise", *words, "--one-way", "--reply=1kB")


def test_a_profile_gives_the_workload_and_flags_override_it(tmp_path):
    workload = {
        "payload_bytes": 900,
        "rate_per_s": 50.0,
        "clients": 3,
        "server": "python",
    }
    text = json.dumps({"format": 1, "workload": workload})
    (path := tmp_path / "a profile.json").write_text(text, "utf-16")
    found = advised("--from", path, "--rate=7/s")["workload"]
    assert found.items() >= (workload | {"rate_per_s": 7, "client": "native"}).items()
    for damaged, cause in {
        text[:-1]: "not valid JSON",
        "[]": "is not what",
        text.replace("900", '"a lot"'): "not a number",
        text.replace("900", "NaN"): "outside the range",
        text.replace("python", "cobol"): "python or native",
        text.replace('t": 1', 't": 2'): "newer edition",
        '{"format": 1, "workload": null}': "no busy channel",
    }.items():
        path.write_text(damaged)
        assert cause in refusal("advise", "--from", path)
    assert "give --rate" in refusal("advise", "--payload=1kB")


def test_the_audits_workloads_are_those_that_their_seed_draws():
    assert json.loads(json.dumps(drawing.draw(DRAWN[0][0]["seed"]))) == DRAWN


@pytest.mark.measures
@pytest.mark.parametrize(
    "more",
    [
        "--reply=200kB --depth=4 --workers=2 --server=python --among=batched",
        "--one-way --client=python --server=rust --among=pool",
    ],
)
def test_verify_runs_the_workload(more):
    words = ["--payload=5kB", "--rate=200/s", "--work=1ms", "--verify", *more.split()]
    (option,) = (advice := advised(*words))["options"]
    if "two CPUs" not in option.get("not_verified", ""):
        # No call can take less than its work, which spins by the clock.
        assert option["measured_p50_ns"] >= 1e6 and "was measured" in advice["reason"]
