"""The book is sound, and each kind of fault in it is caught."""

import re
import subprocess

import pytest

from ipcbook import summaries
from ipcbook.page import Page
from ipcbook.preprocessor import expand
from ipcbook.project import ROOT
from ipcbook.report import NOT_IN_RUN
from proofreading import dead_links, typed_measurements
from support import CHAPTERS, add_edition, ipcbook, refusal, succeed

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda it: it.slug)
PAGES = [*sorted(ROOT.glob("book/**/*.md")), ROOT / "README.md"]


def append(path, text):
    path.write_text(path.read_text("utf-8") + text, "utf-8")


def plain_mdbook(root):
    subprocess.run(["mdbook", "build"], cwd=root, check=True, capture_output=True)
    return (root / "target/book/03-pipes.html").read_text("utf-8")


def sentence_value(page, name):
    return re.search(rf'<span class="value" title="{name};[^>]*>([^<]*)<', page)[1]


def slow_machine(result):
    result["machine"]["cpu"] = "Abacus"
    metrics = result["cases"]["same_cpu"]["metrics"]
    metrics["rtt_p50_ns"] = [7e9] * len(metrics["rtt_p50_ns"])


@each_chapter
def test_the_reference_is_what_its_samples_give(chapter):
    files = summaries.render(chapter, "reference")
    for path, text in files.items():
        assert path.read_text("utf-8") == text, f"{path} is stale: run `ipcbook report`"
    assert set(ROOT.glob(f"figures/reference/{chapter.slug}/*")) <= set(files)


@each_chapter
def test_the_report_names_only_what_was_measured(chapter):
    assert NOT_IN_RUN not in chapter.summary_path("reference").read_text("utf-8")
    summary = summaries.load(chapter, "reference")
    assert NOT_IN_RUN not in expand(
        (ROOT / "book" / f"{chapter.folder.name}.md")
        .read_text("utf-8")
        .replace("$", ""),
        Page(chapter.folder.name, "reference"),
    )
    assert (summary["size"], summary["code"]["modified"]) == ("default", False)


@each_chapter
def test_the_page_shows_all_that_the_report_makes(chapter):
    page = (ROOT / "book" / f"{chapter.folder.name}.md").read_text("utf-8")
    summary = summaries.load(chapter, "reference")
    for kind in ("claim", "table", "figure"):
        assert set(re.findall(rf"\{{\{{#{kind} (\w+)", page)) == set(
            summary[f"{kind}s"]
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_no_measurement_is_typed(page):
    assert typed_measurements(page.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "prose",
    [
        "It takes 6.2 µs.",
        "It takes 6us, or so",
        "about 1,200\nnanoseconds",
        "**14** ms",
        "3x faster",
        "a 40% saving",
        "at 2.5 GB/s",
        "some 5 M/s",
        r"$h = 3\,\mu\text{s}$",
    ],
)
def test_a_typed_measurement_is_caught(prose):
    assert typed_measurements(prose)
    assert not typed_measurements("{{#const 40 ms}} and `5 ns` in x86, chapter 3 says")


def test_no_link_is_dead(clone):
    succeed("build", root=clone)
    assert dead_links(clone / "target/book") == []
    for page in set(clone.glob("book/**/*.md")) - {clone / "book/SUMMARY.md"}:
        assert (
            (clone / "target" / page.relative_to(clone)).with_suffix(".html").exists()
        )
    links = re.findall(r"\]\((?!http)(.*?)\)", (ROOT / "README.md").read_text("utf-8"))
    assert links and all((ROOT / link).exists() for link in links)


def test_a_dead_link_is_caught(clone):
    append(
        clone / "book/preface.md", "\n[a](gone.md) [b](03-pipes.md#gone) ![c](c.png)\n"
    )
    succeed("build", root=clone)
    dead = {it for it in dead_links(clone / "target/book") if it.startswith("preface")}
    assert len(dead) == 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("{{#listing src/gone.rs}}", "no file chapters-code/03-pipes/src/gone.rs"),
        (
            "{{#listing src/link.rs gone}}",
            "anchor in chapters-code/03-pipes/src/link.rs",
        ),
        ("{{#include gone.rs}}", "no directive 'include'"),
        ("{{#value same_cpu.rtt_men}}", "nearest: same_cpu.rtt_mean"),
        ("{{#value}}", "missing a required argument"),
        ("{{#value same_cpu.rtt_mean}", "malformed"),
        ("{{#table gone}}", "no table 'gone'"),
        ("{{#published kernel-tax gone}}", "no figure from kernel-tax"),
        (r"$\frac{1}{$", "formula does not parse"),
        ("$$\n\\nonsense\n$$", "formula does not parse"),
    ],
)
def test_a_fault_in_a_page_fails_the_build(clone, fault, message):
    append(clone / "book/03-pipes.md", f"\n{fault}\n")
    line = refusal("build", root=clone)
    assert "book/03-pipes.md" in line and message in line


def test_a_tag_left_open_fails_the_build(clone):
    append(clone / "book/preface.md", "\n<details>\n\nNever closed.\n")
    assert ipcbook("build", root=clone).returncode == 1


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("data/reference/pipes/result.json", '"events": [', '"trips": ['),
        ("data/reference/pipes/summary.json", '"value": ', '"value": 1'),
        ("figures/reference/pipes/tails.svg", "round trip", "one way"),
        ("chapters-code/03-pipes/report.py", "exactly=4", "exactly=5"),
    ],
)
def test_a_stale_summary_or_figure_fails_the_build(clone, path, old, new):
    text = (clone / path).read_text("utf-8")
    (clone / path).write_text(text.replace(old, new, 1), "utf-8")
    assert "stale" in refusal("build", root=clone)
    succeed("report", "pipes", root=clone)
    succeed("build", root=clone)


def test_plain_mdbook_shows_the_reference_and_then_the_readers_run(clone):
    before = plain_mdbook(clone)
    assert "<strong>reference machine</strong>" in before and "yours:" not in before

    add_edition(clone, "local", change=slow_machine)
    assert "Your own results are out of date" in plain_mdbook(clone)

    succeed("report", "--edition", "local", root=clone)
    after = plain_mdbook(clone)
    assert "<strong>your run</strong>" in after
    assert sentence_value(after, "same_cpu.rtt_p50") == "7 s"
    table = re.search(r"A round trip over pipes.*?</table>", after, re.DOTALL)[0]
    for side_by_side in ("7 s", sentence_value(before, "same_cpu.rtt_p50"), "6.24 µs"):
        assert side_by_side in table
    assert "Measured on: Abacus" in after and "figure from the reference" in after
    assert re.search(r'class="claim fails" id="claim-two_cpus_are_slower"', after)
    other = (clone / "target/book/04-sockets.html").read_text("utf-8")
    assert "<strong>reference machine</strong>" in other


def test_the_words_in_a_result_stay_text(clone):
    words = "<script>alert(1)</script> *a* [b](c) {{#gone}} $"

    def hostile(result):
        result["machine"]["cpu"] = words
        result["cases"]["cross_cpu"] = {"method": words, "skipped": words}

    add_edition(clone, "local", change=hostile)
    succeed("build", root=clone)
    page = (clone / "target/book/03-pipes.html").read_text("utf-8")
    text = re.sub(r'title="[^"]*"', "", page)
    assert "<script>alert" not in text and "<em>a</em>" not in text
    assert "&lt;script&gt;alert(1)&lt;/script&gt; *a* [b](c)" in text
    assert "[not measured]" in text and "untestable" in text
