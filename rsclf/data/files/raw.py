"""A data set as its owner knows it: the frame that ``pandas.read_csv`` gives, and its labels."""

import io
import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.dataset import Dataset
from rsclf.data.files.numbers import value_of
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable
from rsclf.data.options import WHITESPACE


def with_padding_noted(table: RawTable, file: DataFile) -> RawTable:
    """Return the table marked if its file has a space after each separator, as pandas keeps it."""
    if table.sep in (None, WHITESPACE):
        return table
    sep, start = table.sep.encode(), file.start(2**12)[:-1]
    return replace(table, is_padded=start.count(sep + b" ") > 0.95 * start.count(sep))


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
        table, first = dataset.table_of(names), next(iter(schema.roles))
        frame = _as_pandas_types(table, names, first, schema.decimal)
        is_padded = table.is_padded and table.has_header
        return frame.rename(columns=lambda name: " " * (is_padded and name != first) + name)
    return dataset.X.astype(dict.fromkeys(dataset.nominal, "str"))


def raw_new_rows(
    table: RawTable, typed: pd.DataFrame, names: list[str], text: list[str], decimal: str | None
) -> pd.DataFrame:
    """Return the named columns of new rows as pandas types them, keeping ``text`` as text.

    ``typed`` holds the same rows as rsclf reads them, without any dates.
    """
    X = _as_pandas_types(table, names, table.frame.columns[0], decimal, text)
    for name in typed.select_dtypes("float64"):
        # The new file may write its numbers or its gaps in a way that pandas takes for text.
        is_plain = isinstance(X[name].dtype, np.dtype) and types.is_numeric_dtype(X[name])
        if name not in text and not is_plain:
            X[name] = typed[name]
    return X


def _as_pandas_types(
    table: RawTable, names: list[str], first: str, decimal: str | None, text: Collection[str] = ()
) -> pd.DataFrame:
    """Return the named columns as pandas types them. ``first`` is the file's first column."""
    frame = table.frame[names].reset_index(drop=True)
    if table.declares_types:
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    numbers = frame.select_dtypes("float64")
    whole = numbers.columns[((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()]
    frame = frame.astype(dict.fromkeys(whole, "int64"))
    if spelt := frame.columns.difference(numbers.columns).tolist():
        for name in set(spelt) - {first} if table.is_padded else ():
            frame[name] = " " + frame[name]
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
