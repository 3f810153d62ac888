"""Predicting the rows of a file, a block at a time, and writing the answers as CSV."""

import logging
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from rsclf.data.files.matching import RowReader, refuse_repeated
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, find_columns
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, RsclfError
from rsclf.metrics import OutputKind
from rsclf.model.model import Model
from rsclf.model.scoring import Scorer
from rsclf.model.steps import RawColumns, TypedColumns
from rsclf.notices import log_notices
from rsclf.predictions import Predictions
from rsclf.support.failures import describe_exception, describe_warning
from rsclf.support.text import counted, inert, printable, quoted

log = logging.getLogger(__name__)

# One-hot coding is dense, so the model is given no more rows than this at once.
_MOST_ROWS = 20_000
_SECONDS_BETWEEN_REPORTS = 5.0


def predict_file(
    first_step: TypedColumns | RawColumns,
    get_model: Callable[[], Model],
    path: Path,
    options: FileOptions,
    keep: Sequence[str],
    out: BinaryIO,
) -> None:
    """Write a row of CSV for each row of the file, and log what the user should know about them.

    ``get_model`` is called once the start of the file has been read, so that a fault there costs
    no fit.
    """
    reader = RowReader(first_step.schema, options)
    blocks = first_step.read_file(path, options, reader)
    first = list(islice(blocks, 2))
    _kept_columns(first[0][0], keep)
    if len(first) == 1:  # the whole file
        reader.refuse_unlike_columns()
    with warnings.catch_warnings(record=True) as caught:
        model = get_model()
        assert model.card is not None
        writer, scorer = _Writer(model, out), Scorer(model.card)
        for table, typed in chain(first, blocks):
            for start in range(0, len(typed), _MOST_ROWS):
                rows = slice(start, start + _MOST_ROWS)
                part = replace(table, frame=table.frame.iloc[rows])
                found = _answers(model, typed.iloc[rows], table.source)
                writer.write(_kept_columns(part, keep), found)
                scorer.add(part, found)
    reader.refuse_unlike_columns()
    log_notices(log, reader.source, reader.notices())
    for line in dict.fromkeys(describe_warning(one.message) for one in caught):
        log.warning("%s: %s", printable(model.card.method), line)
    if model.rule.needs_probabilities:
        log.info("The rule: %s.", printable(model.card.decision))
    if summary := scorer.summary():
        log.info("%s", summary)


def _answers(model: Model, rows: pd.DataFrame, source: str) -> Predictions:
    """Return the model's answers, or raise InputError if its own code refuses the rows."""
    try:
        return model.answer_typed(rows)
    except RsclfError:
        raise
    except Exception as error:
        raise InputError(
            f"{source}: the model cannot predict these rows. {describe_exception(error)}\n"
            "Fix them, or use another method."
        ) from None


def _kept_columns(table: RawTable, keep: Sequence[str]) -> pd.DataFrame:
    """Return the columns that --keep names, as the file spells them."""
    names = find_columns(list(table.frame), keep, "--keep", table.source)
    refuse_repeated(table, names)
    columns = {name: as_text(table.frame[name]).map(_as_cell).array for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(len(table.frame)))


class _Writer:
    """Writes the kept columns, ``predicted`` and any probabilities, and reports its progress."""

    def __init__(self, model: Model, out: BinaryIO) -> None:
        self._out, self._labels = out, [str(label) for label in model.run_labels]
        spellings = model.first_step.schema.label_spellings
        shown = [_as_cell(spellings.get(label, label)) for label in self._labels]
        self._shown = np.array(shown, dtype=object)
        self._titles: list[str] = []
        self._n_rows, self._last_report = 0, time.monotonic()

    def write(self, kept: pd.DataFrame, found: Predictions) -> None:
        columns = {"predicted": self._shown[found.classes]}
        if found.scores is not None and found.answer is OutputKind.PROBABILITIES:
            columns |= zip((f"p:{label}" for label in self._labels), found.scores, strict=True)
        if clash := [name for name in kept if name in columns]:
            raise InputError(
                f"--keep {quoted(clash[0])} is also a column of the output.\nRename it."
            )
        self._titles = self._titles or [*kept, *columns]
        rows = kept.assign(**columns).reindex(columns=self._titles).rename(columns=_as_cell)
        text = rows.to_csv(index=False, header=self._n_rows == 0, lineterminator="\n")
        self._out.write(text.encode())
        self._n_rows += len(rows)
        if time.monotonic() - self._last_report >= _SECONDS_BETWEEN_REPORTS:
            log.info("Predicted %s so far.", counted(self._n_rows, "row"))
            self._last_report = time.monotonic()


def _as_cell(text: str) -> str:
    """Return text that a spreadsheet will neither run as a formula nor split into rows."""
    # The csv module would leave a lone carriage return unquoted, and so start a row.
    return inert(text).replace("\r\n", "\n").replace("\r", "\n")
