"""Deciding from a column's cells whether it is numeric or nominal.

A doubtful column gets an error or a warning: one stray word never changes its type in silence.
"""

import re
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from rsclf.data.files import numbers
from rsclf.data.files.numbers import Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, quoted

FEW = 10
Typed: TypeAlias = Numbers | pd.Categorical


class NumberReader:
    """Reads the numeric columns of one table, and collects what the user should know.

    ``usual_mark`` is the decimal mark to assume where the table itself does not show it.
    """

    def __init__(self, table: RawTable, decimal: str | None, usual_mark: str | None = None) -> None:
        self.table, self.decimal, self.usual_mark = table, decimal, usual_mark
        self.marks_used = set(table.evident_mark or "")
        self.notices: list[Notice] = []

    def error_at(self, cells: SpeltColumn, spelling: str, problem: str) -> InputError:
        place = self.table.place(cells.first_place(spelling))
        return InputError(
            f"{place}: column {quoted(cells.name)} holds {quoted(spelling)}, {problem}"
        )

    def _or(self, option: str, name: str) -> str:
        """Offer another way out. There is none when a model has fixed the column's type."""
        return ""

    def finite(self, column: pd.Series, values: Numbers) -> Numbers:
        """Return the values, or raise InputError at the first that is infinite."""
        if (infinite := np.isinf(values)).any():
            raise InputError(
                f"{self.table.place(column.index[infinite.argmax()])}: column "
                f"{quoted(column.name)} holds an infinite value, which no method can scale.\n"
                f"Fix or empty the cell{self._or('--drop', column.name)}."
            )
        return values

    def from_text(self, cells: SpeltColumn) -> Numbers | None:
        """Return the column as numbers, or None if some cell is neither a number nor missing."""
        marks = numbers.fitting_marks(cells.filled[: numbers.TELLING_CELLS])
        if not marks:
            return None
        spellings = pa.array(cells.spellings, pa.string())
        mark = self.decimal or (marks if len(marks) == 1 else None)
        values = numbers.plain_numbers(spellings, mark)
        if values is None:
            marks = numbers.fitting_marks(cells.filled)
            if not marks or (self.decimal and self.decimal not in marks):
                return None
            mark = self.decimal or (marks if len(marks) == 1 else self._settle_mark(cells))
            values = numbers.plain_numbers(spellings, mark)
        if values is None:
            values = self._decorated(cells, mark or ".")
        self.marks_used.update(mark or "")
        return np.asarray(values[cells.codes], np.float64)

    def _decorated(self, cells: SpeltColumn, mark: str) -> Numbers:
        """Return the value of each spelling in a column such as $1,200 or 12%, with a note."""
        units = {each: numbers.unit_of(each) for each in cells.filled}
        if "%" not in units.values():  # a bare 5 among prices is a price, but 0.5 may be 50%
            units = {each: unit for each, unit in units.items() if unit}
        first = next(iter(units), "")
        if odd := next((each for each in units if units[each] != units[first]), None):
            remedy = self._or("--nominal", cells.name)
            raise self.error_at(
                cells, odd, f"in another unit than {quoted(first)}.\nUse one unit{remedy}."
            )
        values = numbers.written_numbers(cells.spellings, mark)
        example = max(cells.filled, key=len)
        self.notices.append(
            Notice(
                NoticeKind.READING,
                f"In column {quoted(cells.name)}, {quoted(example)} is read as "
                f"{values[cells.spellings.index(example)]:.15g}.",
                cells.name,
            )
        )
        return values

    def _settle_mark(self, cells: SpeltColumn) -> str | None:
        """Choose the decimal mark of a column like 1,234 that reads both ways."""
        example = next((each for each in cells.filled if "." in each or "," in each), None)
        if example is None:
            return None
        if len(self._evident_marks) == 1:
            return self._evident_marks[0]
        if self.usual_mark:
            return self.usual_mark
        if self.table.sep != "," and ("," in example or self.table.sep == ";"):
            raise self.error_at(
                cells,
                example,
                "where the mark could stand for decimals or for thousands.\n"
                "Name the decimal mark: pass --decimal . or --decimal ,",
            )
        bare = next((each for each in cells.filled if re.fullmatch(r"-?[1-9]\d{0,2}", each)), None)
        if bare and "." in example:
            self.notices.append(
                Notice(
                    NoticeKind.DOUBTFUL_READING,
                    f"Column {quoted(cells.name)} holds {quoted(example)} beside {quoted(bare)}, "
                    "and its point is read as a decimal mark. "
                    "If it marks thousands, pass --decimal ,",
                    cells.name,
                )
            )
        return "."

    @cached_property
    def _evident_marks(self) -> list[str]:
        """The decimal marks that some column of the table cannot be read without."""
        marks = set(self.table.evident_mark or "")
        for _, column in self.table.frame.head(10_000).select_dtypes("string").items():
            if len(fitting := numbers.fitting_marks(SpeltColumn(column).filled)) == 1:
                marks.add(fitting)
        return sorted(marks)


