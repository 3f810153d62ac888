"""``rsclf merge``."""

from pathlib import Path

import click

from rsclf.cli.options import format_option


@click.command(short_help="Combine several runs into one.")
@click.argument(
    "runs", nargs=-1, required=True, metavar="RUN RUN...", type=click.Path(path_type=Path)
)
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The new run folder.",
)
@format_option
def merge(runs: tuple[Path, ...], out: Path, formats: tuple[str, ...]) -> None:
    """Combine several runs into one, such as the parts of a study that ran on different machines.

    Nothing is fitted again, and the runs stay as they are. A data set that is in several must have
    the same rows and splits in each. The first run decides the metric and the control.

    \b
    Example:
      rsclf merge results/mine results/rivals --out results/all
    """
    if len(runs) < 2:
        raise click.UsageError("Give at least two runs to merge.")
    from rsclf.api import merge_and_report
    from rsclf.cli.summary import summary

    click.echo(summary(merge_and_report(runs, out, formats)))
