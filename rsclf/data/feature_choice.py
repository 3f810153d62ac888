"""Choosing a table's features by their looks: text and dates go in, and ids stay out."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import with_roles
from rsclf.data.looks import ID_NAME, is_mostly_distinct
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, quoted, shell_word

_WHAT = {"ids": "an id", "emails": "e-mail addresses", "text": "free text"}
# A column plainly predicts a class from this ROC AUC, if that is so many standard errors from 0.5.
_TELLING_AUC, _STANDARD_ERRORS = 0.65, 4


def with_text_and_dates(dataset: Dataset) -> Dataset:
    """Return the data set with its free text and its dates as features, unless the user said no."""
    schema = dataset.schema
    for name in schema.looking_like("text", "dates"):
        if name not in schema.declared:
            undo = f"To leave the column out, {dataset.table.remedy('--drop', name)}."
            try:
                dataset = with_roles(dataset, features=[name])
            except InputError as error:
                raise InputError(f"{error}\n{undo}") from None
            dataset = dataset.with_notices(
                Notice(one.kind, f"{one.text} {undo}", name)
                if one.kind is NoticeKind.TEXT_OR_DATES and one.subject == name
                else one
                for one in dataset.notices
            )
    return dataset


def without_ids(dataset: Dataset, keep: Collection[str]) -> Dataset:
    """Return the data set without the features that name its rows, apart from those to keep."""
    schema = dataset.schema
    ids = [
        name
        for name in schema.looking_like("ids", "emails", "text")
        if name in dataset.X
        and name not in {*keep, *schema.declared, *dataset.text_and_dates}
        and (schema.looks_like[name] != "text" or is_mostly_distinct(dataset.X[name]))
    ]
    if not ids:
        return dataset
    if len(ids) == dataset.X.shape[1]:
        raise InputError(
            f"{dataset.table.source} has no feature but ids: {listed(map(quoted, ids))}.\n"
            f"To use one anyway, pass {_option_to_keep(dataset, ids[0])}."
        )
    left_out = [
        Notice(
            NoticeKind.COLUMN_LEFT_OUT,
            f"Left out {quoted(name)}, which looks like {_WHAT[schema.looks_like[name]]}. "
            f"To keep it, pass {_option_to_keep(dataset, name)}.",
            name,
        )
        for name in ids
    ]
    dataset = with_roles(dataset, ids=ids)
    return dataset.with_notices([*dataset.notices, *left_out])


def refuse_ranks(dataset: Dataset, keep: Collection[str]) -> None:
    """Raise InputError if a column of numbers could be an id or a rank, and the choice matters.

    An id that was given out class by class predicts the label as well as a true rank does. A column
    that is named like an id, or that counts the rows in order, is taken for one.
    """
    for name in dataset.schema.looking_like("ids"):
        if name in keep or name not in dataset.X or dataset.X[name].dtype != "float64":
            continue
        numbers = dataset.X[name].dropna()
        counts_rows = (numbers.diff().abs() == 1).mean() > 0.5 or _is_sorted(numbers)
        if counts_rows or ID_NAME.search(name):
            continue
        if auc := _telling_auc(numbers, dataset.y[numbers.index]):
            raise InputError(
                f"{dataset.table.source}: column {quoted(name)} numbers the rows as an id does, "
                f"but it also predicts the label (ROC AUC {auc:.2f}).\n"
                f"If it is a rank or a measurement, pass {_option_to_keep(dataset, name)}. "
                f"If it is an id, {dataset.table.remedy('--drop', name)}."
            )


def _is_sorted(numbers: pd.Series) -> bool:
    return bool(numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing)


def _telling_auc(numbers: pd.Series, labels: pd.Series) -> float | None:
    """Return the best ROC AUC of one class against the rest, if the numbers plainly predict one."""
    ranks = numbers.rank().groupby(labels)
    inside, outside = ranks.size(), len(numbers) - ranks.size()
    lift = ((ranks.mean() - (inside + 1) / 2) / outside - 0.5).abs()
    standard_error = np.sqrt((len(numbers) + 1) / (12 * inside * outside))
    best = 0.5 + lift[lift > _STANDARD_ERRORS * standard_error].max()
    return float(best) if best >= _TELLING_AUC else None


def _option_to_keep(dataset: Dataset, name: str) -> str:
    is_in_memory = dataset.table.own_names is not None
    return f"keep={quoted(name)}" if is_in_memory else f"--keep {shell_word(name)}"
