"""Predicting the rows of a file, a block at a time, and writing the answers as CSV."""

import logging
import time
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from rsclf.data.files.matching import RowReader, refuse_repeated
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, find_columns
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, RsclfError
from rsclf.metrics import Answer
from rsclf.model.fitted import FittedModel
from rsclf.model.training import Refit
from rsclf.notices import log_notices
from rsclf.report.formats.spreadsheet import inert
from rsclf.runs.predictions import Predictions
from rsclf.support.failures import describe_exception, describe_warning
from rsclf.support.text import counted, printable, quoted

log = logging.getLogger(__name__)

# One-hot coding is dense, so the model is given no more rows than this at once.
_MOST_ROWS = 20_000
_SECONDS_BETWEEN_REPORTS = 5.0


def predict_file(
    source: FittedModel | Refit,
    path: Path,
    options: FileOptions,
    keep: Sequence[str],
    out: BinaryIO,
) -> None:
    """Write a row of CSV for each row of the file, and log what the user should know about them."""
    reader = RowReader(source.first_step.reading, options)
    blocks = source.first_step.read_file(path, options, reader)
    # The start of the file is read first, so that a fault in it costs no fit.
    first = next(blocks)
    _kept_columns(first[0], keep)
    with warnings.catch_warnings(record=True) as caught:
        model = source if isinstance(source, FittedModel) else source.fit()
        titles, n_rows, next_report = None, 0, time.monotonic() + _SECONDS_BETWEEN_REPORTS
        for table, typed in chain([first], blocks):
            for kept, found in _answers(model, table, typed, keep):
                rows = _output(model, kept, found)
                is_first, titles = titles is None, rows.columns if titles is None else titles
                rows = rows.reindex(columns=titles).rename(columns=_as_cell)
                out.write(rows.to_csv(index=False, header=is_first, lineterminator="\n").encode())
                n_rows += len(rows)
                if time.monotonic() >= next_report:
                    log.info("Predicted %s so far.", counted(n_rows, "row"))
                    next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    log_notices(log, reader.source, reader.notices())
    for line in dict.fromkeys(describe_warning(one.message) for one in caught):
        log.warning("The model warns: %s", line)


def _answers(
    model: FittedModel, table: RawTable, typed: pd.DataFrame, keep: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, Predictions]]:
    """Yield the kept columns and the model's answers, for some of a block's rows at a time."""
    kept = _kept_columns(table, keep)
    for start in range(0, len(typed), _MOST_ROWS):
        rows = slice(start, start + _MOST_ROWS)
        try:
            found = model.answer_typed(typed.iloc[rows])
        except RsclfError:
            raise
        except Exception as error:
            raise InputError(
                f"{printable(table.source)}: the model cannot predict these rows. "
                f"{describe_exception(error)}\nMend them, or use another method."
            ) from None
        yield kept.iloc[rows], found


def _kept_columns(table: RawTable, keep: Sequence[str]) -> pd.DataFrame:
    """Return the columns that --keep names, as the file spells them."""
    names = find_columns(list(table.frame), keep, "--keep", table.source)
    refuse_repeated(table, names)
    columns = {name: as_text(table.frame[name]).map(_as_cell).array for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(len(table.frame)))


def _output(model: FittedModel, kept: pd.DataFrame, found: Predictions) -> pd.DataFrame:
    """Return the kept columns, then ``predicted``, then any probabilities."""
    labels = [str(label) for label in model.run_labels]
    spellings = model.first_step.reading.label_spellings
    shown = np.array([_as_cell(spellings.get(label, label)) for label in labels], dtype=object)
    columns = {"predicted": shown[found.classes]}
    if found.scores is not None and found.answer is Answer.PROBABILITIES:
        columns |= {f"p:{label}": each for label, each in zip(labels, found.scores, strict=True)}
    if clash := [name for name in kept if name in columns]:
        raise InputError(f"--keep {quoted(clash[0])} is also a column of the output.\nRename it.")
    return pd.concat([kept, pd.DataFrame(columns, kept.index)], axis=1)


def _as_cell(text: str) -> str:
    """Return text that a spreadsheet will neither run as a formula nor split into rows."""
    # The csv module would leave a lone carriage return unquoted, and so start a row.
    return inert(text).replace("\r\n", "\n").replace("\r", "\n")
