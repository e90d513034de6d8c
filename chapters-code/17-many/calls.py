"""Times one small call between two Python processes, through a framework."""

import socket
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter_ns as now
from time import process_time_ns as cpu

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))  # for bookkit

from bookkit import launch
from frameworks import FRAMEWORKS


def call(name: str = "raw", family: str = "unix") -> launch.Findings:
    """Starts a server, and calls it."""
    ours, theirs = socket.socketpair()
    with theirs:
        launch.start_peer(serve, name, family, theirs.fileno(), fds=[theirs.fileno()])
    server = Connection(ours.detach())
    place = FRAMEWORKS[name]().connect(server.recv())

    def cpu_of_both() -> int:
        server.send("your CPU time?")
        return int(server.recv()) + cpu()

    timed = launch.settings["calls"] // 20
    for count in (timed // 2, timed):  # the first lot warms up
        before, times = cpu_of_both(), []
        for number in range(count):
            start = now()
            reply = place(number, "ACME", 101.25, number % 100)
            times.append(now() - start)
            if reply != (number, 101.25 * (number % 100)):
                raise ValueError(f"reply {number} is wrong")
    return {"rtt": times, "cpu_ns": (cpu_of_both() - before) / timed}


def serve(name: str, family: str, fd: int) -> None:
    """The peer's part in `call`."""
    framework, client = FRAMEWORKS[name](), Connection(fd)
    address = ("127.0.0.1", 0) if family == "tcp" else str(launch.scratch / "socket")
    client.send(framework.serve(address))
    for _ in range(3):
        client.recv()
        client.send(cpu())


if __name__ == "__main__":
    launch.main(call, serve, name=FRAMEWORKS, family=["unix", "tcp"])
