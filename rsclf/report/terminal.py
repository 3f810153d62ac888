"""The summary that ``rsclf bench`` and ``rsclf compare`` print. It ends with the conclusion."""

from collections.abc import Iterator
from dataclasses import replace

from rsclf.analysis.findings import Findings
from rsclf.report.document import Entry, Table
from rsclf.report.formats import plain
from rsclf.report.outline import Additions, Study, headline, no_study
from rsclf.report.sections import (
    conclusion,
    decision,
    leaderboard,
    problems,
    ranking,
    recommendation,
    results,
    sweeps,
)
from rsclf.support.text import sentence


def terminal_summary(findings: Findings, study: Study = no_study) -> str:
    """Return the summary as plain text that fits the window, without a final line break."""
    run, added = findings.run, study(findings)
    has_boards = findings.has_leaderboard and len(run.datasets) <= leaderboard.MOST_DATASETS
    remarks = problems.about_the_test(run, with_objections=not has_boards)
    remarks += problems.about_the_results(run)
    if has_boards:
        tables = [_leaderboard(findings, name) for name in run.datasets]
        remarks += problems.about_the_data(run)
        ending = [plain.wrap(recommendation.advice_text(findings, name)) for name in run.datasets]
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
    ending += map(plain.wrap, decision.conclusions(findings))
    bullets = "\n".join(plain.wrap(remark, "- ") for remark in remarks)
    return "\n\n".join(filter(None, [plain.wrap(headline(findings)), *tables, bullets, *ending]))


def _leaderboard(findings: Findings, dataset: str) -> str:
    """Return the leaderboard with as many metrics as fit the window, and with no marks."""
    for n_others in range(len(leaderboard.other_metrics(findings, dataset)), -1, -1):
        table = leaderboard.table(findings, dataset, n_others=n_others)
        # The column of ties says what bold would, and each note is about a whole method.
        rows = [
            [
                Entry(row[0].text, notes=tuple(note for entry in row for note in entry.notes)),
                *(replace(entry, bold=False, notes=()) for entry in row[1:]),
            ]
            for row in table.rows
        ]
        table = replace(table, rows=rows)
        if plain.fits_a_line(table):
            break
    legend = ["± is the standard deviation over the folds."] if table.std_columns else []
    legend += _legend(table, findings)
    positive = leaderboard.positive_class(findings.run.datasets[dataset])
    title = " ".join([f"{table.title}.", *positive])
    return plain.render_table(replace(table, title=title, caption=" ".join(legend)))


def _legend(table: Table, findings: Findings) -> Iterator[str]:
    entries = [entry for row in table.rows for entry in row]
    if any(entry.bold for entry in entries):
        yield "* marks the best on each data set, and those statistically tied with it."
    if any(entry.mark for entry in entries):
        yield f"+ and - mark results significantly better and worse than {findings.control}."
    if findings.scores.direction < 0:
        yield f"Lower {findings.metric_name} is better."


def _tables(findings: Findings, added: Additions) -> Iterator[str]:
    if not findings.is_only_sweeps:
        table = results.main_table(findings, bold="tied")
        title, legend = f"Mean test {findings.metric_name}", " ".join(_legend(table, findings))
        yield plain.render_table(replace(table, title=title, caption=legend))
    for block in [*added.replace_in(sweeps.blocks(findings)), *added.terminal_tables]:
        if isinstance(block, Table):
            # The report has the rest of the caption.
            opening = block.caption.replace(" ± standard deviation", "").partition(". ")[0]
            yield plain.render_table(replace(block, caption=sentence(opening)), with_std=False)
