"""Runs a program as if we were not there."""

import ctypes
import os
import resource
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from signal import SIGCHLD, SIGCONT, SIGHUP, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU

# Ctrl-Z has to stop us along with the program, or the shell would not get control.
RELAYED = signal.valid_signals() - {
    SIGKILL,
    SIGSTOP,
    SIGTSTP,
    SIGTTIN,
    SIGTTOU,
    SIGCONT,
}
SET_PARENT_DEATH_SIGNAL, FROM_THE_KERNEL = 1, 0x80


def environment(library: str, table: str) -> dict[bytes, bytes]:
    """What we were given, before Python or the book changed it, and two more."""
    pairs = Path("/proc/self/environ").read_bytes().split(b"\0")
    given = dict(it.partition(b"=")[::2] for it in pairs if it)
    if " " in library or ":" in library:  # LD_PRELOAD would split it there
        library = f"/proc/{os.getpid()}/fd/{os.open(library, os.O_RDONLY)}"
    libraries = filter(None, [given.get(b"LD_PRELOAD"), os.fsencode(library)])
    return given | {
        b"LD_PRELOAD": b":".join(libraries),
        b"IPCBOOK_PROFILE": table.encode(),
    }


def run(
    command: list[str], variables: dict[bytes, bytes], inspect: Callable[[int], None]
) -> int:
    """Returns its status, or minus the signal that killed it."""
    prctl, before = (
        ctypes.CDLL(None).prctl,
        signal.pthread_sigmask(signal.SIG_BLOCK, RELAYED),
    )

    def prepare() -> None:
        prctl(SET_PARENT_DEATH_SIGNAL, SIGKILL)  # the one signal that we cannot pass on
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

    try:
        child = subprocess.Popen(
            command, env=variables, close_fds=False, preexec_fn=prepare
        )
        pause = 0.01
        while child.poll() is None:
            if not (news := signal.sigtimedwait(RELAYED, pause)):
                inspect(child.pid)
                pause = min(1.5 * pause, 1)
            elif _only_to_us(news, child.pid):
                child.send_signal(news.si_signo)
        while signal.sigtimedwait(RELAYED, 0):
            pass  # these were meant for it, and it has gone
        return child.returncode
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _only_to_us(news: signal.struct_siginfo, child: int) -> bool:
    if news.si_code == FROM_THE_KERNEL:  # Ctrl-C, say, which goes to the whole group
        return news.si_signo == SIGHUP and os.getsid(0) == os.getpid()
    return news.si_signo != SIGCHLD and news.si_pid != child


def end_as(status: int) -> int:
    """A shell treats death by a signal differently from any exit status."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # keep the program's core file
        if -status != SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status
