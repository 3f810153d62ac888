"""Mean ranks, wins, time, and the tests across data sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rsclf.analysis.across_datasets import AcrossTests, Ranking
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.report import canvas, entries
from rsclf.report.canvas import Canvas
from rsclf.report.document import Block, Column, Entry, Figure, Paragraph, Table
from rsclf.support.text import (
    capital,
    counted,
    listed,
    p_value,
)


def blocks(findings: Findings) -> list[Block]:
    ranking, tests = findings.ranking, findings.across
    if findings.is_only_sweeps:
        return []
    found: list[Block] = [Paragraph(text)] if (text := " ".join(left_out(findings))) else []
    if ranking.standings:
        found.append(_table(findings))
    if tests is not None:
        found.append(_diagram(ranking, tests))
    if sum(standing.seconds is not None for standing in ranking.standings.values()) > 1:
        metric = findings.metric_name
        better = "Higher" if ranking.direction > 0 else "Lower"
        found.append(
            Figure(
                "score-against-time",
                f"{capital(metric)} against time",
                f"Over {counted(len(ranking.datasets), 'data set')}. {better} and further left "
                "is better. The legend is in order of score.",
                partial(score_against_time, ranking, f"Mean {metric}"),
            )
        )
    return found


def left_out(findings: Findings) -> Iterator[str]:
    ranking = findings.ranking
    copies = [f"{d.name} repeats {d.copy_of}" for d in findings.run.datasets.values() if d.copy_of]
    if copies:
        yield f"Copies count once in overall means, ranks and tests: {listed(copies, 9)}."
    reasons = {
        "restricted to some data sets": ranking.restricted,
        "too few results": ranking.left_out_methods,
        "a method has no result there": ranking.left_out_datasets if ranking.standings else [],
    }
    for reason, names in reasons.items():
        if names:
            yield f"Not in overall means, ranks and tests ({reason}): {listed(names, 9)}."


def _table(findings: Findings) -> Table:
    ranking, tests = findings.ranking, findings.across
    verdicts = tests.verdicts if tests else {}
    against = ["p", "Holm p"] if verdicts else []
    if any(standing.against_control for standing in ranking.standings.values()):
        against = ["Wins", "Ties", "Losses", *against]
    columns = [entries.METHOD, Column(f"Mean {findings.metric_name}")]
    columns += [Column("Mean rank"), Column("Time (s)")]
    columns += [Column(title, f"Against {findings.control}") for title in against]
    rows = []
    for method, standing in ranking.standings.items():
        row = [Entry(method), entries.number(standing.mean), entries.number(standing.rank, 2)]
        row.append(entries.seconds(standing.seconds))
        if standing.against_control:
            row += entries.tally(standing.against_control)
        if verdict := verdicts.get(method):
            row.append(entries.p_value(verdict.p))
            row.append(replace(entries.p_value(verdict.adjusted_p), mark=verdict.outcome))
        rows.append(row + [Entry()] * (len(columns) - len(row)))
    caption = (
        f"Over {counted(len(ranking.datasets), 'data set')}. Rank 1 is best, and a tie is an "
        "exactly equal score. The time is the compute time for all splits."
    )
    if tests and tests.friedman_p is not None:
        caption += f" Friedman's test gives p = {p_value(tests.friedman_p)}."
    if verdicts:
        caption += (
            " p is from the two-sided Wilcoxon signed-rank test; ▲ and ▼ mark significantly better "
            f"and worse at the {LEVEL} level."
        )
    return Table("ranks", "Ranks, wins and time", columns, rows, caption=caption)


def _diagram(ranking: Ranking, tests: AcrossTests) -> Figure:
    n_datasets = len(ranking.datasets)
    title = (
        f"Two-sided Wilcoxon tests with Holm's correction, level {LEVEL}, {n_datasets} data sets"
    )
    if tests.friedman_p is not None:
        title += f"; Friedman p = {p_value(tests.friedman_p)}"
    caption = (
        "A bar joins methods that the tests cannot tell apart, which does not make them equal."
    )
    if len(tests.verdicts) > 1:
        caption += (
            " Two methods differ if the tests of all pairs say so, or those against the control."
        )
    if n_datasets < tests.needed_for_all_pairs:
        title += "\nToo few data sets for the tests of all pairs ever to reject"
        caption += f" Testing all pairs takes at least {tests.needed_for_all_pairs} data sets."
    draw = partial(critical_difference, ranking, tests, title)
    return Figure("critical-difference", "Critical-difference diagram", caption, draw)


def critical_difference(ranking: Ranking, tests: AcrossTests, title: str, figure: Canvas) -> None:
    rank = {method: float(standing.rank) for method, standing in ranking.standings.items()}
    n_left = (len(rank) + 1) // 2
    first_name = 1 + 0.5 * len(tests.groups)  # The vertical unit is a line of names.
    depth = first_name + n_left - 0.4
    longest = max(len(canvas.label(method)) for method in rank)
    figure.set_size_inches(max(canvas.WIDTH, 4.8 + 0.14 * longest), 1.2 + 0.24 * depth)
    figure.suptitle(title, fontsize=9)
    axes = figure.subplots()
    overhang = 0.04 * len(rank)
    left, right = 1 - overhang, len(rank) + overhang
    axes.set(xlim=(left, right), ylim=(depth, 0), xlabel="Mean rank (1 is best)")
    axes.set_xticks(range(1, len(rank) + 1, 1 + len(rank) // 16))
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, len(rank)))

    # The names are tick labels of two y axes, so that the layout makes room for them.
    methods = list(rank)
    for side, edge, names in (
        (axes, left, methods[:n_left]),
        (axes.twinx(), right, methods[: n_left - 1 : -1]),
    ):
        rows = [first_name + at for at in range(len(names))]
        side.set_ylim(depth, 0)
        side.set_yticks(rows, [f"{canvas.label(name)}  ({rank[name]:.2f})" for name in names])
        side.tick_params(axis="y", length=0)
        for name, row in zip(names, rows, strict=True):
            axes.plot([rank[name]] * 2 + [edge], [0, row, row], color=canvas.GREY, linewidth=0.9)
        if side is not axes:
            side.set_frame_on(False)
    axes.xaxis.set(ticks_position="top", label_position="top")
    for at, group in enumerate(tests.groups):
        places = [rank[method] for method in group]
        height = [0.55 + 0.5 * at] * len(group)
        axes.plot(places, height, "o-", color=canvas.BLUE, linewidth=3, solid_capstyle="butt")


def score_against_time(ranking: Ranking, metric: str, figure: Canvas) -> None:
    figure.set_size_inches(canvas.WIDTH, 3.6)
    axes = figure.subplots()
    standings = ranking.standings
    names = [name for name in ranking.by_mean if standings[name].seconds is not None]
    handles = [
        axes.plot(
            standings[name].seconds or 0,
            float(standings[name].mean),
            linestyle="",
            markersize=8,
            markerfacecolor="none",  # Points often overlap.
            markeredgewidth=1.4,
            **canvas.marker(at),
        )[0]
        for at, name in enumerate(names)
    ]
    canvas.log_axis(axes, "x")
    axes.set(xlabel="Compute time (s)", ylabel=metric)
    axes.margins(y=0.1)
    axes.grid()
    canvas.legend(figure, handles, [canvas.label(name) for name in names], beside=True)
