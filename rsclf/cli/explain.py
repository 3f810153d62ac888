"""``rsclf explain``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from rsclf.cli.options import run_method_options, source_options
from rsclf.cli.output import report_to_open
from rsclf.cli.trust import trust_option
from rsclf.support.text import printable


@click.command(short_help="Show which columns a model relies on, and where it does worse.")
@click.argument("run", type=click.Path(path_type=Path))
@run_method_options
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMNS",
    help="Also score the method separately for each value of these columns. A numeric column is "
    "cut into quarters.",
)
@trust_option
@source_options
def explain(
    run: Path,
    method: str | None,
    dataset: str | None,
    by: tuple[str, ...],
    trust: Sequence[str],
    sources: Mapping[str, Any],
) -> None:
    """Show which columns a run's recommended method relies on, and how they move its prediction.

    The method is fitted again on the run's own folds, and each column is shuffled among the test
    rows. The findings are added to the run's report, and to tables/importance.csv. --by takes any
    column of the data, even one that the run left out, and also writes tables/slices.csv.

    \b
    Example:
      rsclf explain results/compare-churn --by region,age
    """
    from rsclf.execution.progress import showing_progress
    from rsclf.explain.explanation import explain_run
    from rsclf.runs.run import Run

    stored = Run(run, trust=trust)
    with showing_progress() as report:
        explanation = explain_run(stored, dataset, method, by, report, sources=sources)
    click.echo(f"{explanation!r}\n")
    click.echo(f"The whole explanation is in {printable(report_to_open(run))}.")
