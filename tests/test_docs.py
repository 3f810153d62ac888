"""Runs the manual's examples, and compares their output with what it shows.

docs/development.md explains the comments that mark a block.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import rsclf
from tests.data.openml.server import serve_openml

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DURATION = re.compile(r"<?\d[\d.,]* (s|ms|seconds?|minutes?|hours?)\b")
SCORE = re.compile(r"\d\.\d{4}\b")
# The kernel is fitted in float32, so another processor may put a row or two in the other class.
ROUND_OFF = 0.001


def blocks(page):
    """Return the marker, language and content of each block that is saved, run or compared."""
    return [
        (marker, language, content)
        for marker, language, content in BLOCK.findall(page.read_text(encoding="utf-8"))
        if marker.startswith("file: ")
        or (language in ("sh", "python", "text") and marker != "not run")
    ]


def without_times(output):
    """Return the lines without durations, a table's column of seconds, or padding."""
    lines, seconds = [], None
    for line in output.splitlines():
        if not line.strip():
            seconds = None
        elif seconds:
            for number in re.finditer(r"<?\d[\d.,]*", line):
                if number.start() < seconds.end() and number.end() > seconds.start():
                    line = f"{line[: number.start()]}TIME{line[number.end() :]}"
                    break
        else:
            seconds = re.search(r"(Time )?\(s\)", line)
        line = re.sub(r"([-─])\1+", r"\1", DURATION.sub("TIME", line))
        lines.append(" ".join(line.split()))
    return lines


def is_same_line(shown, printed, tolerance):
    scores = [list(map(float, SCORE.findall(line))) for line in (shown, printed)]
    same_words = SCORE.split(shown) == SCORE.split(printed)
    return same_words and scores[0] == pytest.approx(scores[1], rel=0, abs=tolerance)


def is_excerpt(shown, printed, marker=""):
    remaining = iter(without_times(printed))
    tolerance = ROUND_OFF if marker == "up to round-off" else 0
    return all(
        any(is_same_line(line, other, tolerance) for other in remaining)
        for line in without_times(shown)
        if line
    )


def refreshed(shown, printed):
    """Return the printed lines, from the one most like the first shown to the last such."""
    old, new = shown.splitlines(), printed.rstrip().splitlines()
    first, last = (get_close_matches(line, new, n=1) for line in (old[0], old[-1]))
    start = new.index(first[0]) if first else 0
    end = new.index(last[0], start) + 1 if last and last[0] in new[start:] else len(new)
    return "".join(f"{line.rstrip()}\n" for line in new[start:end])


def run_example(language, code, folder, environment):
    """Return all that it prints, as a terminal would show it."""
    command = ["bash", "-euc", code] if language == "sh" else [sys.executable, "-c", code]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    result = subprocess.run(command, cwd=folder, env=environment, timeout=300, **pipes)
    assert result.returncode == 0 and "Traceback" not in result.stdout, f"{code}\n{result.stdout}"
    return result.stdout


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path, request):
    environment, printed = {**os.environ, "PYTHONUTF8": "1"}, ""
    environment.pop("COLUMNS", None)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    for table in (ROOT / "docs/examples").glob("*.csv"):
        shutil.copy(table, tmp_path)
    with ExitStack() as stack:
        for marker, language, content in blocks(page):
            if marker == "needs the mirror":
                environment["RSCLF_MIRROR"] = str(request.getfixturevalue("mirror"))
            elif marker == "needs OpenML" and "RSCLF_OPENML_SERVER" not in environment:
                environment["RSCLF_OPENML_SERVER"] = stack.enter_context(serve_openml()).api
            elif table := re.fullmatch(r"needs (\S+\.csv)", marker):
                shutil.copy(request.getfixturevalue("real_tables") / table[1], tmp_path)

            if marker.startswith("file: "):
                (tmp_path / marker.removeprefix("file: ")).write_text(content, encoding="utf-8")
            elif language != "text":
                printed = run_example(language, content, tmp_path, environment)
            elif not is_excerpt(content, printed, marker):
                assert request.config.getoption("--refresh-docs"), (
                    f"{page.name} shows:\n{content}\nbut the example prints:\n{printed}\n"
                    "If that is right, run this test with --refresh-docs."
                )
                old, new = (
                    f"```text\n{each}```" for each in (content, refreshed(content, printed))
                )
                page.write_text(page.read_text(encoding="utf-8").replace(old, new), "utf-8")


def test_shown_output_may_differ_in_times_and_in_nothing_else():
    shown = "Method  AUC   Time (s)  F1\nknn     0.78      0.62  0.5\n\nUse knn (0.78, in 0.6 s).\n"
    slower = shown.replace("  0.62", "110.62").replace("0.6 s", "2 minutes")
    assert is_excerpt(shown, f"Reading\n{slower}")
    for old, new in [("0.5", "0.6"), ("(0.78", "(0.79"), ("Use", "Try")]:
        changed = slower.replace(old, new)
        assert not is_excerpt(shown, changed)
        assert refreshed(shown, f"Reading\n{changed}") == changed


def test_only_a_marked_block_may_differ_by_round_off():
    assert not is_excerpt("blend 0.8456", "blend 0.8457")
    assert is_excerpt("blend 0.8456", "blend 0.8457", "up to round-off")
    assert not is_excerpt("blend 0.8456", "blend 0.8476", "up to round-off")
    assert not is_excerpt("blend 0.8456", "knn 0.8456", "up to round-off")


@pytest.mark.parametrize("name", rsclf.__all__)
def test_each_public_docstring_has_an_example_that_holds(name):
    public = getattr(rsclf, name)
    assert ">>>" in public.__doc__
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for test in doctest.DocTestFinder().find(public, name, globs={}):
        runner.run(test, out=failures.append)
    assert runner.tries and not failures, "".join(failures)


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert (ROOT / ".ci/run").read_text().splitlines()[-1] in readme
