"""Reading a file of any supported format into a RawTable."""

import re
from collections.abc import Iterable, Iterator

from rsclf.data.files.readers.arff import read_arff
from rsclf.data.files.readers.arrow import read_feather, read_parquet
from rsclf.data.files.readers.data_file import ZIP_MAGIC, DataFile
from rsclf.data.files.readers.delimited import read_delimited
from rsclf.data.files.readers.layout import numbered_places
from rsclf.data.files.readers.libsvm import looks_like_libsvm, read_libsvm
from rsclf.data.files.readers.records import (
    JSON_ARRAY_START,
    looks_like_json,
    read_json_array,
    read_json_lines,
    read_sqlite,
)
from rsclf.data.files.readers.statistics_files import STATISTICS_FORMATS, read_statistics_file
from rsclf.data.files.readers.totals import without_totals
from rsclf.data.files.readers.workbook import read_workbook
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted

_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_ARFF_START = re.compile(r"^[ \t]*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
_FORMATS = "CSV, a workbook, Parquet, Feather, JSON, SQLite, Stata, SAS, SPSS, ARFF or LIBSVM"
_EXPORT = f"Export the table as {_FORMATS}."
# Text that could pass for a table: the pattern of its start, what it is, and the fix.
_NOT_TABLES = [
    (
        r"version https://git-lfs\.",
        "a Git LFS pointer, which stands in for data that has not been fetched",
        "Run `git lfs pull`, or download the file itself.",
    ),
    (
        r"(?i)(\s|--.*|#.*|/\*[\s\S]*?\*/;?)*+(insert into |(create|drop) (table|database|schema) "
        r"|(begin|start|set|use|pragma)\b[^;\n]*;\s*\n(?=[\s\S]*\n(create table|insert into) ))",
        "SQL, which only a database can run",
        "Load it into one, and export the table as CSV. A SQLite database is read as it is.",
    ),
    (r"(?i)\s*<(!doctype|html|\?xml|table\b)", "a web page or XML", _EXPORT),
    (r"%PDF-", "a PDF document", _EXPORT),
]
# A word with a byte outside ASCII. In Western text, few of them start with two different ones.
_ACCENTED_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
_OTHER_SCRIPT = re.compile(rb"([\x80-\xff])(?!\1)[\x80-\xff]")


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
        for number, table in enumerate(_read_by_first_bytes(file, in_blocks)):
            if number == 0 and file.options.skip_rows:
                table.notices.append(_skipping_notice(file, table))
            yield table
    except OSError as error:
        raise InputError(
            f"{file.source} cannot be read: {error.strerror or error}.\nCheck or replace the file."
        ) from None


def _read_by_first_bytes(file: DataFile, in_blocks: bool) -> Iterable[RawTable]:
    start = file.start(2**16)
    if start.startswith(b"SQLite format 3\0"):
        _refuse_skipping(file, "SQLite")
        return [read_sqlite(file)]
    if start.startswith((ZIP_MAGIC, _XLS_MAGIC)):
        return [without_totals(read_workbook(file), file)]
    if file.options.sheet is not None:
        raise InputError(f"{file.source} is not a workbook, so it has no sheets.\nRemove --sheet.")
    if start.startswith(b"PAR1"):
        _refuse_skipping(file, "Parquet")
        return read_parquet(file, in_blocks)
    if start.startswith((b"ARROW1\0", b"FEA1\0")):
        _refuse_skipping(file, "Feather")
        return [read_feather(file)]
    for pattern, format_name, reader in STATISTICS_FORMATS:
        if re.match(pattern, start):
            _refuse_skipping(file, format_name)
            return [read_statistics_file(file, format_name, reader)]
    for text_pattern, what, fix in _NOT_TABLES:
        if re.match(text_pattern, start.decode("utf-8-sig", errors="replace")):
            raise InputError(f"{file.source} is {what}.\n{fix}")
    return _read_text(file, in_blocks)


def _read_text(file: DataFile, in_blocks: bool) -> Iterator[RawTable]:
    try:
        start = "".join(next(file.blocks(), []))
        _refuse_nul(start, file)
        if is_guessed := file.encoding == "cp1252" and file.options.encoding is None:
            _refuse_other_script(file)
        tables: Iterable[RawTable]
        if JSON_ARRAY_START.match(start):
            _refuse_skipping(file, "JSON")
            tables = [read_json_array(file)]
        elif looks_like_json(start):
            tables = [read_json_lines(file)]
        elif _ARFF_START.search(start):
            tables = [read_arff(file)]
        elif file.options.sep is None and looks_like_libsvm(start):
            tables = [read_libsvm(file)]
        else:
            tables = (without_totals(table, file) for table in read_delimited(file, in_blocks))
        for number, table in enumerate(tables):
            if number == 0 and is_guessed:
                text = "It is not UTF-8, so it is read as Windows-1252. See --encoding."
                table.notices.append(Notice(NoticeKind.READING, text))
            yield table
    except UnicodeError:
        if b"\0" in file.start(4096) and file.options.encoding is None:
            raise InputError(
                f"{file.source} is not in a format that rsclf reads.\n"
                f"{_EXPORT} If it is text, name its encoding with --encoding."
            ) from None
        raise InputError(
            f"{file.source} is not text in the encoding {file.encoding}.\n"
            "Name its encoding with --encoding, or save it as UTF-8."
        ) from None


def _refuse_other_script(file: DataFile) -> None:
    """Refuse text that Windows-1252 would garble, since nothing tells its true encoding."""
    chunk = next(chunk for chunk in file.chunks() if not chunk.isascii() or b"\0" in chunk)
    words = _ACCENTED_WORD.findall(chunk)
    garbled = list(filter(_OTHER_SCRIPT.match, words))
    if len(garbled) > len(words) / 4:
        raise InputError(
            f"{file.source} is not UTF-8, and as Windows-1252 it has words such as "
            f"{quoted(garbled[0].decode('cp1252', errors='replace'))}.\n"
            "Name its encoding, as in --encoding gbk (Chinese), big5, shift-jis, euc-kr or cp1251 "
            "(Cyrillic). If those words are right, pass --encoding cp1252."
        )


def _refuse_nul(start: str, file: DataFile) -> None:
    """Refuse text with a NUL character. Many of them mean that the file is not text at all."""
    if (position := start.find("\0")) < 0:
        return
    if start.count("\0") > len(start) / 100 or "\n" not in start[:position]:
        raise UnicodeError
    line = start.count("\n", 0, position) + 1
    raise InputError(
        f"{file.source}, line {line} holds a NUL character, so the file is damaged or is not "
        "text.\nRemove the character, or save the table again."
    )


def _refuse_skipping(file: DataFile, format_name: str) -> None:
    if file.options.skip_rows:
        raise InputError(
            f"{file.source} is in the {format_name} format, which has no lines to skip.\n"
            "Remove --skip-rows."
        )


def _skipping_notice(file: DataFile, table: RawTable) -> Notice:
    lines = numbered_places(table.unit, file.options.skip_rows)
    return Notice(NoticeKind.READING, f"Skipped {lines}, as --skip-rows says.")
