"""What a model remembers of its training columns: a typical row, and how the values were spread.

Reasons are measured from the typical row, and new rows are compared with the spread. Both hold
only values that may be shared.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype
from scipy.special import ndtri

from rsclf.data.files.table import column_names
from rsclf.data.kinds import Date, Kind, Text
from rsclf.data.privacy import FEWEST_ROWS, are_shareable, blurred
from rsclf.support.split import Rows
from rsclf.support.text import quoted

_MOST_LEVELS = 20
# A column has shifted if a share moved by this much, and chance would do that this seldom.
_LEAST_SHIFT, _CHANCE = 0.1, 0.01
_FEWEST_NEW_ROWS = 30


@dataclass(frozen=True)
class ColumnProfile:
    """A column's median or commonest level, or None for a gap, and some shares of its rows.

    ``shares`` are those of the gaps, of the rows above each of ``cuts``, and of each of ``levels``.
    """

    typical: bool | float | str | None
    cuts: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()

    def counts(self, column: pd.Series) -> Rows:
        """Return how many of these rows count towards each of ``shares``."""
        counts = [int(column.isna().sum())]
        if self.cuts:
            values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
            counts += [int((values > cut).sum()) for cut in self.cuts]
        if self.levels:
            by_level = column.value_counts().rename(index=str).to_dict()
            counts += [by_level.get(level, 0) for level in self.levels]
        return np.array(counts)

    def subjects(self) -> list[str]:
        """Return what each of ``shares`` is the share of, in words."""
        above = (f"values above {cut:.10g}" for cut in self.cuts)
        return ["gaps", *above, *map(quoted, self.levels)]


def profile_of(
    rows: pd.DataFrame, kinds: Mapping[str, Kind], groups: Rows | None
) -> dict[str, ColumnProfile]:
    """Return each column's profile. ``rows`` are as a model's first step gives them."""
    profiles = {}
    for name, (_, column) in zip(column_names(rows), rows.items(), strict=True):
        if is_any_real_numeric_dtype(column.dtype):
            outline = _of_numbers(column, is_date=isinstance(kinds.get(name), Date))
        else:
            outline = _of_levels(name, column, groups, is_text=isinstance(kinds.get(name), Text))
        shares = (outline.counts(column) / len(column)).round(4).tolist()
        typical = None if shares[0] > 0.5 else outline.typical
        profiles[name] = ColumnProfile(typical, outline.cuts, outline.levels, tuple(shares))
    return profiles


def _of_numbers(column: pd.Series, *, is_date: bool) -> ColumnProfile:
    values = column.dropna().to_numpy(float)
    if not len(values):
        return ColumnProfile(None)
    deciles = np.quantile(values, np.arange(1, 10) / 10, method="nearest")
    deciles = blurred(deciles, values, is_date=is_date)
    # New dates are later than the old ones, which is no news.
    return ColumnProfile(float(deciles[4]), () if is_date else tuple(np.unique(deciles).tolist()))


def _of_levels(
    name: str, column: pd.Series, groups: Rows | None, *, is_text: bool
) -> ColumnProfile:
    codes, levels = pd.factorize(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    counts *= are_shareable(name, levels, codes, groups) & (not is_text)
    order = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    common = levels[order[counts[order] >= FEWEST_ROWS]].tolist()
    # A user's pipeline that never saw a gap in its raw text may not take one.
    nothing = "" if column.dtype == "str" and not column.hasnans else None
    typical = common[0] if common and isinstance(common[0], str | bool) else nothing
    return ColumnProfile(typical, levels=tuple(map(str, common)))


@dataclass(frozen=True)
class Shift:
    """The share of a column's rows that has changed most since training."""

    column: str
    subject: str
    before: float
    after: float

    def __str__(self) -> str:
        return (
            f"In column {quoted(self.column)}, {self.subject} went from {self.before:.0%} of the "
            f"rows to {self.after:.0%}."
        )


class ShiftFinder:
    """Compares new rows, block after block, with the profile of ``n_trained`` training rows."""

    def __init__(self, profile: Mapping[str, ColumnProfile], n_trained: int) -> None:
        self._profile, self._n_trained, self._n_rows = profile, n_trained, 0
        self._counts = {name: np.zeros(len(one.shares)) for name, one in profile.items()}

    def add(self, rows: pd.DataFrame) -> None:
        self._n_rows += len(rows)
        for name, (_, column) in zip(column_names(rows), rows.items(), strict=True):
            if name in self._profile:
                self._counts[name] += self._profile[name].counts(column)

    def shifts(self) -> list[Shift]:
        """Return the columns that have shifted by more than chance explains, the largest first."""
        n_new, n_old = self._n_rows, self._n_trained
        if n_new < _FEWEST_NEW_ROWS or not self._profile:
            return []
        n_tests = sum(map(len, self._counts.values()))
        margin = -ndtri(_CHANCE / 2 / n_tests) * sqrt(1 / n_new + 1 / n_old)
        found = []
        for name, profile in self._profile.items():
            before, after = np.array(profile.shares), self._counts[name] / n_new
            # On this scale a share's noise is the same however near it is to 0 or 1.
            angles = 2 * abs(np.arcsin(np.sqrt(after)) - np.arcsin(np.sqrt(before)))
            change = np.where(angles > margin, after - before, 0)
            # Of two levels that changed equally, name the one that grew.
            at = int((abs(change) + 0.01 * change).argmax())
            if abs(change[at]) >= _LEAST_SHIFT:
                found.append(Shift(name, profile.subjects()[at], before[at], after[at]))
        return sorted(found, key=lambda shift: -abs(shift.after - shift.before))
