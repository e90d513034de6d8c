"""What a small run of each chapter must give, on any machine."""

import re
import sys

from ipcbook.analysis import summaries
from ipcbook.measuring import machine, store
from ipcbook.workspace.processes import ask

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
        "eventfd.same_cpu.calls": 4,
        "epoll.256.events": 400,
        "poll_pipes.256.calls": 4,
        "named_semaphore.same_cpu.events": 400,
        "flat.same_cpu.doorbell.sleep.events": 400,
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
    "ring": {
        "traced.calls": 0,
        "traced.control_calls": 2,
        "disassembly.fewest_calls": 0,
        "disassembly.pipe_fewest_calls": 1,
    },
    "ticks": {f"{route}.verified": 22_000 for route in ("socket", "single", "batched")},
    "queues": {
        f"{candidate}.{work}.{metric}": count
        for candidate in ("std", "channel", "array", "rings", "processes")
        for work in (0, 1500, "overfull")
        for metric, count in (("returned", 4_000), ("mismatch", 0))
    },
    "knee": {"poisson.fixed.50.theory_mean": 20_000},
    "encoding": {
        "python.raw.size": 120_000,
        "rust.raw.size": 120_000,
        "python.protobuf.size": 120_004,
        "rust.protobuf.size": 120_004,
        "python.msgpack.size": 135_003,
        "rust.msgpack.size": 135_003,
    },
    "backtest": {"fingerprint.trades": 57_029, "fingerprint.pnl": -5165.58436},
    "hurdle": {"live.trades": 57_029, "live.differences": 0},
    "field": {
        "failure.unix.restarted.lost": 3,
        "failure.py_pipe.restarted.lost": 3,
        "failure.ring_sleep.slow.lost": 0,
        "failure.py_queue.killed.noticed": 0,
        "failure.py_queue.restarted.resumed": 0,
    },
    "cores": {
        "series.slices": 10,
        "litmus.seq_cst.trials": 10_000,
        "litmus.seq_cst.reordered": 0,
    },
    "bulk": {"pool.in_place.calls": 4, "fresh.calls": 2},
    "many": {
        "slow.sockets.block.lost": 0,
        "slow.ring.block.lost": 0,
        "fan.ring.16.lost": 0,
    },
    "profile": {f"counts.{it}.difference": 0 for it in ("pipeline", "pool", "redis")},
}
# For each thing that a machine may lack: the cases that it excuses, and their reason.
BROKEN = " (is not installed|does not work here: .*)"
SKIPS = {
    "strace": (
        r"clocks:traced\..*|syscalls:strace\..*|profile:(counts\..*|overhead\.strace)",
        "strace" + BROKEN,
    ),
    "perf": (r"syscalls:perf\..*|pipes:perf", f"perf{BROKEN}|it needs perf, and .*"),
    "objdump": (r"ring:disassembly|backtest:loops\.code", "objdump" + BROKEN),
    "unshare": ("shm-locks:no_room", "unshare" + BROKEN),
    "redis-server": (".*[:.]redis", "redis-server" + BROKEN),
    "pgbench": ("profile:postgres", "(pgbench|postgres|initdb)" + BROKEN),
    "ptrace": (r"syscalls:ptrace\..*|ring:traced", "ptrace is refused: .*"),
    "io_uring": (r"(wakeups|many):io_uring\..*", "io_uring is refused here: .*"),
    "2 CPUs": (".*", "it needs two CPUs and only one is usable"),
    "2 busy CPUs": (".*", "it keeps two CPUs busy and may not use that much"),
    "3 CPUs": (r"queues:live\..*", "it needs three CPUs, for two producers and .*"),
    "13 CPUs": ("queues:own_cpus", "it needs 13 CPUs, one for each worker, and .*"),
    "pinning": (".*", "this system does not allow pinning to a CPU: .*"),
    "memfd": (".*", "(.* )?no memfd: .*"),
    "/dev/shm": (
        r"shm-locks:.*|wakeups:named_semaphore\..*|field:.*(py_queue|pool|iceoryx2).*"
        r"|bulk:(.*file.*|python\.(queue|fresh|reused))",
        r"(it needs \d+ MiB free in )?/dev/shm( cannot hold .*| has no room .*)?"
        "|named_semaphore is refused here: .*",
    ),
    "/tmp": (".*", "there is no space for its temporary files"),
    "fine clock": (".*", "this machine's clock is too coarse, with steps of .*"),
    "large buffers": (
        r"sockets:size\.(udp|unix_datagram)\.\d{5,}|encoding:buffer\..*\d{6,}",
        r"the largest (\w+ message here|buffer) is \d+ bytes",
    ),
    "page tricks": (
        r"bulk:(pages\.huge|.*(vmsplice|readv).*)",
        r"the kernel gave it few huge pages, or none|\w+ is refused here: .*",
    ),
    "peers": ("field:.*(tachyon|iceoryx2|zeromq|grpc).*", "it needs --set peers=all"),
    "audit": ("field:audit", "it needs --set audit=yes"),
}
CALLS = {"io_uring": "syscall(425, 2, bytes(120))", "ptrace": "ptrace(0, 0, 0, 0)"}


def lacking(chapter):
    """What this machine lacks, found without asking the experiment."""
    trials = {it: [it, *words] for it, words in chapter.optional_tools.items()}
    for name, call in CALLS.items():
        code = f"import ctypes; assert ctypes.CDLL(None).{call} >= 0; print('works')"
        trials[name] = [sys.executable, "-c", code]
    lacks = {name for name, trial in trials.items() if not ask(*trial)}
    lacks |= {f"{it} CPUs" for it in (2, 3, 13) if len(machine.usable_cpus()) < it}
    return (
        lacks
        | {"large buffers", "page tricks", "peers", "audit"}
        | ({"2 busy CPUs"} if "2 CPUs" in lacks else set())
    )


def excuse(case, reason, lacks):
    fits = (it for it in lacks if all(map(re.fullmatch, SKIPS[it], (case, reason))))
    return next(fits, None)


def check_counts(chapter, edition, taken_away=()):
    """Each case gave its counts, or has an excuse. Returns the excuses used."""
    cases, lacks = (
        store.load(chapter, edition)["cases"],
        {*lacking(chapter), *taken_away},
    )
    skipped = {name: it["skipped"] for name, it in cases.items() if "skipped" in it}
    excuses = {
        (k, it): excuse(f"{chapter.slug}:{k}", it, lacks) for k, it in skipped.items()
    }
    assert store.failures({"cases": cases}) == {}
    assert [skip for skip, it in excuses.items() if not it] == []
    values = summaries.load(chapter, edition)["values"]
    for name, count in COUNTS[chapter.slug].items():
        if not any(name.startswith(f"{it}.") for it in skipped):
            assert values[name]["value"] == count, name
    return set(excuses.values())
