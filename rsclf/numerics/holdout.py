"""What one fit leaves out, and the scores that come back for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rsclf.flags import Flag
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows, complement


@dataclass(frozen=True, eq=False)
class Holdout:
    """A fit that is scored on ``folds``, and trained on the other rows unless they are listed.

    Holdouts that leave out the same fold should hold the same array object: work on a fold is
    shared by identity.
    """

    n_rows: int
    folds: tuple[Rows, ...]
    listed_train: Rows | None = None

    @property
    def test(self) -> Rows:
        return self.folds[0] if len(self.folds) == 1 else np.concatenate(self.folds)

    @property
    def train(self) -> Rows:
        if self.listed_train is None:
            return complement(self.test, self.n_rows)
        return self.listed_train

    @property
    def trains_on_the_rest(self) -> bool:
        return self.listed_train is None or self._lists_the_rest

    @cached_property
    def _lists_the_rest(self) -> bool:
        used = np.bincount(np.concatenate([self.train, self.test]), minlength=self.n_rows)
        return bool((used == 1).all())


class HeldOutScores(NamedTuple):
    """``scores[i]`` is outputs × test rows for ``models[i]``, or None for models left out."""

    holdout: Holdout
    models: Sequence[int]
    scores: Array | None
    flags: frozenset[Flag] = frozenset()
