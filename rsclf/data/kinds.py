"""The kinds of column: numeric, nominal, text and date.

A kind holds what is known about a column apart from its rows, such as a nominal column's levels.
It reads new rows as the training rows were read, and says what is surprising in them. It holds
only plain values, because a fitted model keeps the kinds of its training columns.
"""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from itertools import compress
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.files import numbers
from rsclf.data.files.dates import DAY, Dates, new_dates, spell_date
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.privacy import HashedLookup, aliases_for, blurred, is_alias
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.roles import KindName
from rsclf.support.text import quoted

# A value is far outside the training range if it is this many times the range's width from it.
_FAR = 2
# Values that are this many times too large or too small are in another unit.
_OTHER_UNIT = 5
_LEVELS_SHOWN = 50
# Levels that ``pandas.read_csv`` turns into gaps.
_GAPS_TO_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"}


class Surprise(NamedTuple):
    """Rows of a new column that are unlike the training rows, and the words for a warning.

    ``description`` follows the column's name. With ``only_if_usual``, a few such rows are to be
    expected, and the warning is given only if nearly all are so. With a ``fix``, it is an error if
    nearly all are so.
    """

    rows: NDArray[np.bool_]
    description: str
    only_if_usual: bool = False
    fix: str = ""


@dataclass(frozen=True)
class Kind(ABC):
    """What every kind of column can do. ``gap_share`` is set by ``trained_on``."""

    name: ClassVar[KindName]
    gap_share: float | None = field(default=None, kw_only=True)

    def trained_on(self, column: pd.Series) -> Self:
        """Return this kind with the facts about a training column that new rows are held to."""
        return replace(self, gap_share=float(column.isna().mean()))

    def summary(self) -> dict[str, Any]:
        """Return what a person who uses the model should know about the column."""
        return {"kind": self.name}

    def spell(self, value: Any) -> str:
        """Return one of the values that ``read`` gives, as a message shows it."""
        return quoted(value) if isinstance(value, str) else f"{value:.7g}"

    @abstractmethod
    def read(self, column: pd.Series, reader: NumberReader) -> Any:
        """Return a column of ``reader.table`` as an array of this kind, or raise InputError."""

    @abstractmethod
    def surprises(self, values: Any, unit: str) -> Iterator[Surprise]:
        """Yield the ways in which new values, written in this unit, may be unlike training's."""


