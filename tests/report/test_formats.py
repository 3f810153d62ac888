import csv
import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rsclf import run_benchmark
from rsclf.analysis.findings import Findings
from rsclf.report.build import write_report
from rsclf.report.document import Bullets, Column, Document, Entry, Section, Table
from rsclf.report.formats import latex, markdown
from rsclf.support.text import (
    message,
    printable,
)
from tests.report.scenarios import HOSTILE, hostile_run

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run = hostile_run(tmp_path_factory.mktemp("parent") / "run")
    write_report(Findings(run))
    return run.path


def texts(source):
    """The text of each cell, heading and paragraph. It fails on any markup within one."""
    inlines = [token for token in PARSER.parse(source) if token.type == "inline"]
    assert {child.type for token in inlines for child in token.children} == {"text"}
    return ["".join(child.content for child in token.children) for token in inlines]


@given(
    st.sampled_from([*HOSTILE, "1. a", "- b", "---", "&lt;"])
    | st.text("a1.|\\`*_[]()<>&#~!-+=$", min_size=1)
)
def test_a_name_stays_text_in_markdown(name):
    table = Table("t", name, [Column(name)], [[Entry(name)]], caption=name)
    source = markdown.render(Document(name, name, [Section(name, [Bullets([name]), table])]))
    assert texts(source) == [printable(name)] * 8


def test_no_name_reaches_a_path(folder):
    assert [path.name for path in folder.parent.iterdir()] == ["run"]
    assert all(re.fullmatch(r"[a-z._-]+", path.name) for path in folder.rglob("*"))


def test_no_spreadsheet_cell_is_a_formula(folder):
    fields = set()
    for path in folder.glob("tables/*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            fields.update(field for row in csv.reader(file) for field in row)
    assert {"'=1+1", HOSTILE[5], "-0.0300"} <= fields
    assert all(re.fullmatch(r"-[\d.]+", f) for f in fields if f.startswith(tuple("=+-@")))


def test_folders_are_cut_from_messages_but_not_from_addresses():
    text = r"No /home/me/a.csv or 'C:\Users\me\b.csv' at https://example.org/data/c.csv, 1/2"
    assert message(text) == "No a.csv or 'b.csv' at https://example.org/data/c.csv, 1/2"


def test_a_wide_table_is_cut_between_groups_and_repeats_its_keys():
    columns = [Column("key"), *(Column("x", group) for group in "aabbcc")]
    assert Table("t", "", columns, []).split([10] * 7, 65) == [[0, 1, 2, 3, 4], [0, 5, 6]]


def test_the_latex_compiles_within_the_margins(folder, tmp_path, pdflatex):
    copy = shutil.copytree(folder, tmp_path / "run", ignore=shutil.ignore_patterns("critical*.pdf"))
    everything = latex.escape(" ".join(map(chr, [*range(0x180), *range(0x391, 0x3CA)])))
    names = [path.stem for path in (copy / "tables").glob("*.csv")]
    tables = "".join(rf"\input{{tables/{name}}}\clearpage " for name in names)
    (copy / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[margin=16mm]{geometry}\usepackage[T1]{fontenc}"
        r"\usepackage{lmodern,array,booktabs,graphicx}\begin{document}"
        rf"{tables}\raggedright {everything}\end{{document}}",
        encoding="utf-8",
    )
    for name in ("report", "paper"):
        assert "Overfull \\hbox" not in pdflatex(copy / f"{name}.tex")
    labels = re.findall(r"\\newlabel\{tab:(.*?)\}", (copy / "paper.aux").read_text())
    assert labels == names and len(names) > 3


PROBE = """<script>
const table = document.getElementById("results");
const column = (at) => [...table.tBodies[0].rows].map((row) => row.cells[at].textContent);
const click = (at) => (table.querySelectorAll("th button")[at].click(), column(at));
addEventListener("load", () => {
  document.body.textContent = JSON.stringify({
    title: document.title,
    first: document.querySelector("h2").textContent,
    names: column(0),
    orders: [click(2), click(2)],
    footer: table.tFoot.rows[0].cells[0].textContent,
    widths: [...document.images].map((image) => image.naturalWidth),
    addresses: [...document.querySelectorAll("[src], [href]")].map(
      (node) => (node.getAttribute("src") ?? node.getAttribute("href")).slice(0, 5)),
  });
});
</script>"""


def test_the_page_works_in_a_browser(folder, tmp_path, browser):
    # A copy away from the figures shows that the page needs no other file.
    page = tmp_path / "page.html"
    page.write_bytes((folder / "report.html").read_bytes() + PROBE.encode())
    dom = browser(page)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))

    assert (seen["title"], seen["first"]) == (f"rsclf report: {HOSTILE[1]}", "Conclusion")
    assert seen["names"] == [printable(name) for name in HOSTILE]
    descending, ascending = seen["orders"]
    assert descending.pop() == ascending.pop() == "failed"
    assert ascending == sorted(set(ascending)) == descending[::-1]
    assert seen["footer"].startswith("Mean of")
    assert len(seen["widths"]) == 2
    assert all(seen["widths"])
    assert set(seen["addresses"]) == {"data:", "#sect"}


def test_on_a_phone_no_figure_scrolls_sideways(folder, tmp_path, browser):
    # A headless window has a least width, so the page itself is narrowed.
    probe = """<style>html { width: 360px }</style><script>addEventListener("load", () => {
      const right = (node) => node.getBoundingClientRect().right;
      document.body.textContent = JSON.stringify([...document.images].map(right));
    });</script>"""
    page = tmp_path / "page.html"
    page.write_bytes((folder / "report.html").read_bytes() + probe.encode())
    dom = browser(page, "--window-size=360,800")
    edges = json.loads(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1])
    assert edges and all(300 < edge <= 360 for edge in edges)


def test_on_a_phone_the_cost_and_the_saving_are_in_view(tmp_path, browser):
    random = np.random.RandomState(0)
    x = random.randn(200)
    left = np.where(x + random.randn(200) > 1, "yes", "no")
    pd.DataFrame({"x": x, "left": left}).to_csv(tmp_path / "churn.csv", index=False)
    options = {"costs": "miss=20000,false-alarm=2000", "leaderboard": True, "format": "html"}
    options |= {"methods": ["logistic"], "repeats": 1, "folds": 3, "jobs": 1}
    run_benchmark(datasets=[tmp_path / "churn.csv"], out=tmp_path / "run", **options)
    probe = """<script>addEventListener("message", () => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      const titles = all("#decisions th, #thresholds th, .slider dt");
      const money = titles.filter((one) => /Cost|Saving|no model/.test(one.textContent));
      parent.postMessage({
        edges: money.map((one) => one.getBoundingClientRect().right),
        figures: all(".slider dd").slice(-3).map((one) => Number(one.textContent)),
      }, "*");
    });</script>"""
    (tmp_path / "phone.html").write_bytes(
        (tmp_path / "run/report.html").read_bytes() + probe.encode()
    )
    # A headless window has a least width, but a frame has none.
    (tmp_path / "page.html").write_text(
        """<iframe src="phone.html" width=360 onload="contentWindow.postMessage('', '*')"></iframe>
        <script>onmessage = (got) => (document.body.textContent = JSON.stringify(got.data))</script>
        """
    )
    dom = browser(tmp_path / "page.html", "--virtual-time-budget=5000")
    seen = json.loads(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1])
    assert len(seen["edges"]) == 6 and max(seen["edges"]) <= 360
    cost, no_model, saving = seen["figures"]
    assert no_model == pytest.approx(2000 * np.mean(left == "no"))
    assert saving == pytest.approx(no_model - cost, abs=1e-3)