class ColumnTyper(NumberReader):
    """Types the features of a training table. ``dates`` collects the columns that it leaves out."""

    def __init__(self, table: RawTable, decimal: str | None) -> None:
        super().__init__(table, decimal)
        self.dates: list[str] = []

    def typed(self, column: pd.Series, *, nominal: bool) -> Typed | None:
        """Return the column as floats or as a categorical, or None if it holds dates."""
        dtype, is_text = column.dtype, isinstance(column.dtype, pd.StringDtype)
        if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
            return SpeltColumn(column).nominal()
        if nominal:
            return _declared_nominal(SpeltColumn(column))
        if not is_text and types.is_any_real_numeric_dtype(dtype):
            return self.finite(column, column.to_numpy("float64", na_value=np.nan))
        if dtype.kind in "mM" or column.name in self.table.dates:
            return self._leave_out_dates(column.name)
        cells = SpeltColumn(column)
        if not cells.filled:
            # Words for "nothing" alone, such as "none" and "-", are levels if there are several.
            levels = cells.nominal(numbers.MISSING)
            return levels if len(levels.categories) > 1 else np.full(len(column), np.nan)
        if (values := self.from_text(cells)) is not None:
            return self.finite(column, values)
        return self._from_words(cells)

    def _or(self, option: str, name: str) -> str:
        return f", or {self.table.remedy(option, name)}"

    def _from_words(self, cells: SpeltColumn) -> pd.Categorical | None:
        if _are_dates(cells):
            return self._leave_out_dates(cells.name)
        if any(map(numbers.is_number, cells.filled)):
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
        self.dates.append(name)
        self.notices.append(
            Notice(
                NoticeKind.DATES_LEFT_OUT,
                f"Left out column {quoted(name)}, which holds dates or times. "
                f"Turn them into numbers, or {self.table.remedy('--nominal', name)}.",
                name,
            )
        )
        return None

    def _check_mixture(self, cells: SpeltColumn) -> None:
        """Refuse a numeric column with stray words, and warn of a doubtful mixture of both.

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
        few_numbers = len(counts) - len(words) <= FEW
        like_scale = few_numbers and share >= 0.05 and min(words.values()) >= 3  # 1, 2, 3+
        like_codes = len(words) > FEW and share >= 0.1  # 113803, PC 17599
        if share < 0.5 and not like_scale and not like_codes:
            rest = f"{n_numbers:,} of its {counts.total():,}"
            rest = f"its other {n_numbers:,}" if n_words == 1 else rest
            raise self.error_at(
                cells, first, f"but {rest} values are numbers.\nFix the cell, or {remedy}."
            )
        if share < 0.5 or not few_numbers:
            self.notices.append(
                Notice(
                    NoticeKind.DOUBTFUL_READING,
                    f"Column {quoted(cells.name)} is read as nominal: it has "
                    f"{counted(n_numbers, 'number')} but also {n_words:,} values like "
                    f"{quoted(first)} ({self.table.unit} {cells.first_place(first)}). "
                    f"If that is right, {remedy}.",
                    cells.name,
                )
            )


def _are_dates(cells: SpeltColumn) -> bool:
    dates = set(filter(numbers.DATE.fullmatch, cells.filled))
    if not dates:
        return False
    counts = cells.counts()
    return sum(counts[date] for date in dates) > 0.9 * counts.total()


def _declared_nominal(cells: SpeltColumn) -> pd.Categorical:
    """Return a column that --nominal names. "NA" is a level, unless the others are numbers."""
    codes = ["" if each.lower() in numbers.MISSING else each for each in cells.spellings]
    if not all(numbers.NUMBER["."].fullmatch(code) for code in codes if code):
        return cells.nominal(numbers.BLANK)
    return cells.as_levels([numbers.without_point_zero(code) for code in codes])
