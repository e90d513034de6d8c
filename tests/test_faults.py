"""A run that goes wrong says why, keeps earlier results, and leaves nothing behind."""

import os
import signal
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from ipcbook.project import ROOT
from support import add_edition, command, marked, wait_for


@pytest.fixture
def running(edition, tmp_path):
    """Starts a long run of the pipes chapter, and yields once it has a peer."""

    @contextmanager
    def running(*options):
        earlier = add_edition(ROOT, edition)
        before, mark = earlier.read_bytes(), uuid.uuid4().hex
        words = [
            "run",
            "pipes",
            "--edition",
            edition,
            "--set",
            "trips=200000",
            *options,
        ]
        with subprocess.Popen(
            command(*words),
            env=os.environ | {"IPCBOOK_TEST": mark, "TMPDIR": str(tmp_path)},
            stderr=subprocess.PIPE,
            text=True,
            # A test started in the background would otherwise pass on "ignore Ctrl-C".
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as runner:
            try:
                yield runner, wait_for(lambda: peer(mark), seconds=900)
                wait_for(lambda: not marked(mark), seconds=20)
            finally:
                runner.kill()
        assert earlier.read_bytes() == before
        assert list(earlier.parent.iterdir()) == [earlier]
        assert list(tmp_path.iterdir()) == []

    return running


def peer(mark):
    return next((pid for pid, line in marked(mark).items() if "--peer" in line), None)


def last_words(runner):
    said = runner.communicate(timeout=60)[1]
    assert "Traceback" not in said
    return said.splitlines()[-1]


def test_a_peer_that_dies(running):
    with running() as (runner, pid):
        os.kill(pid, signal.SIGKILL)
        message = last_words(runner)
        assert "case same_cpu" in message and "the peer" in message
        assert runner.returncode == 1


def test_a_peer_that_answers_wrongly(running):
    with running() as (runner, pid):
        with open(f"/proc/{pid}/fd/1", "wb") as replies:
            replies.write(b"this is not the reply you wanted")
        assert "the peer answered wrongly" in last_words(runner)
        assert runner.returncode == 1


def test_a_peer_that_hangs(running):
    with running("--set", "deadline=8") as (runner, pid):
        os.kill(pid, signal.SIGSTOP)
        assert "no answer within 8 s" in last_words(runner)


def test_ctrl_c(running):
    with running() as (runner, _):
        runner.send_signal(signal.SIGINT)
        assert "Interrupted" in last_words(runner)
        assert runner.returncode == 130


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_a_runner_that_is_killed(running, fatal):
    with running() as (runner, pid):
        os.kill(pid, signal.SIGSTOP)  # so that nothing can end merely by finishing
        runner.send_signal(fatal)
        assert runner.wait(timeout=20) == -fatal


@pytest.mark.parametrize(
    ("chapter", "setting", "role"),
    [("shm-locks", "trips=1000000", "Answer"), ("ticks", "messages=5000000", "socket")],
)
def test_killing_the_runner_leaves_no_segment_and_no_python(
    edition, chapter, setting, role
):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    mark, before = uuid.uuid4().hex, set(Path("/dev/shm").glob("ipcbook-*"))
    words = command("run", chapter, "--edition", edition, "--set", setting)
    with subprocess.Popen(words, env=os.environ | {"IPCBOOK_TEST": mark}) as runner:
        try:
            wait_for(lambda: any(role in it for it in marked(mark).values()), 900)
        finally:
            runner.kill()
    wait_for(lambda: not marked(mark), seconds=20)
    assert set(Path("/dev/shm").glob("ipcbook-*")) <= before
