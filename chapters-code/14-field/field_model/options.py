"""The ways to carry a call, as the report and `ipcbook advise` name them."""

from typing import NamedTuple

from .forecast import Workload


class Option(NamedTuple):
    """One of the experiment's candidates."""

    label: str
    client: str
    waits: str  # "spins", "sleeps", or "in process"
    failure: str = ""  # the case in which its transport's failures were tried
    extra: bool = False  # whether it is installed only on request


OPTIONS = {
    "ring": Option("Our ring, spinning", "native", "spins", "ring_sleep"),
    "tachyon": Option("Tachyon, spinning", "native", "spins", "tachyon_sleep"),
    "iceoryx2": Option("iceoryx2, spinning", "native", "spins", "iceoryx2_sleep"),
    "ring_sleep": Option("Our ring", "native", "sleeps", "ring_sleep"),
    "tachyon_sleep": Option("Tachyon", "native", "sleeps", "tachyon_sleep"),
    "iceoryx2_sleep": Option("iceoryx2", "native", "sleeps", "iceoryx2_sleep"),
    "pipe": Option("Named pipes", "native", "sleeps", "pipe"),
    "unix": Option("Unix socket", "native", "sleeps", "unix"),
    "tcp": Option("TCP", "native", "sleeps", "tcp"),
    "batched": Option("Unix socket, batched", "native", "sleeps", "unix"),
    "pool": Option("Shared buffers", "native", "sleeps", "pool"),
    "zeromq": Option("ZeroMQ", "native", "sleeps", "zeromq"),
    "call": Option("In process", "native", "in process"),
    "py_ring": Option("Our ring, spinning", "python", "spins", "ring_sleep"),
    "py_iceoryx2": Option("iceoryx2, spinning", "python", "spins", "iceoryx2_sleep"),
    "py_ring_sleep": Option("Our ring", "python", "sleeps", "ring_sleep"),
    "py_unix": Option("Unix socket", "python", "sleeps", "unix"),
    "py_batched": Option("Unix socket, batched", "python", "sleeps", "unix"),
    "py_pool": Option("Shared buffers", "python", "sleeps", "pool"),
    "py_pipe": Option("multiprocessing.Pipe", "python", "sleeps", "py_pipe"),
    "py_queue": Option("multiprocessing.Queue", "python", "sleeps", "py_queue"),
    "py_zeromq": Option("ZeroMQ", "python", "sleeps", "zeromq"),
    "py_grpc": Option("gRPC", "python", "sleeps", "py_grpc"),
    "py_http": Option("HTTP with JSON", "python", "sleeps", "py_http"),
    "py_call": Option("In process", "python", "in process"),
}
OPTIONS |= {
    name: it._replace(extra=True)
    for name, it in OPTIONS.items()
    if it.label.startswith(("Tachyon", "iceoryx2", "ZeroMQ", "gRPC"))
}


# Those whose two languages can talk to each other.
BILINGUAL = ("ring", "ring_sleep", "unix", "batched", "pool", "call")


def twin(name: str) -> str:
    return name.removeprefix("py_") if name.startswith("py_") else f"py_{name}"


def unsuitable(name: str, load: Workload, mixed: bool) -> str:
    """Why this option cannot be offered for the workload, if it cannot."""
    bare, alone = name.removeprefix("py_"), load.for_one_worker().depth == 1
    if mixed and bare not in BILINGUAL:
        return "we have no way to run it between two languages"
    if bare == "batched" and alone:
        return "it needs several calls in flight; see --depth"
    if bare in ("grpc", "http") and (load.one_way or not alone):
        return "it was measured only with one call at a time, and a reply to each"
    return ""
