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
    """Return the table of ranks, the critical-difference diagram and the plot against time."""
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
                f"Each point is a method, on {counted(len(ranking.datasets), 'data set')}. "
                f"{better} and further left is better. The legend is in order of score.",
                partial(score_against_time, ranking, f"Mean {metric}"),
            )
        )
    return found


def left_out(findings: Findings) -> Iterator[str]:
    """Yield sentences on the methods and data sets that the ranking leaves out."""
    ranking = findings.ranking
    copies = [f"{d.name} repeats {d.copy_of}" for d in findings.run.datasets.values() if d.copy_of]
    if copies:
        yield f"Copies count once in overall means, ranks and tests: {listed(copies, 9)}."
    reasons = {
        "run on only some data sets": ranking.restricted,
        "too few results": ranking.left_out_methods,
        "a method has no result there": ranking.left_out_datasets if ranking.standings else [],
    }
    for reason, names in reasons.items():
        if names:
            yield f"Overall means, ranks and tests leave out {listed(names, 9)}: {reason}."


def _table(findings: Findings) -> Table:
    ranking, tests = findings.ranking, findings.across
    verdicts = tests.verdicts if tests else {}
    against = [*entries.INTERVAL, "p", "Holm p"] if verdicts else []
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
            row += entries.interval(replace(verdict, outcome=0))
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
            " The difference is in the mean score, and low to high is its 95% t-interval over the "
            "data sets. p is from the two-sided Wilcoxon signed-rank test; ▲ and ▼ mark "
            f"significantly better and worse at the {LEVEL} level."
        )
    table = Table("ranks", "Ranks, wins and time", columns, rows, caption=caption)
    # On a single data set, ranks and wins would only repeat the scores.
    return replace(table, control=findings.control, is_file_only=len(findings.run.datasets) == 1)


def _diagram(ranking: Ranking, tests: AcrossTests) -> Figure:
    n_datasets = len(ranking.datasets)
    caption = [
        f"Mean ranks over {n_datasets} data sets. A bar joins methods that are statistically tied, "
        "which does not prove them equal. The tests are two-sided Wilcoxon tests at the "
        f"{LEVEL} level, with Holm's correction."
    ]
    if tests.friedman_p is not None:
        caption.append(f"Friedman's test gives p = {p_value(tests.friedman_p)}.")
    needed = tests.needed_for_all_pairs
    if n_datasets >= needed:
        if len(tests.verdicts) > 1:
            caption.append(
                "Two methods differ if the tests of all pairs say so, or those against the control."
            )
    elif any(verdict.outcome for verdict in tests.verdicts.values()):
        caption.append(
            "The differences shown are those from the control. Comparing the other methods with "
            f"each other would take at least {needed} data sets."
        )
    else:
        caption.append(
            f"Comparing all pairs takes at least {needed} data sets, so here the bar is no "
            "evidence that the methods are alike."
        )
    draw = partial(critical_difference, ranking, tests)
    return Figure("critical-difference", "Critical-difference diagram", " ".join(caption), draw)


def critical_difference(ranking: Ranking, tests: AcrossTests, figure: Canvas) -> None:
    """Draw the methods on a line of mean ranks, with a bar under each group of tied ones."""
    rank = {method: float(standing.rank) for method, standing in ranking.standings.items()}
    n_left = (len(rank) + 1) // 2
    first_name = 1 + 0.5 * len(tests.groups)  # The vertical unit is a line of names.
    depth = first_name + n_left - 0.4
    longest = max(len(canvas.label(method)) for method in rank)
    figure.set_size_inches(max(canvas.WIDTH, 4.8 + 0.14 * longest), 0.8 + 0.24 * depth)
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
    """Draw each method's mean score against its compute time."""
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
