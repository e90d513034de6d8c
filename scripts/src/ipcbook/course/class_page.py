"""A class's machines side by side, on a page that needs no network or script."""

import re
import statistics
import textwrap
from collections import Counter
from html import escape

from ..analysis import markup, summaries
from ..analysis.charts import Axis, Chart, Point
from ..analysis.formatting import write
from ..workspace.chapters import Chapter
from ..workspace.project import REFERENCE, Json
from . import predictions
from .inbox import Student
from .submissions import VERDICTS, Run, Work

COLOURS = dict(zip(VERDICTS, ("#009e73", "#d55e00", "#8c8c8c", "#d0d0d0"), strict=True))
NO_REFERENCE: Json = {"values": {}, "claims": {}}
AXES = {"ns": "time", "ratio": "ratio", "fraction": "share", "bytes": "size"}
AXES |= {"per_s": "rate", "bytes_per_s": "throughput", "count": "number"}
MOST_CPUS, FAR = 8, 20
STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 46em; margin: auto; padding: 1em }
svg { width: 100%; max-width: 580px; height: auto }
figure, details { margin: 1.5em 0 }
figcaption { font-weight: 600 }
.note { font-size: 0.85em; margin: 0.2em 0 }
li, .note { overflow-wrap: anywhere }
.table-wrapper { overflow-x: auto }
table { border-collapse: collapse; font-size: 0.85em }
td, th { padding: 0.3em 0.4em; border-bottom: 1px solid #ddd; text-align: left }
.bar { display: flex; height: 0.5em }
"""


def render(
    students: list[Student], notes: list[tuple[str, str]], known: list[Chapter]
) -> str:
    body = [
        "<h1>The class's machines</h1>",
        f"<p>From {len(students)} submissions, all self-reported. A run that two "
        "handed in is drawn once, and a partial one is only listed. Quick runs are "
        "included, so some of the spread is theirs.</p>",
    ]
    for chapter in known:
        slug, title = chapter.slug, escape(chapter.spec["title"])
        work = {
            it.work.label: it.work.chapters[slug]
            for it in students
            if slug in it.work.chapters
        }
        if not any(it.run or it.guesses for it in work.values()):
            continue
        reference = summaries.load(chapter, REFERENCE) or NO_REFERENCE
        questions = predictions.questions(chapter)
        whole = {
            it.run.digest: (label, it.run, it)
            for label, it in reversed(work.items())
            if it.run and not it.run.partial
        }
        body += [
            f"<h2>{chapter.number}. {title}</h2>",
            f"<p>Runs: {len(whole)}.</p>",
            *(
                _figure(slug, *it, [*work.values()], [*whole.values()], reference)
                for it in questions.items()
            ),
            markup.folded("Who measured what", _table(work, questions)),
            _claims([it for _, _, it in whole.values()], reference) if whole else "",
        ]
    if notes:
        items = "".join(f"<li>{escape(name)}: {escape(it)}.</li>" for name, it in notes)
        body.append(f"<h2>Files to look at</h2><ul>{items}</ul>")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>The class's machines</title><style>{STYLE}</style>"
        f"<main>{chr(10).join(body)}</main></html>\n"
    )


def _machine(run: Run) -> str:
    return re.split(" w/ | with ", run.cpu)[0] + " (VM)" * run.virtual


def _figure(
    slug: str,
    name: str,
    question: Json,
    work: list[Work],
    runs: list[tuple[str, Run, Work]],
    reference: Json,
) -> str:
    unit, common = question["unit"], Counter(_machine(it) for _, it, _ in runs)
    named = [it for it, _ in common.most_common(MOST_CPUS)]
    guesses = (it.guesses[name] for it in work if name in it.guesses)
    # Each mark is a row, a series, a value and whose it is.
    marks = [
        ("Guesses", "guess", it["value"], "a guess")
        for it in guesses
        if it["before_run"]
    ]
    for label, run, it in sorted(runs, key=lambda it: -common[_machine(it[1])]):
        row = _machine(run) if _machine(run) in named else "Other processors"
        series = "disturbed run" if run.disturbed else "run"
        marks += [(row, series, it.values[name], label)] if name in it.values else []
    if ours := reference["values"].get(name):
        marks.append(("The reference", "run", ours["value"], "the reference"))
    if not marks:
        return ""
    middle = statistics.median_low(it[2] for it in marks)
    low, high = (middle / FAR, middle * FAR) if middle > 0 else (-FAR, FAR)
    drawn = [it for it in marks if low <= it[2] <= high or it[2] == middle]
    rows = list(dict.fromkeys(it[0] for it in drawn))
    # matplotlib would take the text between two dollar signs for a formula.
    titles = [textwrap.fill(it, 24).replace("$", r"\$") for it in rows]
    chart = Chart("swarm", Axis(AXES[unit], unit, log=middle > 1e-9), titles)
    chart.series = {"run": [], "guess": [], "disturbed run": []}
    for place, (row, series, value, _) in enumerate(drawn):
        # A row is spread a little up and down, so that its dots do not hide each other.
        at = rows.index(row) + 0.25 * (place % 5 / 2 - 1)
        chart.series[series].append(Point(at, value, value, value))
    for row in rows:
        values = [it[2] for it in marks if it[0] == row]
        median = write(statistics.median(values), unit)
        chart.alt.append(f"{row}: {len(values)}, with a median of {median}")
    far = [f"{it[3]}, {write(it[2], unit)}" for it in marks if it not in drawn]
    notes = [f"Off the scale: {'; '.join(far)}."] if far else []
    svg = summaries.drawn(question["question"], chart)
    return markup.figure(svg, f"{slug}-{name}", question["question"], notes)


def _table(work: dict[str, Work], questions: dict[str, Json]) -> str:
    rows = [["Label", "CPU", "Run", *(it["question"] for it in questions.values())]]
    for label, (run, values, _, _) in work.items():
        if run:
            kind = run.size + ", partial" * run.partial + ", disturbed" * run.disturbed
            found = (
                write(values[name], it["unit"]) if name in values else ""
                for name, it in questions.items()
            )
            rows.append([label, _machine(run), kind, *found])
    return markup.facts(rows)


def _claims(work: list[Work], reference: Json) -> str:
    lines = ""
    for name, claim in reference["claims"].items():
        counts = Counter(it.claims.get(name) for it in work)
        bar = "".join(
            f'<span style="flex: {counts[it]}; background: {COLOURS[it]}"></span>'
            for it in VERDICTS
        )
        cells = "".join(f"<td>{counts[it]}</td>" for it in VERDICTS)
        words = f'{escape(claim["sentence"])}<div class="bar">{bar}</div>'
        lines += f"<tr><td>{words}</td>{cells}</tr>"
    head = "".join(
        f'<th style="border-bottom: 4px solid {COLOURS[it]}">{it}</th>'
        for it in VERDICTS
    )
    return f"<table><tr><th>Claim</th>{head}</tr>{lines}</table>"
