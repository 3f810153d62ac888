"""One division of a data set into training and test rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer]


def complement(rows: Rows, n_rows: int) -> Rows:
    others = np.ones(n_rows, dtype=bool)
    others[rows] = False
    return np.flatnonzero(others)


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions count from 0, as do ``repeat`` and ``fold``.

    ``listed_train`` is None when the training rows are all the others, in order. They are then
    made on demand: a hundred copies of them would outweigh a large data set.
    """

    repeat: int
    fold: int
    n_rows: int
    test: Rows
    listed_train: Rows | None = None

    @classmethod
    def of(cls, repeat: int, fold: int, n_rows: int, train: Rows, test: Rows) -> "Split":
        is_the_rest = np.array_equal(train, complement(test, n_rows))
        return cls(repeat, fold, n_rows, test, None if is_the_rest else train)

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
