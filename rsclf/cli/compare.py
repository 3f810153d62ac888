"""``rsclf compare``."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from rsclf.cli.bench import run_and_print
from rsclf.cli.options import file_options, method_option, run_options, source_options


@click.command(short_help="Find the model to use on your table.")
@click.argument("datasets", nargs=-1, metavar="DATASET...")
@method_option
@click.option(
    "--config",
    metavar="CONFIG",
    help="A YAML file, or the name of a shipped config, whose settings replace the defaults.",
)
@run_options
@source_options
@file_options
def compare(
    datasets: Sequence[str],
    methods: Sequence[str],
    config: str | None,
    run: dict[str, Any],
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Cross-validate a short list of strong methods on your table, and say which to use.

    DATASET is a file with a row for each case, such as CSV, Excel or Parquet. It can also be a name
    from `rsclf datasets list`, or openml:ID.

    An audit first looks for copies, groups, drift in time and leaks, and chooses the splits.
    Methods are ranked by ROC AUC, or by cost if you give --costs. The repeats and folds follow the
    table's size. Free text and dates are used. Ids and e-mail addresses are left out, and so are
    methods that would take too long. -m replaces the list of methods.

    \b
    Examples:
      rsclf compare churn.csv
      rsclf compare churn.csv --target left --metric f1 -m logistic,xgboost
      rsclf compare churn.csv --costs miss=200,false-alarm=20
      rsclf compare tickets.csv --drop closed
      rsclf compare churn.csv --config tuned-rivals.yaml
    """
    from rsclf.planning.request import compare_request

    dry_run = run.pop("dry_run", False)
    request = compare_request(datasets or None, methods or None, {**run, **sources, **file}, config)
    run_and_print(request, dry_run=dry_run)
