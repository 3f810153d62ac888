"""Reading a file of any supported format into a RawTable."""

import re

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
    try:
        file.check_size()
        magic = file.start(4)
        if magic in (ZIP_MAGIC, _XLS_MAGIC):
            return read_workbook(file)
        if file.options.sheet is not None:
            raise InputError(
                f"{file.source} is not a workbook, so it has no sheets.\nRemove --sheet."
            )
        return read_parquet(file) if magic == b"PAR1" else _read_text(file)
    except OSError as error:
        raise InputError(
            f"{file.source} cannot be read: {error.strerror or error}.\nCheck or replace the file."
        ) from None


def _read_text(file: DataFile) -> RawTable:
    try:
        start = file.start_of_text()
        if _ARFF_START.search(start):
            table = read_arff(file)
        elif file.options.sep is None and looks_like_libsvm(start):
            table = read_libsvm(file)
        else:
            table = read_delimited(file)
    except UnicodeError:
        raise InputError(
            f"{file.source} is not text in the encoding {file.encoding}.\n"
            "Name its encoding with --encoding, or save it as UTF-8."
        ) from None
    if file.encoding == "cp1252" and file.options.encoding is None:
        table.notices.append(
            Notice(
                NoticeKind.READING,
                "It is not UTF-8, so it is read as Windows-1252. See --encoding.",
            )
        )
    return table
