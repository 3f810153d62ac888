"""Why a row got its probability: Shapley values, measured from the model's typical row.

A column's *effect* is the mean change in the probability as it goes from its typical value to the
row's own, over the orders in which the columns could do so. A row's effects sum to its probability
less the typical row's. They do not depend on which other rows are given.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import column_names
from rsclf.model.profile import ColumnProfile
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows
from rsclf.support.text import shorten

MOST_REASONS = 1000
# A row costs about this many predictions. That is every mixture of eight columns. With more, orders
# are drawn at random: at least one and its reverse, which is two predictions for each column.
_PREDICTIONS_PER_ROW = 256
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 20_000, 4_000_000
_ROUND_OFF = 1e-12
_LONGEST_VALUE = 60

# Gives the probabilities of some rows, as classes × rows.
Probabilities = Callable[[pd.DataFrame], Array]


class _Design(NamedTuple):
    """Mixtures of a row with the typical row, and what turns their probabilities into effects."""

    is_own: NDArray[np.bool_]  # mixtures × columns
    weights: NDArray[np.float64] | sparse.csr_array  # likewise


@lru_cache(maxsize=64)
def _design(n_columns: int) -> _Design:
    if 2**n_columns <= _PREDICTIONS_PER_ROW:
        is_own = (np.arange(2**n_columns)[:, None] >> np.arange(n_columns) & 1).astype(bool)
        # How often the orders put a column straight after a given set of so many others.
        chances = np.array([1 / (n_columns * comb(n_columns - 1, k)) for k in range(n_columns)])
        n_others = is_own.sum(axis=1, keepdims=True) - is_own
        return _Design(is_own, np.where(is_own, 1, -1) * chances[n_others])
    random, n_pairs = np.random.default_rng(0), max(_PREDICTIONS_PER_ROW // (2 * n_columns), 1)
    places = np.array([random.permutation(n_columns) for _ in range(n_pairs)])
    # An order and its reverse are together exact wherever columns act alone or in pairs.
    places = np.vstack([places, n_columns - 1 - places])
    steps = np.arange(n_columns + 1)
    is_own = (places[:, None, :] < steps[:, None]).reshape(-1, n_columns)
    before = (places + len(steps) * np.arange(len(places))[:, None]).ravel()
    columns = np.tile(np.arange(n_columns), 2 * len(places))
    signs = np.repeat([-1, 1], len(before)) / len(places)
    return _Design(is_own, sparse.csr_array((signs, (np.r_[before, before + 1], columns))))


def effects_of(
    probabilities: Probabilities,
    rows: pd.DataFrame,
    profile: Mapping[str, ColumnProfile],
    classes: Rows,
) -> Array:
    """Return each column's effect on each row's probability of its entry in ``classes``."""
    pairs = zip(column_names(rows), rows.items(), strict=True)
    pools = [_with_typical(column, profile[name].typical) for name, (_, column) in pairs]
    codes = np.column_stack([pd.factorize(pool)[0] for pool in pools])
    # A column that already has its typical value has no effect, and costs nothing.
    differs = codes[:-1] != codes[-1]
    at_once = max(min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // rows.shape[1]), 1)
    effects = np.zeros(rows.shape)
    for batch in _batches(differs, at_once):
        columns = [np.flatnonzero(differs[row]) for row in batch]
        designs = [_design(len(own)) for own in columns]
        sizes = [len(design.is_own) for design in designs]
        row_of, starts = np.repeat(batch, sizes), np.cumsum([0, *sizes])
        is_own = np.zeros((len(row_of), rows.shape[1]), bool)
        for own, design, start in zip(columns, designs, starts, strict=False):
            is_own[start : start + len(design.is_own), own] = design.is_own
        found = np.empty(len(row_of))
        for start in range(0, len(row_of), at_once):
            part = slice(start, start + at_once)
            picks = np.where(is_own[part].T, row_of[part], -1)
            cells = (pool.array.take(pick) for pool, pick in zip(pools, picks, strict=True))
            mixed = probabilities(pd.DataFrame(dict(zip(rows.columns, cells, strict=True))))
            found[part] = mixed[classes[row_of[part]], np.arange(mixed.shape[1])]
        by_row = np.split(found, starts[1:-1])
        for row, own, design, values in zip(batch, columns, designs, by_row, strict=True):
            effects[row, own] = design.weights.T @ values
    return effects


def _with_typical(column: pd.Series, typical: object) -> pd.Series:
    """Return a column with its typical value as one more row."""
    dtype = column.dtype
    if is_numeric_dtype(dtype):
        is_whole = dtype.kind in "iub" and isinstance(typical, float | bool) and typical % 1 == 0
        dtype = dtype if is_whole else object if isinstance(typical, str) else float
    return pd.concat([column, pd.Series([typical], dtype=dtype)], ignore_index=True)


def _batches(differs: NDArray[np.bool_], at_once: int) -> Iterator[Rows]:
    """Yield the rows that are not typical, in batches of about ``at_once`` predictions."""
    rows = np.flatnonzero(differs.any(axis=1))
    size = max(at_once // max(_PREDICTIONS_PER_ROW, 2 * differs.shape[1]), 1)
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def reasons_frame(effects: Array, names: list[str], cells: pd.DataFrame, n: int) -> pd.DataFrame:
    """Return each row's ``n`` largest effects, each after a reason such as "plan = monthly".

    ``cells`` has the named columns as the user wrote them. An effect of 0 is no reason.
    """
    order = np.argsort(-abs(effects).round(12), axis=1, kind="stable")
    spelt = {at: as_text(cells[names[at]]).tolist() for at in np.unique(order[:, :n])}
    found: dict[str, object] = {}
    for rank in range(n):
        reasons, values = [""] * len(effects), np.full(len(effects), np.nan)
        for row, at in enumerate(order[:, rank] if rank < len(names) else []):
            if abs(effects[row, at]) > _ROUND_OFF:
                cell = shorten(spelt[at][row], _LONGEST_VALUE) or "(missing)"
                reasons[row], values[row] = f"{names[at]} = {cell}", effects[row, at]
        found |= {f"reason{rank + 1}": reasons, f"effect{rank + 1}": values}
    return pd.DataFrame(found)
