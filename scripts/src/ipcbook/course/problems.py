"""`ipcbook problems`: a chapter's `problems.toml`, with numbers drawn from a seed.

The page's own first exercise is one of the same problems, with the book's numbers.
"""

import math
import random
import re
from collections.abc import Callable

from ..analysis.formatting import write
from ..workspace.chapters import Chapter, read_toml
from ..workspace.console import paragraph
from ..workspace.project import Json, Problem

NAMES: Json = {"us": 10**3, "ms": 10**6, "sec": 10**9, "KiB": 2**10, "MiB": 2**20}
NAMES |= {"log": math.log, "log2": math.log2, "sqrt": math.sqrt}
# Rounded first, so that a whole number is not pushed over by a float's last digit.
NAMES |= {"ceil": lambda it: math.ceil(round(it, 9))}
NAMES |= {"floor": lambda it: math.floor(round(it, 9))}


def of(chapter: Chapter) -> dict[str, Json]:
    if not (path := chapter.folder / "problems.toml").exists():
        raise Problem(f"the chapter {chapter.slug} has no problems")
    return read_toml(path)


def numbers(problem: Json, draw: random.Random | None = None) -> Json:
    """What is given, and all that follows from it. Without `draw`, the book's own."""
    known = dict(NAMES)
    for name, (ours, low, high, step) in problem["given"].items():
        steps = round((high - low) / step)
        known[name] = low + step * draw.randint(0, steps) if draw else ours
    exec(problem.get("working", ""), known)
    return known


def fill(text: str, known: Json, mark: Callable[[str], str] = str) -> str:
    """Replaces each `{expression}`, or `{expression:unit}`, by its value."""

    def value(blank: re.Match[str]) -> str:
        return mark(write(eval(blank[1], known), blank[2] or "count"))

    return re.sub(r"\{([^{}:]+):?(\w*)\}", value, " ".join(text.split()))


def show(chapter: Chapter, seed: str, answers: bool) -> None:
    """The sheet does not give its seed, from which anyone could get the answers."""
    problems = of(chapter)
    print(f"# Problems on chapter {chapter.number}: {chapter.spec['title']}")
    for number, (name, problem) in enumerate(problems.items(), start=1):
        known = numbers(problem, random.Random(f"{chapter.slug} {name} {seed.strip()}"))
        print()
        paragraph(fill(problem["question"], known), f"{number}. ")
        if answers:
            print()
            paragraph(f"**Answer.** {fill(problem['answer'], known)}", "   ")
