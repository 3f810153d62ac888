"""``rsclf export``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from rsclf.cli.options import source_options
from rsclf.cli.trust import trust_option


@click.command(short_help="Write a run's data, splits and predictions as CSV.")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--to",
    "folder",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. Each data set gets a folder in it.",
)
@click.option(
    "-d",
    "--dataset",
    "moved",
    multiple=True,
    metavar="FILE",
    help="The data file's new path, if it has moved since the run.",
)
@trust_option
@source_options
def export(
    run: Path, folder: Path, moved: Sequence[str], trust: Sequence[str], sources: Mapping[str, Any]
) -> None:
    """Write a run's data, splits and predictions as CSV, for another program.

    To compare that program with the run's methods, let it predict the exported splits, and name
    its answers in a config as `predictions: FILE`.
    """
    from rsclf.export import export_run
    from rsclf.runs.run import Run

    for written in export_run(Run(run, trust=trust), folder, moved, sources):
        click.echo(click.format_filename(written))
