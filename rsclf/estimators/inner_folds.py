"""The folds inside the training rows, on which boosting stops and the blend is weighed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, column_or_1d

from rsclf.support.folds import by_first_appearance, divide
from rsclf.support.split import Rows, Split

N_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Labels:
    """The class of each training row, numbered from 0, and how the rows depend on one another."""

    codes: Rows
    n_classes: int
    groups: Rows | None = None
    in_time_order: bool = False

    @classmethod
    def of(cls, codes: Rows, groups: ArrayLike | None, in_time_order: bool) -> Self:
        if groups is not None:
            check_consistent_length(codes, groups)
            groups = by_first_appearance(column_or_1d(groups, input_name="groups"))
        return cls(codes, int(codes.max()) + 1, groups, in_time_order)

    @property
    def are_independent(self) -> bool:
        """Whether the rows have neither groups nor an order in time."""
        return self.groups is None and not self.in_time_order

    def take(self, rows: Rows) -> "Labels":
        groups = None if self.groups is None else self.groups[rows]
        return Labels(self.codes[rows], self.n_classes, groups, self.in_time_order)

    def divided(self, n_folds: int, seed: int = 0) -> list[Split]:
        """Return splits that respect groups and time order, or none if the rows allow none."""
        return divide(self.codes, n_folds, self.groups, in_time_order=self.in_time_order, seed=seed)

    def inner_folds(self) -> list[Split]:
        """Return up to four splits on which a classifier can be fitted and judged.

        A row is not tested where the training rows lack its class, since no model could get it
        right. A split is dropped if it has one class to train on, or nothing to test.
        """
        folds = []
        for split in self.divided(N_FOLDS):
            known = np.unique(self.codes[split.train])
            test = split.test[np.isin(self.codes[split.test], known)]
            if len(known) > 1 and len(test):
                folds.append(Split(len(self.codes), (test,), split.train))
        return folds

    def can_keep(self, folds: list[Split]) -> bool:
        """Return whether the models of these folds may predict, as their mean.

        Otherwise they missed the newest rows, or too many, and only show how long to train.
        """
        return not self.in_time_order and len(folds) == N_FOLDS
