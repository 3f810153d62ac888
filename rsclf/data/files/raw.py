"""A data set as its owner knows it: the frame that ``pandas.read_csv`` gives, and its labels."""

import io
import math
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import assemble
from rsclf.data.files.labels import has_label
from rsclf.data.files.numbers import value_of
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.roles import assign_roles
from rsclf.data.files.table import RawTable
from rsclf.data.options import WHITESPACE, FileOptions
from rsclf.data.sampling import with_only_rows


def raw_frame(dataset: Dataset) -> pd.DataFrame:
    """Return the data set's features and date columns as pandas would read them from its file."""
    if dataset.given is not None and dataset.given[0] is not None:
        return dataset.given[0]
    reading = dataset.reading
    if reading and reading.path:
        options = FileOptions(**reading.options)
        file = DataFile(Path(reading.path), dataset.source, options, verbatim=True)
        table = read_table(file)
        roles = assign_roles(table, options)
        if _is_unchanged(dataset, assemble(dataset.name, table, roles, options.decimal)):
            wanted = [name for name in roles.features if name not in dataset.ids_left_out]
            frame = _as_pandas_reads(file, table, wanted, reading.decimal)
            frame = frame[has_label(table.frame[roles.target])]
            rows = slice(None) if dataset.sampled_rows is None else dataset.sampled_rows
            return frame.iloc[rows].reset_index(drop=True)
    return dataset.X.astype(dict.fromkeys(dataset.nominal, "str"))


def _is_unchanged(dataset: Dataset, in_file: Dataset) -> bool:
    """Return whether the file still gives these features, apart from what rsclf has left out.

    It does not if its owner has changed the data set since it was loaded.
    """
    if (rows := dataset.sampled_rows) is not None:
        if rows[-1] >= len(in_file.y):
            return False
        in_file = with_only_rows(in_file, rows)
    X = in_file.X.drop(columns=list(dataset.ids_left_out), errors="ignore")
    return bool(X.equals(dataset.X))


def raw_new_rows(
    file: DataFile, table: RawTable, typed: pd.DataFrame, names: list[str], text: list[str]
) -> pd.DataFrame:
    """Return the named columns of new rows as pandas reads them, keeping ``text`` as text.

    ``typed`` holds the same rows as rsclf reads them, without any dates.
    """
    X = _as_pandas_reads(file, table, names, file.options.decimal, text).set_axis(names, axis=1)
    for name in typed.select_dtypes("float64"):
        # The new file may write its numbers or its gaps in a way that pandas takes for text.
        is_plain = isinstance(X[name].dtype, np.dtype) and types.is_numeric_dtype(X[name])
        if name not in text and not is_plain:
            X[name] = typed[name]
    return X


def _as_pandas_reads(
    file: DataFile,
    table: RawTable,
    wanted: list[str],
    decimal: str | None,
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Return the wanted columns as pandas types them.

    pandas reads the file itself if it finds the same table there. Otherwise it reads our cells.
    """
    if table.declares_types:
        frame = table.frame[wanted].reset_index(drop=True)
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    position = {name: i for i, name in enumerate(table.frame)}
    shared = {
        "decimal": decimal or ".",
        "dtype": {position[name]: "str" for name in text},
        "low_memory": False,
    }
    frame = None
    if table.sep:
        sep = r"\s+" if table.sep == WHITESPACE else table.sep
        header = 0 if table.has_header else None
        with file.open() as stream, suppress(ValueError), warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(stream, sep=sep, header=header, encoding=file.encoding, **shared)
    if frame is None or frame.shape != table.frame.shape or not _has_no_index(frame):
        cells = io.StringIO(table.frame.to_csv(index=False))
        frame = pd.read_csv(cells, skip_blank_lines=False, **shared)
    elif not table.has_header:
        frame.columns = table.frame.columns
    return frame.iloc[:, [position[name] for name in wanted]]


def _has_no_index(frame: pd.DataFrame) -> bool:
    """Return whether pandas took no column for an index, as it does if rows end in a separator."""
    return isinstance(frame.index, pd.RangeIndex) and frame.index.equals(pd.RangeIndex(len(frame)))


def own_labels(dataset: Dataset) -> dict[Any, Any]:
    """Map each label to the one that its owner would write, such as True for "true"."""
    firsts = dataset.y.drop_duplicates()
    labels = firsts.tolist()
    if dataset.given is not None:
        return dict(zip(labels, dataset.given[1].iloc[firsts.index].tolist(), strict=True))
    if set(labels) <= {"true", "false"}:
        return {label: label == "true" for label in labels}
    values = [value_of(str(label)) for label in labels]
    are_decimals = any("." in str(label) for label in labels) and not any(map(math.isnan, values))
    if are_decimals and len(set(values)) == len(labels):
        return dict(zip(labels, values, strict=True))
    return {label: label for label in labels}
