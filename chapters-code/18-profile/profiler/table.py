"""The memory that the profiled processes write. `preload/src/table.rs` explains it."""

import mmap
import os
from collections.abc import Iterator
from ctypes import Structure, c_char, c_uint64, sizeof
from typing import Any

KINDS = ("other", "pipe", "fifo", "unix", "tcp", "udp")
MOST_ENDS, MOST_EVENTS = 1 << 15, 1 << 18


def words(names: str) -> list[tuple[str, Any]]:
    return [(name, c_uint64) for name in names.split()]


class Flow(Structure):
    _fields_ = words("calls empty bytes largest inside_ns delivery_ns cpu_ns")


class Reading(Structure):
    _fields_ = words("at_ns cpu_ns")


class End(Structure):
    _fields_ = (
        ("reads", Flow),
        ("writes", Flow),
        *words("pid inode kind id peer rendezvous peer_port local nagle"),
        *words("first_ns last_ns first_write_ns"),
        ("earliest", Reading),
        ("latest", Reading),
        *words("owed owed_since_ns assembling_ns overlap_ns"),
        *words("turns last_wrote probed backlogs"),
        ("name", c_char * 32),
        ("path", c_char * 112),
    )


class Program(Structure):
    _fields_ = (
        *words("started failed loaded"),
        ("name", c_char * 32),
        ("path", c_char * 256),
    )


class Event(Structure):
    _fields_ = words("end thread wrote bytes start_ns stop_ns")


class Table(Structure):
    _fields_ = (
        ("magic", c_char * 8),
        *words("tracing events_begun uncounted"),
        ("end_keys", c_uint64 * MOST_ENDS),
        ("ends", End * MOST_ENDS),
        ("program_keys", c_uint64 * 1024),
        ("programs", Program * 1024),
        ("sent_at", c_uint64 * (1 << 16)),
        ("events", Event * MOST_EVENTS),
    )


def create(tracing: bool) -> tuple[Table, str]:
    """The table, and a path to it. It has no name to remove, however we end."""
    fd = os.memfd_create("ipcbook-profile")
    os.ftruncate(fd, sizeof(Table))  # a page takes no memory until it is touched
    table = Table.from_buffer(mmap.mmap(fd, 0))
    table.magic, table.tracing = b"ipcbook1", tracing
    return table, f"/proc/{os.getpid()}/fd/{fd}"


def in_use(keys: Any, rows: Any) -> Iterator[Any]:
    """Copies, since a process that was left running may still be writing."""
    return (type(rows[n]).from_buffer_copy(rows[n]) for n, it in enumerate(keys) if it)


def text(name: bytes) -> str:
    """A program chooses its own name, and must not send commands to the terminal."""
    return "".join(it if it.isprintable() else "?" for it in os.fsdecode(name))
