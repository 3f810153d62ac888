"""Mean ranks, wins, time, and the tests across data sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rsclf.analysis.across import AcrossTests, Ranking
from rsclf.analysis.findings import Findings
from rsclf.analysis.significance import LEVEL
from rsclf.report import words
from rsclf.report.document import Block, Cell, Column, Figure, Paragraph, Table
from rsclf.report.figures import ranking as figures
from rsclf.report.sections import cells


def blocks(findings: Findings) -> list[Block]:
    ranking, tests = findings.ranking, findings.across
    if findings.is_only_sweeps:
        return []
    found: list[Block] = [Paragraph(text)] if (text := " ".join(left_out(ranking))) else []
    if ranking.standings:
        found.append(_table(findings))
    if tests is not None:
        found.append(_diagram(ranking, tests))
    if len(ranking.standings) > 1:
        metric = words.METRICS[findings.scores.metric]
        found.append(
            Figure(
                "score-against-time",
                f"{words.capital(metric)} against time",
                f"Over {words.count(len(ranking.datasets), 'data set')}. Higher and further left "
                "is better. The legend is in order of score.",
                partial(figures.score_against_time, ranking.standings, f"Mean {metric}"),
            )
        )
    return found


def left_out(ranking: Ranking) -> Iterator[str]:
    reasons = {
        "restricted to some data sets": ranking.restricted,
        "too few results": ranking.left_out_methods,
        "a method has no result there": ranking.left_out_datasets if ranking.standings else [],
    }
    for reason, names in reasons.items():
        if names:
            yield f"Not in overall means, ranks and tests ({reason}): {words.listing(names, 8)}."


def _table(findings: Findings) -> Table:
    ranking, tests = findings.ranking, findings.across
    verdicts = tests.verdicts if tests else {}
    has_tallies = any(standing.against_control for standing in ranking.standings.values())
    against = ["Wins", "Ties", "Losses"] * has_tallies + ["p", "Holm p"] * bool(verdicts)
    columns = [cells.METHOD, Column(f"Mean {words.METRICS[findings.scores.metric]}")]
    columns += [Column("Mean rank"), Column("Time (s)")]
    columns += [Column(title, f"Against {findings.control}") for title in against]
    rows = []
    for method, standing in ranking.standings.items():
        row = [Cell(method), cells.number(standing.mean), cells.number(standing.rank, 2)]
        row.append(cells.seconds(standing.seconds))
        if standing.against_control:
            row += cells.tally(standing.against_control)
        if verdict := verdicts.get(method):
            row.append(cells.p_value(verdict.p))
            row.append(replace(cells.p_value(verdict.adjusted_p), mark=verdict.outcome))
        rows.append(row + [Cell()] * (len(columns) - len(row)))
    caption = (
        f"Over {words.count(len(ranking.datasets), 'data set')}. Rank 1 is best, and a tie is an "
        "exactly equal score. The time is the compute time for all splits."
    )
    if tests and tests.friedman_p is not None:
        caption += f" Friedman's test gives p = {words.p_value(tests.friedman_p)}."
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
        title += f"; Friedman p = {words.p_value(tests.friedman_p)}"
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
    draw = partial(figures.critical_difference, ranking, tests, title)
    return Figure("critical-difference", "Critical-difference diagram", caption, draw)
