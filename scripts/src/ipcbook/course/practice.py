"""`ipcbook lab`: the reader's copy of a lab, its check, and its hints."""

import random

from ..workspace import toolchain
from ..workspace.console import paragraph
from ..workspace.project import COMMAND, ROOT, nearby
from . import labs, student_files
from .checking import check
from .labs import Lab


def run(lab: Lab, hint: bool, solution: bool, seed: int | None) -> int:
    toolchain.require_a_usable_path(ROOT)
    seed = random.randrange(10**6) if seed is None else seed
    later = [it for it in labs.within(lab.home) if it.main > lab.main]
    kind = "Main lab" if lab.main else "Warm-up" if later else "Lab"
    number = lab.home.name[:2].lstrip("0")
    title = f"{kind} {number}" if number.isdigit() else "Project"
    print(f"{title}: {lab.spec['title']}\n", flush=True)
    if solution:
        passed, words = check(lab, model := lab.source("solution"), seed)
        print(f"{words}\nThat was the model solution, {nearby(model)}.")
        return 0 if passed else 1
    record = lab.record()
    if student_files.create_once(lab.work, lab.starter()):
        print(f"Your lab file is {nearby(lab.work)}.\nThe task is at the top of it.\n")
    if hint:
        record["hints"] = min(record["hints"] + 1, len(lab.spec["hints"]))
        for place, words in enumerate(lab.spec["hints"][: record["hints"]], start=1):
            paragraph(words, f"Hint {place} of {len(lab.spec['hints'])}: ")
        student_files.write(lab.record_path, record)
        return 1  # only a pass exits with 0
    with lab.work.open("rb") as file:
        record["code_digest"] = labs.digest(file.read(labs.LARGEST_CODE + 1))
    passed, words = check(lab, lab.work, seed)
    record |= {"passed": passed, "checks": record["checks"] + 1}
    student_files.write(lab.record_path, record | {"check_digest": lab.check_digest})
    print(words)
    if not passed:
        print(f"\nEdit {nearby(lab.work)}, and check again.")
        print(f"--hint gives a hint, and --seed {seed} gives the same inputs again.")
    elif later:
        print(f"\nNext is the main lab, “{later[0].spec['title']}”:")
        for it in later:
            language = f" --language {it.language}" * (it != later[0])
            print(f"  {COMMAND} lab {lab.slug} --main{language}")
    return 0 if passed else 1
