"""A data set with its splits, as plain arrays that are cheap to send to a worker."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.dataset import Dataset
from rsclf.data.kinds import Date, Kind, Nominal, Text, kinds_of
from rsclf.decisions import CostMatrix
from rsclf.metrics import usual_positive
from rsclf.numerics.arrays import Array
from rsclf.support.folds import by_first_appearance
from rsclf.support.split import Rows, Split


@dataclass(frozen=True, eq=False)
class Problem:
    """A data set as arrays, with the splits that every method is tested on.

    ``values`` has a row for each row and a column for each of ``columns``. A nominal cell is its
    position among its column's levels, and a gap is NaN. ``codes`` holds each row's position among
    the sorted ``classes``, and ``groups`` the number of its group.
    """

    values: Array
    columns: list[str]
    kinds: list[Kind]
    codes: Rows
    classes: NDArray[Any]
    groups: Rows | None
    splits: list[Split]
    # The position of the positive class, if there is one.
    positive: int | None = None
    # Whether the rows are in the order of time, which inner folds must then keep.
    is_forward: bool = False
    # The features as pandas reads them, if some method has ``preprocessing: raw``.
    raw: pd.DataFrame | None = None
    # What each outcome costs, if the run has --costs.
    costs: CostMatrix | None = None

    @classmethod
    def of(cls, dataset: Dataset, splits: list[Split], positive: str | None = None) -> "Problem":
        """Convert a data set. Unless ``positive`` names a class, it is the rarer of two."""
        values, kinds = _as_values(dataset.X), list(dataset.kinds.values())
        codes, classes = pd.factorize(dataset.y, sort=True)
        groups = None if dataset.groups is None else by_first_appearance(dataset.groups)
        small_codes = codes.astype(np.min_scalar_type(len(classes)))
        columns = list(dataset.X.columns)
        # Files spell true in many ways, and its class is always "true".
        named = pd.Index(map(str, classes)).get_indexer([positive, str(positive).lower()])
        found = [int(at) for at in named if at >= 0 and positive is not None]
        chosen = found[0] if found else usual_positive(np.bincount(codes).tolist())
        return cls(values, columns, kinds, small_codes, classes.to_numpy(), groups, splits, chosen)

    @cached_property
    def levels(self) -> dict[int, tuple[str, ...]]:
        """The levels of each nominal column, by the column's position."""
        return {at: kind.levels for at, kind in enumerate(self.kinds) if isinstance(kind, Nominal)}

    @property
    def numeric(self) -> list[int]:
        """The positions of the numeric columns."""
        return [at for at in range(len(self.columns)) if at not in self.levels]

    @cached_property
    def is_numbers(self) -> bool:
        """Whether there is no nominal column and no missing cell."""
        return not self.levels and not np.isnan(self.values.min())

    @cached_property
    def text_and_dates(self) -> dict[str, Text | Date]:
        """The kind of each column of text or dates, by its name."""
        pairs = zip(self.columns, self.kinds, strict=True)
        return {name: kind for name, kind in pairs if isinstance(kind, Text | Date)}

    @property
    def texts(self) -> list[Text]:
        """The kinds of the text columns."""
        return [kind for kind in self.text_and_dates.values() if isinstance(kind, Text)]

    def with_features(self, X: pd.DataFrame) -> "Problem":
        """Return the problem with these float and categorical columns in place of its own."""
        kinds = list(kinds_of(X, {}).values())
        return replace(self, values=_as_values(X), columns=list(X.columns), kinds=kinds)

    def frame(self) -> pd.DataFrame:
        """Return the features as a data frame of float and categorical columns."""
        columns: dict[str, Any] = {}
        for at, name in enumerate(self.columns):
            columns[name] = self.values[:, at]
            if at in self.levels:
                positions = np.nan_to_num(self.values[:, at], nan=-1).astype(np.int64)
                columns[name] = pd.Categorical.from_codes(positions, list(self.levels[at]))
        return pd.DataFrame(columns)

    def take(self, rows: Rows) -> "Problem":
        """Return the problem of these rows alone, without splits."""
        groups = None if self.groups is None else self.groups[rows]
        raw = None if self.raw is None else self.raw.iloc[rows]
        values, codes = self.values[rows], self.codes[rows]
        return replace(self, values=values, codes=codes, groups=groups, splits=[], raw=raw)

    def fingerprint(self) -> str:
        """Return a hash of the data, by which a run folder recognises it later."""
        layout = [self.columns, self.levels, self.classes.tolist(), self.groups is not None]
        layout += [[name, type(kind).__name__] for name, kind in self.text_and_dates.items()]
        digest = hashlib.sha256(json.dumps(layout).encode())
        for start in range(0, len(self.values), 2**14):
            block = self.values[start : start + 2**14]
            # NaN has many bit patterns, and zero has two.
            digest.update(np.where(np.isnan(block), np.inf, block + 0.0).astype("<f8").tobytes())
        for whole_numbers in [self.codes] if self.groups is None else [self.codes, self.groups]:
            digest.update(np.asarray(whole_numbers, dtype="<i8").tobytes())
        return digest.hexdigest()


def _as_values(X: pd.DataFrame) -> Array:
    values = np.empty(X.shape)
    for at, (_, column) in enumerate(X.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            values[:, at] = np.where(column.isna(), np.nan, column.cat.codes)
        else:
            values[:, at] = column
    return values
