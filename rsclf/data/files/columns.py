"""Deciding from a column's cells whether it is numeric or nominal.

A doubtful column is an error: one stray word never changes its type.
"""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.files import numbers
from rsclf.data.files.dates import looks_like_dates, training_dates
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Date, Kind, Nominal, Numeric, Text
from rsclf.data.schema import Schema
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

FEW, _STEPS_OF_A_SCALE = 10, 30
_OPEN_END = re.compile(r"[<>≤≥]=? ?\d+|\d+\+")  # <1, 3+
_CODE = re.compile(r"[A-Z]+\d[\d.]*")  # V57, E885.9
_NUMBERS_AS_OBJECTS = {"decimal", "floating", "integer", "mixed-integer-float"}
Typed: TypeAlias = Numbers | pd.Categorical


class ColumnTyper(NumberReader):
    """Types a training table's columns, by the kinds in its schema or else by their cells."""

    def __init__(self, table: RawTable, schema: Schema, decimal: str | None) -> None:
        super().__init__(table, decimal)
        self.schema = schema

    def typed(self, column: pd.Series) -> tuple[Kind, Typed | None]:
        """Return a column's kind, and its values unless it turns out to hold dates."""
        name, kind = column.name, self.schema.kinds.get(column.name)
        if isinstance(kind, Text):
            use = "text, which gives scores that are learnt from each split's training rows"
            self._note_use(name, use)
            return kind, Text.cells(column)
        if isinstance(kind, Date):
            return self._as_dates(column)
        values: Typed | None
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
            values = self._as_given(column)
        elif kind is None or isinstance(kind, Numeric):
            values = self._inferred(column)
        elif name in self.schema.declared:
            values = _declared_nominal(SpeltColumn(column))
        else:
            values = SpeltColumn(column).nominal(numbers.MISSING)
        if values is None:
            return Date(), None
        is_nominal = isinstance(values, pd.Categorical)
        return Nominal() if is_nominal else Numeric(self.units.get(name, "")), values

    def times(self, column: pd.Series) -> Numbers:
        """Return a column that orders the rows: its numbers, or its seconds since 1970."""
        name = column.name
        if column.dtype.kind != "M" and not isinstance(self.schema.kinds.get(name), Date):
            if types.is_any_real_numeric_dtype(column.dtype):
                return self.numeric(column)
            if (values := self.from_text(SpeltColumn(column))) is not None:
                return self.finite(column, values)
        return training_dates(column, self, date_format=self._format_of(name)).seconds

    def _format_of(self, name: str) -> str | None:
        return self.schema.date_formats.get(name) or self.schema.date_formats.get("")

    def _as_dates(self, column: pd.Series) -> tuple[Date, Numbers]:
        date_format = self._format_of(column.name)
        dates = training_dates(column, self, date_format=date_format)
        kind = Date.of(dates, date_format)
        parts = "month, weekday and hour" if kind.has_times else "month and weekday"
        self._note_use(column.name, f"dates, which give elapsed time, {parts}")
        return kind, dates.seconds

    def _note_use(self, name: str, description: str) -> None:
        text = f"Column {quoted(name)} is read as {description}."
        self.notices.append(Notice(NoticeKind.TEXT_OR_DATES, text, name))

    def _as_given(self, column: pd.Series) -> pd.Categorical:
        """Return a categorical column. In memory it keeps the order of its levels."""
        values = SpeltColumn(column).nominal()
        if self.table.own_names is not None and column.dtype.kind != "b":
            levels = column.cat.categories
            if levels.inferred_type == "string" and values.categories.isin(levels).all():
                return values.set_categories(levels.astype("str"))
        return values

    def _inferred(self, column: pd.Series) -> Typed | None:
        """Return the column as floats or as a categorical, or None if it holds dates."""
        dtype, is_text = column.dtype, isinstance(column.dtype, pd.StringDtype)
        if dtype.kind == "m":
            return self.numeric(column)
        if not is_text and types.is_any_real_numeric_dtype(dtype):
            return self.finite(column, column.to_numpy("float64", na_value=np.nan))
        if dtype.kind == "M" or column.name in self.table.dates:
            return self._leave_out_dates(column.name)
        if types.is_object_dtype(dtype) and types.infer_dtype(column) in _NUMBERS_AS_OBJECTS:
            return self.numeric(column)
        cells = SpeltColumn(column)
        if not cells.filled:
            # Words for "nothing" alone, such as "none" and "-", are levels if there are several.
            levels = cells.nominal(numbers.MISSING)
            return levels if len(levels.categories) > 1 else np.full(len(column), np.nan)
        is_mixed = types.is_object_dtype(dtype) and types.infer_dtype(column).startswith("mixed")
        if is_mixed and (self.decimal or ".") in numbers.fitting_marks(cells.filled):
            return self.numeric(column)  # which does not parse the cells that are numbers already
        if (values := self.from_text(cells)) is not None:
            return self.finite(column, values)
        return self._from_words(cells)

    def _or(self, option: str, name: str) -> str:
        return f", or {self.table.remedy(option, name)}"

    def _doubt_thousands(self, cells: SpeltColumn, example: str, bare: str) -> None:
        if not self.schema.is_stored:
            raise self.error_at(
                cells,
                example,
                f"beside {quoted(bare)}, so its point could mark decimals or thousands.\n"
                "For decimals, pass --decimal . and for thousands, pass --decimal ,",
            )

    def _from_words(self, cells: SpeltColumn) -> pd.Categorical | None:
        if not self.schema.is_stored and looks_like_dates(cells.filled):
            return self._leave_out_dates(cells.name)
        if not self.schema.is_stored and any(map(numbers.is_number, cells.filled)):
            self._check_mixture(cells)
        gaps = {each for each in cells.spellings if each.lower() in numbers.MISSING}
        if words := gaps.difference(numbers.BLANK):
            self.notices.append(
                Notice(
                    NoticeKind.READING,
                    f"In column {quoted(cells.name)}, {listed(map(quoted, sorted(words)))} is read "
                    f"as missing. If it is a level, "
                    f"{self.table.remedy('--nominal', cells.name)}.",
                    cells.name,
                )
            )
        return cells.nominal(numbers.MISSING)

    def _leave_out_dates(self, name: str) -> pd.Categorical | None:
        """Warn that a column of dates is left out. Only the user knows what a date means here."""
        self.notices.append(
            Notice(
                NoticeKind.DATES_LEFT_OUT,
                f"Left out column {quoted(name)}, which holds dates or times. "
                f"To use them, {self.table.remedy('--dates', name)}. For a category of each, "
                f"{self.table.remedy('--nominal', name)}.",
                name,
            )
        )
        return None

    def _check_mixture(self, cells: SpeltColumn) -> None:
        """Refuse a column of measurements that has words in it.

        A scale such as 1, 2, 3+ is nominal, and so are codes of which only some look like numbers.
        """
        counts, remedy = cells.counts(), self.table.remedy("--nominal", cells.name)
        words = numbers.misfits(counts, self.decimal)
        first, n_words = next(iter(words)), words.total()
        if all(map(numbers.is_number, words)):
            problem = "whose decimal mark is not the expected one."
            raise self.error_at(
                cells, first, f"{problem}\nFix the cell, check --decimal, or {remedy}."
            )
        n_numbers, share = counts.total() - n_words, n_words / counts.total()
        n_distinct = len(counts) - len(words)
        few_numbers = n_distinct <= FEW
        has_open_ends = n_distinct <= _STEPS_OF_A_SCALE and all(map(_OPEN_END.fullmatch, words))
        like_scale = has_open_ends or (few_numbers and share >= 0.05 and min(words.values()) >= 3)
        like_codes = len(words) > FEW and (share >= 0.1 or all(map(_CODE.fullmatch, words)))
        if not (like_scale or like_codes or (few_numbers and share >= 0.5)):
            rest = f"{n_numbers:,} of its {counts.total():,}"
            rest = f"its other {n_numbers:,}" if n_words == 1 else rest
            raise self.error_at(
                cells, first, f"but {rest} values are numbers.\nFix the cell, or {remedy}."
            )
        if share < 0.5 or not few_numbers:
            text = (
                f"Column {quoted(cells.name)} is read as nominal: it has "
                f"{counted(n_numbers, 'number')} but also {n_words:,}"
            )
            place = f"{self.table.unit} {cells.first_place(first)}"
            self.notices.append(
                Notice(
                    NoticeKind.READING,
                    f"{text} other values (first at {place}).",
                    cells.name,
                    with_cells=f"{text} values like {quoted(first)} ({place}).",
                )
            )


def _declared_nominal(cells: SpeltColumn) -> pd.Categorical:
    """Return a column that --nominal names. "NA" is a level, unless the others are numbers."""
    codes = ["" if each.lower() in numbers.MISSING else each for each in cells.spellings]
    if not all(numbers.NUMBER["."].fullmatch(code) for code in codes if code):
        return cells.nominal(numbers.BLANK)
    return cells.as_levels([numbers.without_point_zero(code) for code in codes])
