"""Reading columns of numbers, however they are written, and settling their decimal mark."""

import re
from collections import Counter
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types

from rsclf.data.files import numbers
from rsclf.data.files.numbers import Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted


class OddCellError(InputError):
    """Some cells of a column cannot be read as the others are. ``rows`` marks them."""

    def __init__(self, message: str, rows: NDArray[np.bool_] | None = None) -> None:
        super().__init__(message)
        self.rows = np.zeros(0, bool) if rows is None else rows


class NumberReader:
    """Reads the numeric columns of one table, and collects what the user should know.

    ``decimal`` is the mark that the user named. ``usual_mark`` and ``usual_sep`` are those of a
    model's training file, and settle a number that reads both ways.
    ``marks`` and ``units`` collect each column's decimal mark, and its per cent or
    currency sign. ``day_first`` collects the order that a column's dates have shown so far.
    """

    def __init__(
        self,
        table: RawTable,
        decimal: str | None,
        usual_mark: str | None = None,
        usual_sep: str | None = None,
    ) -> None:
        self.table, self.decimal = table, decimal
        self.usual_mark, self.usual_sep = usual_mark, usual_sep
        self.marks: dict[str, str] = {}
        self.units: dict[str, str] = {}
        self.day_first: dict[str, bool] = {}
        self.notices: list[Notice] = []

    def warn(self, column: str, text: str) -> None:
        self.notices.append(Notice(NoticeKind.DOUBTFUL_READING, text, column))

    def numeric(self, column: pd.Series) -> Numbers:
        """Return a column that must be numeric. True is 1, and a duration is its seconds."""
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if types.is_any_real_numeric_dtype(column.dtype) or types.is_bool_dtype(column.dtype):
            return self.finite(column, column.to_numpy("float64", na_value=np.nan))
        if isinstance(column.dtype, pd.StringDtype):
            # Bare numbers are converted at once, which is much quicker than spelling by spelling.
            mark = self.decimal or self.marks.get(column.name)
            if (bare := numbers.plain_numbers(pa.array(column), mark)) is not None:
                return self.finite(column, bare)
        if column.dtype != object:
            return self.finite(column, self._from_numeric_text(SpeltColumn(column)))
        # A number is never spelt and parsed again, which could turn 1.125 into 1125.
        is_number = np.array([isinstance(cell, Real | Decimal | np.bool_) for cell in column], bool)
        values = self._from_numeric_text(SpeltColumn(column.mask(is_number)))
        values[is_number] = column[is_number].to_numpy("float64")
        return self.finite(column, values)

    def _from_numeric_text(self, cells: SpeltColumn) -> Numbers:
        if all(each.lower() in numbers.TRUTH_VALUES for each in cells.filled):
            truths = [numbers.TRUTH_VALUES.get(each.lower(), np.nan) for each in cells.spellings]
            return np.array(truths)[cells.codes]
        if (values := self.from_text(cells)) is not None:
            return values
        word = next(iter(numbers.misfits(cells.counts(), self._known_mark(cells))))
        fix = "Check --decimal" if numbers.is_number(word) else "Fix or empty the cell"
        raise self.error_at(cells, word, f"but the model was trained on numbers there.\n{fix}.")

    def _known_mark(self, cells: SpeltColumn) -> str | None:
        """Return the mark that the user named, or that the column had in earlier rows."""
        return self.decimal or self.marks.get(cells.name)

    def error_at(self, cells: SpeltColumn, spelling: str, problem: str) -> OddCellError:
        place = self.table.place(cells.first_place(spelling))
        return OddCellError(
            f"{place}: column {quoted(cells.name)} holds {quoted(spelling)}, {problem}",
            np.array([each == spelling for each in cells.spellings])[cells.codes],
        )

    def _or(self, option: str, name: str) -> str:
        """Return the end of an error's advice, which offers an option that would also mend it.

        It is empty here, because a model has fixed the types of new rows. ``ColumnTyper`` overrides
        it for training data.
        """
        return ""

    def finite(self, column: pd.Series, values: Numbers) -> Numbers:
        """Return the values, or raise InputError at the first that is infinite."""
        if (infinite := np.isinf(values)).any():
            raise OddCellError(
                f"{self.table.place(column.index[infinite.argmax()])}: column "
                f"{quoted(column.name)} holds an infinite value, which no method can scale.\n"
                f"Fix or empty the cell{self._or('--drop', column.name)}.",
                infinite,
            )
        return values

    def from_text(self, cells: SpeltColumn) -> Numbers | None:
        """Return the column as numbers, or None if some cell is neither a number nor missing."""
        marks = numbers.fitting_marks(cells.filled[: numbers.TELLING_CELLS])
        if not marks:
            return None
        spellings = pa.array(cells.spellings, pa.string())
        known = self._known_mark(cells)
        mark = known or (marks if len(marks) == 1 else None)
        values = numbers.plain_numbers(spellings, mark)
        if values is None:
            marks = numbers.fitting_marks(cells.filled)
            if not marks or (known and known not in marks):
                return None
            mark = known or (marks if len(marks) == 1 else self._settle_mark(cells))
            values = numbers.plain_numbers(spellings, mark)
        if values is None:
            values = self._decorated(cells, mark or ".")
        if mark:
            self.marks[cells.name] = mark
        return np.asarray(values[cells.codes], np.float64)

    def _decorated(self, cells: SpeltColumn, mark: str) -> Numbers:
        """Return the value of each spelling in a column such as $1,200 or 12%, with a note."""
        units = {each: numbers.unit_of(each) for each in cells.filled}
        if "%" not in units.values():  # a bare 5 among prices is a price, but 0.5 may be 50%
            units = {each: unit for each, unit in units.items() if unit}
        usual = max(n_spellings := Counter(units.values()), key=n_spellings.__getitem__, default="")
        first = next((each for each in units if units[each] == usual), "")
        if odd := next((each for each in units if units[each] != units[first]), None):
            remedy = self._or("--nominal", cells.name)
            raise self.error_at(
                cells, odd, f"in another unit than {quoted(first)}.\nUse one unit{remedy}."
            )
        self.units[cells.name] = units.get(first, "")
        values = numbers.written_numbers(cells.spellings, mark)
        example = max(cells.filled, key=len)
        self.notices.append(
            Notice(
                NoticeKind.READING,
                f"Column {quoted(cells.name)} is read as numbers, without any unit or separator.",
                cells.name,
                with_cells=f"In column {quoted(cells.name)}, {quoted(example)} is read as "
                f"{values[cells.spellings.index(example)]:.15g}.",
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
        # A file with another separator may come from another locale, unless it shows our mark.
        is_alike = self.table.sep in (None, self.usual_sep)
        if self.usual_mark and (is_alike or self.usual_mark in example):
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
            self._doubt_thousands(cells, example, bare)
        return "."

    def _doubt_thousands(self, cells: SpeltColumn, example: str, bare: str) -> None:
        """Warn of 1.812 beside 722. In new rows, the training range shows up a wrong reading."""
        self.warn(
            cells.name,
            f"Column {quoted(cells.name)} holds {quoted(example)} beside {quoted(bare)}, and its "
            "point is read as a decimal mark. If it marks thousands, pass --decimal ,",
        )

    @cached_property
    def _evident_marks(self) -> list[str]:
        """The decimal marks that some column of the table cannot be read without."""
        marks = set(self.table.evident_mark or "")
        for _, column in self.table.frame.head(10_000).select_dtypes("string").items():
            if len(fitting := numbers.fitting_marks(SpeltColumn(column).filled)) == 1:
                marks.add(fitting)
        return sorted(marks)
