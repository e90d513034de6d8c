"""A small run of every experiment and benchmark. Counts are checked; times are not."""

import os
import shutil
import socket
import subprocess

import pytest

from ipcbook import api, chapters, results
from ipcbook.checks import PEERS_VARIABLE
from ipcbook.project import ROOT
from ipcbook.report import NOT_IN_RUN
from support import CHAPTERS, command, ipcbook, refusal, shown, succeed

SMALL = ("--quick", "--set", "launches=1")
COUNTS = {
    "clocks": {"clusters.events": 1024},
    "syscalls": {
        "ptrace.function.calls": 0,
        "ptrace.null.calls": 1,
        "ptrace.pipe.calls": 2,
        "strace.pipe.calls": 2,
        "proc.null.calls": 0,
        "proc.dev_null.calls": 1,
    },
    "pipes": {"same_cpu.calls": 4, "cross_cpu.calls": 4, "fifo.same_cpu.calls": 4},
    "sockets": {
        "tcp.same_cpu.calls": 4,
        "split.nagle.writes": 3,
        "split.gathered.writes": 2,
        "limit.udp.largest": 65507,
        "limit.udp.discarded": 90,
        "burst.unix_slow.lost": 0,
    },
    "wakeups": {
        "flat.same_cpu.pipe.sleep.calls": 4,
        "flat.cross_cpu.memory.spin.calls": 0,
        "eventfd.same_cpu.calls": 4,
        "epoll.256.events": 400,
    },
    "shm-locks": {
        "killed.plain.acquired": 0,
        "killed.robust.acquired": 1,
        "killed.robust.missing_before": 10,
        "killed.robust.missing_after": 0,
        "leak.owner.left_behind": 1,
        "leak.unlinked.left_behind": 0,
        "no_room.refused": 1,
        "no_room.bus_errors": 1,
    },
    "ring": {"traced.calls": 0, "disassembly.system_calls": 0},
    "ticks": {f"{route}.verified": 22_000 for route in ("socket", "single", "batched")},
    "queues": {
        f"{candidate}.{work}.{metric}": count
        for candidate in ("std", "channel", "array", "rings", "processes")
        for work in (0, 1500, "overfull")
        for metric, count in (("returned", 4_000), ("mismatch", 0))
    },
    "knee": {"overload.bound.dropped": 0, "poisson.fixed.50.theory_mean": 20_000},
    "encoding": {
        "python.raw.size": 120_000,
        "rust.raw.size": 120_000,
        "python.msgpack.size": 135_003,
        "rust.msgpack.size": 135_003,
    },
    "backtest": {"fingerprint.trades": 57_029, "fingerprint.pnl": -5165.58436},
    "hurdle": {"live.trades": 57_029, "live.differences": 0},
    "field": {
        "failure.unix.restarted.lost": 3,
        "failure.ring_sleep.slow.lost": 0,
        "failure.py_queue.killed.noticed": 0,
        "failure.py_queue.restarted.resumed": 0,
    },
}
# A test machine may lack these. Any other reason for a skip is a fault.
EXCUSES = ("strace", "perf", "ptrace", "objdump", "unshare", "io_uring")
EXCUSES += ("two CPUs", "three CPUs", "13 CPUs", "the largest", "peers=all")


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda it: it.slug)
def test_a_small_run(chapter, edition):
    printed = succeed("run", chapter.slug, *SMALL, "--edition", edition)
    assert chapter.spec["title"] in printed

    cases = results.load(chapter, edition)["cases"]
    skipped = {name: it["skipped"] for name, it in cases.items() if "skipped" in it}
    assert [it for it in skipped.values() if not any(e in it for e in EXCUSES)] == []
    values = shown(chapter.slug, edition)["values"]
    for name, count in COUNTS[chapter.slug].items():
        if not any(name.startswith(f"{it}.") for it in skipped):
            assert values[name]["value"] == count, name

    saved = chapter.summary_path(edition).read_text("utf-8")
    assert NOT_IN_RUN not in saved
    assert str(ROOT) not in saved and f'"{socket.gethostname()}"' not in saved
    succeed("report", "--edition", edition)
    assert chapter.summary_path(edition).read_text("utf-8") == saved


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
    cases = results.load(chapters.find("field"), edition)["cases"]
    assert [it["skipped"] for it in cases.values() if "skipped" in it] == []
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


def test_every_datagram_is_accounted_for(edition):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    succeed("run", "sockets", *SMALL, "--set", "sizes=65508", "--edition", edition)
    summary = shown("sockets", edition)
    assert summary["claims"]["all_accounted_for"] == "holds"
    assert "65507 bytes" in summary["missing"]["size.udp.65508"]


def test_one_cpu_skips_what_needs_two(edition):
    one = {min(os.sched_getaffinity(0))}
    subprocess.run(
        command("run", "pipes", *SMALL, "--edition", edition),
        preexec_fn=lambda: os.sched_setaffinity(0, one),
        check=True,
    )
    summary = shown("pipes", edition)
    assert "two CPUs" in summary["missing"]["cross_cpu"]
    assert summary["claims"]["two_cpus_are_slower"] == "untestable"
    assert summary["claims"]["four_calls"] == "holds"


def test_an_experiment_runs_alone_and_skips_a_missing_tool(tmp_path):
    subprocess.run(["cargo", "build", "--release", "-p", "pipes"], cwd=ROOT, check=True)
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    program = shutil.copy(target / "release/pipes", tmp_path)
    table = subprocess.check_output(
        [program, *SMALL], env={"PATH": tmp_path}, text=True
    )
    assert "rtt_mean_ns" in table and "skipped: perf is not installed" in table
