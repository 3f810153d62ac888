"""Warnings about data that would make a comparison mislead."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.dataset import Dataset
from rsclf.data.files.numbers import MISSING, MISSING_NUMBER, Numbers, is_number, value_of
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Date, Text
from rsclf.data.leaks import give_away
from rsclf.data.looks import ID_NAME, is_id_like, is_mostly_distinct
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

RARE_CLASS = 10  # fewer rows than the usual number of folds
_ENOUGH_ROWS = 20  # below this, a column can look like a leak by chance
_SAMPLE_ROWS = 20_000
_GAP = np.inf  # no cell holds it, and unlike NaN it equals itself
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


def with_warnings(dataset: Dataset) -> Dataset:
    """Return the data set with a warning for each thing in it that could mislead."""
    found, classes = list(dataset.notices), pd.factorize(dataset.y)[0]
    row_hashes, random = pd.util.hash_array(classes), np.random.default_rng(0)
    schema = dataset.schema
    expanded = [name for name, kind in schema.features.items() if isinstance(kind, Text | Date)]
    ids = [
        name
        for name in schema.looking_like("ids", "emails", "text")
        if name in dataset.X and name not in expanded and is_mostly_distinct(dataset.X[name])
    ]
    # Free text is part of what a row says, but an id is not.
    codes = {name for name in ids if _holds_codes(dataset.X[name])}
    for batch in _batches(dataset.X):
        found += _about_columns(batch, ids, classes, dataset.table if schema.is_file else None)
        row_hashes += _row_hashes(batch.values[[name not in codes for name in batch.names]], random)
    found += _about_levels(dataset.X.drop(columns=expanded))
    found += _about_copies(row_hashes, _unused_columns(dataset))
    found += _about_classes(dataset.y)
    return dataset.with_notices(found)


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


def _holds_codes(column: pd.Series) -> bool:
    """Return whether a column names its rows, as C-1041 does, and does not describe them."""
    if ID_NAME.search(str(column.name)):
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


def _unused_columns(dataset: Dataset) -> Iterator[pd.Series]:
    """Yield the columns of the user's table that are not features, ids or groups."""
    schema = dataset.schema
    for name in [*schema.named("left-out"), *schema.named("time")]:
        cells, is_date = dataset.cells(name), schema.looks_like.get(name) == "dates"
        if is_date or not (name in dataset.table.unnamed or _holds_codes(cells)):
            yield cells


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