@dataclass(frozen=True)
class Numeric(Kind):
    """A column of measurements, held as float64 with NaN for a gap.

    ``unit`` is the per cent or currency sign that its cells were written with. ``quantiles`` are
    the training values at 0%, 1%, 99% and 100%. Each may be one row's, so it is rounded outwards.
    """

    name: ClassVar[KindName] = "numeric"
    unit: str = ""
    quantiles: tuple[float, ...] = ()
    median: float | None = None

    def trained_on(self, column: pd.Series) -> Self:
        values = column.to_numpy(np.float64)
        blur = partial(blurred, column=values, is_date=isinstance(self, Date))
        exact = column.quantile([0, 0.01, 0.5, 0.99, 1]).to_numpy(np.float64)
        low, high = blur(exact[:2], rounding=np.floor), blur(exact[3:], rounding=np.ceil)
        quantiles, median = (*low.tolist(), *high.tolist()), float(blur(exact[2:3])[0])
        return replace(super().trained_on(column), quantiles=quantiles, median=median)

    def summary(self) -> dict[str, Any]:
        unit = {"unit": self.unit} if self.unit else {}
        return {**super().summary(), **unit, "range": [*self.quantiles[:1], *self.quantiles[-1:]]}

    def read(self, column: pd.Series, reader: NumberReader) -> numbers.Numbers:
        reader.units.pop(column.name, None)  # that of an earlier block of rows
        values, unit = reader.numeric(column), reader.units.get(column.name, "")
        if unit and self.unit and unit != self.unit:
            raise InputError(
                f"{reader.table.source}: column {quoted(column.name)} is written in {unit}, but "
                f"the model was trained on {self.unit}.\nConvert it."
            )
        were_fractions = bool(self.quantiles) and max(map(abs, self.quantiles[1:3])) <= 1
        if unit == "%" and not self.unit and were_fractions:
            text = f"In column {quoted(column.name)}, 90% is read as 0.9, as in training."
            reader.notices.append(Notice(NoticeKind.READING, text, column.name))
            return values / 100
        return values

    def surprises(self, values: numbers.Numbers, unit: str) -> Iterator[Surprise]:
        if not self.quantiles:
            return
        least, low, high, most = self.quantiles
        typical = (low + high) / 2 if self.median is None else self.median
        if self.unit == "%" and not unit and abs(typical) > _OTHER_UNIT and np.nansum(abs(values)):
            yield Surprise(
                abs(values) <= 1,
                "holds fractions, but the model was trained on percentages, with 90% read as 90",
                only_if_usual=bool(np.nanmax(abs(values)) > 1),
                fix="Multiply them by 100, or write them with %.",
            )
        largest = max(abs(least), abs(most)) if low == high else max(abs(low), abs(high))
        yield Surprise(
            (abs(values) > _OTHER_UNIT * largest) | ((values > 0) & (values < low / _OTHER_UNIT)),
            f"seems to be in another unit than its training values, which mostly ran from "
            f"{low:.7g} to {high:.7g}",
            only_if_usual=True,
            fix="Convert it. If the unit is right, fit a model on rows like these." * (largest > 0),
        )
        margin = _FAR * (most - least)
        yield Surprise(
            (values < least - margin) | (values > most + margin),
            f"lies far outside its training values, which ran from {least:.7g} to {most:.7g}, so "
            "check its unit",
        )
        # Values that are a hundred times too small are never far from a range that starts near 0.
        yield Surprise(
            (values < low) | (values > high),
            f"lies outside its usual training values, which ran from {low:.7g} to {high:.7g}, so "
            "check its unit",
            only_if_usual=True,
        )


@dataclass(frozen=True)
class Nominal(Kind):
    """A column of categories, held as a pandas categorical whose categories are ``levels``.

    In a saved model, a private level has an alias in its place, which ``hidden`` finds.
    """

    name: ClassVar[KindName] = "nominal"
    levels: tuple[str, ...] = ()
    hidden: HashedLookup | None = None

    def hiding(self, is_private: NDArray[np.bool_]) -> Self:
        """Return the kind with an alias for each private level. It reads new rows as before."""
        private = set(compress(self.levels, is_private)) - _GAPS_TO_PANDAS - {"?"}
        if not private:
            return self
        names = aliases_for(self.levels, private)
        table = {level: level for level in sorted(private)} | _by_meaning(self.levels)
        hidden = HashedLookup.of({key: names[level] for key, level in table.items()})
        return replace(self, levels=tuple(names[level] for level in self.levels), hidden=hidden)

    def summary(self) -> dict[str, Any]:
        shown = [level for level in self.levels if not is_alias(level)][:_LEVELS_SHOWN]
        more = {"more_levels": n_more} if (n_more := len(self.levels) - len(shown)) else {}
        return {**super().summary(), "levels": shown, **more}

    def read(self, column: pd.Series, reader: NumberReader) -> pd.Categorical:
        """Return a categorical of the training levels, followed by any new ones."""
        cells = SpeltColumn(column)
        found = self._levels_meant(cells.spellings)
        if reader.table.is_frame and (lost := self._level_lost_to_pandas(column, found, reader)):
            missing = np.unique(cells.codes[column.isna().to_numpy()])
            found = [lost if at in missing else level for at, level in enumerate(found)]
        position_of, dtype = _coding(self.levels)
        if unseen := sorted({one for one in found if one is not None and one not in position_of}):
            position_of, dtype = _coding.__wrapped__((*self.levels, *unseen))
        positions = np.array([-1 if level is None else position_of[level] for level in found], int)
        return pd.Categorical.from_codes(positions[cells.codes], dtype=dtype, validate=False)

    def _levels_meant(self, spellings: list[str]) -> list[str | None]:
        """Return each spelling's training level, or None for a gap, or else the spelling."""
        known, _ = _coding(self.levels)
        by_meaning = cache(lambda: self.hidden or _by_meaning(self.levels))

        def level_of(spelling: str) -> str | None:
            for each in (spelling, numbers.without_point_zero(spelling)):
                if each in known:
                    return each
                if self.hidden and (alias := self.hidden.get(each)):
                    return alias
            if spelling.lower() in numbers.MISSING:
                return "?" if "?" in known else None
            return by_meaning().get(_meaning(spelling)) or spelling

        return list(map(level_of, spellings))

    def _level_lost_to_pandas(
        self, column: pd.Series, found: list[str | None], reader: NumberReader
    ) -> str | None:
        """Return the level, such as "None", that a data frame's gaps most likely stand for."""
        lost = sorted(_GAPS_TO_PANDAS.intersection(self.levels).difference(found))
        if not lost or not column.hasnans:
            return None
        level = lost[0] if len(lost) == 1 and self.gap_share == 0 else None
        reader.warn(
            column.name,
            f"Column {quoted(column.name)} has gaps, and pandas.read_csv turns its level "
            f"{quoted(lost[0])} into a gap. They are read as {'that level' if level else 'gaps'}. "
            "To keep the two apart, read the file with keep_default_na=False.",
        )
        return level

    def surprises(self, values: pd.Categorical, unit: str) -> Iterator[Surprise]:
        is_new = np.asarray(values.codes, np.int64) >= len(self.levels)
        yield Surprise(is_new, "holds a level that the training rows did not")


