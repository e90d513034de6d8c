"""`ipcbook notebook`: opens the reader's copy of a chapter's notebook in JupyterLab."""

import os
from urllib.parse import quote

from ..workspace import environment, processes
from ..workspace.chapters import Chapter
from ..workspace.console import say
from ..workspace.project import ROOT, TOOLS, Problem, shown
from .student_files import create_once

LOCK = "requirements-notebook.lock"


def variables() -> dict[str, str]:
    """Jupyter's own files stay in the project, and its kernels can import `ipcbook`."""
    home = TOOLS / "jupyter"
    return os.environ | {
        "PYTHONPATH": str(ROOT / "scripts" / "src"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "IPYTHONDIR": str(home / "ipython"),
        "MPLCONFIGDIR": str(TOOLS / "matplotlib"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }


def open_notebook(chapter: Chapter, browser: bool) -> int:
    if not (original := chapter.folder / "notebook.ipynb").exists():
        raise Problem(f"the chapter {chapter.slug} has no notebook")
    environment.install(LOCK)
    copy = chapter.folder / "work" / original.name
    create_once(copy, original.read_bytes())
    say(f"Your copy is {shown(copy)}. Save it, then press Ctrl-C here to finish.")
    command = [str(environment.PYTHON), "-m", "jupyterlab", "--ip=127.0.0.1"]
    command += [
        f"--ServerApp.root_dir={ROOT}",
        # Or the address that it prints opens whichever notebook was open last.
        f"--LabApp.default_url=/lab/tree/{quote(shown(copy))}",
        "--ServerApp.allow_root=True",  # as in a container
        # Nothing here needs the network.
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command += [] if browser else ["--no-browser"]
    return processes.run(command, env=variables())
