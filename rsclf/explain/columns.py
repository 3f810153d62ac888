"""The user's columns as an explanation sees them: their typical values, slices and overlaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.stats import rankdata

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import with_roles
from rsclf.data.files.table import column_names, find_columns
from rsclf.data.kinds import Date, Kind, Nominal, Numeric, Text
from rsclf.data.privacy import FEWEST_ROWS, are_shareable, blurred
from rsclf.errors import InputError
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows
from rsclf.support.text import counted, printable, quoted

GAP = "(missing)"
_MOST_TYPICAL = 10
_MOST_SLICES = 100
# The correlation from which two columns are said to overlap, and the rows that it is taken on.
_OVERLAP, _ROWS_FOR_OVERLAPS = 0.8, 2000


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """A column's value in each row: a number, a level's position, or NaN for a gap.

    An explanation goes into the report, so it shows nothing that points to one person. ``values``
    are the ``exact`` ones as they may be shown, and ``is_private`` marks the rows whose level may
    not be shown at all.
    """

    name: str
    kind: Kind
    exact: Array
    values: Array
    is_private: NDArray[np.bool_]

    @classmethod
    def of(
        cls, name: str, cells: pd.Series, kind: Kind | None = None, groups: Rows | None = None
    ) -> Self:
        """Return a column of this kind or, without one, of the kind that its cells suggest."""
        is_numeric = is_numeric_dtype(cells) and not is_bool_dtype(cells)
        if isinstance(kind, Numeric) or (kind is None and is_numeric):
            exact = cells.to_numpy(np.float64, na_value=np.nan)
            shown = blurred(exact, exact, is_date=isinstance(kind, Date))
            return cls(name, kind or Numeric(), exact, shown, np.zeros(len(exact), bool))
        codes, levels = pd.factorize(cells, sort=cells.dtype != object)
        is_shareable = are_shareable(name, levels, codes, groups) & (not isinstance(kind, Text))
        values = np.where(codes < 0, np.nan, codes)
        is_private = np.append(~is_shareable, False)[codes]
        return cls(name, Nominal(tuple(map(str, levels))), values, values, is_private)

    def spell(self, value: float) -> str:
        """Return a value as the user would write it."""
        if np.isnan(value):
            return GAP
        if isinstance(self.kind, Nominal):
            return self.kind.levels[int(value)]
        unit = self.kind.unit if isinstance(self.kind, Numeric) else ""
        text = self.kind.spell(value)
        return text + unit if unit == "%" else unit + text

    def typical_rows(self) -> Rows:
        """Return a row for each of a few typical values: quantiles, or the commonest levels."""
        is_gap = np.isnan(self.values)
        known = np.flatnonzero(~is_gap & ~self.is_private)
        distinct, firsts, counts = np.unique(self.exact[known], True, return_counts=True)
        if isinstance(self.kind, Nominal):
            commonest = np.argsort(-counts, kind="stable")[:_MOST_TYPICAL]
            firsts = firsts[np.sort(commonest)]
        elif len(distinct) > _MOST_TYPICAL:
            shares = np.linspace(0.05, 0.95, _MOST_TYPICAL)
            chosen = np.unique(np.quantile(self.exact[known], shares, method="nearest"))
            if len(chosen) < _MOST_TYPICAL // 2:
                # Most rows share one value, so the quantiles would miss the others.
                chosen = np.union1d(chosen, np.quantile(distinct, shares[::2], method="nearest"))
            firsts = firsts[np.searchsorted(distinct, chosen)]
        # Two values may be rounded to the same.
        firsts = firsts[np.unique(self.values[known[firsts]], return_index=True)[1]]
        gaps = np.flatnonzero(is_gap)[: int(is_gap.mean() >= 0.01)]
        return np.concatenate([known[firsts], gaps])

    def slices(self) -> Iterator[tuple[str, Rows]]:
        """Yield each value with its rows or, for a numeric column, each quarter of its rows."""
        exact, is_gap = self.exact, np.isnan(self.exact)
        distinct, counts = np.unique(exact[~is_gap & ~self.is_private], return_counts=True)
        if isinstance(self.kind, Nominal) or len(distinct) <= 4:
            commonest = np.argsort(-counts, kind="stable")[:_MOST_SLICES]
            shown = np.sort(distinct[commonest[counts[commonest] >= FEWEST_ROWS]])
            for value in shown:
                yield self.spell(value), np.flatnonzero(exact == value)
            if len(others := np.flatnonzero(~is_gap & ~np.isin(exact, shown))):
                n_others = len(np.unique(exact[others]))
                yield f"({counted(n_others, 'rare or private value')})", others
        else:
            # A column that mostly holds its largest value still needs a cut below that.
            cuts = np.quantile(exact[~is_gap], [0.25, 0.5, 0.75]).clip(max=distinct[-2])
            quarters = np.where(is_gap, -1, np.searchsorted(cuts, exact))
            for quarter in np.unique(quarters[~is_gap]):
                rows = np.flatnonzero(quarters == quarter)
                ends = self.spell(self.values[rows].min()), self.spell(self.values[rows].max())
                yield " to ".join(dict.fromkeys(ends)), rows
        if is_gap.any():
            yield GAP, np.flatnonzero(is_gap)

    def basis(self, rows: Rows) -> Array:
        """Return orthonormal columns that span its ranks, or its commonest levels' indicators."""
        values = np.nan_to_num(self.exact[rows], nan=np.inf)
        if isinstance(self.kind, Nominal):
            levels, counts = np.unique(values, return_counts=True)
            commonest = np.argsort(-counts, kind="stable")[:_MOST_TYPICAL]
            coded = (values[:, None] == levels[commonest[counts[commonest] > 1]]).astype(float)
        else:
            coded = rankdata(values)[:, None]
        directions, lengths, _ = np.linalg.svd(coded - coded.mean(axis=0), full_matrices=False)
        return np.asarray(directions[:, lengths > 1e-6])


