"""New rows for a fitted model, typed as its training rows were."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.dataset import Dataset, Reading
from rsclf.data.files import numbers
from rsclf.data.files.columns import NumberReader
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.libsvm import with_indices
from rsclf.data.files.readers.streams import DataFile, on_disk
from rsclf.data.files.spellings import SpeltColumn, as_text
from rsclf.data.files.table import RawTable, column_names, find_columns
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, suggest
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, printable, quoted

_MISSING_TO_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"}


@dataclass(frozen=True)
class Features:
    """What a model was trained on.

    ``levels`` holds each feature's levels, or None if it is numeric. ``lost_levels`` holds, for
    a feature that had no gaps, the level that pandas turns into one, such as "None".
    """

    levels: dict[str, tuple[str, ...] | None]
    lost_levels: dict[str, str]
    reading: Reading

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        levels: dict[str, tuple[str, ...] | None] = dict.fromkeys(dataset.X)
        lost_levels = {}
        for name in dataset.nominal:
            column = dataset.X[name]
            levels[name] = tuple(column.cat.categories)
            lost = _MISSING_TO_PANDAS.intersection(column.cat.categories)
            if len(lost) == 1 and not column.hasnans:
                lost_levels[name] = lost.pop()
        return cls(levels, lost_levels, dataset.reading or Reading(tuple(levels), ""))

    def typed(self, X: Any) -> pd.DataFrame:
        """Type a data frame by its columns' names, or an array by their positions."""
        frame = pd.DataFrame(X)
        names = column_names(frame.columns)
        named = types.is_string_dtype(frame.columns) or set(self.levels) <= set(names)
        table = RawTable("X", frame.set_axis(names, axis=1), "row", named, takes_options=False)
        table = _with_training_names(table, list(self.levels), self.reading, by_position=True)
        typed = _typed(NumberReader(table, None, self.reading.decimal), self.levels)
        return typed.fillna(self.lost_levels).set_axis(frame.index)


@dataclass(frozen=True)
class NewRows:
    """``X`` has a row for each of the file's. ``kept`` holds other columns, as text."""

    X: pd.DataFrame
    kept: pd.DataFrame
    notices: tuple[Notice, ...]


def read_rows(
    path: Path, options: FileOptions, features: Features, keep: Sequence[str] = ()
) -> NewRows:
    """Numeric features are float64. Nominal ones are text, spelt as the training levels are."""
    _, table = read_named(path, options, list(features.levels), features.reading)
    return typed_rows(table, options, features, keep)


def typed_rows(
    table: RawTable, options: FileOptions, features: Features, keep: Sequence[str]
) -> NewRows:
    alike = table.sep in (None, features.reading.sep)
    reader = NumberReader(table, options.decimal, features.reading.decimal if alike else None)
    X = _typed(reader, features.levels)
    kept = find_columns(list(table.frame), keep, "--keep", table.source)
    text = pd.DataFrame({name: as_text(table.frame[name]).array for name in kept}, X.index)
    if (empty := X.isna().all(axis=1).to_numpy()).any():
        reader.notices.append(
            Notice(
                NoticeKind.DOUBTFUL_READING,
                f"Every feature is missing in {counted(int(empty.sum()), 'row')} "
                f"(first at {table.unit} {table.frame.index[empty.argmax()]}).",
            )
        )
    return NewRows(X, text, (*table.notices, *reader.notices))


def read_named(
    path: Path, options: FileOptions, wanted: list[str], reading: Reading
) -> tuple[DataFile, RawTable]:
    """Read a file that must hold the ``wanted`` columns, and give them their training names."""
    file = DataFile(on_disk(path), printable(path), options, True, frozenset(wanted))
    table = read_table(file)
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows of data.")
    if table.first_index is not None and reading.first_index is not None:
        width = len(reading.columns) - (reading.target in reading.columns)
        return file, with_indices(table, reading.first_index, width)
    if options.header and not reading.has_header and not set(wanted) <= set(table.frame):
        table = replace(table, has_header=False)  # its names are not ours, so positions count
    by_position = options.no_header or not reading.has_header
    return file, _with_training_names(table, wanted, reading, by_position)


