"""Reading a file of any supported format into a RawTable."""

import re
from collections.abc import Iterable, Iterator

from rsclf.data.files.readers.arff import read_arff
from rsclf.data.files.readers.delimited import read_delimited
from rsclf.data.files.readers.libsvm import looks_like_libsvm, read_libsvm
from rsclf.data.files.readers.parquet import read_parquet
from rsclf.data.files.readers.streams import ZIP_MAGIC, DataFile
from rsclf.data.files.readers.workbook import read_workbook
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind

_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_ARFF_START = re.compile(r"^[ \t]*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)


def read_table(file: DataFile) -> RawTable:
    """Return the table in a file. Its content decides the format, as files are often misnamed."""
    (table,) = read_tables(file, in_blocks=False)
    return table


def read_tables(file: DataFile, *, in_blocks: bool) -> Iterator[RawTable]:
    """Yield a file's table whole or, ``in_blocks``, in parts that follow one another.

    Only delimited text and Parquet come in parts. The parts share one list of notices, which is
    complete once the last has been read.
    """
    try:
        file.check_size()
        magic = file.start(4)
        if magic in (ZIP_MAGIC, _XLS_MAGIC):
            yield read_workbook(file)
        elif file.options.sheet is not None:
            raise InputError(
                f"{file.source} is not a workbook, so it has no sheets.\nRemove --sheet."
            )
        else:
            yield from (read_parquet if magic == b"PAR1" else _read_text)(file, in_blocks)
    except OSError as error:
        raise InputError(
            f"{file.source} cannot be read: {error.strerror or error}.\nCheck or replace the file."
        ) from None


def _read_text(file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    try:
        start = file.start_of_text()
        tables: Iterable[RawTable]
        if _ARFF_START.search(start):
            tables = [read_arff(file)]
        elif file.options.sep is None and looks_like_libsvm(start):
            tables = [read_libsvm(file)]
        else:
            tables = read_delimited(file, in_blocks)
        for number, table in enumerate(tables):
            if number == 0 and file.encoding == "cp1252" and file.options.encoding is None:
                text = "It is not UTF-8, so it is read as Windows-1252. See --encoding."
                table.notices.append(Notice(NoticeKind.READING, text))
            yield table
    except UnicodeError:
        raise InputError(
            f"{file.source} is not text in the encoding {file.encoding}.\n"
            "Name its encoding with --encoding, or save it as UTF-8."
        ) from None
