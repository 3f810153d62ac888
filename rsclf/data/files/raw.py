"""A data set as its owner knows it: the frame that ``pandas.read_csv`` gives, and its labels."""

import io
import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.dataset import Dataset
from rsclf.data.files.numbers import value_of
from rsclf.data.files.table import RawTable


def raw_frame(dataset: Dataset) -> pd.DataFrame:
    """Return the features, and any columns that were of no use to rsclf, as pandas types them."""
    schema, own_names = dataset.schema, dataset.table.own_names
    names = [
        name
        for name, role in schema.roles.items()
        if role == "feature" or (role == "left-out" and name not in schema.declared)
    ]
    if own_names:
        frame = dataset.table_of(names).frame.reset_index(drop=True)
        return frame.set_axis([own_names[name] for name in names], axis=1)
    if schema.is_file:
        return _as_pandas_types(dataset.table_of(names), names, schema.decimal)
    return dataset.X.astype(dict.fromkeys(dataset.nominal, "str"))


def raw_new_rows(
    table: RawTable, typed: pd.DataFrame, names: list[str], text: list[str], decimal: str | None
) -> pd.DataFrame:
    """Return the named columns of new rows as pandas types them, keeping ``text`` as text.

    ``typed`` holds the same rows as rsclf reads them, without any dates.
    """
    X = _as_pandas_types(table, names, decimal, text)
    for name in typed.select_dtypes("float64"):
        # The new file may write its numbers or its gaps in a way that pandas takes for text.
        is_plain = isinstance(X[name].dtype, np.dtype) and types.is_numeric_dtype(X[name])
        if name not in text and not is_plain:
            X[name] = typed[name]
    return X


def _as_pandas_types(
    table: RawTable, names: list[str], decimal: str | None, text: Collection[str] = ()
) -> pd.DataFrame:
    frame = table.frame[names].reset_index(drop=True)
    if table.declares_types:
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    numbers = frame.select_dtypes("float64")
    whole = numbers.columns[((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()]
    frame = frame.astype(dict.fromkeys(whole, "int64"))
    if spelt := frame.columns.difference(numbers.columns).tolist():
        cells = frame[spelt].to_csv(index=False, header=False, lineterminator="\r\n")
        frame[spelt] = pd.read_csv(
            io.StringIO(cells),
            names=spelt,
            decimal=decimal or ".",
            dtype=dict.fromkeys(text, "str"),
            skip_blank_lines=False,
            low_memory=False,
        )
    return frame


def own_labels(dataset: Dataset) -> dict[Any, Any]:
    """Map each label to the one that its owner would write, such as True for "true"."""
    firsts = dataset.y.drop_duplicates()
    labels = firsts.tolist()
    if dataset.table.own_names is not None:
        given = dataset.cells(dataset.schema.target)
        return dict(zip(labels, given.iloc[firsts.index].tolist(), strict=True))
    if set(labels) <= {"true", "false"}:
        return {label: label == "true" for label in labels}
    values = [value_of(str(label)) for label in labels]
    are_decimals = any("." in str(label) for label in labels) and not any(map(math.isnan, values))
    if are_decimals and len(set(values)) == len(labels):
        return dict(zip(labels, values, strict=True))
    return {label: label for label in labels}
