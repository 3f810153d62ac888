"""Parquet, read a few columns at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from rsclf.data import limits
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import printable, quoted

_CELLS_AT_ONCE = 2**22


def read_parquet(file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    """Yield the table in a Parquet file: whole, or a block of rows at a time."""
    import pyarrow.parquet as pq  # slow to import

    with file.open() as stream:
        try:
            yield from _read(pq.ParquetFile(stream), file, in_blocks)
        except InputError:
            raise
        except (pa.ArrowException, ValueError) as error:
            raise InputError(
                f"{file.source} is not a whole Parquet file ({printable(error)}).\nSave it again."
            ) from None


def _read(parquet: Any, file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    schema, metadata, source = parquet.schema_arrow, parquet.metadata, file.source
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
    start = 1
    for parts in _blocks(parquet, list(names), in_blocks):
        columns = {
            names[name]: _values(column, exact=bool(file.known))
            for part in parts
            for name, column in zip(part.column_names, part.columns, strict=True)
        }
        pa.default_memory_pool().release_unused()
        frame = pd.DataFrame(columns, copy=False)
        frame.index, start = pd.RangeIndex(start, start + len(frame)), start + len(frame)
        yield RawTable(source, frame, "row", notices=notices, declares_types=True)


def _blocks(parquet: Any, columns: list[str], in_blocks: bool) -> Iterator[Iterable[Any]]:
    """Yield each block of rows, as Arrow tables that hold some of its columns each."""
    if in_blocks:
        n_rows = max(1, _CELLS_AT_ONCE // max(len(columns), 1))
        yield from ([batch] for batch in parquet.iter_batches(n_rows, columns=columns))
    else:
        step = max(1, _CELLS_AT_ONCE // max(parquet.metadata.num_rows, 1))
        yield (parquet.read(columns[at : at + step]) for at in range(0, len(columns), step))


def _values(column: pa.ChunkedArray, *, exact: bool) -> object:
    """Return a column for pandas. With ``exact``, no whole or decimal number becomes a float."""
    column.validate(full=True)  # damaged text would only fail when it is used
    if exact and pa.types.is_integer(column.type) and column.null_count:
        return pd.arrays.ArrowExtensionArray(column)
    if pa.types.is_decimal(column.type) and not exact:
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pandas().array