def _with_training_names(
    table: RawTable, wanted: list[str], reading: Reading, by_position: bool
) -> RawTable:
    if by_position and not table.has_header:
        return replace(table, frame=_named_by_position(table, wanted, reading))
    names = _in_training_case(list(table.frame), wanted) if table.has_header else []
    present = set(names)
    if absent := [name for name in wanted if name not in present]:
        others = present.difference(wanted)
        fix = "Add or rename it" if names else "Add a header, or pass --no-header"
        raise InputError(
            f"{table.source} has no column {listed(map(quoted, absent))}, which the model was "
            f"trained on.{printable(suggest(absent[0], others))}\n{fix}."
        )
    return replace(table, frame=table.frame.set_axis(names, axis=1))


def _in_training_case(names: list[str], wanted: list[str]) -> list[str]:
    """Let "AGE" stand for "age", unless the table has both."""
    absent = {name.casefold(): name for name in set(wanted).difference(names)}
    uses = Counter(name.casefold() for name in {*names, *wanted})
    extras = [name for name in set(names).difference(wanted) if uses[name.casefold()] == 2]
    renamed = {name: absent.get(name.casefold(), name) for name in extras}
    return [renamed.get(name, name) for name in names]


def _named_by_position(table: RawTable, wanted: list[str], reading: Reading) -> pd.DataFrame:
    """The columns are the training file's, with or without its target, or just the features."""
    unlabelled = [name for name in reading.columns if name != reading.target]
    layouts = {len(names): names for names in (wanted, unlabelled, list(reading.columns))}
    frame = table.frame
    if frame.shape[1] - 1 in layouts and frame.shape[1] not in layouts:
        ends_with_separator = not any(SpeltColumn(frame.iloc[:, -1]).spellings)
        frame = frame.iloc[:, :-1] if ends_with_separator else frame
    if frame.shape[1] not in layouts:
        raise InputError(
            f"{table.source} has {counted(frame.shape[1], 'column')} and no names for them, but "
            f"the model was trained on {counted(len(wanted), 'feature')}.\n"
            f"Give these in order, or name them in a header: {listed(map(quoted, wanted))}."
        )
    return frame.set_axis(layouts[frame.shape[1]], axis=1)


def _typed(reader: NumberReader, features: dict[str, tuple[str, ...] | None]) -> pd.DataFrame:
    frame, columns = reader.table.frame, {}
    for name, levels in features.items():
        column = frame[name]
        columns[name] = _numeric(column, reader) if levels is None else _nominal(column, levels)
    return pd.DataFrame(columns, copy=False)


def _numeric(column: pd.Series, reader: NumberReader) -> numbers.Numbers:
    if types.is_any_real_numeric_dtype(column.dtype) or types.is_bool_dtype(column.dtype):
        return reader.finite(column, column.to_numpy("float64", na_value=np.nan))
    cells = SpeltColumn(column)
    if (values := reader.from_text(cells)) is not None:
        return reader.finite(column, values)
    word = next(iter(numbers.misfits(cells.counts(), reader.decimal)))
    fix = "Check --decimal" if numbers.is_number(word) else "Fix or empty the cell"
    raise reader.error_at(cells, word, f"but the model was trained on numbers there.\n{fix}.")


def _nominal(column: pd.Series, levels: tuple[str, ...]) -> Any:
    cells, known = SpeltColumn(column), set(levels)
    by_meaning: dict[object, list[str]] = {}
    if not known.issuperset(cells.spellings):
        for level in levels:
            by_meaning.setdefault(_meaning(level), []).append(level)

    def level_of(spelling: str) -> str | None:
        for each in (spelling, numbers.without_point_zero(spelling)):
            if each in known:
                return each
        if spelling.lower() in numbers.MISSING:
            return "?" if "?" in known else None
        alike = by_meaning.get(_meaning(spelling), [])
        return alike[0] if len(alike) == 1 else spelling

    return pd.array([level_of(each) for each in cells.spellings], dtype="str").take(cells.codes)


def _meaning(spelling: str) -> object:
    """What survives pandas or a spreadsheet, which turn 01 into 1, and TRUE into True."""
    if spelling.lower() in ("true", "false"):
        return spelling.lower()
    value = numbers.value_of(spelling)
    return spelling if math.isnan(value) else value
