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
from rsclf.data.files.numbers import MISSING, MISSING_NUMBER, Numbers, is_number, value_of
from rsclf.data.files.table import RawTable
from rsclf.data.leaks import give_away
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

RARE_CLASS = 10  # fewer rows than the usual number of folds
_ENOUGH_ROWS = 20  # below this, a column can look like an id or a leak by chance
_SAMPLE_ROWS = 20_000
_GAP = np.inf  # no cell holds it, and unlike NaN it equals itself
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|idx|index|key|no|nr|number|row)$)|[a-z]I[dD]$")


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
    """Given the ``table`` that it was read from, a warning also says what to do."""
    found, classes = list(dataset.notices), pd.factorize(dataset.y)[0]
    row_hashes, random = pd.util.hash_array(classes), np.random.default_rng(0)
    for batch in _batches(dataset.X):
        found += _about_columns(batch, classes, table)
        row_hashes += _row_hashes(batch, random)
    found += _about_levels(dataset.X)
    found += _about_copies(row_hashes)
    found += _about_classes(dataset.y)
    return dataset.with_notices(found)


def id_columns(dataset: Dataset) -> list[str]:
    """The columns that get the warning about ids."""
    return [name for batch in _batches(dataset.X) for name in _ids(batch)]


def is_id_like(n_levels: int, n_filled: int) -> bool:
    """Whether a nominal column has too many levels, for its filled cells, to learn from."""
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
    batch: _Batch, classes: NDArray[np.intp], table: RawTable | None
) -> Iterator[Notice]:
    ids, leaks = _ids(batch), _leaks(batch, classes)
    for name, leak in zip(batch.names, leaks, strict=True):
        if name in ids:
            kind, problem = (
                NoticeKind.ID_COLUMN,
                f"looks like {ids[name]}: a method can only memorise it",
            )
        elif leak:
            kind = NoticeKind.LEAK
            problem = "gives away the target: it alone predicts almost every label"
        else:
            continue
        remedy = f" To leave it out, {table.remedy('--drop', name)}." if table else ""
        yield Notice(kind, f"Column {quoted(name)} {problem}.{remedy}", name)


def _ids(batch: _Batch) -> dict[str, str]:
    """Return the columns that look like ids, and what to call each."""
    if batch.values.shape[1] < _ENOUGH_ROWS:
        return {}
    sample, found = batch.values[:, :: batch.step], {}
    rising = np.sort(sample)
    n_distinct = np.count_nonzero(rising[:, 1:] != rising[:, :-1], axis=1) + (rising[:, -1] < _GAP)
    is_whole = (sample == np.floor(sample)).all(axis=1)
    for at in np.flatnonzero(is_whole & (n_distinct >= _ENOUGH_ROWS / 2)):
        name, values = batch.names[at], sample[at][sample[at] < _GAP]
        if batch.is_nominal[at]:
            if is_id_like(n_distinct[at], len(values)):
                found[name] = "an id or free text"
        elif n_distinct[at] > 0.9 * len(values):
            dense = np.ptp(values) < 1.2 * len(values) * batch.step
            if dense or (np.diff(values) >= 0).all() or _ID_NAME.search(name):
                found[name] = "an id"
    return found


def _leaks(batch: _Batch, classes: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Find them in a sample, and confirm them on all the rows."""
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
            f"In column {quoted(names[0])}, the levels {listed(alike[dtypes[names[0]]])} look "
            f"like one, but are kept apart.{others}",
            names[0],
        )


def _row_hashes(batch: _Batch, random: np.random.Generator) -> NDArray[np.uint64]:
    """Each column has its own weight, so that swapping two cells makes another row."""
    hashes = pd.util.hash_array(batch.values.ravel() + 0.0).reshape(batch.values.shape)  # -0 is 0
    return np.asarray(random.integers(2**64, size=len(hashes), dtype=np.uint64) @ hashes)


def _about_copies(row_hashes: NDArray[np.uint64]) -> Iterator[Notice]:
    if copies := len(row_hashes) - len(pd.unique(row_hashes)):
        yield Notice(
            NoticeKind.DUPLICATE_ROWS,
            f"Found {counted(copies, 'duplicate row')} among {len(row_hashes):,}. A copy in the "
            "training rows makes its twin in the test rows look easy.",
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
            NoticeKind.CLASSES, f"The classes {listed(alike)} look like one, but are kept apart."
        )


def _is_like_a_gap(label: str, labels: list[str]) -> bool:
    """A word such as "none" is a fair class among words, and so is "-" beside "+"."""
    if label.lower() not in MISSING_NUMBER:
        return False
    among_numbers = all(is_number(other) for other in labels if other.lower() not in MISSING_NUMBER)
    is_sign = not label.isalpha() and "+" not in labels
    return label.lower() in MISSING or among_numbers or is_sign


def _spelt_alike(spellings: Iterable[str]) -> list[str]:
    """Return, quoted, the most that differ only in case, a last full stop or a number's form."""
    by_meaning: dict[object, list[str]] = {}
    for spelling in spellings:
        plain = unicodedata.normalize("NFKC", spelling).casefold().rstrip(".")
        if not math.isnan(value := value_of(plain)):
            by_meaning.setdefault(value, []).append(spelling)
        elif len(plain) > 1:  # single letters, as in handwriting, differ by case on purpose
            by_meaning.setdefault(plain, []).append(spelling)
    same = max(by_meaning.values(), key=len, default=[])
    return [quoted(each) for each in same] if len(same) > 1 else []
