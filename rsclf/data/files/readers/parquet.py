"""Parquet, read a few columns at a time."""

from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa

from rsclf.data import limits
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import printable, quoted


def read_parquet(file: DataFile) -> RawTable:
    import pyarrow.parquet as pq  # slow to import

    with file.open() as stream:
        try:
            return _read(pq.ParquetFile(stream), file.source)
        except InputError:
            raise
        except (pa.ArrowException, ValueError) as error:
            raise InputError(
                f"{file.source} is not a whole Parquet file ({printable(error)}).\nSave it again."
            ) from None


def _read(parquet: Any, source: str) -> RawTable:
    schema, metadata = parquet.schema_arrow, parquet.metadata
    limits.check_shape(source, metadata.num_rows, len(schema))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_bytes(source, sum(group.total_byte_size for group in groups))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where it would be taken for the target.
    fields = sorted(schema, key=lambda field: field.name not in index)
    names, notices, uses = {}, [], Counter(schema.names)
    for name, field in zip(column_names(each.name for each in fields), fields, strict=True):
        if field.name.startswith("__index_level_"):
            notices.append(Notice(NoticeKind.READING, "Left out the row index that pandas stored."))
        elif pa.types.is_nested(field.type):
            notices.append(
                Notice(
                    NoticeKind.COLUMN_LEFT_OUT,
                    f"Left out column {quoted(name)}, which holds lists or records.",
                    name,
                )
            )
        elif uses[field.name] > 1:
            raise InputError(f"{source} has two columns named {quoted(name)}.\nRename one.")
        else:
            names[field.name] = name
    stored, columns = list(names), {}
    at_once = max(1, 2**22 // max(metadata.num_rows, 1))
    for start in range(0, len(stored), at_once):
        part = parquet.read(stored[start : start + at_once])
        for name, column in zip(part.column_names, part.columns, strict=True):
            columns[names[name]] = _values(column)
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, index=pd.RangeIndex(1, metadata.num_rows + 1), copy=False)
    return RawTable(source, frame, "row", notices=notices, declares_types=True)


def _values(column: pa.ChunkedArray) -> object:
    column.validate(full=True)  # damaged text would only fail when it is used
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pandas().array
