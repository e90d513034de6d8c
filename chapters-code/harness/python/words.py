"""Atomic words and futexes for the labs in Python, which has neither of its own.

A word is 32 bits, unsigned. Every operation on it is sequentially consistent.
"""

import ctypes
import mmap
import platform

SEQ_CST = 5
FUTEX = {"x86_64": 202}.get(platform.machine(), 98)  # the system call's number
WAIT, WAKE, REQUEUE, EVERYONE = 0, 1, 3, 2**31 - 1

_atomic = ctypes.CDLL("libatomic.so.1")  # it comes with GCC
_load, _store, _compare_exchange = (
    _atomic[f"__atomic_{it}_4"] for it in ("load", "store", "compare_exchange")
)
_load.restype = ctypes.c_uint32
_syscall = ctypes.CDLL(None).syscall


class Word:
    def __init__(self, memory: mmap.mmap, offset: int) -> None:
        self._at = ctypes.byref(ctypes.c_uint32.from_buffer(memory, offset))

    def load(self) -> int:
        return int(_load(self._at, SEQ_CST))

    def store(self, value: int) -> None:
        """It keeps the value modulo 2**32."""
        _store(self._at, ctypes.c_uint32(value), SEQ_CST)

    def compare_exchange(self, old: int, new: int) -> bool:
        """In one indivisible step, stores `new` if it holds `old`. Says if it did."""
        expected, value = ctypes.byref(ctypes.c_uint32(old)), ctypes.c_uint32(new)
        return bool(_compare_exchange(self._at, expected, value, SEQ_CST, SEQ_CST) & 1)

    def wait(self, expected: int, seconds: float) -> None:
        """A system call: sleeps for up to that long, unless the value has changed.

        It can also return for no reason.
        """
        timeout = (ctypes.c_long * 2)(*divmod(int(seconds * 1e9), 10**9))
        _syscall(FUTEX, self._at, WAIT, ctypes.c_uint32(expected), timeout)

    def wake(self) -> int:
        """A system call: wakes whoever is asleep on this word. Returns how many."""
        return int(_syscall(FUTEX, self._at, WAKE, EVERYONE))

    def sleepers(self) -> int:
        """Counts them without waking them, by moving them to where they are."""
        everyone = ctypes.c_long(EVERYONE)
        return int(_syscall(FUTEX, self._at, REQUEUE, 0, everyone, self._at))
