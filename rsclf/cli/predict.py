"""``rsclf predict``."""

import csv
import logging
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rsclf.cli.options import file_options, rule_options, run_method_options, source_options
from rsclf.cli.output import csv_stream, is_device, printing_to_stderr
from rsclf.cli.trust import trust_option
from rsclf.errors import InputError
from rsclf.support.atomic import refuse_to_replace, start_of

if TYPE_CHECKING:
    from rsclf.decisions import RuleRequest
    from rsclf.model.model import Model

log = logging.getLogger(__name__)

_NOT_CSV = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".arrow", ".arff"),
    *(".json", ".jsonl", ".ndjson", ".dta", ".sav", ".sas7bdat", ".xpt", ".tsv"),
    *(".sqlite", ".sqlite3", ".db", ".pq", ".orc", ".avro", ".h5", ".pkl", ".npy", ".npz"),
    *(".xml", ".html", ".yaml", ".yml", ".onnx"),
    *(".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4", ".br", ".zip", ".7z", ".tar", ".tgz"),
}
# The end of the header that this command writes.
_OUR_HEADER = re.compile(r"(.*\0)?predicted(\0p:[^\0]*)*(\0reason\d+\0effect\d+)*", re.DOTALL)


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
@click.option(
    "--reasons",
    type=click.IntRange(min=1),
    metavar="N",
    help="Add the N columns that moved each row's probability most, and their effects.",
)
@rule_options
@trust_option
@source_options
@file_options
def predict(
    source: Path,
    path: Path,
    method: str | None,
    dataset: str | None,
    keep: Sequence[str],
    out: Path | None,
    reasons: int | None,
    rule: "RuleRequest",
    trust: Sequence[str],
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Predict the rows of FILE with a model that `rsclf fit` saved, or with a run's method.

    Given a run, it first fits the recommended method on all the run's rows. Columns are matched by
    name. The output has a row for each of FILE's, in order: any --keep columns, `predicted`, and
    `p:CLASS` if the method has probabilities. If FILE has the labels, the model is scored, and
    judged as by `rsclf check`.

    \b
    Examples:
      rsclf predict results/compare-churn new.csv --keep id --out scored.csv
      rsclf predict churn.rsclf new.csv --threshold 0.2 --reasons 3
    """
    from rsclf.data.options import FileOptions
    from rsclf.model.predict_file import predict_file
    from rsclf.support.yaml_files import validate

    options, out = validate(file, FileOptions, "File options"), None if out == Path("-") else out
    if not source.exists():
        raise InputError(
            f"There is no run folder or saved model {source}.\n"
            "Give the folder that `rsclf compare` wrote, or the file that `rsclf fit` wrote."
        )
    if out and not is_device(out):
        _check_out(out, path)
    get_model: Callable[[], Model]
    if source.is_dir():
        from rsclf.refit.training import Refit
        from rsclf.runs.run import Run

        refit = Refit(Run(source, trust=trust), dataset, method, sources=sources, asked=rule)
        first_step, get_model = refit.first_step, refit.fit
        if out and not is_device(out):
            _check_out(out, Path(refit.dataset.source))
    else:
        if method or dataset:
            raise InputError(
                f"{source} is a saved model, and -m and -d choose within a run.\n"
                "Remove them, or give the run folder."
            )
        model = saved_model(source, trust).with_rule(rule)
        first_step, get_model = model.first_step, lambda: model
    with csv_stream(out) as stream, printing_to_stderr():
        predict_file(first_step, get_model, path, options, keep, stream, reasons)


def _check_out(out: Path, data: Path) -> None:
    """Raise InputError unless --out is a fit name for CSV, and is new or holds earlier answers."""
    if out.suffix.lower() in _NOT_CSV:
        raise InputError(f"--out {out} would hold plain CSV.\nEnd its name with .csv.")
    if out.exists() and data.exists() and out.samefile(data):
        raise InputError(f"--out {out} would replace the data.\nChoose another name.")
    refuse_to_replace(out, "--out", "an earlier output of `rsclf predict`", _holds_answers)


def _holds_answers(path: Path) -> bool:
    first_line = start_of(path, 100_000).decode(errors="replace").splitlines()[0]
    return bool(_OUR_HEADER.fullmatch("\0".join(next(csv.reader([first_line])))))


def saved_model(path: Path, trust: Sequence[str]) -> "Model":
    """Return the model in a file, and log any warnings from loading it."""
    from rsclf.model.storage import load_model

    with warnings.catch_warnings(record=True) as caught:
        model = load_model(path, trust=trust)
    for one in caught:
        log.warning("%s", one.message)
    return model
