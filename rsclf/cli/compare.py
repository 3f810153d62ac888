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
    help="A YAML file or shipped config. Its keys replace the defaults.",
)
@click.option("--keep", multiple=True, metavar="COLUMNS", help="Use these id-like columns too.")
@run_options
@source_options
@file_options
def compare(
    datasets: Sequence[str],
    methods: Sequence[str],
    config: str | None,
    keep: Sequence[str],
    run: dict[str, Any],
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Cross-validate a short list of strong methods on your table, and say which to use.

    This is `rsclf bench` with other defaults: it ranks by roc-auc, chooses the repeats and folds
    from the table's size, and leaves out id-like columns and methods that would take too long.
    DATASET is a file, a registry name or an OpenML reference. -m replaces the list of methods.

    \b
    Examples:
      rsclf compare churn.csv
      rsclf compare churn.csv --target left --metric f1 -m logistic,xgboost:XGBClassifier
      rsclf compare tickets.csv --text subject,body --dates opened
      rsclf compare churn.csv --config tuned-rivals.yaml
    """
    from rsclf.cli.summary import with_text_and_dates
    from rsclf.planning.request import compare_request

    dry_run = run.pop("dry_run", False)
    options = {**run, **sources, **file, "keep": keep or None}
    request = compare_request(datasets or None, methods or None, options, config)
    run_and_print(request, dry_run=dry_run, ending=with_text_and_dates)
