"""A small run of every experiment and benchmark. Counts are checked; times are not."""

import os
import shutil
import socket
import subprocess
from collections import Counter

import pytest

from expected import SMALL, check_counts, excuse
from ipcbook import api
from ipcbook.analysis.report import NOT_IN_RUN
from ipcbook.commands.checks import PEERS_VARIABLE
from ipcbook.measuring import experiments, store
from ipcbook.workspace import chapters
from ipcbook.workspace.project import ROOT
from support import CHAPTERS, ipcbook, refusal, shown, succeed

pytestmark = pytest.mark.measures


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda it: it.slug)
def test_a_small_run(chapter, edition):
    printed = succeed("run", chapter.slug, *SMALL, "--edition", edition)
    assert chapter.spec["title"] in printed

    check_counts(chapter, edition)

    saved = chapter.summary_path(edition).read_text("utf-8")
    assert NOT_IN_RUN not in saved
    assert str(ROOT) not in saved and f'"{socket.gethostname()}"' not in saved
    succeed("report", "--edition", edition)
    assert chapter.summary_path(edition).read_text("utf-8") == saved


def test_extra_launches_are_added_to_the_planned_ones_and_probed():
    found = api.measure("pipes", only="same_cpu", launches=3, extra=600)
    case = found.result["cases"]["same_cpu"]
    # Whether it needs more is up to the machine, but it has to stop by itself.
    assert 3 <= store.launches_of(case) <= 3 * experiments.MOST_LAUNCHES
    assert len(case["probes"]["call_ns"]) == len(case["metrics"]["calls"])
    assert len(found.samples("same_cpu.calls")) == 3
    assert found.states()["all"].samples("same_cpu.calls") == case["metrics"]["calls"]


def test_the_harness_launches_again_whatever_is_unsettled():
    pipes = chapters.find("pipes")
    (program,) = experiments.set_up({pipes: []}).values()
    words = [program, *SMALL, "--set=extra=600", "--only=fifo.same"]
    wanted = Counter(["fifo.same_cpu"])
    result = experiments.measure(pipes, words, "quick", "pipes", lambda _: wanted)
    calls = result["cases"]["fifo.same_cpu"]["metrics"]["calls"]
    assert calls == [4] * experiments.MOST_LAUNCHES


def test_a_skip_needs_the_right_case_reason_and_lack():
    assert excuse("pipes:perf", "perf is not installed", ["perf"]) == "perf"
    assert not excuse("pipes:perf", "perf is not installed", ["strace"])
    assert not excuse("pipes:same_cpu", "perf is not installed", ["perf"])
    assert not excuse("pipes:perf", "perf printed something odd", ["perf"])


def test_the_backtest_runs_on_a_readers_own_prices(edition, tmp_path):
    path = tmp_path / "my prices.csv"
    days = [f"{day}.01.2024;{100 + day % 7},50" for day in range(31, 0, -1)]
    path.write_text("\r\n".join(["Datum;Close", *days]), "utf-16")
    words = "run", "backtest", *SMALL, "--edition", edition, "--set"
    succeed(*words, f"prices={path}", "--set", "bars=100")
    summary = shown("backtest", edition)
    assert summary["settings"]["prices"] == "my prices.csv"
    assert summary["values"]["fingerprint.bars"]["value"] == 31
    assert summary["claims"]["fingerprint"] == "untestable"

    path.write_text("close\n100\nsoon\n")
    failed = ipcbook(*words, f"prices={path}")
    assert failed.returncode == 1 and "my prices.csv: line 3" in failed.stderr
    assert shown("backtest", edition) == summary
    assert "there is no file" in refusal(*words, "prices=absent.csv")


@pytest.mark.skipif(
    os.environ.get(PEERS_VARIABLE) != "all", reason=f"set {PEERS_VARIABLE}=all"
)
def test_other_peoples_libraries_run_and_leave_nothing_behind(edition):
    def segments():
        return {it for it in os.listdir("/dev/shm") if "ipcbook" in it or "iox" in it}

    before = segments()
    succeed("run", "field", *SMALL, "--set", "peers=all", "--edition", edition)
    cases = store.load(chapters.find("field"), edition)["cases"]
    assert [name for name, it in cases.items() if "skipped" in it] == ["audit"]
    values = shown("field", edition)["values"]
    for library in ("tachyon_sleep", "iceoryx2_sleep", "zeromq"):
        assert values[f"failure.{library}.killed.noticed"]["value"] == 0
        assert values[f"failure.{library}.slow.lost"]["value"] == 0
    assert segments() <= before


@pytest.mark.parametrize(("name", "lost"), [("pipe", 0), ("ring_sleep", 3)])
def test_a_client_hears_of_its_servers_death(name, lost):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    # With this much patience, a stalled test machine cannot change the outcome.
    found = api.measure("field", only=f"failure.{name}", patience=2_500)
    assert found.value(f"failure.{name}.killed.noticed") == 1
    assert found.value(f"failure.{name}.restarted.lost") == lost


@pytest.mark.parametrize(
    ("slug", "only"),
    [("pipes", "size"), ("sockets", "size.unix"), ("ring", "size"), ("bulk", "size")],
)
def test_a_size_takes_a_unit_and_has_its_place_in_the_table(slug, only, edition):
    found = api.measure(slug, only=only, sizes="6.2MB", launches=1)
    store.save(chapters.find(slug), edition, found.result)
    assert found.result["settings"]["sizes"] == [6_200_000]
    assert "6.2 MB" in succeed("show", slug, "--edition", edition)


def test_a_pool_takes_no_faults_and_a_fresh_file_takes_one_for_each_page():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    pages, options = 64, {"launches": 1, "volume": "64MiB"}
    options["bytes"] = pages * os.sysconf("SC_PAGE_SIZE")
    assert api.measure("bulk", only="pool", **options).value("pool.copied.faults") < 1
    assert api.measure("bulk", only="fresh", **options).value("fresh.faults") > pages


def test_every_datagram_is_accounted_for(edition):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    succeed("run", "sockets", *SMALL, "--set", "sizes=65508", "--edition", edition)
    summary = shown("sockets", edition)
    assert summary["claims"]["all_accounted_for"] == "holds"
    assert "65507 bytes" in summary["missing"]["size.udp.65508"]


def test_an_experiment_runs_alone_and_skips_a_missing_tool(tmp_path):
    subprocess.run(["cargo", "build", "--release", "-p", "pipes"], cwd=ROOT, check=True)
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    program = shutil.copy(target / "release/pipes", tmp_path)
    table = subprocess.check_output(
        [program, *SMALL], env={"PATH": tmp_path}, text=True
    )
    assert "rtt_mean_ns" in table and "skipped: perf is not installed" in table
