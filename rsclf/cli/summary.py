"""What ``bench`` and ``compare`` print: a dry run's plan, or the results and the next step."""

from pathlib import Path

import click

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.api import checked_plan
from rsclf.execution.compute import local_workload
from rsclf.execution.forecast import by_method, total
from rsclf.planning.request import Request
from rsclf.report.document import Column, Entry, Table
from rsclf.report.formats import plain
from rsclf.report.sections.procedure import protocol
from rsclf.report.terminal import terminal_summary
from rsclf.studies import STUDY
from rsclf.support.shell import shell_word
from rsclf.support.text import counted, listed


def forecast(request: Request) -> str:
    """Return what --dry-run prints: the plan, with each method's estimated time and memory."""
    work = local_workload(checked_plan(request))
    plan, (titles, *rows) = work.plan, by_method(work)
    protocols = listed(dict.fromkeys(map(protocol, plan.datasets)), 4, "or")
    names = listed(record.name for record in plan.datasets)
    title = f"{counted(len(plan.methods), 'method')} on {names}: {protocols}."
    caption = "Time is on one core, and memory is for one task. Both are estimates."
    if any("?" in row[-2] for row in rows):
        caption += " ? is a guess from the table's size alone."
    columns = [Column(name, is_text=at == 0) for at, name in enumerate(titles)]
    table = Table("plan", title, columns, [list(map(Entry, row)) for row in rows], caption=caption)
    return f"{plain.render_table(table)}\n\n{plain.wrap(total(work))}"


def summary(findings: Findings) -> str:
    """Return the results for the terminal, the command to run next, and the report's path."""
    run, lines = findings.run, [terminal_summary(findings, STUDY), ""]
    names = run.datasets if findings.has_leaderboard else ()
    useful = (
        name for name in names if (advice := advise(findings, name)) and advice.is_recommended
    )
    if (dataset := next(useful, None)) is not None:
        choice = ["-d", dataset] if len(run.datasets) > 1 else []
        arguments = " ".join(map(shell_word, [run.path.as_posix(), "NEW.csv", *choice]))
        lines.append(f"Next:   rsclf predict {arguments} --out predictions.csv")
    written = (run.path / name for name in ("report.html", "report.md", "report.tex", "tables"))
    lines.append(f"Report: {click.format_filename(next(filter(Path.exists, written), run.path))}")
    return "\n".join(lines)
