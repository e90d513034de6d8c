"""Every notebook runs from top to bottom, on the interface in the appendix."""

import json
import math
import re
import subprocess
import sys
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from ipcbook import api
from ipcbook.course import notebooks
from ipcbook.measuring import machine
from ipcbook.workspace.project import Problem
from support import CHAPTERS, command, shown, wait_for


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda it: it.slug)
def test_a_notebook_is_clean_and_runs(chapter):
    path = chapter.folder / "notebook.ipynb"
    for cell in json.loads(path.read_bytes())["cells"]:
        assert not cell.get("outputs") and not cell.get("execution_count")
    execute = [sys.executable, "-m", "nbconvert", "--to=notebook", "--execute"]
    execute += ["--stdout", path]
    variables = notebooks.variables()
    done = subprocess.run(execute, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    cells = [it for it in json.loads(done.stdout)["cells"] if it["cell_type"] == "code"]
    for cell in cells:
        red = [it for it in cell["outputs"] if it.get("name") == "stderr"]
        assert all("".join(it["text"]).startswith("warning: ") for it in red), red
        results = [it for it in cell["outputs"] if it not in red]
        assert results and "'{}'" not in str(results), cell["source"]
    assert "image/png" in done.stdout and "this run did not include" not in done.stdout


def test_the_interface_agrees_with_the_command_line():
    results, printed = api.load(3, "reference"), shown("pipes", "reference")
    assert results.value("cross") == pytest.approx(printed["values"]["cross"]["value"])
    assert len(results.samples("cross")) == printed["settings"]["launches"]
    events = sum(results.states()["all"].samples("same_cpu.events"))
    assert sum(results.histogram("same_cpu").values()) == events
    assert [*results.claims().values()] == [*printed["claims"].values()]
    sockets = api.load("sockets", "reference")
    assert math.isnan(sockets.value("size.udp.1200000.rtt_p50"))
    with pytest.raises(Problem, match=r"nearest: same_cpu\.rtt_p50"):
        results.value("same_cpu.rtt_p5")


def test_a_trial_takes_settings_and_saves_nothing():
    before = api.load("pipes").result
    trial = api.measure("pipes", only="size.same_cpu", launches=1, sizes=[7, 9])
    assert trial.sweep("size.same_cpu.{}.calls") == {7: 4, 9: 4}
    assert api.load("pipes").result == before
    with pytest.raises(Problem, match="whole runs"):
        api.measure("pipes", only="size", edition="mine")


def test_a_disturbed_trial_warns(monkeypatch, capsys):
    during = machine.during
    monkeypatch.setattr(machine, "during", lambda it: during(it | {"neighbours": 1.0}))
    api.measure("pipes", only="same_cpu", launches=1)
    assert "warning: other programs disturbed pipes" in capsys.readouterr().err


def fetched(url):
    with suppress(OSError):  # it prints its address just before it listens
        return build_opener(ProxyHandler({})).open(url, timeout=60).read()


def test_the_command_serves_a_working_copy_and_keeps_it(clone):
    copy = clone / "chapters-code/03-pipes/work/notebook.ipynb"
    copy.parent.mkdir()
    copy.write_text("mine")
    words = command("notebook", "pipes", "--no-browser", root=clone)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            announcement = r"(http://127\.0\.0\.1:\d+)/(\S*)(\?token=\w+)"
            found = (re.search(announcement, it) for it in server.stderr)
            address, path, token = next(filter(None, found)).groups()
            url = f"{address}/files/{copy.relative_to(clone)}{token}"
            assert wait_for(lambda: fetched(url)) == b"mine"
            assert path == f"lab/tree/{copy.relative_to(clone)}"
        finally:
            server.kill()
