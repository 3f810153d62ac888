"""The gate's verdict, as Markdown for a job summary and as JUnit XML."""

from collections import Counter
from xml.etree import ElementTree

from rsclf.analysis import gate
from rsclf.analysis.gate import Check, ResultCheck, Ruling
from rsclf.analysis.significance import LEVEL
from rsclf.metrics import COST, METRICS, OF_LABELS
from rsclf.report import entries
from rsclf.report.document import Block, Bullets, Column, Document, Entry, Paragraph, Section, Table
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
    """Return the verdict, the results that changed, and what else differs between the runs."""
    changed = [result for result in check.results if result.ruling is not Ruling.UNCHANGED]
    changed.sort(key=lambda result: (list(Ruling).index(result.ruling), result.change or 0))
    changes = [
        f"{kind} changed: {message(item)}." if item else f"{kind}: no change."
        for kind, items in check.changes.items()
        for item in items or [""]
    ]
    by_metric = {
        name: [result for result in changed if result.metric == name] for name in check.metrics
    }
    sections: dict[str, list[Block]] = {
        "Why they cannot be compared": [Bullets(check.obstacles)] if check.obstacles else [],
        "Results": [
            _table(check, metric, results) for metric, results in by_metric.items() if results
        ],
        "Randomised results": _noise_blocks(check),
        "What changed besides the results": [Bullets(changes)] if changes else [],
    }
    verdict = "passed" if check.passed else "failed"
    if check.obstacles:
        verdict += ", the runs cannot be compared"
    parts = [Section(title, blocks) for title, blocks in sections.items() if blocks]
    return markdown.render(Document(f"rsclf check: {verdict}", _counts(check), parts))


def _counts(check: Check) -> str:
    """Return a sentence on how many results got worse, and then the count of each outcome."""
    if not check.results:
        return "No result was compared."
    total = counted(len({(one.dataset, one.method) for one in check.results}), "result")
    titles = listed((METRICS[name].title for name in check.metrics), None, "or")
    worse = {(one.dataset, one.method) for one in check.results if one.ruling is Ruling.FELL}
    failed = {(one.dataset, one.method) for one in check.results if not one.ruling.passes} - worse
    text = f"{len(worse) or 'None'} of {total} got worse in {titles}."
    if failed:
        text += f" {len(failed)} did not pass for another reason."
    counts = Counter(result.ruling for result in check.results)
    outcomes = ", ".join(f"{counts[ruling]} {ruling}" for ruling in Ruling if counts[ruling])
    by = f", over {len(check.metrics)} metrics" if len(check.metrics) > 1 else ""
    return f"{text} Outcomes{by}: {outcomes}."


def _noise_blocks(check: Check) -> list[Block]:
    """Return how small a fall the check could have found in the results that seeds move."""
    noisy = [result for result in check.results if result.margin]
    items = []
    for metric in check.metrics:
        if limits := sorted(one.allowed or 0 for one in noisy if one.metric == metric):
            ends = dict.fromkeys(decimal(limit) for limit in (limits[0], limits[-1]))
            items.append(f"{capital(METRICS[metric].title)}: {' to '.join(ends)}.")
    if not items:
        return []
    text = (
        "Another seed would give these results other scores, so a fall counts only if a one-sided "
        f"t-test agrees, at the {LEVEL} level for all of them together. More repeats would find "
        "smaller falls."
    )
    if any(one.noise and one.noise.lacks_baseline_folds for one in noisy):
        text += " So would a new baseline, since this one lacks the scores of its folds."
    return [Paragraph(f"{text} The smallest fall that could have been found:"), Bullets(items)]


def _table(check: Check, metric: str, changed: list[ResultCheck]) -> Table:
    columns = [entries.DATASET, entries.METHOD, Column("Outcome", is_text=True)]
    columns += map(Column, ["Baseline", "Run", "Change", "Tolerance"])
    columns += [Column("Details", is_text=True)]
    rows = [
        [
            *(Entry(result.dataset), Entry(result.method)),
            Entry(result.ruling, bold=not result.ruling.passes),
            *(entries.number(result.before, 6), entries.number(result.after, 6)),
            *(entries.difference(result.change, 6), entries.number(result.allowed, 6)),
            Entry(_details(result, _MOST_FOLDS)),
        ]
        for result in changed
    ]
    caption = "An outcome in bold fails the check."
    if any(result.moved for result in changed):
        caption += ' "r0 f3 -2" means two fewer correct predictions in repeat 0, fold 3.'
    if METRICS[metric].lower_is_better:
        caption += ' Lower is better, so "fell" means that the value grew.'
    if check.tolerance is None and METRICS[metric] in OF_LABELS:
        caption += (
            f" The tolerance is {gate.FLIPS} predictions, but at least "
            f"{float(gate.SMALLEST_TOLERANCE)} and at most {float(gate.LARGEST_TOLERANCE)}. "
            f"Where round-off decides a result, it is {float(gate.ROUND_OFF_ACCURACY_TOLERANCE)} "
            f"for accuracy and {float(gate.ROUND_OFF_TOLERANCE)} for other metrics."
        )
    if check.tolerance is None and metric == COST.name:
        caption += (
            f" The tolerance is {gate.FLIPS} of the costliest mistakes, but at least "
            f"{float(gate.SMALLEST_TOLERANCE):.2%} and at most {float(gate.LARGEST_TOLERANCE):.0%} "
            "of what a perfect model would save."
        )
    if any(result.margin for result in changed):
        caption += " For a randomised result, the tolerance is raised to what seeds could explain."
    title = f"{capital(METRICS[metric].title)} of the results that changed"
    return Table("check", title, columns, rows, caption=caption)


def _details(result: ResultCheck, most: int | None = None) -> str:
    """Return which folds moved, the largest first, and the reason for the outcome."""
    largest_first = sorted(result.moved.items(), key=lambda item: -abs(item[1]))
    folds = [f"r{repeat} f{fold} {change:+d}" for (repeat, fold), change in largest_first]
    moved = f"{counted(len(folds), 'fold')} moved: {listed(folds, most)}."
    return f"{moved if folds else ''} {sentence(result.reason)}".strip()


def check_junit(check: Check) -> bytes:
    """Return XML with a test for each result and metric, and one for being comparable at all."""
    text = " ".join(check.obstacles)
    cases = [("rsclf check", "the runs can be compared", text, bool(check.obstacles))]
    for result in check.results:
        text = f"{result.ruling}."
        if result.change is not None and result.allowed is not None:
            change, tolerance = signed(result.change, 6), decimal(result.allowed, 6)
            text = f"{result.ruling}: {result.metric} {change}, with a tolerance of {tolerance}."
        text = f"{text} {_details(result)}".strip()
        name = result.method if len(check.metrics) == 1 else f"{result.method} ({result.metric})"
        cases.append((result.dataset, name, text, not result.ruling.passes))
    return junit_xml(cases)


def junit_xml(cases: list[tuple[str, str, str, bool]]) -> bytes:
    """Return XML for some tests, each given as its group, name, text and whether it failed."""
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
