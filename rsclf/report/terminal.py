"""The summary that ``rsclf bench`` prints."""

from dataclasses import replace

from rsclf.analysis.findings import Findings
from rsclf.report import words
from rsclf.report.formats import plain
from rsclf.report.outline import headline
from rsclf.report.sections import conclusion, results
from rsclf.runs.run import StoredRun


def terminal_summary(run: StoredRun) -> str:
    """Plain text at most 120 columns wide, without a final line break."""
    findings = Findings(run)
    parts = [plain.wrap(headline(findings))]
    legend = "* best on the data set" if len(run.methods) > 1 else ""
    if findings.within.verdicts:
        legend += f"; + and - significantly better and worse than {findings.control}"
    table = results.main_table(findings, with_std=len(run.methods) <= 4)
    title = f"Mean test {words.METRICS[findings.scores.metric]}"
    parts.append(plain.render_table(replace(table, title=title, caption=legend)))
    remarks = [*conclusion.leader(findings), *conclusion.significance(findings)]
    remarks += results.problems(run)
    parts.append("\n".join(plain.wrap(remark, "- ") for remark in remarks))
    return "\n\n".join(parts)
