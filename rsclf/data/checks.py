"""Warnings about data that would make a comparison mislead."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.dataset import Dataset
from rsclf.data.files.labels import has_label
from rsclf.data.files.numbers import MISSING, MISSING_NUMBER, Numbers, is_number, value_of
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Date, Text
from rsclf.data.leaks import give_away
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

RARE_CLASS = 10  # fewer rows than the usual number of folds
_ENOUGH_ROWS = 20  # below this, a column can look like an id or a leak by chance
_SAMPLE_ROWS = 20_000
_GAP = np.inf  # no cell holds it, and unlike NaN it equals itself
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|idx|index|key|no|nr|number|row)$)|[a-z]I[dD]$")
_CODE = r"[!-~]*[0-9][!-~]*"  # one word with a digit in it


@dataclass(frozen=True)
class _Batch:
    """Some columns, one to a row of ``values``, with levels as codes."""

    names: list[str]
    values: Numbers
    is_nominal: NDArray[np.bool_]

    @property
    def step(self) -> int:
        """The distance between the rows of a sample."""
        return math.ceil(int(self.values.shape[1]) / _SAMPLE_ROWS)


def with_warnings(dataset: Dataset, table: RawTable | None = None) -> Dataset:
    """Return the data set with a warning for each thing in it that could mislead.

    Given the ``table`` that it was read from, a warning also says which option to pass.
    """
    found, classes = list(dataset.notices), pd.factorize(dataset.y)[0]
    row_hashes, random = pd.util.hash_array(classes), np.random.default_rng(0)
    declared = _text_and_dates(dataset)
    for batch in _batches(dataset.X):
        ids = [name for name in _ids(batch) if name not in declared]
        found += _about_columns(batch, ids, classes, table)
        # Free text is part of what a row says, but an id is not.
        codes = {name for name in ids if _holds_codes(dataset.X[name])}
        row_hashes += _row_hashes(batch.values[[name not in codes for name in batch.names]], random)
    found += _about_levels(dataset.X.drop(columns=declared))
    found += _about_copies(row_hashes, _unused_columns(dataset, table))
    found += _about_classes(dataset.y)
    return dataset.with_notices(found)


def id_columns(dataset: Dataset) -> list[str]:
    """Return the names of the columns that look like ids, or like free text that is undeclared."""
    declared = _text_and_dates(dataset)
    return [name for batch in _batches(dataset.X) for name in _ids(batch) if name not in declared]


def _text_and_dates(dataset: Dataset) -> list[str]:
    kinds = dataset.reading.kinds if dataset.reading else {}
    return [name for name in kinds if isinstance(kinds[name], Text | Date) and name in dataset.X]


def is_id_like(n_levels: int, n_filled: int) -> bool:
    """Return whether a nominal column has too many levels, for its filled cells, to learn from."""
    return n_levels > n_filled / 2


def _batches(X: pd.DataFrame) -> Iterator[_Batch]:
    width = max(1, 2**20 // len(X))
    is_nominal = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in X.dtypes], bool)
    for start in range(0, X.shape[1], width):
        names, nominal = X.columns[start : start + width], is_nominal[start : start + width]
        values = np.empty((len(names), len(X)))
        values[~nominal] = X[names[~nominal]].to_numpy("float64").T
        codes = np.array([X[name].array.codes for name in names[nominal].tolist()])
        values[nominal] = np.where(codes < 0, np.nan, codes).reshape(-1, len(X))
        values[np.isnan(values)] = _GAP
        yield _Batch(names.tolist(), values, nominal)


def _about_columns(
    batch: _Batch, ids: list[str], classes: NDArray[np.intp], table: RawTable | None
) -> Iterator[Notice]:
    leaks = _leaks(batch, classes)
    for name, is_nominal, leak in zip(batch.names, batch.is_nominal, leaks, strict=True):
        if name in ids:
            kind, what = NoticeKind.ID_COLUMN, "an id or free text" if is_nominal else "an id"
            problem = f"looks like {what}: a method can only memorise it"
        elif leak:
            kind = NoticeKind.LEAK
            problem = "gives away the target: it alone predicts almost every label"
        else:
            continue
        remedy = f" To leave it out, {table.remedy('--drop', name)}." if table else ""
        yield Notice(kind, f"Column {quoted(name)} {problem}.{remedy}", name)


def _ids(batch: _Batch) -> list[str]:
    """Return the columns that look like ids or free text. The order of the rows plays no part."""
    if batch.values.shape[1] < _ENOUGH_ROWS:
        return []
    # A sample rules out most columns quickly. The rest are judged on all their rows.
    sample = np.sort(batch.values[:, :: batch.step])
    n_distinct = np.count_nonzero(sample[:, 1:] != sample[:, :-1], axis=1) + (sample[:, -1] < _GAP)
    is_whole = (sample == np.floor(sample)).all(axis=1)
    varied = n_distinct > np.count_nonzero(sample < _GAP, axis=1) / 2
    return [
        batch.names[at]
        for at in np.flatnonzero(is_whole & varied & (n_distinct >= _ENOUGH_ROWS / 2))
        if _is_id(batch.names[at], batch.values[at], is_nominal=batch.is_nominal[at])
    ]


def _is_id(name: str, column: Numbers, *, is_nominal: bool) -> bool:
    """Return whether a column is an id. Whole numbers must be consecutive, or named like one."""
    values = column[column < _GAP]
    n_distinct = len(pd.unique(values))
    if is_nominal:
        return is_id_like(n_distinct, len(values))
    are_consecutive = np.ptp(values) < 1.2 * len(values)
    return n_distinct > 0.9 * len(values) and bool(are_consecutive or _ID_NAME.search(name))


def _holds_codes(column: pd.Series) -> bool:
    """Return whether a column names its rows, as C-1041 does, and does not describe them."""
    if _ID_NAME.search(str(column.name)):
        return True
    text = as_text(column.head(1000))
    text = text[text != ""]
    are_codes = text.str.fullmatch(_CODE) & ~text.str.fullmatch(r"-?\d*[.,]\d+")
    return bool(are_codes.mean() > 0.9 and is_id_like(text.nunique(), len(text)))


def _leaks(batch: _Batch, classes: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Return whether each column gives away the target. A sample rules out most of them."""
    if len(classes) < _ENOUGH_ROWS:
        return np.zeros(len(batch.names), bool)
    leaks = give_away(batch.values[:, :: batch.step], classes[:: batch.step], batch.is_nominal)
    if leaks.any():
        leaks[leaks] = give_away(batch.values[leaks], classes, batch.is_nominal[leaks])
    return leaks


