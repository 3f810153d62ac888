"""Turning the target column into class labels."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.files.numbers import BLANK, is_number
from rsclf.data.files.spellings import SpeltColumn, as_text
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.support.text import quoted

# No leading zero: "01" and "1" may be different classes.
_WHOLE = r"[-+]?(0|[1-9][0-9]{0,17})([.,]0+)?"
# As NumPy's savetxt writes whole numbers.
_SCIENTIFIC = r"-?[0-9]\.[0-9]+[eE]\+0[0-9]"


def has_label(target: pd.Series) -> NDArray[np.bool_]:
    """Return, for each row, whether its label is filled in."""
    return np.asarray(~as_text(target).isin(BLANK))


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
