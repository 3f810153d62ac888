"""Reading the formats that a library reads for us: Stata, SAS, SPSS and JSON Lines."""

import io
import json
import re
import warnings
from typing import Any

import pandas as pd

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import printable, quoted

_OBJECT_START = re.compile(r'\s*\{\s*"')
# The files of statistics packages: the pattern of their first bytes, their name, and the function
# of pyreadstat that reads them. pandas' own reader of SAS transport files turns 0 into 5e-79.
STATISTICS_FORMATS = [
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00", "Stata", "read_dta"),
    (rb"\x00{12}\xc2\xea\x81\x60", "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS transport", "read_xport"),
    (rb"\$FL[23]@", "SPSS", "read_sav"),
]


def read_statistics_file(file: DataFile, format_name: str, reader: str) -> RawTable:
    """Return the table in a Stata, SAS or SPSS file, with value labels in place of their codes."""
    import pyreadstat  # slow to import

    content = io.BytesIO(file.start(-1))
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, metadata = getattr(pyreadstat, reader)(content, encoding=file.options.encoding)
            frame = pyreadstat.set_value_labels(frame, metadata)
    except Exception as error:  # it meets a damaged file with errors of many kinds
        raise InputError(
            f"{file.source} cannot be read as {format_name} data ({printable(error)}).\n"
            "Save it again, or export it as CSV. If only its text is at fault, pass --encoding."
        ) from None
    for name, column in frame.select_dtypes("category").items():
        # Labels on only some values, as in 99 = "refused", do not make a measurement nominal.
        if column.cat.categories.inferred_type != "string":
            frame[name] = column.astype(object)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return _typed_table(frame, file.source, "row", [])


def looks_like_json(start: str) -> bool:
    """Return whether a text starts with a JSON object, or most of its first lines do."""
    lines = [line for line in start.split("\n", 50)[:50] if line.strip()]
    n_objects = sum(_OBJECT_START.match(line) is not None for line in lines)
    return _OBJECT_START.match(start) is not None or n_objects > len(lines) / 2


def read_json_lines(file: DataFile) -> RawTable:
    """Return the table in a file with a JSON object on each line. An omitted key is a gap."""
    records, keys = dict[int, dict[str, Any]](), set[str]()
    for number, line in file.lines():
        if line:
            records[number] = _json_object(line, f"{file.source}, line {number}")
            keys.update(records[number])
            limits.check_shape(file.source, len(records), len(keys))
    rows, lines = list(records.values()), list(records)
    frame = pd.DataFrame(rows, lines)
    if file.known:  # a gap turns whole numbers into floats, which would change a long id
        exact = pd.DataFrame(rows, lines, dtype=object)
        for name in frame.select_dtypes("float64"):
            if pd.api.types.infer_dtype(exact[name]) == "integer":
                frame[name] = exact[name]
    nested = [
        name
        for name, column in frame.items()
        if column.dtype == object and any(isinstance(cell, list | dict) for cell in column)
    ]
    if len(nested) == len(keys):
        raise InputError(
            f"{file.source} is JSON in which every value is a list or a record.\n"
            "Save it as JSON Lines, with one flat object for each row."
        )
    notices = [nested_column_notice(name) for name in nested]
    return _typed_table(frame.drop(columns=nested), file.source, "line", notices)


def _json_object(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"{place}: {quoted(line)} is not a whole JSON object.\n"
            "JSON Lines has one object on each line. Fix the line, or pass --skip-rows."
        )
    return record


def nested_column_notice(name: str) -> Notice:
    """Return the notice for a column that is left out because its cells are not single values."""
    text = f"Left out column {quoted(name)}, which holds lists or records."
    return Notice(NoticeKind.COLUMN_LEFT_OUT, text, name)


def _typed_table(frame: pd.DataFrame, source: str, unit: str, notices: list[Notice]) -> RawTable:
    limits.check_shape(source, *frame.shape)
    frame.columns = column_names(frame.columns)
    return RawTable(source, frame, unit, notices=notices, declares_types=True)
