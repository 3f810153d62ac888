"""``rsclf bench``."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options, method_option, run_options, source_options

if TYPE_CHECKING:
    from rsclf.planning.request import Request


@click.command(short_help="Run a benchmark of many methods on many data sets.")
@click.argument("config", required=False)
@click.option(
    "-d",
    "--dataset",
    "datasets",
    multiple=True,
    metavar="DATASET",
    help="A file, a name from `rsclf datasets list`, openml:ID, openml:NAME, openml-task:ID or "
    "openml-suite:ID. For several, repeat it or use commas.",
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
    """Cross-validate every method on every data set, and write a report.

    CONFIG says what to run. It is a YAML file, or one of paper (the default, which reproduces
    Toh's 2006 study), ci, nested, modern, tuned, ripley and stretchy. An option overrides the
    config. To choose a model for one table of your own, `rsclf compare` is simpler.

    \b
    Examples:
      rsclf bench
      rsclf bench -d iris,wine -m rm-invsig-s,random-forest
      rsclf bench -d churn.csv --target left -m mylab:MyNet -m logistic
    """
    from rsclf.planning.request import make_request

    dry_run = run.pop("dry_run", False)
    request = make_request(config, datasets or None, methods or None, {**run, **sources, **file})
    run_and_print(request, dry_run=dry_run)


def run_and_print(request: "Request", *, dry_run: bool = False) -> None:
    """Carry out a request, show its progress and results, and set the exit status."""
    from rsclf.api import execute, fell_short
    from rsclf.cli.summary import forecast, summary
    from rsclf.execution.progress import showing_progress

    if dry_run:
        click.echo(forecast(request))
        return
    with showing_progress() as report:
        findings = execute(request, report)
    click.echo(summary(findings))
    if fell_short(findings.run, strict=request.config.strict):
        raise click.exceptions.Exit(1)
