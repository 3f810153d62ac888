"""One division of a data set into training and test rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer]


def complement(rows: Rows, n_rows: int) -> Rows:
    """Return the positions below ``n_rows`` that are not among these, in order."""
    others = np.ones(n_rows, dtype=bool)
    others[rows] = False
    return np.flatnonzero(others)


@dataclass(frozen=True, eq=False)
class Split:
    """One division of a data set into training rows and test rows.

    Row positions count from 0, as do ``repeat`` and ``fold``. The test rows are ``parts``: one
    fold, or two when tuning.

    ``listed_train`` is None when the training rows are all the others, in order. They are then
    made on demand: a hundred copies of them would outweigh a large data set.
    """

    n_rows: int
    parts: tuple[Rows, ...]
    listed_train: Rows | None = None
    repeat: int = 0
    fold: int = 0

    @classmethod
    def of(cls, repeat: int, fold: int, n_rows: int, train: Rows, test: Rows) -> "Split":
        """Return the split with these rows. It lists the training rows only if it has to."""
        is_the_rest = np.array_equal(train, complement(test, n_rows))
        return cls(n_rows, (test,), None if is_the_rest else train, repeat, fold)

    def among(self, kept: NDArray[np.bool_]) -> "Split":
        """Return the split of a table from which the rows that are not ``kept`` are removed."""
        position = np.cumsum(kept) - 1
        train, test = (position[rows[kept[rows]]] for rows in (self.train, self.test))
        return Split.of(self.repeat, self.fold, int(kept.sum()), train, test)

    @property
    def test(self) -> Rows:
        return self.parts[0] if len(self.parts) == 1 else np.concatenate(self.parts)

    @property
    def train(self) -> Rows:
        if self.listed_train is None:
            return complement(self.test, self.n_rows)
        return self.listed_train

    @property
    def n_train(self) -> int:
        if self.listed_train is None:
            return self.n_rows - len(self.test)
        return len(self.listed_train)

    @cached_property
    def trains_on_the_rest(self) -> bool:
        """Whether every row is used exactly once, for training or for testing."""
        if self.listed_train is None:
            return True
        used = np.bincount(np.concatenate([self.train, self.test]), minlength=self.n_rows)
        return bool((used == 1).all())
