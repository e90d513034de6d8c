"""Landlock: Linux's way for an ordinary process to give up rights, for good.

A process that has done so also cannot trace, or look into, one that has not.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every processor
SET_SECUREBITS, SET_NO_NEW_PRIVS = 28, 38
READ = 0b1101  # run a file, read a file, list a folder
READ_AND_WRITE_A_FILE = 0b110
TCP_CONNECT, SIGNALS_AND_ABSTRACT_SOCKETS = 0b10, 0b11
COMPLETE = 6  # the version that came with Linux 6.12, and has all that we ask for

libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """0 if this kernel has none."""
    if sys.platform != "linux":
        return 0
    return max(int(libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1)), 0)


def ruleset(readable: Iterable[str], writable: str) -> int:
    """Denies all else that this kernel's Landlock can."""
    known = version()
    files = 2 ** {1: 13, 2: 14}.get(known, 15) - 1
    network = TCP_CONNECT if known >= 4 else 0
    scopes = SIGNALS_AND_ABSTRACT_SOCKETS if known >= COMPLETE else 0
    denied = struct.pack("QQQ", files, network, scopes)
    rules = _call(CREATE_RULESET, denied, ctypes.c_size_t(len(denied)), 0)
    allowed = dict.fromkeys(filter(os.path.isdir, readable), READ) | {writable: files}
    for device in ("null", "zero", "urandom"):
        allowed[f"/dev/{device}"] = READ_AND_WRITE_A_FILE
    for path, rights in allowed.items():
        place = os.open(path, os.O_PATH)
        _call(ADD_RULE, rules, 1, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    return rules


def restrict(rules: int) -> None:
    one, zero = ctypes.c_ulong(1), ctypes.c_ulong(0)
    libc.prctl(SET_SECUREBITS, one)  # root's next program gets none of root's powers
    libc.prctl(SET_NO_NEW_PRIVS, one, zero, zero, zero)
    _call(RESTRICT_SELF, rules, 0)


def _call(*arguments: object) -> int:
    if (result := int(libc.syscall(*arguments))) < 0:
        raise OSError(ctypes.get_errno(), "Landlock refused")
    return result
