"""`ipcbook submit`: a student's work in one file."""

import json
from datetime import UTC, datetime
from pathlib import Path

from ..analysis import summaries
from ..measuring import store
from ..workspace import chapters
from ..workspace.chapters import Chapter
from ..workspace.project import REFERENCE, Json, Problem, replace_file, shown
from . import labs, predictions
from .labs import Lab
from .submissions import FORMAT, KIND, LARGEST_FILE, clean_label


def submit(label: str, edition: str, output: Path | None) -> None:
    if edition == REFERENCE:
        raise Problem("the reference is not your work; submit an edition of your own")
    try:
        label = clean_label(label)
    except ValueError as fault:
        raise Problem(str(fault)) from None
    work = {
        it.slug: found for it in chapters.every() if (found := _gather(it, edition))
    }
    lines = [
        f"{slug}: {words}"
        for slug, found in work.items()
        for key, words in (("result", "a run"), ("guesses", "predictions"))
        if key in found
    ]
    answers: dict[str, Json] = {}
    for lab in labs.every():
        if lab.work.exists() or lab.record_path.exists():
            answer, outcome = _answer(lab)
            answers.setdefault(lab.name, {})[lab.language] = answer
            lines.append(f"{lab.name}: the lab in {lab.language} ({outcome})")
            if "task" not in lab.spec:  # where format 1 had it
                record = {it: answer[it] for it in ("passed", "checks", "hints")}
                work.setdefault(lab.slug, {})["lab"] = record
    if not lines:
        raise Problem("there is nothing to submit yet: predict, run or try a lab first")
    when = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    head = {"kind": KIND, "format": FORMAT, "label": label, "submitted": when}
    text = json.dumps(head | {"chapters": work, "labs": answers}, separators=(",", ":"))
    if len(text) >= LARGEST_FILE:
        raise Problem("it would be over 16 MiB; run the chapters with fewer launches")
    output = output or Path("submission.json")
    if output.exists() and not _is_ours(output):
        raise Problem(f"{output} exists and is not a submission; give another --output")
    replace_file(output, text + "\n")
    print("\n".join(f"  {it}" for it in lines))
    print(f"Wrote {output}, with the label {label!r}.")
    print("It describes this machine, and holds your lab files as they are now.")


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return KIND.encode() in file.read(100)


def _gather(chapter: Chapter, edition: str) -> Json:
    found: Json = {}
    if chapter.result_path(edition).exists():
        result = store.load(chapter, edition)
        summary = summaries.summarise(chapter, edition)
        for key in filter(result["settings"].get, chapter.file_settings):
            result["settings"][key] = "a file"  # even its name might name someone
        headlines = filter(summary["values"].get, predictions.questions(chapter))
        found["result"] = result
        found["values"] = {it: summary["values"][it]["value"] for it in headlines}
        found["claims"] = summaries.verdicts(summary)
    if guesses := predictions.load(chapter, edition):
        found["guesses"] = guesses
    return found


def _answer(lab: Lab) -> tuple[Json, str]:
    """A pass belongs to the code that earned it."""
    record = lab.record()
    if not lab.work.exists():
        return record | {"passed": False}, f"{shown(lab.work)} is missing"
    if lab.work.stat().st_size > labs.LARGEST_CODE:
        raise Problem(f"{shown(lab.work)} is larger than a lab may be (256 KiB)")
    digest = labs.digest(code := lab.work.read_bytes())
    record["code"] = code.decode(errors="surrogateescape")
    if record.pop("code_digest", digest) != digest:
        return record | {"passed": False}, "changed since its last check"
    return record, "passed" if record["passed"] else "not passed"
