"""``rsclf predict``."""

import ctypes
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from rsclf.cli.options import Command, file_options, rule_options, source_options
from rsclf.errors import InputError
from rsclf.support.atomic import atomic_file

if TYPE_CHECKING:
    from rsclf.decisions import RuleRequest
    from rsclf.model.fitted import FittedModel

log = logging.getLogger(__name__)

_NOT_CSV = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".arrow", ".arff"),
    *(".json", ".jsonl", ".ndjson", ".dta", ".sav", ".sas7bdat", ".xpt", ".tsv"),
    *(".gz", ".bz2", ".xz", ".zip"),
}


def run_method_options(command: Command) -> Command:
    """Add -m and -d, which choose the method to fit and the data set to fit it on."""
    method = click.option(
        "-m", "--method", metavar="METHOD", help="A method of the run. [default: the recommended]"
    )
    dataset = click.option(
        "-d",
        "--dataset",
        metavar="DATASET",
        help="One of the run's data sets, or the path of its training data if that has moved.",
    )
    return method(dataset(command))


@click.command(short_help="Predict the rows of a new file, with a saved model or a run.")
@click.argument("source", metavar="RUN_OR_MODEL", type=click.Path(path_type=Path))
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path, dir_okay=False))
@run_method_options
@click.option("--keep", multiple=True, metavar="COLUMNS", help="Copy these columns to the output.")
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
    help="Let a saved model hold these types from outside rsclf. Their code will run.",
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
    from rsclf.support.yaml_files import validate

    options, data = validate(file, FileOptions, "File options"), [path]
    if not source.exists():
        raise InputError(
            f"There is no run folder or saved model {source}.\n"
            "Give the folder that `rsclf compare` wrote, or the file that `rsclf fit` wrote."
        )
    if source.is_dir():
        from rsclf.model.training import Refit
        from rsclf.runs.run import StoredRun

        refit = Refit(StoredRun(source), dataset, method, sources=sources, asked=rule)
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
    with _output(out) as stream, _printing_to_stderr():
        predict_file(first_step, get_model, path, options, keep, stream)


def _saved_model(
    path: Path, trust: Sequence[str], method: str | None, dataset: str | None
) -> "FittedModel":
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


def refuse_to_replace(out: Path, source: Path, data: Sequence[Path]) -> None:
    """Raise InputError if --out is one of the inputs. ``source`` is a run or a saved model."""
    from rsclf.runs import arrays, tables
    from rsclf.runs.folder import MANIFEST

    stored = [MANIFEST, arrays.PREDICTIONS, arrays.SCORES, *(one.file_name for one in tables.ALL)]
    inputs = {
        "the data": data,
        "the model": [source],
        "a file of the run": [source / name for name in stored],
    }
    for what, paths in inputs.items():
        if out.is_file() and any(one.exists() and out.samefile(one) for one in paths):
            raise InputError(f"--out {out} would replace {what}.\nChoose another name.")


@contextmanager
def _output(out: Path | None) -> Iterator[BinaryIO]:
    """Yield the stream for the CSV. A file appears only once it is complete."""
    if out is None:
        try:
            descriptor = os.dup(sys.stdout.fileno())
        except io.UnsupportedOperation:  # a program that calls us has captured it
            yield sys.stdout.buffer
            return
        # Unlike sys.stdout under PYTHONUNBUFFERED, a buffered file never writes only a part.
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
    elif out.absolute().is_relative_to("/dev") or (out.exists() and not out.is_file()):
        with out.open("wb") as stream:  # a pipe or a device is written to, not replaced
            yield stream
    else:
        with atomic_file(out.resolve() if out.is_symlink() else out) as stream:
            yield stream
        log.info("Wrote %s.", out)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep whatever a model prints out of the CSV, even if it prints from C, as libsvm does."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(original, 1)
        os.close(original)
