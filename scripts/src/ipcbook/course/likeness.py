"""Finds the work that students have in common with each other, or with the book."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..workspace import chapters
from . import labs, submissions
from .submissions import Submission


def notes(every: list[Submission]) -> Iterator[list[str]]:
    """For each in turn. They cost no marks, as partners may share a machine."""
    owners = defaultdict[tuple[str, object], list[Submission]](list)
    for work in every:
        for mark in _marks(work):
            owners[mark].append(work)
    books: dict[tuple[str, object], str] = {
        (f"run of {it.slug}", submissions.reference(it)[1]): "the book's reference"
        for it in chapters.every()
    }
    for lab in labs.every():
        solution = _squeezed(lab.source("solution").read_bytes())
        books[f"code for {lab.name}", solution] = "the model solution"
    for work in every:
        alike = defaultdict[str, list[str]](list)
        for mark in _marks(work):
            first = [it.label for it in owners[mark][:4] if it is not work][:3]
            more = len(owners[mark]) - 1 - len(first)
            others = ", ".join(first) + f" and {more} more" * bool(more)
            if source := books.get(mark, others):
                alike[source].append(mark[0])
        yield [
            f"the same {_listed(what)} as {source}" for source, what in alike.items()
        ]


def _listed(things: list[str]) -> str:
    if "file" in things:
        return "file"
    before, phrase, rest = ", ".join(things).partition("code for ")  # say it just once
    return before + phrase + rest.replace("code for ", "")


def _marks(work: Submission) -> Iterator[tuple[str, object]]:
    """The things that two students would not have in common by chance."""
    yield "file", labs.digest(repr(work[1:]).encode())
    for slug, it in work.chapters.items():
        if it.run and it.run.digest:
            yield f"run of {slug}", it.run.digest
    for lab, answer in work.answers.items():
        code = _squeezed(answer.code or b"")
        given = _squeezed(lab.starter()), _squeezed(b"")
        if code not in given and not lab.spec.get("one_answer"):
            yield f"code for {lab.name}", code


def _squeezed(code: bytes) -> str:
    """A digest that takes no notice of comments or layout."""
    return labs.digest(re.sub(rb'(?s)""".*?"""|(#\s|//)[^\n]*|\s', b"", code))
