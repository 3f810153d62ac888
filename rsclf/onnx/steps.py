"""The steps that turn a user's columns into a classifier's input."""

import calendar
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rsclf.data.files.dates import DAY
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import MISSING
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Kind, Nominal
from rsclf.estimators.vocabulary import Vocabulary
from rsclf.methods.encoder import Encoder
from rsclf.methods.expansion import Expander
from rsclf.methods.preprocessing import AsNumbers
from rsclf.model.steps import TypedColumns
from rsclf.numerics.scaling import ROUND_OFF, Scaling
from rsclf.onnx.graph import INTEGER, ML, Graph, Tensor, hstack, where
from rsclf.onnx.hashing import hashed_lookup

_DAYS_IN_400_YEARS = 146_097
# From 1 March of the year 0 to 1 January 1970.
_DAYS_BEFORE_1970 = 719_468


@dataclass(frozen=True, eq=False)
class Category:
    """A nominal column, as positions among its ``levels``. Then come a gap and any new level."""

    codes: Tensor
    levels: Sequence[str]

    def numbered(self, known: Sequence[str | None], *, gap: float, other: float) -> Tensor:
        """Return each cell's position among the ``known`` levels, as a double."""
        position = {level: at for at, level in enumerate(known)}
        numbers = [*(position.get(level, other) for level in self.levels), gap, other]
        return self.codes.pick_from(np.array(numbers, np.float64))


# What one step hands to the next: a data frame's columns, or a matrix.
Table = list[Tensor | Category]


def matrix(table: Table) -> Tensor:
    """Return a table that holds only numbers, as rows × columns."""
    return hstack([column for column in table if isinstance(column, Tensor)])


def prepared(graph: Graph, first: TypedColumns, later: Sequence[Any], rows: pd.DataFrame) -> Table:
    """Return what these steps make of the graph's inputs, which are named as the columns are.

    The categories of the training ``rows`` give the text of each level.
    """
    columns: dict[str, Tensor | Category] = {}
    for name, kind in first.schema.features.items():
        cells: Tensor | Category = Tensor(graph, name)
        if isinstance(kind, Nominal):
            cells = _category(Tensor(graph, name), kind, rows[name].cat.categories.tolist())
        columns[name] = cells
    table: Table = list(columns.values())
    for step in later:
        is_expander = type(step) is Expander
        table = _expanded(step, columns) if is_expander else _STEPS[type(step)](step, table)
    return table


def as_levels(kind: Kind, cells: Any) -> pd.Categorical:
    """Return a nominal column as the model reads a file's, with any new levels after its own."""
    frame = pd.DataFrame({"cells": pd.array(cells, dtype="str")})
    return kind.read(frame["cells"], NumberReader(RawTable("", frame), None))


def _category(text: Tensor, kind: Nominal, levels: Sequence[str]) -> Category:
    """Return a column of strings, read as the model reads a level's commonest spellings."""
    spellings = [
        spelling
        for level in [*levels, *MISSING, "NaN"]
        for spelling in (level, f" {level}", f"{level}.0", level.title(), level.upper())
    ]
    gap, found = len(kind.levels), as_levels(kind, spellings).codes.tolist()
    codes = {
        spelling: gap if code < 0 else code
        for spelling, code in zip(spellings, found, strict=True)
        if code < gap
    }
    if set(levels) - set(kind.levels):  # the model does not hold their text, so nor may the file
        return Category(hashed_lookup(text, codes, default=gap + 1), kind.levels)
    looked_up = text.op(
        "LabelEncoder",
        domain=ML,
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=gap + 1,
    )
    return Category(looked_up, kind.levels)


def _expanded(step: Expander, columns: dict[str, Tensor | Category]) -> Table:
    table = [column for name, column in columns.items() if name not in step.dates]
    for name in step.dates:
        table += _date_parts(step, name, matrix([columns[name]]))
    return table


def _date_parts(step: Expander, name: str, seconds: Tensor) -> Iterator[Tensor | Category]:
    def cycle(count: Tensor, values: range) -> Tensor | Category:
        positions = count % len(values)
        if step.one_hot:
            return Category(positions.filled(len(values)).cast(INTEGER), [*map(str, values)])
        return positions + values.start

    yield seconds.clip(*(step.bounds or {}).get(name, (-np.inf, np.inf))) / DAY
    yield cycle(_month(seconds // DAY), range(1, 13))
    yield cycle(seconds // DAY + int(calendar.THURSDAY), range(1, 8))
    if step.dates[name]:
        yield cycle(seconds // 3600, range(24))


def _month(days: Tensor) -> Tensor:
    """Return the month of days since 1970, from 2 for March to 13 for February.

    This is Howard Hinnant's method, whose years start in March so that a leap day comes last.
    """
    day = (days + _DAYS_BEFORE_1970) % _DAYS_IN_400_YEARS
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day_of_year = day - (year * 365 + year // 4 - year // 100)
    return (day_of_year * 5 + 2) // 153 + 2


def _encoded(step: Encoder, table: Table) -> Table:
    parts: Table = []
    if step.coding_.medians:
        numbers = matrix(table).filled(step.coding_.medians)
        scaler = step.scaler_
        parts.append(numbers if scaler is None else (numbers - scaler.mean_) / scaler.scale_)
    categories = [column for column in table if isinstance(column, Category)]
    for category, levels in zip(categories, step.coding_.levels, strict=True):
        if levels:
            gap = levels.index(None) if None in levels else -1
            position = category.numbered(levels, gap=gap, other=-1)
            parts.append(position.equals(np.arange(float(len(levels)))).cast())
    return parts


def _as_numbers(step: AsNumbers, table: Table) -> Table:
    # The model refuses a new level. A graph cannot, so the row gets no answer.
    return [scaled(step.scaling, _numbered(table, step.levels, other=np.nan))]


def in_vocabulary(vocabulary: Vocabulary, table: Table) -> Tensor:
    """Return the table of numbers that a ``TableClassifier``'s members take."""
    return _numbered(table, vocabulary.levels, other=-1)


def _numbered(table: Table, levels: dict[int, Any], other: float) -> Tensor:
    return hstack(
        [
            column.numbered(levels[at], gap=np.nan, other=other)
            if isinstance(column, Category)
            else column
            for at, column in enumerate(table)
        ]
    )


def scaled(scaling: Scaling, values: Tensor) -> Tensor:
    """Return the values under a learnt scaling."""
    shifted = values - scaling.offset
    if scaling.constant_columns:
        is_constant = np.isin(np.arange(len(scaling.offset)), scaling.constant_columns)
        noise = np.where(is_constant, ROUND_OFF * np.abs(scaling.offset), 0)
        shifted = where(shifted.op("Abs").op("LessOrEqual", noise), 0, shifted)
    result = shifted / scaling.width
    return (result * scaling.rate).op("Exp") if scaling.exponential else result


_STEPS: dict[type, Callable[[Any, Table], Table]] = {Encoder: _encoded, AsNumbers: _as_numbers}
