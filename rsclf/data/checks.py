"""Warnings about data that would make a comparison mislead."""

import math
import unicodedata
from collections.abc import Iterable, Iterator

import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.numbers import is_number, value_of
from rsclf.data.kinds import Date, Text
from rsclf.data.looks import is_mostly_distinct
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, quoted

RARE_CLASS = 10  # fewer rows than the usual number of folds


def with_warnings(dataset: Dataset) -> Dataset:
    """Return the data set with a warning for each column or class that could mislead."""
    schema = dataset.schema
    expanded = [name for name, kind in schema.features.items() if isinstance(kind, Text | Date)]
    ids = [
        name
        for name in schema.looking_like("ids", "emails", "text")
        if name in dataset.X and name not in expanded and is_mostly_distinct(dataset.X[name])
    ]
    found = [*dataset.notices, *(_about_an_id(dataset, name) for name in ids)]
    found += _about_levels(dataset.X.drop(columns=expanded))
    found += _about_classes(dataset.y)
    return dataset.with_notices(found)


def _about_an_id(dataset: Dataset, name: str) -> Notice:
    what = "an id" if dataset.X[name].dtype == "float64" else "an id or free text"
    text = f"Column {quoted(name)} looks like {what}: a method can only memorise it."
    if dataset.schema.is_file:
        text += f" To leave it out, {dataset.table.remedy('--drop', name)}."
    return Notice(NoticeKind.ID_COLUMN, text, name)


def _about_levels(X: pd.DataFrame) -> Iterator[Notice]:
    dtypes = {n: dtype for n, dtype in X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)}
    few = {dtype for dtype in dtypes.values() if len(dtype.categories) <= 1000}
    alike = {dtype: _spelt_alike(dtype.categories) for dtype in few}
    if names := [name for name, dtype in dtypes.items() if dtype in few and alike[dtype]]:
        others = f" So it is in {listed(map(quoted, names[1:]))}." if names[1:] else ""
        text, with_cells = (
            f"In column {quoted(names[0])}, {levels} look like one thing spelt in different ways, "
            f"but are treated as different.{others}"
            for levels in ("some levels", f"the levels {listed(alike[dtypes[names[0]]])}")
        )
        yield Notice(NoticeKind.SIMILAR_LEVELS, text, names[0], with_cells)


def _about_classes(y: pd.Series) -> Iterator[Notice]:
    sizes = y.value_counts().sort_index()
    # They stay apart, because codes such as 1.1 and 1.10 do differ.
    if sizes.index.dtype != "int64" and (alike := _spelt_alike(filter(is_number, sizes.index))):
        text = f"The classes {listed(alike)} look like one number, but are treated as different."
        yield Notice(NoticeKind.CLASSES, text)
    if len(rare := sizes[sizes < RARE_CLASS]):
        named = listed(f"{quoted(label)} ({size})" for label, size in rare.items())
        yield Notice(
            NoticeKind.CLASSES,
            f"Rare classes, with fewer than {RARE_CLASS} rows: {named}. "
            "Some folds will not test them.",
        )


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
