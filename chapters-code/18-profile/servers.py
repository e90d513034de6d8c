"""Redis and PostgreSQL, started for one launch, with a password that only it knows."""

import glob
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bookkit import launch

PROGRAMS = Path(__file__).with_name("programs")
BATCH = 16
QUERY = """\\set account random(1, 100000)
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
"""
TRANSACTION = f"BEGIN;\n{QUERY * (BATCH - 2)}END;\n"
PIPELINED = f"\\startpipeline\n{TRANSACTION}\\endpipeline\n"


class Client(NamedTuple):
    command: Callable[[str], list[str]]  # for "slow", or for the name of a change
    seconds: Callable[[str], float] = float  # from what it printed


def tool(name: str) -> str:
    """Debian keeps PostgreSQL's programs off the path."""
    folders = [*os.get_exec_path(), *glob.glob("/usr/lib/postgresql/*/bin")]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise launch.Unavailable(f"{name} is not installed")
    return found


def _password() -> str:
    return launch.once("password", lambda: secrets.token_hex().encode()).decode()


def _free_port() -> str:
    try:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.create_connection(listener.getsockname()).close()
            return str(listener.getsockname()[1])
    except OSError as why:
        raise launch.Unavailable(f"there is no loopback: {why}") from None


@contextmanager
def _serving(command: list[str], ready: bytes) -> Iterator[None]:
    """Its log goes to a file, as a pipe would be one more channel."""
    log = launch.scratch / "log"
    with log.open("wb") as file:
        server = subprocess.Popen(command, cwd=launch.scratch, stdout=file, stderr=file)
    try:
        while ready not in log.read_bytes().lower():
            if server.poll() is not None:
                raise OSError(f"the server ended: {log.read_text()[-300:]}")
            time.sleep(0.005)
        yield
    finally:
        server.terminate()
        server.wait()


@contextmanager
def redis() -> Iterator[Client]:
    server, port = tool("redis-server"), _free_port()
    os.environ["REDISCLI_AUTH"] = _password()
    (launch.scratch / "redis.conf").write_text(
        f'bind 127.0.0.1\nport {port}\nunixsocket redis\nsave ""\n'
        f"requirepass {_password()}\n"
    )

    def command(change: str) -> list[str]:
        address = launch.scratch / "redis" if change == "unix" else port
        words = [
            address,
            launch.settings["requests"],
            BATCH if change == "batch" else 1,
        ]
        return [sys.executable, *map(str, [PROGRAMS / "loader.py", *words])]

    with _serving([server, "redis.conf"], b"ready to accept"):
        yield Client(command)


@contextmanager
def postgres() -> Iterator[Client]:
    pgbench, server, port = tool("pgbench"), tool("postgres"), _free_port()
    data, transactions = (
        launch.shared / "postgres",
        launch.settings["transactions"],
    )
    os.environ |= {"PGPASSWORD": _password(), "PGPORT": port, "PGUSER": "reader"}
    os.environ |= {"PGDATABASE": "postgres", "PGSSLMODE": "disable", "LC_ALL": "C"}
    os.environ["PGGSSENCMODE"] = "disable"
    if not data.exists():
        options = ["--username=reader", "--auth=scram-sha-256", "--no-sync"]
        _quietly(
            tool("initdb"), *options, f"--pwfile={launch.shared}/password", str(data)
        )

    def command(change: str) -> list[str]:
        script = launch.scratch / f"{change}.sql"
        script.write_text(PIPELINED if change == "batch" else TRANSACTION)
        host = launch.scratch if change == "unix" else "127.0.0.1"
        options = [
            "--no-vacuum",
            "--protocol=prepared",
            f"--transactions={transactions}",
        ]
        return [pgbench, *options, f"--host={host}", f"--file={script}"]

    def seconds(printed: str) -> float:
        (rate,) = re.findall(r"tps = ([\d.]+) \(without", printed)
        # The profiler cannot tell logging in from the rest, so we count it too.
        (login,) = re.findall(r"connection time = ([\d.]+) ms", printed)
        return float(transactions / float(rate) + float(login) / 1000)

    def fill() -> bytes:
        return _quietly(pgbench, "--initialize", f"--host={launch.scratch}")

    # With these, it leaves nothing in /dev/shm even if it is killed.
    options = ["-c", "dynamic_shared_memory_type=mmap", "-c", "autovacuum=off"]
    where = ["-h", "127.0.0.1", "-k", str(launch.scratch), "-D", str(data)]
    with _serving([server, *options, *where], b"ready to accept connections"):
        launch.once("filled", fill)
        yield Client(command, seconds)


def _quietly(*command: str) -> bytes:
    done = subprocess.run(command, capture_output=True)
    if b"No space left" in done.stderr:
        raise launch.Unavailable("there is no space for its temporary files")
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace")[-300:])
    return done.stdout


@contextmanager
def camera() -> Iterator[Client]:
    """It needs no server."""

    def command(change: str) -> list[str]:
        way = "bytes" if change == "slow" else change
        words = [way, launch.settings["frames"], launch.settings["bytes"]]
        return [sys.executable, *map(str, [PROGRAMS / "camera.py", *words])]

    yield Client(command)


SERVERS = {"redis": redis, "postgres": postgres, "camera": camera}