def _about_levels(X: pd.DataFrame) -> Iterator[Notice]:
    dtypes = {n: dtype for n, dtype in X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)}
    few = {dtype for dtype in dtypes.values() if len(dtype.categories) <= 1000}
    alike = {dtype: _spelt_alike(dtype.categories) for dtype in few}
    if names := [name for name, dtype in dtypes.items() if dtype in few and alike[dtype]]:
        others = f" So it is in {listed(map(quoted, names[1:]))}." if names[1:] else ""
        yield Notice(
            NoticeKind.SIMILAR_LEVELS,
            f"In column {quoted(names[0])}, the levels {listed(alike[dtypes[names[0]]])} look like "
            f"one thing spelt in different ways, but are treated as different.{others}",
            names[0],
        )


def _row_hashes(values: Numbers, random: np.random.Generator) -> NDArray[np.uint64]:
    """Return a hash of each row. Columns get different weights, so their order matters."""
    hashes = pd.util.hash_array(values.ravel() + 0.0).reshape(values.shape)  # -0 is 0
    return np.asarray(random.integers(2**64, size=len(hashes), dtype=np.uint64) @ hashes)


def _unused_columns(dataset: Dataset, table: RawTable | None) -> Iterator[pd.Series]:
    """Yield the columns of the user's table that are not features, ids or groups."""
    dates = pd.DataFrame() if dataset.dates is None else dataset.dates
    yield from (column for _, column in dates.items())
    if table is None:
        return
    groups = None if dataset.groups is None else dataset.groups.name
    used = {*dataset.X, *dates, dataset.y.name, groups, *table.unnamed}
    for name in (name for name in table.frame if name not in used):
        if not _holds_codes(table.frame[name]):
            yield table.frame[name][has_label(table.frame[dataset.y.name])]


def _about_copies(row_hashes: NDArray[np.uint64], unused: Iterable[pd.Series]) -> Iterator[Notice]:
    """Warn of rows that are equal in the user's table, apart from their ids."""
    if len(pd.unique(row_hashes)) == len(row_hashes):
        return
    rows = pd.DataFrame(dict(enumerate([row_hashes, *(as_text(one).array for one in unused)])))
    if copies := int(rows.duplicated().sum()):
        yield Notice(
            NoticeKind.DUPLICATE_ROWS,
            f"Found {counted(copies, 'duplicate row')} among {len(rows):,}. A method can be tested "
            "on a row that it was trained on, which flatters its score.",
        )


def _about_classes(y: pd.Series) -> Iterator[Notice]:
    sizes = y.value_counts().sort_index()
    if len(rare := sizes[sizes < RARE_CLASS]):
        named = listed(f"{quoted(label)} ({size})" for label, size in rare.items())
        yield Notice(
            NoticeKind.CLASSES,
            f"Rare classes, with fewer than {RARE_CLASS} rows: {named}. "
            "Some folds will not test them.",
        )
    labels = [str(label) for label in sizes.index]
    for label in labels:
        if _is_like_a_gap(label, labels):
            yield Notice(
                NoticeKind.CLASSES,
                f"{quoted(label)} is read as a class. If it means no label, empty those cells.",
            )
    if alike := _spelt_alike(labels):
        yield Notice(
            NoticeKind.CLASSES,
            f"The classes {listed(alike)} look like one thing spelt in different ways, but are "
            "treated as different.",
        )


def _is_like_a_gap(label: str, labels: list[str]) -> bool:
    """Return whether a class's name probably stands for a missing label.

    A word such as "none" is a fair class among other words, and so is "-" beside "+".
    """
    if label.lower() not in MISSING_NUMBER:
        return False
    among_numbers = all(is_number(other) for other in labels if other.lower() not in MISSING_NUMBER)
    is_sign = not label.isalpha() and "+" not in labels
    return label.lower() in MISSING or among_numbers or is_sign


def _spelt_alike(spellings: Iterable[str]) -> list[str]:
    """Return the largest set of spellings that seem to mean the same, quoted, or an empty list.

    They differ only in case, in a last full stop, or in how a number is written.
    """
    by_meaning: dict[object, list[str]] = {}
    for spelling in spellings:
        plain = unicodedata.normalize("NFKC", spelling).casefold().rstrip(".")
        if not math.isnan(value := value_of(plain)):
            by_meaning.setdefault(value, []).append(spelling)
        elif len(plain) > 1:  # single letters, as in handwriting, differ by case on purpose
            by_meaning.setdefault(plain, []).append(spelling)
    same = max(by_meaning.values(), key=len, default=[])
    return [quoted(each) for each in same] if len(same) > 1 else []
