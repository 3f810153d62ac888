"""The comparison with the paper: how close the run comes, its tables, and its figures."""

from collections.abc import Iterator
from functools import partial

from rsclf.report import entries
from rsclf.report.document import Block, Column, Entry, Figure, Paragraph, Table
from rsclf.studies.toh2006 import figures, tables
from rsclf.studies.toh2006.published import N_DATASETS, PLAIN, SCALED
from rsclf.studies.toh2006.reproduction import CLOSE, Reproduction
from rsclf.support.text import decimal, listed

# The paper's figures of differences: number, title, and each panel's methods and statistic.
_DIFFERENCES = [
    (7, "the gain from scaling space", [(SCALED, PLAIN, "mean")]),
    (8, "the gain at its extremes", [(SCALED, PLAIN, "min"), (SCALED, PLAIN, "max")]),
    (9, "against RM2", [(SCALED, "RM2", "mean")]),
    (10, "against the GLM", [(method, "GLM", "mean") for method in (PLAIN, SCALED, "GLM-S")]),
]
_STATISTICS = {"mean": "", "min": ", worst repeats", "max": ", best repeats"}


def blocks(reproduction: Reproduction) -> list[Block]:
    """Return the section that sets the run beside the paper."""
    if not reproduction.pairs:
        return []
    found: list[Block] = [
        Paragraph(
            "Every value marked Paper is printed in Toh (2006). The tables and figures here "
            "keep its numbering and its names for the methods, and always show accuracy. They "
            "hold only the results that use its data sets, settings and inferred preprocessing."
        )
    ]
    if table := agreement_table(reproduction):
        found.append(table)
        found.append(
            Figure(
                "against-paper",
                "Our accuracy against the paper's",
                f"One point for each method and data set. The band is ± {float(CLOSE)}.",
                partial(figures.against_paper, reproduction, list(reproduction.agreements())),
            )
        )
    return [*found, *tables.tables(reproduction), *_figures(reproduction)]


def conclusions(reproduction: Reproduction) -> Iterator[str]:
    """Yield sentences on how close the paper's two main models come to its averages."""
    for method in (PLAIN, SCALED):
        if found := reproduction.agreement(method):
            n = len(found.datasets)
            over = f"all {n}" if n == N_DATASETS else f"only {n} of the paper's {N_DATASETS}"
            yield (
                f"{method} averages an accuracy of {decimal(found.ours.mean)} over {over} data "
                f"sets, where the paper has {decimal(found.theirs.mean)} over the same sets; "
                f"{found.n_close} of {n} are within {decimal(CLOSE, 2)} of the printed value."
            )
    if reproduction.results(SCALED) and len(reproduction.run.methods) > 1:
        yield (
            "The paper's order and ρ were chosen once for each data set, not inside each training "
            "fold, which can flatter the methods that use them."
        )


def agreement_table(reproduction: Reproduction) -> Table | None:
    """Return each method's mean accuracy beside the paper's, if any can be compared."""
    agreements = reproduction.agreements()
    if not agreements:
        return None
    titles = ["Data sets", "Ours", "Paper", "Diff", "Median gap", f"Within {float(CLOSE)}"]
    rows = [
        [
            Entry(method),
            entries.whole(len(found.datasets)),
            entries.number(found.ours.mean),
            entries.number(found.theirs.mean),
            entries.difference(found.difference),
            entries.number(found.median_gap),
            entries.whole(found.n_close),
        ]
        for method, found in agreements.items()
    ]
    caption = "Both averages of a row are over the same data sets."
    if any(len(found.datasets) < N_DATASETS for found in agreements.values()):
        caption += (
            f" Where they are fewer than {N_DATASETS}, the rest lack a result here or "
            "a comparable value in the paper."
        )
    caption += tables.protocol_remark(reproduction)
    columns = [entries.METHOD, *map(Column, titles)]
    return Table("agreement", "Mean accuracy beside the paper's", columns, rows, caption=caption)


def _figures(reproduction: Reproduction) -> Iterator[Figure]:
    for number, title, comparisons in _DIFFERENCES:
        panels = {
            f"{method} − {other}{_STATISTICS[statistic]}": gaps
            for method, other, statistic in comparisons
            if (gaps := reproduction.gaps(method, other, statistic))
        }
        if panels:
            yield Figure(
                f"figure{number}",
                f"Figure {number}: {title}",
                "Differences in accuracy. A diamond is the same difference in the paper's tables, "
                "where they have both values.",
                partial(figures.gaps_by_dataset, panels, number == 7),
            )
    if reproduction.shared([PLAIN, SCALED]):
        yield Figure(
            "figure11",
            "Figure 11: accuracy against the size of the data",
            "One point for each data set. The lines join the highest, mean and lowest accuracy of "
            "the data sets that have the same number of features.",
            partial(figures.against_size, reproduction),
        )
    baselines = [name for name in (PLAIN, "FP-InvSig-3", "GLM") if reproduction.results(name)]
    if len(baselines) > 1:
        yield Figure(
            "figure14",
            f"Figure 14: {listed(baselines, None)}",
            "Our mean accuracy on each data set.",
            partial(figures.accuracies, reproduction, baselines),
        )
