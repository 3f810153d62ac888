"""``rsclf predict``."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options, rule_options, run_method_options, source_options
from rsclf.cli.output import csv_stream, printing_to_stderr
from rsclf.errors import InputError

if TYPE_CHECKING:
    from rsclf.decisions import RuleRequest
    from rsclf.model.model import Model

log = logging.getLogger(__name__)

_NOT_CSV = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".arrow", ".arff"),
    *(".json", ".jsonl", ".ndjson", ".dta", ".sav", ".sas7bdat", ".xpt", ".tsv"),
    *(".gz", ".bz2", ".xz", ".zip"),
}


@click.command(short_help="Predict new rows with a saved model or a run.")
@click.argument("source", metavar="RUN_OR_MODEL", type=click.Path(path_type=Path))
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path, dir_okay=False))
@run_method_options
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMNS",
    help="Copy these columns, such as an id, to the output.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the CSV here. [default: standard output]",
)
@rule_options
@click.option(
    "--trust",
    multiple=True,
    metavar="TYPES",
    help="Load a saved model that needs these classes from outside rsclf. Their code will run.",
)
@source_options
@file_options
def predict(
    source: Path,
    path: Path,
    method: str | None,
    dataset: str | None,
    keep: Sequence[str],
    out: Path | None,
    rule: "RuleRequest",
    trust: Sequence[str],
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Predict the rows of FILE with a model that `rsclf fit` saved, or with a run's method.

    Given a run, it first fits the recommended method on all the run's rows. Columns are matched by
    name. The output has a row for each of FILE's, in order: any --keep columns, `predicted`, and
    `p:CLASS` if the method has probabilities. If FILE has the labels, the model is scored too.

    \b
    Examples:
      rsclf predict results/compare-churn new.csv --keep id --out scored.csv
      rsclf predict churn.rsclf new.csv --threshold 0.2
    """
    from rsclf.data.options import FileOptions
    from rsclf.model.predict_file import predict_file
    from rsclf.runs.folder import refuse_to_replace
    from rsclf.support.yaml_files import validate

    options, data = validate(file, FileOptions, "File options"), [path]
    if not source.exists():
        raise InputError(
            f"There is no run folder or saved model {source}.\n"
            "Give the folder that `rsclf compare` wrote, or the file that `rsclf fit` wrote."
        )
    if source.is_dir():
        from rsclf.refit.training import Refit
        from rsclf.runs.run import Run

        refit = Refit(Run(source), dataset, method, sources=sources, asked=rule)
        first_step, get_model = refit.first_step, refit.fit
        data.append(Path(refit.dataset.source))
    else:
        model = _saved_model(source, trust, method, dataset).with_rule(rule)
        first_step, get_model = model.first_step, lambda: model
    out = None if out == Path("-") else out
    if out:
        if out.suffix.lower() in _NOT_CSV:
            raise InputError(f"--out {out} would hold plain CSV.\nEnd its name with .csv.")
        refuse_to_replace(out, source, data)
    with csv_stream(out) as stream, printing_to_stderr():
        predict_file(first_step, get_model, path, options, keep, stream)


def _saved_model(
    path: Path, trust: Sequence[str], method: str | None, dataset: str | None
) -> "Model":
    """Return the model in a file, and log any warnings from loading it."""
    from rsclf.model.storage import load_model

    if method or dataset:
        raise InputError(
            f"{path} is a saved model, and -m and -d choose within a run.\n"
            "Remove them, or give the run folder."
        )
    with warnings.catch_warnings(record=True) as caught:
        model = load_model(path, trust=[name for item in trust for name in item.split(",")])
    for one in caught:
        log.warning("%s", one.message)
    return model
