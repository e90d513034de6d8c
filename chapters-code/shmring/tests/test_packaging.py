"""Installing it for C and for Python, and the examples in its manual."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[1]
ROOT = LIBRARY.parents[1]


def run(*command, **options):
    return subprocess.run(
        command, check=True, timeout=900, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.fixture(scope="module")
def prefix(built, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run(
        "make",
        "-C",
        LIBRARY / "c",
        "-o",
        "all",
        "install",
        f"PREFIX={prefix}",
        f"CARGO_TARGET_DIR={built.parent}",
    )
    return prefix


@pytest.mark.skipif(
    not (shutil.which("pkg-config") and shutil.which("make")),
    reason="it needs pkg-config and make",
)
@pytest.mark.parametrize("source", ["test.c", "test_connections.c", "test_host.c"])
def test_a_c_program_builds_against_the_installed_library(prefix, tmp_path, source):
    found = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "shmring", env=found))
    shutil.copy(LIBRARY / "c" / source, tmp_path)
    run("cc", source, "-Wall", "-Wextra", "-Werror", "-pthread", *flags, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)


def test_the_header_declares_all_that_the_library_exports(built):
    declared = re.findall(r"\b(shmring_\w+)\(", (LIBRARY / "c/shmring.h").read_text())
    exported = re.findall(r" T (\w+)", run("nm", "-D", built / "libshmring_c.so"))
    assert sorted(declared) == sorted(exported)


def test_pip_installs_it_with_stubs_and_the_examples_run(tmp_path):
    # Its own build folder, because maturin's settings would make cargo start again.
    cargo = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target/wheel")}
    cargo["CARGO_PROFILE_RELEASE_OPT_LEVEL"] = "0"
    pip, offline = [sys.executable, "-m", "pip"], ["--no-index", "--no-deps"]
    run(
        *pip,
        "wheel",
        *offline,
        "--no-build-isolation",
        LIBRARY / "python",
        cwd=tmp_path,
        env=cargo,
    )
    (wheel,) = tmp_path.glob("shmring-*-abi3-*.whl")
    run(*pip, "install", *offline, "--target=site", wheel, cwd=tmp_path)
    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": "site"}}

    for page in (LIBRARY / "README.md", ROOT / "book/appendix/shmring.md"):
        examples = re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))
        assert examples
        for example in examples:
            (tmp_path / "example.py").write_text(example, "utf-8")
            printed = re.findall(r"print\(.*  # (.*)", example)
            assert (
                run(sys.executable, "example.py", **installed).splitlines() == printed
            )
            run(sys.executable, "-m", "mypy", "example.py", **installed)

    stubs = (tmp_path / "site/shmring/__init__.pyi").read_text("utf-8")
    names = """import shmring
for name in shmring.__all__:
    it = getattr(shmring, name)
    ours = isinstance(it, type) and it.__module__ == "shmring"
    print(name, *(m for m in dir(it) if ours and m[0] != "_"))"""
    for name in run(sys.executable, "-c", names, **installed).split():
        assert re.search(rf"(class|def|as) {name}\b|\b{name}:", stubs), name
