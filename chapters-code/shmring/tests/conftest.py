import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


@pytest.fixture(scope="session")
def built():
    for package in ("shmring-python", "shmring-c"):
        cargo = ["cargo", "build", "--release", "--locked", "-p", package, "--lib"]
        subprocess.run(cargo, cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


@pytest.fixture(scope="session")
def shmring(built, tmp_path_factory):
    """The one file, copied under its module's name as the first edition said to."""
    folder = tmp_path_factory.mktemp("module")
    shutil.copy(built / "libshmring_python.so", folder / "shmring.abi3.so")
    shutil.copy(HERE / "children.py", folder)
    sys.path.append(str(folder))
    return importlib.import_module("shmring")


@pytest.fixture(scope="session")
def children(shmring):
    return importlib.import_module("children")


@pytest.fixture
def pipe(shmring):
    ours, theirs = shmring.Pipe()
    with ours, theirs:
        yield ours, theirs


@pytest.fixture
def start():
    """Starts a child process, which is killed when the test ends."""
    started = []

    def start(target, *arguments, method="fork"):
        child = multiprocessing.get_context(method).Process(
            None, target, None, arguments
        )
        child.start()
        started.append(child)
        return child

    yield start
    for child in started:
        child.kill()
        child.join()


@pytest.fixture
def script(shmring):
    """Runs code in a Python of its own, after the words in `under`."""

    def script(code, *under, **options):
        path = os.environ | {"PYTHONPATH": str(Path(shmring.__file__).parent)}
        command = [*under, sys.executable, "-c", code]
        options |= {"capture_output": True, "text": True, "timeout": 120, "env": path}
        done = subprocess.run(command, **options)
        return done.stdout + done.stderr

    return script
