"""Reading JSON and SQLite, in which each cell has a type of its own."""

import json
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import Any

import pandas as pd

from rsclf.data import limits
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, printable, quoted

JSON_ARRAY_START = re.compile(r'\s*\[\s*(\{\s*"|\[)')
_OBJECT_START = re.compile(r'\s*\{\s*"')
_SAVE_AS_RECORDS = "Save it as an array of flat objects, or with one such object on each line."


def looks_like_json(start: str) -> bool:
    """Return whether a text starts with a JSON object, or most of its first lines do."""
    lines = [line for line in start.split("\n", 50)[:50] if line.strip()]
    n_objects = sum(_OBJECT_START.match(line) is not None for line in lines)
    return _OBJECT_START.match(start) is not None or n_objects > len(lines) / 2


def read_json_lines(file: DataFile) -> RawTable:
    """Return the table in a file with a JSON object on each line."""
    lines = ((number, line) for number, line in file.lines() if line)
    records = ((at, _json_object(line, f"{file.source}, line {at}")) for at, line in lines)
    return _table_of(records, file, "line")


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


def read_json_array(file: DataFile) -> RawTable:
    """Return the table in a JSON array of objects."""
    try:
        with file.text() as text:
            records = json.loads(text.read().removeprefix("\ufeff"))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file.source} cannot be read as JSON ({error}).\nFix it.") from None
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"{file.source}, item {number} is not an object.\n{_SAVE_AS_RECORDS}")
    return _table_of(enumerate(records, 1), file, "item")


def read_sqlite(file: DataFile) -> RawTable:
    """Return a SQLite database's only table, or the one that --sheet names."""
    try:
        with closing(sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)) as base:
            tables = base.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            names = [name for (name,) in tables if not name.startswith("sqlite_")]
            name = _chosen_table(names, file).replace('"', '""')
            rows = base.execute(f'SELECT * FROM "{name}"')
            header = [column[0] for column in rows.description]
            records = (dict(zip(header, row, strict=True)) for row in rows)
            return _table_of(enumerate(records, 1), file, "row")
    except sqlite3.Error as error:
        raise InputError(
            f"{file.source} cannot be read as SQLite ({printable(error)}).\n"
            "If it is compressed, unpack it. Otherwise export the table as CSV."
        ) from None


def _chosen_table(names: list[str], file: DataFile) -> str:
    wanted = file.options.sheet
    if not names:
        raise InputError(f"{file.source} has no table.")
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    problem = "several tables" if wanted is None else f"no table {quoted(wanted)}"
    raise InputError(
        f"{file.source} has {problem}.\nName one with --sheet: {listed(map(quoted, names), 12)}."
    )


def _table_of(records: Iterable[tuple[int, dict[str, Any]]], file: DataFile, unit: str) -> RawTable:
    """Return records, each with its place in the file, as a table. An omitted key is a gap."""
    places, rows, keys = list[int](), list[dict[str, Any]](), set[str]()
    for place, record in records:
        places.append(place)
        rows.append(record)
        keys.update(record)
        limits.check_shape(file.source, len(rows), len(keys))
    if not rows:
        raise InputError(f"{file.source} has no rows of data.")
    frame = pd.DataFrame(rows, places)
    if file.known:  # a gap turns whole numbers into floats, which would change a long id
        exact = pd.DataFrame(rows, places, dtype=object)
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
            f"{file.source} is JSON in which every value is a list or a record.\n{_SAVE_AS_RECORDS}"
        )
    frame = frame.drop(columns=nested)
    frame.columns = column_names(frame.columns)
    notices = [nested_column_notice(name) for name in nested]
    return RawTable(file.source, frame, unit, notices=notices, declares_types=True)


def nested_column_notice(name: str) -> Notice:
    """Return the notice for a column that is left out because its cells are not single values."""
    text = f"Left out column {quoted(name)}, which holds lists or records."
    return Notice(NoticeKind.COLUMN_LEFT_OUT, text, name)
