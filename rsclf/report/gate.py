"""The gate's verdict, as Markdown for a job summary and as JUnit XML."""

from collections import Counter
from xml.etree import ElementTree

from rsclf.analysis import gate
from rsclf.analysis.gate import CellCheck, Check, Outcome
from rsclf.report import words
from rsclf.report.document import Block, Bullets, Cell, Column, Document, Section, Table
from rsclf.report.formats import markdown
from rsclf.report.sections import cells

_MOST_FOLDS = 10


def check_markdown(check: Check) -> str:
    listed = [cell for cell in check.cells if cell.outcome is not Outcome.UNCHANGED]
    listed.sort(key=lambda cell: (list(Outcome).index(cell.outcome), cell.change or 0))
    changes = [
        f"{kind} changed: {words.message(item)}." if item else f"{kind}: no change."
        for kind, items in check.changes.items()
        for item in items or [""]
    ]
    sections: dict[str, Block | None] = {
        "Why they cannot be compared": Bullets(check.obstacles) if check.obstacles else None,
        "Cells": _table(check, listed) if listed else None,
        "What changed besides the results": Bullets(changes) if changes else None,
    }
    verdict = "passed" if check.passed else "failed"
    if check.obstacles:
        verdict += ", the runs cannot be compared"
    parts = [Section(title, [block]) for title, block in sections.items() if block]
    return markdown.render(Document(f"rsclf check: {verdict}", _counts(check), parts))


def _counts(check: Check) -> str:
    if not check.cells:
        return "No cell was compared."
    counts = Counter(cell.outcome for cell in check.cells)
    parts = [f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome]]
    return f"{words.count(len(check.cells), 'cell')}: {', '.join(parts)}."


def _table(check: Check, listed: list[CellCheck]) -> Table:
    columns = [cells.DATASET, cells.METHOD, Column("Outcome", is_text=True)]
    columns += map(Column, ["Baseline", "Run", "Change", "Tolerance"])
    columns += [Column("Details", is_text=True)]
    rows = [
        [
            *(Cell(cell.dataset), Cell(cell.method)),
            Cell(cell.outcome, bold=not cell.outcome.passes),
            *(cells.number(cell.before, 6), cells.number(cell.after, 6)),
            *(cells.difference(cell.change, 6), cells.number(cell.tolerance, 6)),
            Cell(_details(cell, _MOST_FOLDS)),
        ]
        for cell in listed
    ]
    caption = "An outcome in bold fails the check."
    if any(cell.moved for cell in listed):
        caption += ' "r0 f3 -2" is two fewer correct predictions in repeat 0, fold 3.'
    if check.tolerance is None:
        caption += (
            f" The tolerance is {gate.FLIPS} predictions, but at least "
            f"{float(gate.SMALLEST_TOLERANCE)} and at most {float(gate.LARGEST_TOLERANCE)}."
        )
    title = f"{words.capital(words.METRICS[check.metric])} where a cell is not unchanged"
    return Table("check", title, columns, rows, caption=caption)


def _details(cell: CellCheck, most: int | None = None) -> str:
    largest_first = sorted(cell.moved.items(), key=lambda item: -abs(item[1]))
    folds = [f"r{repeat} f{fold} {change:+d}" for (repeat, fold), change in largest_first]
    moved = f"{words.count(len(folds), 'fold')} moved: {words.listing(folds, most)}." * bool(folds)
    return f"{moved} {words.sentence(cell.reason)}".strip()


def check_junit(check: Check) -> bytes:
    """One test for whether the runs can be compared, and one for each cell."""
    cases = [
        (
            "rsclf check",
            "the runs can be compared",
            " ".join(check.obstacles),
            bool(check.obstacles),
        )
    ]
    for cell in check.cells:
        text = f"{cell.outcome}."
        if cell.change is not None and cell.tolerance is not None:
            change, tolerance = words.signed(cell.change, 6), words.decimal(cell.tolerance, 6)
            text = f"{cell.outcome}: {check.metric} {change}, with a tolerance of {tolerance}."
        text = f"{text} {_details(cell)}".strip()
        cases.append((cell.dataset, cell.method, text, not cell.outcome.passes))

    totals = {"tests": str(len(cases)), "failures": str(sum(case[3] for case in cases))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="rsclf check", errors="0")
    for group, name, text, has_failed in cases:
        # visible() also spells out the characters that XML forbids.
        group, name, text = map(words.visible, (group, name, text))
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        if has_failed:
            ElementTree.SubElement(case, "failure", message=text).text = text
        elif text:
            ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"
