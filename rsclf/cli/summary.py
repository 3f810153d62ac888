"""What ``bench`` and ``compare`` print: a dry run's plan, or the results and the next step."""

import os
from collections.abc import Iterator

import click
from click.core import ParameterSource

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.api import checked_plan
from rsclf.cli.output import report_to_open
from rsclf.data.options import FileOptions
from rsclf.execution.compute import local_workload
from rsclf.execution.workload import Workload
from rsclf.notices import NoticeKind
from rsclf.planning.request import Request
from rsclf.report.document import Column, Entry, Table
from rsclf.report.formats import plain
from rsclf.report.sections.procedure import protocol
from rsclf.report.terminal import terminal_summary
from rsclf.runs.records import Origin
from rsclf.runs.run import Run
from rsclf.studies import all_studies
from rsclf.support.memory import format_bytes
from rsclf.support.text import counted, duration, listed, printable, quoted, shell_word

_OPTION_FOR = {NoticeKind.UNUSED_TEXT: "text", NoticeKind.UNUSED_DATES: "dates"}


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
    useful = (
        name for name in names if (advice := advise(findings, name)) and advice.is_recommended
    )
    if (dataset := next(useful, None)) is not None:
        choice = ["-d", dataset] if len(run.datasets) > 1 else []
        arguments = " ".join(map(shell_word, [run.path.as_posix(), "NEW.csv", *choice]))
        lines.append(f"Next:   rsclf predict {arguments} --out predictions.csv")
    lines.append(f"Report: {click.format_filename(report_to_open(run.path))}")
    return "\n".join(lines)


def with_text_and_dates(run: Run) -> str:
    """Return the ending of ``compare``, which names unused columns and a command to use them."""
    ending = ""
    for record in run.datasets.values():
        unused = {
            option: [one.subject for one in record.notices if one.kind is kind and one.subject]
            for kind, option in _OPTION_FOR.items()
        }
        if record.origin is None or not any(unused.values()):
            continue
        named = [
            f"the {kind} in {listed(map(quoted, one), None)}" for kind, one in unused.items() if one
        ]
        of = f" of {printable(record.name)}" if len(run.datasets) > 1 else ""
        advice = f"The methods might do better with {', and '.join(named)}{of}. To find out, run:"
        command = " ".join(map(shell_word, _command_adding(unused, record.origin, run)))
        ending += f"\n\n{plain.wrap(advice)}\n  rsclf compare {command}"
    return ending


def _command_adding(columns: dict[str, list[str]], origin: Origin, run: Run) -> Iterator[str]:
    """Yield the current command's arguments for one of its files, with more columns declared."""
    context, is_alone = click.get_current_context(), len(run.datasets) == 1
    if context.params["datasets"]:
        yield f"./{origin.reference}" if origin.reference[0] == "-" else origin.reference
    elif not is_alone:
        yield os.path.relpath(run.path.resolve() / (origin.from_run or ""))
    # The file's own options are spelt out, because a flag would replace those of a config.
    options = {**origin.options}
    for option, names in columns.items():
        options[option] = [*options.get(option, ()), *names]
    # One file's run does not take the folder of them all, nor their columns.
    not_repeated = {"datasets", *FileOptions.model_fields, *(() if is_alone else ("out", "keep"))}
    for parameter in context.command.params:
        name = parameter.name or ""
        is_given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if is_given and name not in not_repeated:
            yield from _as_flags(parameter.opts[0], context.params[name])
    for name, value in options.items():
        yield from _as_flags("--" + name.replace("_", "-"), value)


def _as_flags(flag: str, value: object) -> list[str]:
    """Return the words that give a flag this value. A list is joined by commas, if it can be."""
    if value is True:
        return [flag]
    items = list(map(str, value if isinstance(value, list | tuple) else [value]))
    if len(items) > 1 and not any("," in item for item in items):
        items = [",".join(items)]
    return [word for item in items for word in (flag, "tab" if item == "\t" else item)]
