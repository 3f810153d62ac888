"""The gate's verdict, as Markdown for a job summary and as JUnit XML."""

from collections import Counter
from xml.etree import ElementTree

from rsclf.analysis import gate
from rsclf.analysis.gate import CellCheck, Check, Ruling
from rsclf.metrics import METRICS, OF_LABELS
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Column, Document, Entry, Section, Table
from rsclf.report.formats import markdown
from rsclf.support.text import (
    capital,
    counted,
    decimal,
    listed,
    message,
    printable,
    sentence,
    signed,
)

_MOST_FOLDS = 10


def check_markdown(check: Check) -> str:
    changed = [cell for cell in check.cells if cell.ruling is not Ruling.UNCHANGED]
    changed.sort(key=lambda cell: (list(Ruling).index(cell.ruling), cell.change or 0))
    changes = [
        f"{kind} changed: {message(item)}." if item else f"{kind}: no change."
        for kind, items in check.changes.items()
        for item in items or [""]
    ]
    by_metric = {name: [cell for cell in changed if cell.metric == name] for name in check.metrics}
    sections: dict[str, list[Block]] = {
        "Why they cannot be compared": [Bullets(check.obstacles)] if check.obstacles else [],
        "Cells": [_table(check, metric, cells) for metric, cells in by_metric.items() if cells],
        "What changed besides the results": [Bullets(changes)] if changes else [],
    }
    verdict = "passed" if check.passed else "failed"
    if check.obstacles:
        verdict += ", the runs cannot be compared"
    parts = [Section(title, blocks) for title, blocks in sections.items() if blocks]
    return markdown.render(Document(f"rsclf check: {verdict}", _counts(check), parts))


def _counts(check: Check) -> str:
    if not check.cells:
        return "No cell was compared."
    counts = Counter(cell.ruling for cell in check.cells)
    parts = [f"{counts[ruling]} {ruling}" for ruling in Ruling if counts[ruling]]
    cells = counted(len(check.cells) // len(check.metrics), "cell")
    by = f" by {counted(len(check.metrics), 'metric')}" if len(check.metrics) > 1 else ""
    return f"{cells}{by}: {', '.join(parts)}."


def _table(check: Check, metric: str, changed: list[CellCheck]) -> Table:
    columns = [entries.DATASET, entries.METHOD, Column("Outcome", is_text=True)]
    columns += map(Column, ["Baseline", "Run", "Change", "Tolerance"])
    columns += [Column("Details", is_text=True)]
    rows = [
        [
            *(Entry(cell.dataset), Entry(cell.method)),
            Entry(cell.ruling, bold=not cell.ruling.passes),
            *(entries.number(cell.before, 6), entries.number(cell.after, 6)),
            *(entries.difference(cell.change, 6), entries.number(cell.tolerance, 6)),
            Entry(_details(cell, _MOST_FOLDS)),
        ]
        for cell in changed
    ]
    caption = "An outcome in bold fails the check."
    if any(cell.moved for cell in changed):
        caption += ' "r0 f3 -2" is two fewer correct predictions in repeat 0, fold 3.'
    if METRICS[metric].lower_is_better:
        caption += ' Lower is better, so "fell" means that the value grew.'
    if check.tolerance is None and METRICS[metric] in OF_LABELS:
        caption += (
            f" The tolerance is {gate.FLIPS} predictions, but at least "
            f"{float(gate.SMALLEST_TOLERANCE)} and at most {float(gate.LARGEST_TOLERANCE)}. "
            f"Where round-off decides a cell, it is {float(gate.ROUND_OFF_ACCURACY_TOLERANCE)} for "
            f"accuracy and {float(gate.ROUND_OFF_TOLERANCE)} for other metrics."
        )
    title = f"{capital(METRICS[metric].title)} where a cell is not unchanged"
    return Table("check", title, columns, rows, caption=caption)


def _details(cell: CellCheck, most: int | None = None) -> str:
    largest_first = sorted(cell.moved.items(), key=lambda item: -abs(item[1]))
    folds = [f"r{repeat} f{fold} {change:+d}" for (repeat, fold), change in largest_first]
    moved = f"{counted(len(folds), 'fold')} moved: {listed(folds, most)}."
    return f"{moved if folds else ''} {sentence(cell.reason)}".strip()


def check_junit(check: Check) -> bytes:
    """One test for whether the runs can be compared, and one for each cell and metric."""
    obstacles = " ".join(check.obstacles)
    cases = [("rsclf check", "the runs can be compared", obstacles, bool(obstacles))]
    for cell in check.cells:
        text = f"{cell.ruling}."
        if cell.change is not None and cell.tolerance is not None:
            change, tolerance = signed(cell.change, 6), decimal(cell.tolerance, 6)
            text = f"{cell.ruling}: {cell.metric} {change}, with a tolerance of {tolerance}."
        text = f"{text} {_details(cell)}".strip()
        name = cell.method if len(check.metrics) == 1 else f"{cell.method} ({cell.metric})"
        cases.append((cell.dataset, name, text, not cell.ruling.passes))

    totals = {"tests": str(len(cases)), "failures": str(sum(case[3] for case in cases))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="rsclf check", errors="0")
    for group, name, text, has_failed in cases:
        # printable() also spells out the characters that XML forbids.
        group, name, text = map(printable, (group, name, text))
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        if has_failed:
            ElementTree.SubElement(case, "failure", message=text).text = text
        elif text:
            ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"
