"""Makes slides and a typeset book from the built pages, with Quarto."""

from ...workspace import environment
from ...workspace.chapters import Chapter
from .. import site
from . import quarto

LOCK = "requirements-print.lock"


def typeset(edition: str) -> None:
    _prepare(edition)
    from . import pdf

    pdf.build()


def lectures(chosen: list[Chapter], edition: str) -> None:
    _prepare(edition)
    from . import slides

    for chapter in chosen:
        slides.build(chapter, edition)


def _prepare(edition: str) -> None:
    quarto.command()  # if it is missing, say so before the wait
    site.build(edition, quietly=True)
    environment.install(LOCK)
    environment.use()
