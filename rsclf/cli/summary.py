"""What ``bench`` and ``compare`` print: a dry run's plan, or the results and the next step."""

from collections.abc import Iterator

import click

from rsclf.analysis.advice import advise, is_users_class
from rsclf.analysis.findings import Findings
from rsclf.api import checked_plan
from rsclf.cli.output import report_to_open
from rsclf.execution.compute import local_workload
from rsclf.execution.workload import Workload
from rsclf.planning.request import Request
from rsclf.report.document import Column, Entry, Table
from rsclf.report.formats import plain
from rsclf.report.sections.procedure import protocol
from rsclf.report.terminal import terminal_summary
from rsclf.studies import all_studies
from rsclf.support.memory import format_bytes
from rsclf.support.text import counted, duration, listed, shell_word


def forecast(request: Request) -> str:
    """Return what --dry-run prints: the plan, with each method's estimated time and memory."""
    work = local_workload(checked_plan(request))
    plan, (titles, *rows) = work.plan, _by_method(work)
    protocols = listed(dict.fromkeys(map(protocol, plan.records)), 4, "or")
    names = listed(record.name for record in plan.records)
    title = f"{counted(len(plan.methods), 'method')} on {names}: {protocols}."
    caption = "A result is one method on one data set. Time and memory are rough, for one core."
    columns = [Column(name, is_text=at == 0) for at, name in enumerate(titles)]
    table = Table("plan", title, columns, [list(map(Entry, row)) for row in rows], caption=caption)
    total = f"It should take about {duration(work.wall_seconds)} on {counted(work.slots, 'core')}."
    return (
        f"{plain.render_table(table)}\n\n{total if work.tasks else 'There is nothing to compute.'}"
    )


def _by_method(work: Workload) -> Iterator[list[str]]:
    """Yield a heading and a row for each method, with its estimated time and peak memory."""
    yield ["Method", "Results", "To compute", "Time", "Memory"]
    for family in dict.fromkeys(method.family for method in work.plan.methods):
        results = [result for result in work.plan.results if result.method.family == family]
        tasks = [task for result in results for task in work.tasks.get(result, ())]
        yield [
            family,
            str(len(results)),
            str(sum(result in work.tasks for result in results)),
            duration(sum(task.seconds for task in tasks)),
            format_bytes(max((task.bytes for task in tasks), default=0)),
        ]


def summary(findings: Findings) -> str:
    """Return the results for the terminal, the command to run next, and the report's path."""
    run, lines = findings.run, [terminal_summary(findings, all_studies), ""]
    names = run.datasets if findings.has_leaderboard else ()
    for dataset in names:
        if not ((advice := advise(findings, dataset)) and advice.is_recommended):
            continue
        choice = ["-d", dataset] if len(run.datasets) > 1 else []
        if is_users_class(method := run.methods[advice.method]):
            choice += ["--trust", method.use]
        arguments = " ".join(map(shell_word, [run.path.as_posix(), "NEW.csv", *choice]))
        lines.append(f"Next:   rsclf predict {arguments} --out predictions.csv")
        break
    lines.append(f"Report: {click.format_filename(report_to_open(run.path))}")
    return "\n".join(lines)
