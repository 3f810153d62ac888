"""The summary that ``rsclf bench`` prints."""

from collections.abc import Iterator
from dataclasses import replace

from rsclf.analysis.findings import Findings
from rsclf.report import words
from rsclf.report.document import Table
from rsclf.report.formats import plain
from rsclf.report.outline import headline
from rsclf.report.sections import conclusion, paper, ranking, results, sweeps
from rsclf.runs.run import StoredRun

# With more methods than this there is no room for the standard deviations.
_MOST_WITH_STD = 4


def terminal_summary(run: StoredRun) -> str:
    """Plain text whose tables are at most 120 columns wide, without a final line break."""
    findings = Findings(run)
    remarks = [
        *conclusion.leader(findings),
        *conclusion.significance(findings),
        *conclusion.scaling_space(findings),
        *results.untested(findings),
        *([] if findings.is_only_sweeps else ranking.left_out(findings.ranking)),
        *results.problems(run),
    ]
    return "\n\n".join(
        [
            plain.wrap(headline(findings)),
            *map(plain.render_table, _tables(findings)),
            "\n".join(plain.wrap(remark, "- ") for remark in remarks),
        ]
    )


def _tables(findings: Findings) -> Iterator[Table]:
    run = findings.run
    if not findings.is_only_sweeps:
        legend = "* best on the data set" if len(run.methods) > 1 else ""
        if findings.within.verdicts:
            legend += f"; + and - significantly better and worse than {findings.control}"
        table = results.main_table(findings, with_std=len(run.methods) <= _MOST_WITH_STD)
        title = f"Mean test {words.METRICS[findings.scores.metric]}"
        yield replace(table, title=title, caption=legend)
    for sweep in findings.sweeps:
        yield sweeps.table(findings, sweep, "sweep", with_std=False)
    if agreement := paper.agreement_table(findings.reproduction):
        yield agreement
