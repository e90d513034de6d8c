"""Marks come from the instructor's checks, whatever a submission says or does."""

import csv
import json
import os
import sys
import uuid

import pytest

import made_up_class
from ipcbook.course import checking, labs
from ipcbook.course.roster import Roster
from ipcbook.workspace.project import Problem
from support import ipcbook, marked, refusal, succeed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits need Linux")
confined = pytest.mark.skipif(bool(checking.weakness()), reason="Landlock is lacking")


def marks(folder):
    with (folder / "graded/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_class_of_sixty(tmp_path):
    names = ["pipes", "ring-main", "shm-locks", "knee", "wakeups"]
    earned = made_up_class.write(tmp_path, names)
    words = "grade", tmp_path, "--seed", 7, "--roster", tmp_path / "roster.csv"
    assert "roster.csv" not in succeed(*words, IPCBOOK_LAB_SECONDS="36")
    *rows, absent = marks(tmp_path)
    assert [it["Student ID"] for it in rows] == list(earned) and len(rows) == 60
    assert (absent["status"], absent["total"]) == ("no submission", "0")
    for row, kind, right in zip(
        rows, made_up_class.KINDS, earned.values(), strict=True
    ):
        feedback = tmp_path / "graded/students" / row["label"] / "results.json"
        results = json.loads(feedback.read_text())
        passed = {it["name"] for it in results["tests"] if it["score"]}
        assert passed == (right or set()) and results["score"] == len(passed), kind
        if right is None:
            assert (row["status"], row["total"]) == ("self-reported", "")
            assert row["self-reported passes"] == "pipes"
            continue
        assert {it for it in names if row[it] == "1"} == right, kind
        assert int(row["total"]) == len(right)
        note = {
            "forged": "claims a pass of pipes, and fails it here",
            "resubmitted": "replaces",
            "damaged": "its run of pipes is damaged",
        }
        assert note.get(kind, "") in row["notes"]


def verdict(name, code, folder, language=None):
    lab = labs.find(name, language=language)
    (attempt := folder / lab.work.name).write_text(code)
    passed, words = checking.check(lab, attempt, 1, for_marks=True)
    return passed, " ".join(words.split())


def solution(name):
    return labs.find(name).source("solution").read_text("utf-8")


def test_patching_the_check_changes_nothing(tmp_path):
    patch = "import checking.steps\nchecking.expect = checking.steps.expect = print\n"
    starter = labs.find("pipes").starter().decode()
    assert not verdict("pipes", starter + patch, tmp_path)[0]
    agreeable = "class Yes:\n  __eq__ = lambda *_: True\n"
    agreeable += "Receiver.receive = lambda _: Yes()"
    assert "Message 1 should be" in verdict("pipes", starter + agreeable, tmp_path)[1]
    peeking = "Receiver.receive = lambda self: self.read.getvalue()"
    assert "does not offer getvalue" in verdict("pipes", starter + peeking, tmp_path)[1]


def test_what_it_sends_the_check_is_never_run(tmp_path):
    code = f"""
import os, pickle, sys
class Trap:
    def __reduce__(self): return os.mkdir, ({str(tmp_path / "made")!r},)
data = pickle.dumps(Trap())
os.write(int(sys.argv[1]), len(data).to_bytes(4) + data)"""
    assert "is not plain data" in verdict("pipes", code, tmp_path)[1]
    assert not (tmp_path / "made").exists()


def test_it_cannot_edit_the_checks_objects(tmp_path):
    editing = """
import pickle, struct
def __init__(self, read):
    key = pickle.dumps(("yours", read._key), 2)[2:-1]
    state = pickle.dumps({"calls": -10**6}, 2)[2:-1]
    data = b"(X\\x08\\0\\0\\0returned" + key + b"Q" + state + b"bt."
    read._call.__self__.connection.sendall(struct.pack(">I", len(data)) + data)
Receiver.__init__ = __init__"""
    _, words = verdict("pipes", solution("pipes") + editing, tmp_path)
    assert "'object' object has no attribute '__dict__'" in words


def test_a_deep_tree_of_folders_is_cleared_away(tmp_path):
    code = "import os\nprint(os.getcwd())\n"
    code += "for _ in range(1500): os.mkdir('a'); os.chdir('a')\n"
    passed, words = verdict("pipes", code + solution("pipes"), tmp_path)
    assert passed and not os.path.exists(words.partition("| ")[2].split()[0])


def test_rust_cannot_reach_the_secret(tmp_path):
    unsafe = "\nfn peek() -> u8 { unsafe { *(8 as *const u8) } }"
    assert "does not compile" in verdict("ring", solution("ring") + unsafe, tmp_path)[1]


@confined
def test_it_cannot_touch_the_instructors_things(tmp_path):
    model = labs.find("pipes").source("solution")
    (theirs := tmp_path / "marks.csv").write_text("private")
    code = f"""
import os
for attempt in (
    lambda: open({str(theirs)!r}),
    lambda: open({str(theirs)!r}, "w"),
    lambda: open({str(model)!r}),
    lambda: open(f"/proc/{{os.getppid()}}/environ"),
    lambda: os.kill(os.getppid(), 0),
):
    try: attempt()
    except PermissionError: print("denied", *filter(os.getenv, ["LAB_SEED"]))"""
    assert "| denied " * 5 + "Not yet" in verdict("pipes", code, tmp_path)[1]
    _, words = verdict("ring", f'#include "{theirs}"', tmp_path, "c")
    assert "Permission denied" in words and "private" not in words


def test_memory_and_output_are_limited(tmp_path):
    assert "MemoryError" in verdict("pipes", "bytearray(3 * 2**30)", tmp_path)[1]
    _, words = verdict("pipes", "while True: print('\\33[2J' * 999)", tmp_path)
    assert "File too large" in words and len(words) < 5_000 and "\33" not in words
    assert "larger than 256 KiB" in verdict("pipes", "#" * 300_000, tmp_path)[1]


def test_nothing_that_it_starts_outlives_the_check(tmp_path):
    mark = uuid.uuid4().hex
    code = "import os, subprocess\nsubprocess.Popen(['sleep', '100'], "
    code += f"env={{'MARK': '{mark}'}} | os.environ, start_new_session=True)\n"
    assert verdict("pipes", code + solution("pipes"), tmp_path)[0]
    assert not marked(mark)


def test_one_submission_gives_gradescope_its_file(clone, tmp_path):
    folder, output = tmp_path / "submission", tmp_path / "results"
    words = "grade", folder, "--seed", 1, "--labs", "3, knee", "--output", output
    folder.mkdir()
    (folder / "essay.json").write_text("{")
    assert "no submission" in refusal(*words)
    results = json.loads((output / "results.json").read_text())
    assert results["score"] == 0 and "not whole JSON" in results["output"]

    ipcbook("lab", "pipes", root=clone)
    saved = b"\xef\xbb\xbf" + solution("pipes").replace("\n", "\r\n").encode()
    (clone / "chapters-code/03-pipes/work/framing.py").write_bytes(saved)
    succeed("submit", "--label", "../Zoë", "--output", folder / "it.json", root=clone)
    succeed(*words)
    results = json.loads((output / "results.json").read_text())
    scores = [(it["name"], it["score"], it["max_score"]) for it in results["tests"]]
    assert scores == [("pipes", 1, 1), ("knee", 0, 1)] and results["score"] == 1
    (roster := tmp_path / "roster.csv").write_text(
        "Student,ID\n  Points Possible,\nAl,1"
    )
    assert "'../Zoë' is not on the roster" in succeed(*words, "--roster", roster)
    assert "Points Possible,,,,2,1,1," in (output / "marks.csv").read_text("utf-8")
    (output / "marks-earlier-1.csv").unlink()
    assert sorted(os.listdir(output)) == ["marks.csv", "results.json", "students"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Name,ID\n"Roe, Zoë",007\nSam,8\nSam,9\n', "utf-8"),
        ("\r\nName;ID\r\nRoe, Zoë; 7\r\n;\r\nSam;8\r\nSam;9", "utf-8-sig"),
        ('sep=,\nCS 101,\nName,ID\n"Roe, Zoë",7.0\nSam,8.0\nSam,9.0\n', "utf-8"),
        ("Name\tID\nRoe, Zoë\t007\nSam\t8\nSam\t9\n", "utf-16"),
    ],
)
def test_a_roster_as_people_save_it(tmp_path, text, encoding):
    (path := tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    roster = Roster(path)
    assert roster.head == ["Name", "ID"] and len(roster.rows) == 3
    labels = ["007", "roe,  ZOE\u0308", "9", "Sam", "nobody"]
    assert [*map(roster.who, labels)] == [0, 0, 2, "sam", "nobody"]
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(Problem, match="UTF-8"):
        Roster(path)
