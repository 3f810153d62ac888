"""Turning the target column into class labels."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.files.numbers import BLANK, MISSING, MISSING_NUMBER, is_number
from rsclf.data.files.spellings import SpeltColumn, as_text
from rsclf.data.files.table import RawTable
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted

_MOST_NOTES = 5
# No leading zero: "01" and "1" may be different classes.
_WHOLE = r"[-+]?(0|[1-9][0-9]{0,17})([.,]0+)?"
# As NumPy's savetxt writes whole numbers.
_SCIENTIFIC = r"-?[0-9]\.[0-9]+[eE]\+0[0-9]"


def _is_declared(table: RawTable, schema: Schema) -> bool:
    """Return whether the user or the file has said that the target's cells are its classes."""
    is_categorical = isinstance(table.frame[schema.target].dtype, pd.CategoricalDtype)
    return is_categorical or schema.target in schema.declared


def labelled_rows(table: RawTable, schema: Schema) -> NDArray[np.bool_]:
    """Return whether each row has a label.

    In a file, a word for a gap such as NA is no label either, provided that two classes are left.
    """
    cells, gaps = SpeltColumn(table.frame[schema.target]), set(BLANK)
    if table.own_names is None and not _is_declared(table, schema):
        words = MISSING_NUMBER if cells.filled and all(map(is_number, cells.filled)) else MISSING
        classes = {each for each in cells.spellings if each.lower() not in words}
        if len(classes) > 1:
            gaps = set(cells.spellings) - classes
    return np.array([each not in gaps for each in cells.spellings], bool)[cells.codes]


def labels_of(table: RawTable, schema: Schema) -> tuple[pd.Series, list[Notice]]:
    """Return the labels, with notes on any spellings that were taken for one class."""
    target, declared = table.frame[schema.target], _is_declared(table, schema)
    respelt = {} if declared else _usual_spellings(SpeltColumn(target))
    notices = [
        Notice(
            NoticeKind.READING,
            f"The label {quoted(rare)} is read as {quoted(usual)}. To keep them apart, "
            f"{table.remedy('--nominal', schema.target)}.",
            schema.target,
        )
        for rare, usual in list(respelt.items())[:_MOST_NOTES]
    ]
    target = as_text(target).replace(respelt) if respelt else target
    return as_labels(target, table, declared=declared), notices


def _usual_spellings(cells: SpeltColumn) -> dict[str, str]:
    """Map each label to a commoner one that differs only in plain case, or in a last full stop.

    Single letters, and mixed case as in "hAd", differ on purpose.
    """
    counts = cells.counts()
    if len(counts) > 2 * limits.MAX_CLASSES:
        return {}
    by_meaning: dict[str, list[str]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        word = label.removesuffix(".")
        is_plain = word in (word.lower(), word.upper(), word.capitalize(), word.title())
        ignores_case = is_plain and sum(map(str.isalpha, word)) > 1
        by_meaning.setdefault(word.casefold() if ignores_case else word, []).append(label)
    if len(by_meaning) < 2:
        return {}
    return {label: usual for usual, *others in by_meaning.values() for label in others}


def as_labels(target: pd.Series, table: RawTable, *, declared: bool) -> pd.Series:
    """Return the labels: int64 if they are all whole numbers, and otherwise text.

    A target of many different numbers is refused as continuous, unless it is ``declared`` nominal.
    """
    nominal = SpeltColumn(target).nominal()
    classes = pd.Series(_as_whole_numbers(nominal.categories.tolist()) or nominal.categories)
    labels = pd.Series(classes.array.take(nominal.codes), name=target.name)
    _check_classes(labels, table, declared)
    return labels


def spellings_of_truth(target: pd.Series, labels: pd.Series) -> dict[str, str]:
    """Return how a target spells the labels "true" and "false", if those are its labels."""
    firsts = labels.drop_duplicates()
    if set(firsts) != {"true", "false"}:
        return {}
    return {label: str(target.iloc[row]).strip() for row, label in firsts.items()}


def _as_whole_numbers(classes: list[str]) -> list[int] | None:
    if all(re.fullmatch(_WHOLE, each) for each in classes):
        return [int(re.sub(r"[.,]0+$", "", each)) for each in classes]
    if all(re.fullmatch(_SCIENTIFIC, each) and float(each).is_integer() for each in classes):
        return [int(float(each)) for each in classes]
    return None


def _check_classes(labels: pd.Series, table: RawTable, declared: bool) -> None:
    """Raise InputError for a target that no classifier could learn."""
    sizes = labels.value_counts()
    target = f"{table.source}: the target {quoted(labels.name)}"
    choose = (
        "Name the column of labels with --target" if table.takes_options else "Use other labels"
    )
    if len(sizes) == 1:
        raise InputError(
            f"{target} has a single class, {quoted(sizes.index[0])}, so there is nothing to "
            f"learn.\n{choose}."
        )
    if not declared and _look_continuous(sizes):
        raise InputError(
            f"{target} looks continuous: it has {len(sizes):,} different numbers in "
            f"{len(labels):,} rows, and rsclf compares classifiers.\n"
            f"{choose}, or {table.remedy('--nominal', labels.name)} if these are classes."
        )
    if len(sizes) > limits.MAX_CLASSES:
        raise InputError(
            f"{target} has {len(sizes):,} classes, and the limit is {limits.MAX_CLASSES:,}.\n"
            f"{choose}, or merge classes."
        )
    if sizes.max() == 1 and len(sizes) > 2:
        raise InputError(
            f"{target} is different in every row, so no class can be learnt.\n{choose}."
        )


def _look_continuous(sizes: pd.Series) -> bool:
    """Return whether labels with these counts look like measurements and not like classes."""
    if sizes.index.dtype == "int64":
        return len(sizes) > 20 and bool(sizes.median() < 3)
    labels = sizes.index[:1000].tolist()
    numeric = sum(map(is_number, labels)) > 0.9 * len(labels)
    fractional = any("." in label or "," in label for label in labels)
    return numeric and fractional and (len(sizes) > 10 or bool(sizes.median() < 2))
