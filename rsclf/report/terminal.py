"""The summary that ``rsclf bench`` and ``rsclf compare`` print. It ends with the conclusion."""

from collections.abc import Iterator
from dataclasses import replace

from rsclf.analysis.findings import Findings
from rsclf.report.document import Table
from rsclf.report.formats import plain
from rsclf.report.outline import Additions, Study, headline, no_study
from rsclf.report.sections import conclusion, leaderboard, ranking, results, sweeps

_UNBEATEN = "* the best, or cannot be told from it"


def terminal_summary(findings: Findings, study: Study = no_study) -> str:
    """Plain text that fits the window, without a final line break."""
    run, added = findings.run, study(findings)
    has_boards = findings.has_leaderboard and len(run.datasets) <= leaderboard.MOST_DATASETS
    remarks = [*results.problems(run), *results.left_out_defaults(run)]
    if has_boards:
        tables = [_leaderboard(findings, name) for name in run.datasets]
        ending = [plain.wrap(leaderboard.advice(findings, name)) for name in run.datasets]
    else:
        tables, ending = list(_tables(findings, added)), []
        remarks += [*results.untested(findings), *conclusion.tuning(findings)]
        if len(run.datasets) == 1 and findings.scores.metric != "accuracy":
            remarks += leaderboard.positive_class(*run.datasets.values())
        remarks += conclusion.warnings(findings)
    if len(run.datasets) > 1 or not has_boards:
        remarks += [] if findings.is_only_sweeps else ranking.left_out(findings)
        remarks += [*conclusion.leader(findings), *conclusion.significance(findings)]
    if not has_boards:
        remarks += added.terminal_remarks
    bullets = "\n".join(plain.wrap(remark, "- ") for remark in remarks)
    return "\n\n".join(filter(None, [plain.wrap(headline(findings)), *tables, bullets, *ending]))


def _leaderboard(findings: Findings, dataset: str) -> str:
    for n_others in range(leaderboard.OTHER_METRICS, -1, -1):
        table = leaderboard.table(findings, dataset, n_others)
        if plain.fits_a_line(table):
            break
    legend = _legend(table, findings)
    if table.std_columns:
        legend.append("± standard deviation over the folds")
    positive = leaderboard.positive_class(findings.run.datasets[dataset])
    title = " ".join([f"{table.title}.", *positive])
    return plain.render_table(replace(table, title=title, caption="; ".join(legend)))


def _legend(table: Table, findings: Findings) -> list[str]:
    entries = [entry for row in table.rows for entry in row]
    legend = [_UNBEATEN] if any(entry.bold for entry in entries) else []
    if any(entry.mark for entry in entries):
        legend.append(f"+ and - significantly better and worse than {findings.control}")
    if findings.scores.direction < 0:
        legend.append(f"lower {findings.metric_name} is better")
    return legend


def _tables(findings: Findings, added: Additions) -> Iterator[str]:
    if not findings.is_only_sweeps:
        table = results.main_table(findings)
        title, legend = f"Mean test {findings.metric_name}", "; ".join(_legend(table, findings))
        yield plain.render_table(replace(table, title=title, caption=legend))
    for block in [*added.replace_in(sweeps.blocks(findings)), *added.terminal_tables]:
        if isinstance(block, Table):
            # The report has the rest of the caption.
            opening = block.caption.replace(" ± standard deviation", "").partition(". ")[0]
            yield plain.render_table(replace(block, caption=opening), with_std=False)
