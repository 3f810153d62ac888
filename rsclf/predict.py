"""The table that ``rsclf predict`` writes."""

import logging
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rsclf.data.files.matching import Features, NewRows, read_rows
from rsclf.data.files.raw import read_raw_rows
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, RsclfError
from rsclf.evaluation.answers import predict
from rsclf.metrics import Answer
from rsclf.notices import log_notices
from rsclf.planning.plan import Cell
from rsclf.refit import Refit
from rsclf.report.formats.spreadsheet import inert
from rsclf.support.failures import describe_exception
from rsclf.support.text import counted, listed, printable, quoted

log = logging.getLogger(__name__)

# Coding is dense, so a long file is predicted in blocks.
_BLOCK_ROWS = 20_000


def predict_file(refit: Refit, path: Path, options: FileOptions, keep: Sequence[str]) -> str:
    """Return CSV text. The file is read first, so that a fault in it costs no fit."""
    rows = _read(refit, path, options, keep)
    titles = ["predicted", *(f"p:{name}" for name in refit.cell.dataset.classes)]
    if clash := rows.kept.columns.intersection(titles).tolist():
        raise InputError(f"--keep {quoted(clash[0])} is also a column of the output.\nRename it.")
    with warnings.catch_warnings(record=True) as caught:
        answers = _all_answers(refit, rows.X, path)
    for line in dict.fromkeys(" ".join(str(one.message).split())[:300] for one in caught):
        log.warning("%s: %s", refit.cell.title, printable(line))
    kept = rows.kept.fillna("").reset_index(drop=True)
    return str(
        pd.concat([kept.map(_as_cell), answers], axis=1)
        .rename(columns=_as_cell)
        .to_csv(index=False, lineterminator="\n")
    )


def _read(refit: Refit, path: Path, options: FileOptions, keep: Sequence[str]) -> NewRows:
    features, raw = Features.of(refit.dataset), refit.cell.problem.raw
    if raw is None:
        rows = read_rows(path, options, features, keep)
        unseen = _unseen_levels(rows.X, features)
    else:
        rows, unseen = read_raw_rows(path, options, features, raw, keep), []
    log_notices(log, printable(path), rows.notices)
    for warning in unseen:
        log.warning("%s: %s", printable(path), warning)
    return rows


def _all_answers(refit: Refit, X: pd.DataFrame, path: Path) -> pd.DataFrame:
    pipeline = refit.fit()
    blocks = (X.iloc[start : start + _BLOCK_ROWS] for start in range(0, len(X), _BLOCK_ROWS))
    try:
        with redirect_stdout(sys.stderr):
            answers = [_answers(pipeline, block, refit.cell) for block in blocks]
    except RsclfError:
        raise
    except Exception as error:
        raise InputError(
            f"{printable(path)}: {refit.cell.title} cannot predict these rows. "
            f"{describe_exception(error)}\nMend them, or choose another method with -m."
        ) from None
    return pd.concat(answers, ignore_index=True)


def _answers(pipeline: Any, X: pd.DataFrame, cell: Cell) -> pd.DataFrame:
    """Checked as in a run, and with the classes spelt as its files spell them."""
    problem = cell.problem
    found = predict(pipeline, X, pd.Index(problem.classes), problem.codes)
    shown = np.array([_as_cell(str(label)) for label in problem.classes], dtype=object)
    columns = {"predicted": shown[found.classes[0]]}
    if found.scores is not None and found.answer is Answer.PROBABILITIES:
        titles = [f"p:{label}" for label in problem.classes]
        columns |= dict(zip(titles, found.scores[0], strict=True))
    return pd.DataFrame(columns)


def _as_cell(text: str) -> str:
    # The csv module would leave a lone carriage return unquoted, and so start a row.
    return inert(text).replace("\r\n", "\n").replace("\r", "\n")


def _unseen_levels(X: pd.DataFrame, features: Features) -> list[str]:
    found = []
    for name, levels in features.levels.items():
        unseen = [] if levels is None else X[name][X[name].notna() & ~X[name].isin(levels)]
        if len(unseen):
            found.append(
                f"In {counted(len(unseen), 'row')}, column {quoted(name)} holds a level that the "
                f"training rows did not: {listed(map(quoted, dict.fromkeys(unseen)), 4)}."
            )
    return found
