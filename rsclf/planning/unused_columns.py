"""Finding the columns that --text or --dates could put to use."""

import math
import re
from collections.abc import Iterator

import pandas as pd

from rsclf.data.checks import is_id_like
from rsclf.data.dataset import Dataset
from rsclf.data.files.dates import training_dates
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import is_number
from rsclf.data.files.table import RawTable, find_columns
from rsclf.data.kinds import Nominal
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted, shell_word

# With fewer levels than these, a category says all that its words or its dates would.
_MANY_LEVELS, _SOME_LEVELS = 100, 10
_SAMPLE, _SAMPLE_OF_DATES = 500, 50_000
_WORDY_SHARE = 1 / 3
# Two words with a space between them, or a phrase in a script that is written without spaces.
_WORDY = re.compile(r"[^\W\d_]{2}\S*\s.*[^\W\d_]{2}|[\u0900-\u17ff\u2e80-\u9fff]{4}", re.DOTALL)


def unused_columns(dataset: Dataset) -> Iterator[Notice]:
    """Yield a notice for each column of text or dates that is left out, or is only a category."""
    reading = dataset.reading
    assert reading is not None
    declared = find_columns(reading.columns, reading.options.get("nominal", ()), "--nominal", "")

    def notice(kind: NoticeKind, option: str, name: str) -> Notice:
        how = f"--{option} {shell_word(name)}" if reading.path else f"{option}={name!r}"
        return Notice(kind, f"Column {quoted(name)} could be used as {option}, with {how}.", name)

    for name, column in ({} if dataset.dates is None else dataset.dates).items():
        if _are_dates(column):
            yield notice(NoticeKind.UNUSED_DATES, "dates", name)
    for name, kind in dataset.kinds.items():
        if type(kind) is not Nominal or len(kind.levels) < _SOME_LEVELS or name in declared:
            continue
        sample = kind.levels[:: max(1, len(kind.levels) // _SAMPLE)]
        n_levels, n_filled = len(kind.levels), int(dataset.X[name].count())
        if not any(map(is_number, sample)) and _are_dates(dataset.X[name]):
            yield notice(NoticeKind.UNUSED_DATES, "dates", name)
        elif (n_levels >= _MANY_LEVELS or is_id_like(n_levels, n_filled)) and _are_wordy(sample):
            yield notice(NoticeKind.UNUSED_TEXT, "text", name)


def _are_wordy(levels: tuple[str, ...]) -> bool:
    return sum(bool(_WORDY.search(level[:200])) for level in levels) >= _WORDY_SHARE * len(levels)


def _are_dates(column: pd.Series) -> bool:
    """Return whether --dates would accept the column, judging a long one by a sample."""
    sample = column.iloc[:: math.ceil(len(column) / _SAMPLE_OF_DATES)]
    try:
        for part in (sample.head(_SAMPLE), sample):  # most columns are ruled out by their start
            training_dates(part, NumberReader(RawTable("", pd.DataFrame()), None))
    except InputError:
        return False
    return True
