"""``rsclf predict``."""

import ctypes
import io
import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, BinaryIO

import click

from rsclf.cli.options import file_options, source_options
from rsclf.errors import InputError
from rsclf.support.atomic import atomic_file

log = logging.getLogger(__name__)

_NOT_CSV = {".xlsx", ".xls", ".parquet", ".arff", ".json", ".tsv", ".gz", ".bz2", ".xz", ".zip"}


@click.command(short_help="Predict the rows of a new file with a run's best method.")
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path, dir_okay=False))
@click.option("-m", "--method", metavar="METHOD", help="A method of the run. [default: the best]")
@click.option(
    "-d",
    "--dataset",
    metavar="DATASET",
    help="One of the run's data sets, or the path of its training data if that has moved.",
)
@click.option("--keep", multiple=True, metavar="COLUMNS", help="Copy these columns to the output.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the CSV here. [default: standard output]",
)
@source_options
@file_options
def predict(
    run: Path,
    path: Path,
    method: str | None,
    dataset: str | None,
    keep: Sequence[str],
    out: Path | None,
    sources: Mapping[str, Any],
    file: Mapping[str, Any],
) -> None:
    """Fit a run's best method on all its rows, and predict the rows of FILE.

    Columns are matched by name. The output has a row for each of FILE's, in order: any --keep
    columns, `predicted`, and `p:CLASS` if the method has probabilities.

    \b
    Example:
      rsclf predict results/compare-churn new.csv --keep id --out scored.csv
    """
    from rsclf.data.options import FileOptions
    from rsclf.model.predict_file import predict_file
    from rsclf.model.training import Refit
    from rsclf.runs.run import StoredRun
    from rsclf.support.yaml_files import validate

    options = validate(file, FileOptions, "File options")
    refit = Refit(StoredRun(run), dataset, method, sources=sources)
    out = None if out == Path("-") else out
    if out:
        _check_out(out, run, [path, Path(refit.dataset.source)])
    with _output(out) as stream, _printing_to_stderr():
        predict_file(refit, path, options, keep, stream)


def _check_out(out: Path, run: Path, data: Sequence[Path]) -> None:
    from rsclf.runs import arrays, tables
    from rsclf.runs.folder import MANIFEST

    if out.suffix.lower() in _NOT_CSV:
        raise InputError(f"--out {out} would hold plain CSV.\nEnd its name with .csv.")
    stored = [MANIFEST, arrays.PREDICTIONS, arrays.SCORES, *(one.file_name for one in tables.ALL)]
    for what, paths in [("the data", data), ("a file of the run", [run / n for n in stored])]:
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