@dataclass(frozen=True)
class Text(Nominal):
    """A column of free text, as --text declares. Each distinct text is one of its ``levels``."""

    name: ClassVar[KindName] = "text"

    @staticmethod
    def cells(column: pd.Series) -> pd.Categorical:
        """Return any column as text. What ``pandas.read_csv`` takes for a gap is one here too."""
        return SpeltColumn(column).nominal({*numbers.MISSING, "none"})

    def summary(self) -> dict[str, Any]:
        return Kind.summary(self)

    def read(self, column: pd.Series, reader: NumberReader) -> pd.Categorical:
        texts, known = self.cells(column), pd.Index(self.levels, dtype="str")
        return texts.set_categories(known.append(texts.categories.difference(known)))

    def surprises(self, values: pd.Categorical, unit: str) -> Iterator[Surprise]:
        """Yield nothing, because new rows are expected to hold new text."""
        return iter(())


@dataclass(frozen=True)
class Date(Numeric):
    """A column of dates or times, as --dates declares, held as seconds since 1970 on one clock.

    ``has_times`` says whether the training dates differ in their time of day. If a few of them are
    far from the rest, as 9999-12-31 is, ``bounds`` holds the moments that such dates count as. The
    other fields are as in ``Dates``.
    """

    name: ClassVar[KindName] = "date"
    day_first: bool | None = None
    utc_offset: int | None = None
    year_first: bool = False
    last_year: int = 2068  # as it was for every model that does not store it
    date_format: str | None = None
    has_times: bool = False
    bounds: tuple[float, float] | None = None

    @classmethod
    def of(cls, dates: Dates, date_format: str | None) -> Self:
        """Return the kind of a training column."""
        moments = np.unique(dates.seconds[~np.isnan(dates.seconds)])
        bounds = _bounds(moments)
        usual = moments[(bounds[0] <= moments) & (moments <= bounds[1])] if bounds else moments
        return cls(
            day_first=dates.day_first,
            utc_offset=dates.utc_offset,
            year_first=dates.year_first,
            last_year=dates.last_year,
            date_format=date_format,
            has_times=len(np.unique(usual % DAY)) > 1,
            bounds=bounds,
        )

    def summary(self) -> dict[str, Any]:
        ends = [*self.quantiles[:1], *self.quantiles[-1:]]
        order = {} if self.day_first is None else {"day_first": self.day_first}
        zone = {} if self.utc_offset is None else {"utc_offset_hours": self.utc_offset / 3600}
        return {**Kind.summary(self), "range": list(map(spell_date, ends)), **order, **zone}

    def spell(self, value: Any) -> str:
        return spell_date(value)

    def read(self, column: pd.Series, reader: NumberReader) -> numbers.Numbers:
        return new_dates(
            column,
            reader,
            self.day_first,
            self.utc_offset,
            year_first=self.year_first,
            last_year=self.last_year,
            date_format=self.date_format,
        )

    def surprises(self, values: numbers.Numbers, unit: str) -> Iterator[Surprise]:
        if self.quantiles:
            # New rows are often later than every training row, so only a far date is surprising.
            first, *_, last = self.quantiles
            margin = _FAR * (last - first)
            yield Surprise(
                (values < first - margin) | (values > last + margin),
                f"lies far outside its training dates, which ran from {spell_date(first)} to "
                f"{spell_date(last)}",
            )
        if self.has_times:
            unlike = "has no time of day, although the model uses the hour"
            yield Surprise(values % DAY == 0, unlike, only_if_usual=True)