def input_columns(dataset: Dataset, raw: pd.DataFrame | None) -> list[ColumnValues]:
    """Return the columns that a method is given, in order. ``raw`` is its table, if it takes it."""
    given, kinds, groups = dataset.X if raw is None else raw, dataset.kinds, dataset.group_numbers
    names = list(kinds) if raw is None else column_names(raw)
    return [
        ColumnValues.of(name, dataset.X[name] if name in kinds else cells, kinds.get(name), groups)
        for name, (_, cells) in zip(names, given.items(), strict=True)
    ]


def columns_named(dataset: Dataset, given: Sequence[str]) -> list[ColumnValues]:
    """Return the columns that --by names. They may be any of the table's, features or not."""
    names = find_columns(list(dataset.schema.roles), given, "--by", printable(dataset.name))
    return [_column_named(dataset, name) for name in dict.fromkeys(names)]


def _column_named(dataset: Dataset, name: str) -> ColumnValues:
    for labels in (dataset.y, dataset.groups):
        if labels is not None and labels.name == name:
            return ColumnValues.of(name, labels, Nominal())
    if name not in dataset.X:
        dataset = with_roles(dataset, features=[name])
    if name not in dataset.X:
        raise InputError(f"Column {quoted(name)} is empty.\nGive --by another column.")
    return ColumnValues.of(name, dataset.X[name], dataset.kinds[name], dataset.group_numbers)


def overlaps(columns: Sequence[ColumnValues], of: Sequence[int]) -> dict[int, list[str]]:
    """Return, for the columns at these positions, the names of others that say much the same.

    The measure is Spearman's correlation for two numeric columns, Cramér's V for two nominal ones,
    and the correlation ratio of the ranks for one of each. One formula gives all three.
    """
    n_rows = len(columns[0].values)
    rows = np.random.RandomState(0).permutation(n_rows)[:_ROWS_FOR_OVERLAPS]
    bases = [column.basis(rows) for column in columns]
    widths = np.array([basis.shape[1] for basis in bases])
    every_basis, owners = np.hstack(bases), np.repeat(np.arange(len(columns)), widths)
    found = {}
    for at in of:
        shared = np.bincount(owners, np.square(bases[at].T @ every_basis).sum(axis=0), len(columns))
        by_chance = widths[at] * widths / len(rows)
        strength = (shared - by_chance) / np.minimum(widths[at], widths).clip(1)
        others = (i for i in np.argsort(-strength, kind="stable") if strength[i] >= _OVERLAP**2)
        found[at] = [columns[other].name for other in others if other != at]
    return found
