"""Writing a run's report, and removing the files that an earlier report left behind."""

import hashlib
import re
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path

from rsclf.analysis.findings import Findings
from rsclf.report import canvas
from rsclf.report.document import Bold, Document
from rsclf.report.formats import html, latex, markdown, spreadsheet
from rsclf.report.outline import Study, compose, no_study
from rsclf.support.atomic import write_atomically
from rsclf.support.formats import FORMATS

_WITH_FIGURES = {"md", "tex", "html"}

# The checksum and name of each file of the last report. It tells our files from the user's.
LEDGER = ".report-files"
_ENTRY = re.compile(r"^(\w{64})  ((?:tables/|figures/)?[a-z0-9-]+\.[a-z]+)$", re.MULTILINE)

# Each file's name, the formats that want it, and what makes it.
_Plan = dict[str, tuple[set[str], Callable[[], str | bytes]]]


def write_report(
    findings: Findings,
    study: Study = no_study,
    *,
    formats: Collection[str] = FORMATS,
    digits: int | None = None,
    bold: Bold | None = None,
) -> list[Path]:
    """Write the report into the run's folder, which the caller has claimed. Return its files.

    ``digits`` is the number of decimals in the tables' scores, and ``bold`` says which are bold.
    """
    document = compose(findings, study, bold)
    if digits is not None:
        document = document.with_tables(lambda table: table.with_digits(digits))
    run, plan = findings.run, _plan(document)
    # Everything is rendered first, so that a failure leaves the earlier report whole.
    made = {name: make() for name, (wanted_by, make) in plan.items() if wanted_by & set(formats)}
    ledger = _remove_stale(run.path, keep=plan)
    for name, content in made.items():
        data = content.encode() if isinstance(content, str) else content
        path = run.path / name
        # Most files of a second report are as they were, and each write waits for the disk.
        if not (path.is_file() and path.read_bytes() == data):
            write_atomically(path, data)
        ledger[name] = hashlib.sha256(data).hexdigest()
    entries = [f"{checksum}  {name}\n" for name, checksum in sorted(ledger.items())]
    write_atomically(run.path / LEDGER, "".join(entries))
    return [run.path / name for name in made]


def remove_report(folder: Path) -> None:
    """Delete the last report's files, apart from those that the user has edited."""
    _remove_stale(folder, keep=())


def _plan(document: Document) -> _Plan:
    """Return every file that the report can have. Nothing is rendered until it is asked for."""
    figures = {figure.name: figure for figure in document.figures}
    readable = document.for_reading()
    drawn = cache(lambda name: canvas.render(figures[name].draw))

    def picture(name: str, suffix: str) -> bytes:
        return drawn(name)[suffix]

    def page() -> str:
        return html.render(readable, {name: picture(name, "png") for name in figures})

    plan: _Plan = {
        "report.md": ({"md"}, partial(markdown.render, readable)),
        "report.html": ({"html"}, page),
        "report.tex": ({"tex"}, partial(latex.render, readable)),
    }
    for table in document.tables:
        tidy = table.with_common_marks_in_caption()
        plan[f"tables/{table.name}.md"] = ({"md"}, partial(markdown.render_table, tidy))
        plan[f"tables/{table.name}.csv"] = ({"csv"}, partial(spreadsheet.render_table, table))
        plan[f"tables/{table.name}.tex"] = ({"tex"}, partial(latex.render_fragment, tidy))
    for name in figures:
        for suffix in ("png", "pdf"):
            plan[f"figures/{name}.{suffix}"] = (_WITH_FIGURES, partial(picture, name, suffix))
    return plan


def _remove_stale(folder: Path, keep: Collection[str]) -> dict[str, str]:
    """Delete the last report's unedited files that are not in ``keep``.

    Returns the checksums of those that are in ``keep``.
    """
    path = folder / LEDGER
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    ledger = {}
    for checksum, name in _ENTRY.findall(text):
        file = folder / name
        if name in keep:
            ledger[name] = checksum
        elif file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == checksum:
            file.unlink()
    return ledger
