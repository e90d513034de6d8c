import shutil
import uuid

import pytest

from ipcbook import tools
from ipcbook.project import ROOT

tools.extend_path()
NOT_IN_A_CLONE = shutil.ignore_patterns("target", "work", "__pycache__")


def copy_project(to):
    """The project as a fresh clone has it, but sharing this one's installed tools."""
    for name in ("book", "chapters-code", "scripts"):
        shutil.copytree(ROOT / name, to / name, ignore=NOT_IN_A_CLONE)
    for name in ("published", "reference"):
        shutil.copytree(ROOT / "data" / name, to / "data" / name)
    for name in ("diagrams", "reference"):
        shutil.copytree(ROOT / "figures" / name, to / "figures" / name)
    for path in [*ROOT.glob("*.toml"), *ROOT.glob("*.lock")]:
        shutil.copy(path, to)
    for name in (".venv", ".tools"):
        (to / name).symlink_to(ROOT / name)
    return to


@pytest.fixture
def clone(tmp_path):
    return copy_project(tmp_path / "a clone")


@pytest.fixture(scope="module")
def shared_clone(tmp_path_factory):
    return copy_project(tmp_path_factory.mktemp("clone"))


@pytest.fixture
def edition():
    """A name for runs in the real project, where the experiments are already built."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    yield name
    for folder in ("data", "figures"):
        shutil.rmtree(ROOT / folder / name, ignore_errors=True)
