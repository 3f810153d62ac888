"""Reading Parquet and Feather, the two formats of Apache Arrow."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.readers.records import nested_column_notice
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import printable, quoted

_CELLS_AT_ONCE = 2**22
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def read_parquet(file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    """Yield the table in a Parquet file: whole, or a block of rows at a time."""
    import pyarrow.parquet as pq  # slow to import

    with _opened(file, "Parquet") as stream:
        # In nanoseconds, which is the default, a date after 2262 would wrap around.
        parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        limits.check_shape(file.source, parquet.metadata.num_rows, len(parquet.schema_arrow))
        limits.check_bytes(file.source, _unpacked_bytes(parquet, stream))
        names, notices = _usable_columns(parquet.schema_arrow, file.source)
        first_row = 1
        for parts in _blocks(parquet, list(names), in_blocks):
            frame = _frame(parts, names, file, first_row)
            first_row += len(frame)
            yield RawTable(file.source, frame, "row", notices=notices, declares_types=True)


def read_feather(file: DataFile) -> RawTable:
    """Return the table in a Feather file."""
    from pyarrow import feather  # slow to import

    with _opened(file, "Feather") as stream:
        table = feather.read_table(stream)
        limits.check_shape(file.source, *table.shape)
        names, notices = _usable_columns(table.schema, file.source)
        frame = _frame([table.select(list(names))], names, file, first_row=1)
    return RawTable(file.source, frame, "row", notices=notices, declares_types=True)


@contextmanager
def _opened(file: DataFile, format_name: str) -> Iterator[IO[bytes]]:
    """Yield the file's bytes, and turn Arrow's errors into a message."""
    with file.open() as stream:
        try:
            yield stream
        except (InputError, MemoryError):
            raise
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise InputError(
                f"{file.source} cannot be read as {format_name} ({printable(error)}).\n"
                "Save it again."
            ) from None


def _unpacked_bytes(parquet: Any, stream: IO[bytes]) -> int:
    """Return about how much memory a Parquet file's columns will take, without unpacking them.

    Parquet stores a repeated text only once, so such a column is measured from its dictionary.
    """
    import pyarrow.parquet as pq  # slow to import

    metadata, size = parquet.metadata, 0
    flat = {field.name for field in parquet.schema_arrow if field.type in _TEXT_TYPES}
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        size += group.total_byte_size
        repeated = [
            chunk.path_in_schema
            for chunk in map(group.column, range(group.num_columns) if flat else ())
            if chunk.path_in_schema in flat
            and chunk.has_dictionary_page
            and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
        ]
        if size > limits.MAX_BYTES:
            break
        coded = pq.ParquetFile(stream, metadata=metadata, read_dictionary=repeated)
        for column in coded.read_row_group(number, repeated).columns:
            for codes in column.chunks if pa.types.is_dictionary(column.type) else ():
                lengths = pc.binary_length(codes.dictionary).take(codes.indices)
                size += pc.sum(lengths, min_count=0).as_py()
    return int(size)


def _usable_columns(schema: pa.Schema, source: str) -> tuple[dict[str, str], list[Notice]]:
    """Return our name for each stored column that can be used, and notices about the others."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where it would be taken for the target.
    fields = sorted(schema, key=lambda field: field.name not in index)
    names, notices, uses = {}, [], Counter(schema.names)
    for name, field in zip(column_names(each.name for each in fields), fields, strict=True):
        if field.name.startswith("__index_level_"):
            notices.append(Notice(NoticeKind.READING, "Left out the row index that pandas stored."))
        elif pa.types.is_nested(field.type):
            notices.append(nested_column_notice(name))
        elif uses[field.name] > 1:
            raise InputError(f"{source} has two columns named {quoted(name)}.\nRename one.")
        else:
            names[field.name] = name
    return names, notices


def _blocks(parquet: Any, columns: list[str], in_blocks: bool) -> Iterator[Iterable[Any]]:
    """Yield each block of rows, as Arrow tables that hold some of its columns each."""
    if in_blocks:
        n_rows = max(1, _CELLS_AT_ONCE // max(len(columns), 1))
        yield from ([batch] for batch in parquet.iter_batches(n_rows, columns=columns))
    else:
        step = max(1, _CELLS_AT_ONCE // max(parquet.metadata.num_rows, 1))
        yield (parquet.read(columns[at : at + step]) for at in range(0, len(columns), step))


def _frame(
    parts: Iterable[Any], names: dict[str, str], file: DataFile, first_row: int
) -> pd.DataFrame:
    """Return Arrow tables side by side, with our names, and with row numbers as the index."""
    columns = {
        names[name]: _values(column, exact=bool(file.known))
        for part in parts
        for name, column in zip(part.column_names, part.columns, strict=True)
        if name in names  # asked for "a.b", Parquet also returns a record "a" with a field "b"
    }
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, copy=False)
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))


def _values(column: pa.ChunkedArray, *, exact: bool) -> object:
    """Return a column for pandas. With ``exact``, no whole or decimal number becomes a float."""
    column.validate(full=True)  # damaged text would only fail when it is used
    if exact and pa.types.is_integer(column.type) and column.null_count:
        return pd.arrays.ArrowExtensionArray(column)
    if pa.types.is_decimal(column.type) and not exact:
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_duration(column.type):
        return column.to_pandas().dt.total_seconds().array
    if pa.types.is_time64(column.type):  # Python's times of day have no nanoseconds
        column = column.cast(pa.time64("us"), safe=False)
    return column.to_pandas().array