KINDS = {kind.name: kind for kind in (Numeric, Nominal, Text, Date)}


def _bounds(moments: numbers.Numbers) -> tuple[float, float] | None:
    """Return limits around most of these sorted, distinct moments, or None if none is far outside.

    A date that stands for "never" is one moment, however many rows hold it.
    """
    if len(moments) < 4:
        return None
    n_outer = math.ceil(len(moments) / 20)
    first, last = float(moments[n_outer]), float(moments[-1 - n_outer])
    span = last - first
    if first - _FAR * span <= moments[0] and moments[-1] <= last + _FAR * span:
        return None
    return first - span / 2, last + span / 2


@lru_cache(maxsize=256)  # a model that is asked about one row at a time needs these at each call
def _coding(levels: tuple[str, ...]) -> tuple[dict[str, int], pd.CategoricalDtype]:
    """Return each level's position, and the type of a column with these levels."""
    position_of = {level: at for at, level in enumerate(levels)}
    return position_of, pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def _by_meaning(levels: tuple[str, ...]) -> dict[str, str]:
    """Return each level under its meaning, unless another has the same."""
    meanings = list(map(_meaning, levels))
    uses = Counter(meanings)
    return {one: level for one, level in zip(meanings, levels, strict=True) if uses[one] == 1}


def _meaning(spelling: str) -> str:
    """Return a level's number, or else its words in lower case. So 01 and TRUE mean the same.

    It starts with a space, which no spelling does, so one table can hold both.
    """
    # A comma before three digits may mark thousands. Any other is a decimal mark.
    pointed = re.sub(r",(?!\d{3}$)", ".", spelling)
    value = numbers.TRUTH_VALUES.get(spelling.lower(), numbers.value_of(pointed))
    words = spelling.casefold().split() if math.isnan(value) else [repr(value + 0.0)]
    return " " + " ".join(words)


def kinds_of(X: pd.DataFrame, found: Mapping[str, Kind]) -> dict[str, Kind]:
    """Return the kind of each typed column, with whatever reading has ``found`` out about it."""
    kinds: dict[str, Kind] = {}
    numeric, nominal = Numeric(), Nominal()
    for name, dtype in X.dtypes.items():
        known = found.get(name)
        if isinstance(dtype, pd.CategoricalDtype):
            levels = tuple(dtype.categories.tolist())
            kinds[name] = replace(known if isinstance(known, Nominal) else nominal, levels=levels)
        else:
            kinds[name] = known if isinstance(known, Numeric) else numeric
    return kinds
