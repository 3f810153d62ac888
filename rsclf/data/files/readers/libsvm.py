"""Reading LIBSVM's sparse text, in which a row is a label followed by index:value pairs."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.support.text import quoted

_ROW = re.compile(r"[^\s:;]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)+")


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


def looks_like_libsvm(start: str) -> bool:
    """Return whether most of a text's first lines are a label followed by index:value pairs."""
    lines = [line for line in map(_content, start.split("\n", 200)[:200]) if len(line.split()) > 1]
    return sum(_ROW.fullmatch(line) is not None for line in lines) > len(lines) / 2


def read_libsvm(file: DataFile) -> RawTable:
    """Return the table, with zero for each omitted value and the labels as the last column."""
    labels, rows = {}, {}
    for number, whole_line in file.lines():
        if line := _content(whole_line):
            label, *pairs = line.split(maxsplit=1)
            if ":" in label or "," in label:
                raise InputError(
                    f"{file.source}, line {number} starts with {quoted(label)}.\n"
                    "Start each line with exactly one label."
                )
            labels[number] = label
            rows[number] = " ".join(["0", *pairs]).encode()  # scikit-learn takes no text labels
    matrix = _sparse_matrix(rows, file.source)
    # Indices count from 1, unless the file uses 0.
    first_index = int(matrix.nnz > 0 and matrix.indices.min() > 0)
    limits.check_shape(file.source, len(labels), matrix.shape[1] - first_index)
    values = matrix.toarray(order="F")[:, first_index:]
    frame = _frame(values, pd.Series(labels, dtype="str"))
    return RawTable(
        file.source, frame, has_header=False, declares_types=True, first_index=first_index
    )


def _sparse_matrix(rows: dict[int, bytes], source: str) -> Any:
    from sklearn.datasets import load_svmlight_file  # slow to import

    try:
        return load_svmlight_file(io.BytesIO(b"\n".join(rows.values())), zero_based=True)[0]
    except (ValueError, OverflowError):
        for number, row in rows.items():  # its message gives no line
            try:
                load_svmlight_file(io.BytesIO(row))
            except (ValueError, OverflowError) as error:
                raise InputError(
                    f"{source}, line {number} is not a LIBSVM row: {quoted(error, 100)}.\n"
                    "After the label come index:value pairs, with rising indices."
                ) from None
        raise


def aligned(tables: list[RawTable]) -> list[RawTable]:
    """Return the tables of one data set with the same columns, if they are LIBSVM files.

    Such a file only shows the indices that it uses, so two of them can differ in width.
    """
    spans = [(t.first_index, t.frame.shape[1] - 1) for t in tables if t.first_index is not None]
    if len(spans) < len(tables):
        return tables
    first = min(index for index, _ in spans)
    width = max(index + width for index, width in spans) - first
    return [with_indices(table, first, width) for table in tables]


def with_indices(table: RawTable, first_index: int, width: int) -> RawTable:
    """Return a LIBSVM table with ``width`` columns from ``first_index`` on. New ones are zero."""
    limits.check_shape(table.source, len(table.frame), width)
    features, start = table.frame.iloc[:, :-1], table.first_index or 0
    by_index = features.set_axis(range(start, start + features.shape[1]), axis=1)
    values = by_index.reindex(columns=range(first_index, first_index + width), fill_value=0.0)
    frame = _frame(values.to_numpy(), table.frame["label"])
    return replace(table, frame=frame, first_index=first_index)


def _frame(values: NDArray[np.float64], labels: pd.Series) -> pd.DataFrame:
    names = [f"x{position + 1}" for position in range(values.shape[1])]
    return pd.DataFrame(values, labels.index, names, copy=False).assign(label=labels)
