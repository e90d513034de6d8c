"""`ipcbook predict`: a reader's guesses, kept to be set beside the measurement."""

import sys
from pathlib import Path
from typing import Any

from ..analysis import parsing
from ..analysis.formatting import write
from ..measuring.store import is_number
from ..workspace.chapters import Chapter
from ..workspace.project import COMMAND, REFERENCE, Json, Problem, unknown
from . import student_files

PARSERS = {
    "ns": (parsing.time, "14us"),
    "per_s": (parsing.rate, "50k/s"),
    "bytes": (parsing.size, "4KiB"),
    "ratio": (parsing.ratio, "3x"),
    "fraction": (parsing.fraction, "40%"),
    "count": (parsing.count, "12"),
}


def questions(chapter: Chapter) -> dict[str, Json]:
    """For each of the chapter's headline values, a `question` and a `unit`."""
    return dict(chapter.spec.get("predict", {}))


def path(chapter: Chapter, edition: str) -> Path:
    return chapter.result_path(edition).with_name("predictions.json")


def load(chapter: Chapter, edition: str) -> dict[str, Json]:
    guesses = student_files.read(path(chapter, edition)).get("guesses", {})
    if not isinstance(guesses, dict) or not all(map(is_guess, guesses.values())):
        raise student_files.damaged(path(chapter, edition))
    return guesses


def is_guess(guess: Any) -> bool:
    match guess:
        case {"value": value, "before_run": bool()}:
            numbers: list[Any] = [value, guess.get("later", 0)]
            return all(is_number(it) and it >= 0 for it in numbers)
    return False


def predict(chapter: Chapter, edition: str, words: list[str]) -> None:
    if edition == REFERENCE:
        raise Problem("predictions belong in an edition of your own")
    asked, guesses = questions(chapter), load(chapter, edition)
    if words or not sys.stdin.isatty():
        made = _from_words(words, asked)
    else:
        made = _from_prompts(asked)
    before_run = not chapter.result_path(edition).exists()
    for name, value in made.items():
        # Once the answer has been seen, deleting the result does not unsee it.
        earlier = guesses.get(name, {"before_run": True})
        blind = before_run and earlier["before_run"] and "later" not in earlier
        if "value" in earlier and earlier["before_run"] and not blind:
            guesses[name] = earlier | {"later": value}
        else:
            guesses[name] = {"value": value, "before_run": blind}
    if made:
        student_files.write(path(chapter, edition), {"guesses": guesses})
    for number, (name, it) in enumerate(asked.items(), start=1):
        guess = guesses.get(name)
        said = _in_words(guess, it["unit"]) if guess else "none yet"
        print(f"{number}. {it['question']}\n   Your guess: {said}")
    examples = " ".join(PARSERS[it["unit"]][1] for it in asked.values())
    where = f"predict {chapter.slug} {examples}" if not made else f"run {chapter.slug}"
    print(f"{'Now' if made else 'Answer in this form'}: {COMMAND} {where}")


def _in_words(guess: Json, unit: str) -> str:
    words = write(guess["value"], unit)
    if "later" in guess:
        return f"{words} (changed to {write(guess['later'], unit)} after the run)"
    return words if guess["before_run"] else f"{words} (after the run)"


def _from_words(words: list[str], asked: dict[str, Json]) -> dict[str, float]:
    """Guesses in the questions' order, or as NUMBER=GUESS or NAME=GUESS."""
    names, guesses = list(asked), list[str]()
    for word in words:  # unquoted, `14 us` arrives as two words
        if guesses and not any(map(str.isdigit, word)) and "=" not in word:
            guesses[-1] += word
        else:
            guesses.append(word)
    if len(guesses) > len(names):
        raise Problem(f"there are {len(names)} questions and {len(guesses)} guesses")
    by_key = {str(n): it for n, it in enumerate(names, start=1)}
    by_key |= {it: it for it in names}
    made = {}
    for place, guess in enumerate(guesses, start=1):
        key, _, text = guess.rpartition("=")
        if (name := by_key.get(key or str(place))) is None:
            raise unknown("question", key, by_key)
        try:
            made[name] = _parse(text, asked[name])
        except Problem as problem:
            raise Problem(f"question {names.index(name) + 1}: {problem}") from None
    return made


def _parse(text: str, question: Json) -> float:
    if not is_number(amount := PARSERS[question["unit"]][0](text)):
        raise Problem(f"{text!r} is too large")
    return amount


def _from_prompts(asked: dict[str, Json]) -> dict[str, float]:
    made = {}
    for name, it in asked.items():
        while name not in made:
            try:
                form = PARSERS[it["unit"]][1]
                if not (text := input(f"{it['question']} (like {form}) ").strip()):
                    break
                made[name] = _parse(text, it)
            except Problem as problem:
                print(problem)
            except EOFError:
                return made
    return made


def compared(chapter: Chapter, edition: str, summary: Json) -> list[list[str]]:
    """For each guess: the question, the guess, the measurement, and how far apart."""
    rows = []
    for name, guess in load(chapter, edition).items():
        if question := questions(chapter).get(name):
            guessed = _in_words(guess, question["unit"])
            measured = summary["values"].get(name)
            how = how_far(guess["value"], measured["value"]) if measured else ""
            found = (
                write(measured["value"], question["unit"])
                if measured
                else "not measured"
            )
            rows.append([question["question"], guessed, found, how])
    return rows


def how_far(guess: float, measured: float) -> str:
    if abs(guess - measured) <= 0.25 * abs(measured):
        return "close"
    side = "high" if guess > measured else "low"
    least, most = sorted((guess, measured))
    return f"{write(most / least, 'ratio')} too {side}" if least > 0 else f"too {side}"
