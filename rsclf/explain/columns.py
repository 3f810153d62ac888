"""The user's columns as an explanation sees them: their typical values, slices and overlaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.stats import rankdata

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import with_roles
from rsclf.data.files.table import column_names, find_columns
from rsclf.data.kinds import Kind, Nominal, Numeric
from rsclf.errors import InputError
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows
from rsclf.support.text import printable, quoted

GAP = "(missing)"
_MOST_TYPICAL = 10
# A rarer level is not shown as typical. It may be one person's name or message.
_ROWS_TO_BE_TYPICAL = 5
_MOST_SLICES = 100
# The correlation from which two columns are said to overlap, and the rows that it is taken on.
_OVERLAP, _ROWS_FOR_OVERLAPS = 0.8, 2000


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """A column's value in each row: a number, a level's position, or NaN for a gap."""

    name: str
    kind: Kind
    values: Array

    @classmethod
    def of(cls, name: str, cells: pd.Series, kind: Kind | None = None) -> Self:
        """Return a column of this kind or, without one, of the kind that its cells suggest."""
        is_numeric = is_numeric_dtype(cells) and not is_bool_dtype(cells)
        if isinstance(kind, Numeric) or (kind is None and is_numeric):
            return cls(name, kind or Numeric(), cells.to_numpy(np.float64, na_value=np.nan))
        codes, levels = pd.factorize(cells, sort=cells.dtype != object)
        return cls(name, Nominal(tuple(map(str, levels))), np.where(codes < 0, np.nan, codes))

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
        known = np.flatnonzero(~is_gap)
        distinct, firsts, counts = np.unique(self.values[known], True, return_counts=True)
        if isinstance(self.kind, Nominal):
            commonest = np.argsort(-counts, kind="stable")[:_MOST_TYPICAL]
            firsts = firsts[np.sort(commonest[counts[commonest] >= _ROWS_TO_BE_TYPICAL])]
        elif len(distinct) > _MOST_TYPICAL:
            shares = np.linspace(0.05, 0.95, _MOST_TYPICAL)
            chosen = np.unique(np.quantile(self.values[known], shares, method="nearest"))
            if len(chosen) < _MOST_TYPICAL // 2:
                # Most rows share one value, so the quantiles would miss the others.
                chosen = np.union1d(chosen, np.quantile(distinct, shares[::2], method="nearest"))
            firsts = firsts[np.searchsorted(distinct, chosen)]
        gaps = np.flatnonzero(is_gap)[: int(is_gap.mean() >= 0.01)]
        return np.concatenate([known[firsts], gaps])

    def slices(self) -> Iterator[tuple[str, Rows]]:
        """Yield each value with its rows or, for a numeric column, each quarter of its rows."""
        is_gap = np.isnan(self.values)
        distinct, counts = np.unique(self.values[~is_gap], return_counts=True)
        if isinstance(self.kind, Nominal) or len(distinct) <= 4:
            shown = np.sort(distinct[np.argsort(-counts, kind="stable")[:_MOST_SLICES]])
            for value in shown:
                yield self.spell(value), np.flatnonzero(self.values == value)
            if n_others := len(distinct) - len(shown):
                others = np.flatnonzero(~is_gap & ~np.isin(self.values, shown))
                yield f"(the {n_others:,} rarest values)", others
        else:
            # A column that mostly holds its largest value still needs a cut below that.
            cuts = np.quantile(self.values[~is_gap], [0.25, 0.5, 0.75]).clip(max=distinct[-2])
            quarters = np.where(is_gap, -1, np.searchsorted(cuts, self.values))
            for quarter in np.unique(quarters[~is_gap]):
                rows = np.flatnonzero(quarters == quarter)
                ends = self.spell(self.values[rows].min()), self.spell(self.values[rows].max())
                yield " to ".join(dict.fromkeys(ends)), rows
        if is_gap.any():
            yield GAP, np.flatnonzero(is_gap)

    def basis(self, rows: Rows) -> Array:
        """Return orthonormal columns that span its ranks, or its commonest levels' indicators."""
        values = np.nan_to_num(self.values[rows], nan=np.inf)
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
    kinds = dataset.kinds
    if raw is None:
        return [ColumnValues.of(name, dataset.X[name], kind) for name, kind in kinds.items()]
    return [
        ColumnValues.of(name, dataset.X[name], kinds[name])
        if name in kinds
        else ColumnValues.of(name, cells)
        for name, (_, cells) in zip(column_names(raw), raw.items(), strict=True)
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
    return ColumnValues.of(name, dataset.X[name], dataset.kinds[name])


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
