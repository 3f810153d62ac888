"""ROC, precision-recall and calibration curves, and the recommended method's confusion matrix."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from rsclf.analysis.advice import advise
from rsclf.analysis.curves import (
    BINS,
    GRID,
    MOST_SCORES,
    MethodCurves,
    confusion_matrix,
    curves_of,
    has_rare_positive,
)
from rsclf.analysis.findings import Findings
from rsclf.analysis.rules import decision_on
from rsclf.decisions import threshold_text
from rsclf.metrics import Counts, OutputKind
from rsclf.report import canvas, entries
from rsclf.report.canvas import Axes, Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Paragraph, Table
from rsclf.report.sections import leaderboard
from rsclf.runs.arrays import PREDICTIONS, SCORES
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.support.text import quoted

# With more classes than this, a list of them takes the matrix's place.
_MOST_CLASSES = 15

# Each method's curves, behind a call so that the scores are read only if a figure is drawn.
LazyCurves = Callable[[], Mapping[str, MethodCurves | None]]


def blocks(findings: Findings) -> list[Block]:
    """Return the curves and the confusion matrix of each of the first few data sets."""
    run = findings.run
    found: list[Block] = []
    for name, record in list(run.datasets.items())[: leaderboard.MOST_DATASETS]:
        order, suffix = findings.leaders[name].order, leaderboard.suffix(run, name)
        if advice := advise(findings, name):
            decision = decision_on(findings, name)
            threshold = decision.rule.threshold if decision else None
            found += _curves(run, record, order[: len(canvas.COLOURS)], threshold, suffix)
            if decision and decision.outcome:
                method, counts = f"{decision.method} under the rule", decision.outcome.confusion
                found.append(_confusion(record, method, counts.matrix, suffix))
            elif (matrix := confusion_matrix(run, name, advice.method)) is not None:
                found.append(_confusion(record, advice.method, matrix, suffix))
    if len(run.datasets) > leaderboard.MOST_DATASETS:
        text = f"These are shown for the first {leaderboard.MOST_DATASETS} data sets only."
        found.insert(0, Paragraph(text))
    return found


def _curves(
    run: Run, record: DatasetRecord, methods: list[str], threshold: float | None, suffix: str
) -> Iterator[Block]:
    name = record.name
    ranked = run.metrics[(run.metrics["dataset"] == name) & (run.metrics["metric"] == "roc-auc")]
    results = [run.results[name, method] for method in methods if method in set(ranked["method"])]
    kept = [result for result in results if result.scores_kept]
    if not results:
        yield Paragraph(f"There are no curves for {name}, because no method has a ROC AUC.")
        return
    if not (kept and run.has(PREDICTIONS) and run.has(SCORES)):
        yield Paragraph(
            f"There are no curves for {name}, because the run folder lacks each row's scores. They "
            "are kept with keep_scores: true, up to 1 GB for a method."
        )
        return
    curves = cache(lambda: {m: curves_of(run, name, m) for m in methods})
    source = f"Up to {len(canvas.COLOURS)} of the best methods are shown, in the first repeat."
    if record.folds * record.mean_test_rows * len(record.classes) >= MOST_SCORES:
        source += " The rows are an evenly spaced sample."
    if record.positive_position is None:
        ranking = "Each class is set against the rest, and the classes' curves are averaged."
        claim = "the likeliest class"
    else:
        claim = quoted(record.classes[record.positive_position])
        ranking = f"The positive class is {claim}."
    caption = f"{ranking} A curve is the mean of the folds' curves, and higher is better. {source}"
    title = f"ROC and precision-recall curves on {name}"
    yield Figure(f"curves{suffix}", title, caption, partial(roc_and_precision, curves))
    if any(result.answer is OutputKind.PROBABILITIES for result in kept):
        share, bins = None, "about equally many rows"
        if has_rare_positive(record):
            share = record.class_counts[record.positive_position or 0] / record.rows
            bins = (
                f"about equally many {claim} rows. That class is rare, so the axes are logarithmic"
            )
        caption = (
            f"The probability given to {claim}, in up to {BINS} bins of {bins}. Points on the "
            "diagonal mean that the probabilities are accurate."
        )
        if share:
            caption += " A probability near 0 is drawn at the left edge."
        if threshold:
            caption += f" The upright line is the rule's threshold, {threshold_text(threshold)}."
        caption += f" Methods that give no probabilities are absent. {source}"
        draw = partial(calibration, curves, share, threshold)
        yield Figure(f"calibration{suffix}", f"Calibration on {name}", caption, draw)


def _confusion(record: DatasetRecord, method: str, matrix: Counts, suffix: str) -> Table:
    classes, is_small = record.classes, len(matrix) <= _MOST_CLASSES
    columns = [Column("True class", is_text=True), Column("Recall")]
    if is_small:
        columns += [Column(name, "Predicted") for name in classes]
    else:
        columns += [Column("Rows"), Column("Most often taken for", is_text=True), Column("Times")]
    rows = []
    for at, counts in enumerate(matrix.tolist()):
        row = [
            Entry(classes[at]),
            entries.number(counts[at] / sum(counts) if any(counts) else None),
        ]
        if is_small:
            row += [entries.whole(n, bold=place == at) for place, n in enumerate(counts)]
        else:
            times, other = max((n, classes[place]) for place, n in enumerate(counts) if place != at)
            row += [entries.whole(sum(counts)), Entry(other if times else ""), entries.whole(times)]
        rows.append(row)
    summed = f", summed over {record.repeats} repeats" if record.repeats > 1 else ""
    caption = f"Counts of test rows{summed}. "
    caption += "Recall is the share of a class's rows that the method found. "
    caption += "Correct counts are in bold." if is_small else "confusion.csv has the whole matrix."
    title = f"Confusion matrix of {method} on {record.name}"
    return Table(f"confusion{suffix}", title, columns, rows, caption=caption, bold_means="correct")


def roc_and_precision(curves: LazyCurves, figure: Canvas) -> None:
    """Draw the ROC curves beside the precision-recall curves."""
    figure.set_size_inches(canvas.WIDTH, 3.1)
    roc, precision = figure.subplots(1, 2)
    handles = {}
    for at, (method, found) in enumerate(curves().items()):
        if found is not None:
            look = _look(at) | {"marker": ""}
            (handles[method],) = roc.plot([0, *GRID], [0, *found.true_positive_rates], **look)
            precision.plot(GRID, found.precisions, **look)
    _unit_square(roc, "False positive rate", "True positive rate", diagonal=True)
    _unit_square(precision, "Recall", "Precision", diagonal=False)
    roc.set_title("ROC")
    precision.set_title("Precision and recall")
    canvas.legend(figure, list(handles.values()), list(map(canvas.label, handles)), beside=True)


def calibration(
    curves: LazyCurves, rare_share: float | None, threshold: float | None, figure: Canvas
) -> None:
    """Draw how often each predicted probability came true.

    ``rare_share`` is the positive class's share of the rows, if that class is rare.
    """
    figure.set_size_inches(canvas.WIDTH, 3.4)
    axes = figure.subplots()
    # A logarithmic axis has no zero, so a point below this is drawn at it.
    least = 0.0 if rare_share is None else min(rare_share, threshold or 1) / 50
    handles = {
        method: axes.plot(*np.maximum(found.calibration, least), markersize=4, **_look(at))[0]
        for at, (method, found) in enumerate(curves().items())
        if found is not None and found.calibration is not None
    }
    if threshold:
        axes.axvline(threshold, color=canvas.GREY, linewidth=0.9, linestyle="--")
    if rare_share is None:
        _unit_square(axes, "Predicted probability", "Observed share", diagonal=True)
    else:
        ends = min(axes.dataLim.extents), max(axes.dataLim.extents)
        axes.plot(ends, ends, color=canvas.GREY, linewidth=0.7)
        axes.set(xlabel="Predicted probability", ylabel="Observed share")
        axes.grid()
        for which in "xy":
            canvas.log_axis(axes, which)
    canvas.legend(figure, list(handles.values()), list(map(canvas.label, handles)), beside=True)


def _look(at: int) -> dict[str, Any]:
    """Return the style of the method at this place. A better method is drawn on top."""
    return canvas.line(at) | {"zorder": 3 - at / 100}


def _unit_square(axes: Axes, x_name: str, y_name: str, *, diagonal: bool) -> None:
    ticks, limits = [0, 0.25, 0.5, 0.75, 1], (-0.02, 1.02)
    axes.set(xlabel=x_name, ylabel=y_name, xticks=ticks, yticks=ticks, xlim=limits, ylim=limits)
    axes.grid()
    if diagonal:
        axes.plot([0, 1], [0, 1], color=canvas.GREY, linewidth=0.7)
