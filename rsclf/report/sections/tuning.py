"""Methods tuned inside the training folds, beside their untuned counterparts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from rsclf.analysis.findings import Findings
from rsclf.analysis.tuning import Choices, Gain
from rsclf.flags import Flag
from rsclf.report import canvas, entries
from rsclf.report.canvas import Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Paragraph, Row, Table
from rsclf.support.text import shorten

_MOST_VALUES = 2
# How many characters fit along one strip of the figure.
_STRIP_CHARACTERS = 90


def blocks(findings: Findings) -> list[Block]:
    """Return what tuning gained, and the values that it chose."""
    choices = findings.tuning.choices
    if not choices:
        return []
    found: list[Block] = [
        Paragraph(
            "A tuned method chose its settings inside each training fold, so its score includes "
            "the cost of choosing. Fixed settings that were picked with the same data in view "
            "carry no such cost, and can look better than they would on new data."
        )
    ]
    if gains := findings.tuning.gains_from_tuning():
        found += [gains_table("tuning", "Tuned against fixed settings", list(gains.values()))]
        found += [_tuned_table(findings, gains)]
    caption = "Each strip has one parameter's values, shaded by how often they were chosen"
    caption += ", averaged over the data sets." if len(findings.run.datasets) > 1 else "."
    figure = Figure("chosen-values", "What tuning chose", caption, partial(chosen_values, choices))
    return [*found, figure, _choices_table(findings, choices), _all_choices_table(choices)]


def gains_table(name: str, title: str, gains: list[Gain]) -> Table:
    """Return a table with a row for each method's gain over its baseline."""
    columns = [entries.METHOD, Column("Against", is_text=True)]
    columns += map(Column, ["Sets", "Mean", "Other", "Diff", "Wins", "Ties", "Losses", "p"])
    rows = [
        [
            *(Entry(gain.method), Entry(gain.baseline), entries.whole(len(gain.by_dataset))),
            *(entries.number(gain.mean), entries.number(gain.baseline_mean)),
            *(
                entries.difference(gain.difference),
                *entries.tally(gain.tally),
                entries.p_value(gain.p),
            ),
        ]
        for gain in gains
    ]
    caption = (
        "Mean is the method's mean score, Other is that of the method it is set against, and Diff "
        "is their difference. They are over the data sets that both have. p is from the two-sided "
        "Wilcoxon test, and is not corrected for the number of comparisons."
    )
    if any(gain.is_too_few for gain in gains):
        caption += " Some rows have too few data sets for any difference to be significant."
    return Table(name, title, columns, rows, caption=caption, n_keys=2)


def _tuned_table(findings: Findings, gains: dict[str, Gain]) -> Table:
    run, scores = findings.run, findings.scores
    tuned_of = defaultdict(list)
    for method, gain in gains.items():
        tuned_of[gain.baseline].append(method)

    score = partial(entries.score, scores)
    columns = [entries.DATASET]
    rows = {name: [Entry(name)] for name in run.datasets}
    for fixed, methods in tuned_of.items():
        columns.append(Column("Fixed", fixed))
        columns += [Column(title, method) for method in methods for title in ("Tuned", "Diff")]
        for name, row in rows.items():
            row.append(score(name, fixed))
            for method in methods:
                row += [score(name, method), entries.difference(gains[method].by_dataset.get(name))]
    title = f"Tuned and fixed {findings.metric_name} on each data set"
    caption = "Diff is the tuned score minus the fixed one to its left."
    return Table("tuned", title, columns, list(rows.values()), caption=caption)


def _choices_table(findings: Findings, choices: list[Choices]) -> Table:
    rows: list[Row] = []
    for dataset in findings.run.datasets:
        row = [Entry(dataset)]
        for item in choices:
            shares = item.shares.get(dataset, {})
            top = [f"{v} ({share:.0%})" for v, share in islice(shares.items(), _MOST_VALUES)]
            record = findings.run.results.get((dataset, item.method))
            notes = entries.flag_notes([record]) if record and item.reaches_edge(dataset) else ()
            row.append(
                Entry(", ".join(top), notes=tuple(n for n in notes if n.tag == Flag.GRID_EDGE))
            )
        if any(cell.text for cell in row[1:]):
            rows.append(row)
    columns = [entries.DATASET, *(Column(c.parameter, c.method, is_text=True) for c in choices)]
    caption = "The values chosen most often, with the share of the folds that chose them."
    title = "Values chosen on each data set"
    return Table("choices", title, columns, rows, caption=caption, is_appendix=True)


def _all_choices_table(choices: list[Choices]) -> Table:
    rows = [
        [Entry(dataset), Entry(c.method), Entry(c.parameter), Entry(value), entries.percent(share)]
        for c in choices
        for dataset, shares in c.shares.items()
        for value, share in shares.items()
    ]
    columns = [entries.DATASET, entries.METHOD]
    columns += [Column("Parameter", is_text=True), Column("Value", is_text=True)]
    columns += [Column("% of folds")]
    return Table("all-choices", "Every value chosen", columns, rows, n_keys=2, is_appendix=True)


def chosen_values(parameters: Sequence[Choices], figure: Canvas) -> None:
    """Draw a strip for each parameter of each method, with a cell for each of its values."""
    names = [f"{canvas.label(one.method)}: {canvas.label(one.parameter)}" for one in parameters]
    (axes,) = canvas.panels_of_rows(figure, names, 1)
    figure.set_figheight(1.0 + 0.24 * len(parameters))
    for row, choices in enumerate(parameters):
        values = choices.values
        by_dataset = [[one.get(value, 0) for value in values] for one in choices.shares.values()]
        shares = 100 * np.mean(by_dataset, axis=0)
        edges = np.linspace(0, 1, len(values) + 1), [row - 0.42, row + 0.42]
        mesh = axes.pcolormesh(*edges, [shares], cmap="Blues", vmin=0, vmax=100, edgecolor="white")
        places, texts = canvas.spaced_ticks(values)
        for at, text in zip(places, texts, strict=True):
            axes.text(
                (at + 0.5) / len(values),
                row,
                shorten(text, _STRIP_CHARACTERS // len(texts) + 1),
                color="white" if shares[at] > 60 else canvas.BLACK,
                ha="center",
                va="center_baseline",
                size=8,
            )
    axes.set_axis_off()
    figure.colorbar(mesh, label="Share of folds (%)", location="bottom", shrink=0.4, aspect=30)
