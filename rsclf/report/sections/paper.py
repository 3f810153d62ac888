"""The comparison with the paper: how close the run comes, its tables, and its figures."""

from collections.abc import Iterator
from functools import partial

from rsclf.analysis import published
from rsclf.analysis.reproduction import CLOSE, Reproduction
from rsclf.report import words
from rsclf.report.document import Block, Cell, Column, Figure, Paragraph, Table
from rsclf.report.figures import paper as figures
from rsclf.report.sections import cells, paper_tables

_PLAIN, _SCALED = "RM-InvSig", "RM-InvSig-S"

# The paper's figures of differences: number, title, and each panel's methods and statistic.
_DIFFERENCES = [
    (7, "the gain from scaling space", [(_SCALED, _PLAIN, "mean")]),
    (8, "the gain at its extremes", [(_SCALED, _PLAIN, "min"), (_SCALED, _PLAIN, "max")]),
    (9, "against RM2", [(_SCALED, "RM2", "mean")]),
    (10, "against the GLM", [(method, "GLM", "mean") for method in (_PLAIN, _SCALED, "GLM-S")]),
]
_STATISTICS = {"mean": "", "min": ", worst repeats", "max": ", best repeats"}


def blocks(reproduction: Reproduction) -> list[Block]:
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
    return [*found, *paper_tables.tables(reproduction), *_figures(reproduction)]


def agreement_table(reproduction: Reproduction) -> Table | None:
    agreements = reproduction.agreements()
    if not agreements:
        return None
    titles = ["Data sets", "Ours", "Paper", "Diff", "Median gap", f"Within {float(CLOSE)}"]
    rows = [
        [
            Cell(method),
            cells.whole(len(found.datasets)),
            cells.number(found.ours.mean),
            cells.number(found.theirs.mean),
            cells.difference(found.difference),
            cells.number(found.median_gap),
            cells.whole(found.n_close),
        ]
        for method, found in agreements.items()
    ]
    caption = "Both averages of a row are over the same data sets."
    if any(len(found.datasets) < published.N_DATASETS for found in agreements.values()):
        caption += (
            f" Where they are fewer than {published.N_DATASETS}, the rest lack a result here or "
            "a comparable value in the paper."
        )
    caption += paper_tables.protocol_remark(reproduction)
    columns = [cells.METHOD, *map(Column, titles)]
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
    if reproduction.shared([_PLAIN, _SCALED]):
        yield Figure(
            "figure11",
            "Figure 11: accuracy against the size of the data",
            "One point for each data set. The lines join the highest, mean and lowest accuracy of "
            "the data sets that have the same number of features.",
            partial(figures.against_size, reproduction),
        )
    baselines = [name for name in (_PLAIN, "FP-InvSig-3", "GLM") if reproduction.results(name)]
    if len(baselines) > 1:
        yield Figure(
            "figure14",
            f"Figure 14: {words.listing(baselines)}",
            "Our mean accuracy on each data set.",
            partial(figures.accuracies, reproduction, baselines),
        )
