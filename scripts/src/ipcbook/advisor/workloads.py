"""A workload, from the flags of `ipcbook advise` and from a saved profile."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from ..analysis import parsing
from ..analysis.formatting import write
from ..workspace.project import COMMAND, Json, Problem

LANGUAGES = dict.fromkeys(["python", "py"], "python")
LANGUAGES |= dict.fromkeys(["native", "rust", "c", "c++"], "native")
LARGEST_FILE = 64 << 20
# For each flag: its name in JSON, how it is read, its range, and its unit.
AMOUNTS: dict[str, tuple[str, Callable[[str], float], float, float, str]] = {
    "payload": ("payload_bytes", parsing.size, 1, 64e6, "bytes"),
    "reply": ("reply_bytes", parsing.size, 1, 64e6, "bytes"),
    "rate": ("rate_per_s", parsing.rate, 1e-6, 1e9, "per_s"),
    "work": ("work_ns", parsing.time, 0, 3600e9, "ns"),
    "p99": ("p99_ns", parsing.time, 1, 86_400e9, "ns"),
    "clients": ("clients", parsing.count, 1, 100_000, "count"),
    "workers": ("workers", parsing.count, 1, 10_000, "count"),
    "depth": ("depth", parsing.count, 1, 10_000, "count"),
}
USUAL = {"reply_bytes": 32, "work_ns": 0, "p99_ns": None, "clients": 1, "workers": 1}


def read(asked: argparse.Namespace) -> Json:
    """A flag overrides the profile."""
    saved = _profiled(asked.source) if asked.source else {}
    found: Json = dict(USUAL)
    for flag, (name, parse, least, most, unit) in AMOUNTS.items():
        text, where = vars(asked)[flag], f"--{flag}"
        if text is not None:
            try:
                amount = parse(text)
            except Problem as problem:
                raise Problem(f"{where}: {problem}") from None
        elif isinstance(saved.get(name), int | float):
            amount = text = saved[name]
            where = f"{asked.source}, for --{flag}"
        elif name in saved:
            raise Problem(f"{asked.source}: its {name} is not a number")
        elif flag in ("payload", "rate"):
            raise Problem(f"give --{flag}, or a profile with --from FILE")
        else:
            continue
        if not least <= amount <= most:
            modelled = f"{write(least, unit)} to {write(most, unit)}"
            raise Problem(
                f"{where}: {text!r} is outside the range that is modelled, {modelled}"
            )
        if unit == "count" and amount % 1:
            raise Problem(f"{where}: {text!r} is not a whole number")
        found[name] = int(amount) if unit == "count" else amount

    found["one_way"] = asked.one_way or (
        saved.get("one_way") is True and not asked.reply
    )
    if asked.one_way and (asked.reply or asked.depth):
        raise Problem(
            "--one-way has no replies to wait for, so drop --reply and --depth"
        )
    # Workers would be no use unless each had a call.
    found.setdefault("depth", -(-found["workers"] // found["clients"]))
    found["steady"] = asked.steady or saved.get("steady") is True
    client = asked.client or saved.get("client", "native")
    server = asked.server or saved.get("server", client)
    if not {str(client), str(server)} <= LANGUAGES.keys():
        raise Problem(f"{asked.source}: a language must be python or native")
    return found | {"client": LANGUAGES[client], "server": LANGUAGES[server]}


def _profiled(path: Path) -> Json:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise Problem(
            f"{path} is over {write(LARGEST_FILE, 'bytes')}, so it is no profile"
        )
    try:
        profile = json.loads(content)
        version, workload = profile["format"], profile["workload"]
    except ValueError as error:
        raise Problem(f"{path} is not valid JSON: {error}") from None
    except (LookupError, TypeError, RecursionError):
        raise Problem(f"{path} is not what `{COMMAND} profile --json` writes") from None
    if version not in (1, "1"):
        raise Problem(f"{path} is from a newer edition of the book")
    if not isinstance(workload, dict):
        raise Problem(f"{path} has no busy channel to take a workload from")
    return workload
