"""Predicting the rows of a file, a block at a time, to write the answers or to check the model."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
from rsclf.model.profile import Shift, ShiftFinder
from rsclf.model.scoring import LabelledRows, Scorer
from rsclf.model.steps import Block, RawColumns, TypedColumns
from rsclf.model.verdict import Verdict, judge
from rsclf.notices import log_notices
from rsclf.predictions import Predictions
from rsclf.support.failures import describe_exception, describe_warning
from rsclf.support.text import counted, inert, listed, printable, quoted

log = logging.getLogger(__name__)

# One-hot coding is dense, so the model is given no more rows than this at once.
_MOST_ROWS = 20_000
# Reasons take hundreds of predictions a row, and progress is reported between batches.
_ROWS_WITH_REASONS = 250
_MOST_SHIFTS = 3
_SECONDS_BETWEEN_REPORTS = 5.0


def predict_file(
    first_step: TypedColumns | RawColumns,
    get_model: Callable[[], Model],
    path: Path,
    options: FileOptions,
    keep: Sequence[str],
    out: BinaryIO,
    n_reasons: int | None = None,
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
        if n_reasons:
            model.require_reasons(n_reasons)
        writer, answers = _Writer(model, out), _FileAnswers(model, reader)
        n_at_once = _ROWS_WITH_REASONS if n_reasons else _MOST_ROWS
        for part, typed, found in answers.of(chain(first, blocks), n_at_once):
            reasons = None
            if n_reasons:
                with _explaining_failure(part.source):
                    reasons = model.reasons_of_typed(typed, part.frame, found, n_reasons)
            writer.write(_kept_columns(part, keep), found, reasons)
    answers.log_warnings(caught)
    card, scorer, shifts = answers.card, answers.scorer, answers.shift_finder.shifts()
    for shift in shifts[:_MOST_SHIFTS]:
        log.info("Shifted since training. %s", shift)
    if model.rule.needs_probabilities:
        log.info("The rule: %s.", printable(card.decision))
    if rows := scorer.rows():
        log.info("%s", "\n".join([*scorer.summary(rows), *scorer.remarks()]))
        verdict = judge(card, rows)
        log.log(logging.WARNING if verdict.has_failed else logging.INFO, "%s", verdict)


def check_on_file(
    model: Model, baseline: Model | None, path: Path, options: FileOptions
) -> tuple[Verdict, list[Shift] | None, list[str]]:
    """Return the verdict on a file's labelled rows, the shifts if known, and any remarks."""
    if baseline is not None and _task_of(baseline) != _task_of(model):
        raise InputError(
            f"The model predicts {_task_of(model)}, but the baseline predicts "
            f"{_task_of(baseline)}.\nGive --baseline a model of the same label and classes."
        )
    answers, rows = _labelled_answers(model, path, options)
    theirs = None if baseline is None else _labelled_answers(baseline, path, options)[1]
    shifts = None if answers.card.profile is None else answers.shift_finder.shifts()
    return judge(answers.card, rows, theirs), shifts, answers.scorer.remarks()


def _task_of(model: Model) -> str:
    classes = listed((quoted(label) for label in model.run_labels), None, "or")
    return f"{quoted(model.first_step.schema.target)} as {classes}"


def _labelled_answers(
    model: Model, path: Path, options: FileOptions
) -> tuple["_FileAnswers", LabelledRows]:
    reader = RowReader(model.first_step.schema, options)
    answers = _FileAnswers(model, reader)
    with warnings.catch_warnings(record=True) as caught:
        deque(answers.of(model.first_step.read_file(path, options, reader), _MOST_ROWS), maxlen=0)
    answers.log_warnings(caught)
    if (rows := answers.scorer.rows()) is None:
        raise InputError(
            f"{reader.source} has no labels to check the model on. It predicts {_task_of(model)}.\n"
            "Add that column, with what really happened."
        )
    return answers, rows


class _FileAnswers:
    """A model's answers for a file, which are scored and compared with training as they pass."""

    def __init__(self, model: Model, reader: RowReader) -> None:
        assert model.card is not None
        self._model, self._reader, self.card = model, reader, model.card
        self.scorer = Scorer(self.card, model.first_step.schema)
        self.shift_finder = ShiftFinder(self.card.profile or {}, self.card.rows)

    def of(
        self, blocks: Iterable[Block], n_at_once: int
    ) -> Iterator[tuple[RawTable, pd.DataFrame, Predictions]]:
        """Yield some rows at a time: as the file spells them, as typed, and their answers."""
        for table, typed in blocks:
            self.shift_finder.add(typed)
            for start in range(0, len(typed), n_at_once):
                rows = slice(start, start + n_at_once)
                part = replace(table, frame=table.frame.iloc[rows])
                with _explaining_failure(table.source):
                    found = self._model.answer_typed(typed.iloc[rows])
                self.scorer.add(part, found)
                yield part, typed.iloc[rows], found
        self._reader.refuse_unlike_columns()

    def log_warnings(self, caught: Iterable[warnings.WarningMessage]) -> None:
        """Log what reading noticed, and the warnings of the model's own code."""
        log_notices(log, self._reader.source, self._reader.notices())
        for line in dict.fromkeys(describe_warning(one.message) for one in caught):
            log.warning("%s: %s", printable(self.card.method), line)


@contextmanager
def _explaining_failure(source: str) -> Iterator[None]:
    """Raise InputError if the model's own code refuses the rows."""
    try:
        yield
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
    """Writes the kept columns, the answers and any reasons, and reports its progress."""

    def __init__(self, model: Model, out: BinaryIO) -> None:
        self._out, self._labels = out, [str(label) for label in model.run_labels]
        spellings = model.first_step.schema.label_spellings
        shown = [_as_cell(spellings.get(label, label)) for label in self._labels]
        self._shown = np.array(shown, dtype=object)
        self._titles: list[str] = []
        self._n_rows, self._last_report = 0, time.monotonic()

    def write(self, kept: pd.DataFrame, found: Predictions, reasons: pd.DataFrame | None) -> None:
        columns = {"predicted": self._shown[found.classes]}
        if found.scores is not None and found.answer is OutputKind.PROBABILITIES:
            columns |= zip((f"p:{label}" for label in self._labels), found.scores, strict=True)
        for name, column in () if reasons is None else reasons.items():
            is_text = name.startswith("reason")
            columns[name] = (column.map(_as_cell) if is_text else column).to_numpy()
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
