"""Methods tuned inside the training folds, beside their untuned counterparts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby, islice

import numpy as np

from rsclf.analysis.findings import Findings
from rsclf.analysis.tuning import Choices, Gain
from rsclf.flags import Flag
from rsclf.report import canvas, entries
from rsclf.report.canvas import Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Paragraph, Row, Table

_MOST_VALUES = 2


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
    found += [_choices_table(findings, choices), _all_choices_table(choices)]
    for at, (method, group) in enumerate(groupby(choices, lambda item: item.method), start=1):
        parameters = list(group)
        caption = "How often each value was chosen."
        if any(item.fixed for item in parameters):
            caption += f" A dot is the fixed value of {findings.tuning.counterparts[method]}."
        draw = partial(chosen_values, parameters)
        found.append(Figure(f"choices{at}", f"Values chosen by {method}", caption, draw))
    return found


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
    return Table("choices", "Values chosen", columns, rows, caption=caption)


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
    """Draw one method's choices, with a panel for each parameter and a row for each data set."""
    datasets = list(dict.fromkeys(name for choices in parameters for name in choices.shares))
    panels = canvas.panels_of_rows(figure, [canvas.label(d) for d in datasets], len(parameters))
    for axes, choices in zip(panels, parameters, strict=True):
        values = choices.values
        shares = [[100 * choices.shares.get(d, {}).get(v, 0) for v in values] for d in datasets]
        edges = np.arange(len(values) + 1) - 0.5, np.arange(len(datasets) + 1) - 0.5
        axes.grid(False)
        mesh = axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=100)
        fixed = [
            (values.index(v), datasets.index(d)) for d, v in choices.fixed.items() if v in values
        ]
        if fixed:
            axes.plot(*zip(*fixed, strict=True), "o", color=canvas.ORANGE, markeredgecolor="black")
        places, names = canvas.spaced_ticks(values)
        is_crowded = sum(len(name) + 1 for name in names) * len(panels) > 70
        axes.set_xticks(places, names, fontsize=8, rotation=90 if is_crowded else 0)
        axes.set_xlabel(canvas.label(choices.parameter))
    aspect = 8 + len(datasets)
    figure.colorbar(mesh, ax=panels, label="Share of folds (%)", aspect=aspect, pad=0.02)
