"""Problem sets, slides and the typeset book."""

import random
import re
import shutil
import subprocess
import tomllib

import pytest

from ipcbook.course import problems
from ipcbook.workspace.project import ROOT
from support import CHAPTERS, succeed

RIGHT = tomllib.loads((ROOT / "tests/right-answers.toml").read_text("utf-8"))
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda it: it.slug)


@each_chapter
def test_each_problem_has_the_right_answer(chapter):
    for name, problem in problems.of(chapter).items():
        answer = problems.fill(problem["answer"], problems.numbers(problem))
        assert all(it in answer for it in RIGHT[chapter.slug][name]), answer


@each_chapter
def test_every_seed_gives_a_sensible_set_of_its_own(chapter):
    def positive(number):
        assert not re.match(r"−|0( |%|×|$)", number), (name, known)
        return number

    sets = set()
    for seed in range(200):
        draw, questions = random.Random(seed), []
        for name, problem in problems.of(chapter).items():  # noqa: B007
            known = problems.numbers(problem, draw)
            questions.append(problems.fill(problem["question"], known, positive))
            assert "{" not in problems.fill(problem["answer"], known, positive)
        sets.add(tuple(questions))
    assert len(sets) >= 198


def test_a_sheet_repeats_and_keeps_its_secrets():
    sheet, again, other = (
        succeed("problems", 3, "--seed", it) for it in ("s-1", "s-1", 2)
    )
    assert sheet == again != other and "Answer" not in sheet and "s-1" not in sheet
    worked = succeed("problems", "pipes", "--seed", "s-1", "--answers")
    assert worked.count("**Answer.**") == 3
    assert all(it in worked for it in sheet.splitlines())


@pytest.mark.skipif(
    not (
        shutil.which("pdftotext") and any(map(shutil.which, ["quarto", "micromamba"]))
    ),
    reason="it needs Quarto and pdftotext",
)
def test_the_typeset_book(clone):
    succeed("build", "--pdf", root=clone)
    command = ["pdftotext", "-layout", clone / "target/book.pdf", "-"]
    pages = subprocess.check_output(command, encoding="utf-8").split("\f")
    contents = "".join(pages[:12])
    numbered = {it.split()[-1]: it for it in pages if it.strip()}
    for chapter in CHAPTERS:
        title = rf"{chapter.number}\s+{re.escape(chapter.spec['title'])}"
        page = re.search(rf"{title}\W+(\d+)", contents)[1]
        assert re.match(rf"\s*{title}\s+The experiment needs", numbered[page])
    whole = "".join(pages)
    assert "𝜌" in whole and "\\frac" not in whole  # noqa: RUF001
    assert whole.index("Marking note.") > whole.rindex("Recording the reference")
