"""`ipcbook build` and `ipcbook serve`."""

import os
import re
import socket

from ..analysis import summaries
from ..workspace import chapters, processes, toolchain
from ..workspace.console import say
from ..workspace.project import (
    COMMAND,
    LOCAL,
    REFERENCE,
    ROOT,
    Problem,
    nearby,
    require_edition,
)

EDITION_VARIABLE = "IPCBOOK_EDITION"


def build(edition: str, quietly: bool = False) -> None:
    environment = _prepare(edition)
    status, output = processes.capture(["mdbook", "build"], env=environment)
    if ours := re.findall(r"^error: (.*)", output, re.MULTILINE):
        raise Problem("\nerror: ".join(ours))
    # mdBook only warns of some faults, such as an HTML tag left open.
    faults = re.findall(r"(?:WARN|ERROR)(?!.*was built against mdbook)", output)
    if status != 0 or faults:
        say(output.strip())
        raise Problem("mdBook found fault with the book; its own account is above")
    where = nearby(ROOT / "target/book")
    if not quietly:
        print(f"The book is in {where}. Open index.html, or use `{COMMAND} serve`.")


def serve(edition: str, port: int) -> int:
    if not 0 < port < 2**16:
        raise Problem(f"--port takes a number from 1 to 65535, not {port}")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise Problem(f"port {port}: {cause}; choose another with --port") from None
    command = ["mdbook", "serve", "--hostname", "127.0.0.1", "--port", str(port)]
    # A folder of its own, so that a build does not pull the pages from under it.
    command += ["--dest-dir", f"target/serve-{port}"]
    return processes.run(command, env=_prepare(edition))


def _prepare(edition: str) -> dict[str, str]:
    if edition != LOCAL:
        require_edition(edition)
    contents = (ROOT / "book" / "SUMMARY.md").read_text("utf-8")
    for page in sorted(ROOT.glob("book/[0-9][0-9]-*.md")):
        if page.name not in contents:
            raise Problem(f"book/SUMMARY.md does not list {page.name}")
    for chapter in chapters.every():
        saved = edition != REFERENCE and chapter.result_path(edition).exists()
        if saved and not summaries.load(chapter, edition):
            summaries.save(chapter, edition)
    toolchain.install_book_tools()
    return {**os.environ, EDITION_VARIABLE: edition, "NO_COLOR": "1"}
