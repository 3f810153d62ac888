"""``rsclf bench``."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options, method_option, run_options, source_options

if TYPE_CHECKING:
    from rsclf.planning.request import Request
    from rsclf.runs.run import StoredRun


@click.command(short_help="Compare methods on data sets, and write the report.")
@click.argument("config", required=False)
@click.option(
    "-d",
    "--dataset",
    "datasets",
    multiple=True,
    metavar="DATASET",
    help="A registry name, a file, openml:ID, openml:NAME, openml-task:ID or openml-suite:ID.",
)
@method_option
@run_options
@source_options
@file_options
def bench(
    config: str | None,
    datasets: Sequence[str],
    methods: Sequence[str],
    run: dict[str, Any],
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Compare methods on data sets, and write the report.

    CONFIG is paper (the default), ci, nested, modern, tuned, ripley, stretchy or a YAML file. A
    flag wins over the config. -d and -m may be repeated, and take comma-separated lists.

    \b
    Examples:
      rsclf bench
      rsclf bench -d iris,wine -m rm-invsig-s,random-forest
      rsclf bench -d churn.csv --target left -m mylab.models:MyNet -m logistic
    """
    from rsclf.planning.request import make_request

    dry_run = run.pop("dry_run", False)
    request = make_request(config, datasets or None, methods or None, {**run, **sources, **file})
    run_and_print(request, dry_run=dry_run)


def run_and_print(
    request: "Request", *, dry_run: bool = False, ending: "Callable[[StoredRun], str] | None" = None
) -> None:
    """Carry out a request, show its progress, results and any ending, and set the exit status."""
    from rsclf.api import execute, fell_short
    from rsclf.cli.summary import forecast, summary
    from rsclf.execution.progress import showing_progress

    if dry_run:
        click.echo(forecast(request))
        return
    with showing_progress() as report:
        findings = execute(request, report)
    click.echo(summary(findings) + (ending(findings.run) if ending else ""))
    if fell_short(findings.run, strict=request.config.strict):
        raise click.exceptions.Exit(1)
