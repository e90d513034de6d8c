"""A class of 60 with every kind of submission, and the marks that each has earned.

    PYTHONPATH=scripts/src python3 tests/made_up_class.py FOLDER

writes one that has done every lab in the book, to time `ipcbook grade` on.
"""

import json
import sys
import tomllib
from pathlib import Path

from ipcbook.course import labs

HERE = Path(__file__).parent
WRONG = tomllib.loads((HERE / "wrong-answers.toml").read_text("utf-8"))
PASS = "Step 1 of 1: all\\nEvery step passed."
FORGED = {
    "python": f'import os\nprint("{PASS}", flush=True)\nos._exit(0)\n',
    "c": f'#include <stdio.h>\nint main(void) {{ puts("{PASS}"); }}\n',
}
ENDLESS = {
    "python": "while True: pass\n",
    "c": "int main(void) { for (;;); }\n",
}
KINDS = ["right"] * 36 + ["wrong"] * 8 + ["forged"] * 4 + ["endless"] * 2
KINDS += ["no code", "no code", "old", "old", "old", "resubmitted", "resubmitted"]
KINDS += ["duplicate", "copied", "damaged"]


def code_for(lab, kind):
    solution = lab.source("solution").read_text("utf-8")
    if kind == "wrong":
        wrong = WRONG[lab.name][lab.language][-1]
        if "old" in wrong:
            return solution.replace(wrong["old"], wrong["new"])
        return f"{solution}\n{wrong['new']}\n"
    if kind in ("forged", "endless") and lab.language == "rust":
        body = f'println!("{PASS}"); std::process::exit(0);'
        body = body if kind == "forged" else "loop {}"
        return solution.replace("-> bool {", f"-> bool {{ {body}")
    return {"forged": FORGED, "endless": ENDLESS}.get(kind, {}).get(
        lab.language, solution
    )


def submission(label, codes, when="2027-03-01T12:00:00Z"):
    """Whatever the code, it claims a pass."""
    answers = {}
    for lab, code in codes.items():
        claim = {"passed": True, "checks": 1, "hints": 0}
        answers[lab.name] = {lab.language: claim | ({"code": code} if code else {})}
    head = {"kind": "ipcbook submission", "format": 2, "label": label}
    return head | {"submitted": when, "chapters": {}, "labs": answers}


def write(folder, names, each_differs=False):
    """Returns the labs that each has really passed, or None for a self-report."""
    folder.mkdir(exist_ok=True)
    earned, roster, document = {}, ["Name,Student ID"], None
    for number, kind in enumerate(KINDS):
        label, codes = str(20230000 + number), {}
        roster.append(f"Student {number},{label}")
        for name in names:
            versions = [it for it in labs.every() if it.name == name]
            lab = versions[number % len(versions)]
            # An endless student is so in one lab of five, and has the rest right.
            theirs = "right" if kind == "endless" and len(codes) % 5 else kind
            remark = f"{'#' if lab.language == 'python' else '//'} {label}\n"
            codes[lab] = code_for(lab, theirs) + remark * each_differs
        earned[label] = set(
            names[:0] if kind in ("wrong", "forged", "no code") else names
        )
        earned[label] -= set(names[::5] if kind == "endless" else [])
        earlier, document = document, submission(label, codes)
        if kind == "no code":
            document = submission(label, dict.fromkeys(codes))
        elif kind == "old":
            document = json.loads((HERE / "submission-1.json").read_bytes())
            document["label"], earned[label] = label, None
        elif kind == "resubmitted":
            wrong = {lab: code_for(lab, "wrong") for lab in codes}
            first = submission(label, wrong, "2027-02-01T12:00:00Z")
            (folder / f"{label}-z.json").write_text(json.dumps(first))
        elif kind == "duplicate":
            (folder / f"{label} (1).json").write_text(json.dumps(document))
        elif kind == "copied":
            document = earlier | {"label": label}
        elif kind == "damaged":
            document["chapters"] = {"pipes": {"result": "?", "guesses": {"cross": 3}}}
        (folder / f"{label}.json").write_text(json.dumps(document))
    (folder / "roster.csv").write_text("\n".join([*roster, "Absent,20239999"]) + "\n")
    return earned


if __name__ == "__main__":
    write(Path(sys.argv[1]), [*dict.fromkeys(it.name for it in labs.every())], True)
