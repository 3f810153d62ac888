"""A quick model's held-out ROC AUC on a sample of a table, under any way of splitting it."""

from collections.abc import Callable, Iterator, Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import RandomState

from rsclf.data.dataset import Dataset
from rsclf.metrics import METRICS, ScoredRows
from rsclf.numerics.arrays import Array
from rsclf.support.folds import by_first_appearance, divide
from rsclf.support.split import Rows, Split

MOST_ROWS = 3000
N_FOLDS = 4
_N_TREES = 25
_MOST_COLUMNS = 300
# So that a few large groups cannot fill the sample.
_MOST_ROWS_OF_A_GROUP = 100
# One division of a small table is mostly luck, so a gap is measured again until about this many
# rows have been tested, in at most this many rounds.
_ROWS_TO_TEST, _MOST_ROUNDS = 2000, 4
# A gap is real only if the error, which is 1 − AUC, also grows by this share.
_LEAST_GROWTH = 0.2
# A level's class shares are drawn towards those of all rows, as if it had this many more rows.
_PRIOR_ROWS = 1
_N_BINS = 32
# The standard errors from which a correlation between the rows of a group is not chance.
_LIKENESS = 3


class Gap(NamedTuple):
    """The quick model's ROC AUC on shuffled folds, and on cautious ones."""

    plain: float
    cautious: float

    @property
    def fall(self) -> float:
        return self.plain - self.cautious

    def is_real(self, least_fall: float) -> bool:
        return self.fall >= max(least_fall, _LEAST_GROWTH * (1 - self.plain))


def sample_rows(codes: Rows, groups: Rows | None = None) -> Rows:
    """Return the rows to probe: whole groups, with about as many rows of each class.

    ROC AUC does not depend on the classes' shares, and a rare class would otherwise be missed.
    """
    if len(codes) <= MOST_ROWS:
        return np.arange(len(codes))
    random = RandomState(0)
    groups = np.arange(len(codes)) if groups is None else groups
    rarest = np.full(groups.max() + 1, np.inf)
    np.minimum.at(rarest, groups, np.bincount(codes)[codes])
    turns = (random.rand(len(rarest)) * rarest)[groups]
    turns[random.rand(len(codes)) * np.bincount(groups)[groups] > _MOST_ROWS_OF_A_GROUP] = np.inf
    rows = np.argpartition(turns, MOST_ROWS)[:MOST_ROWS]
    return np.sort(rows[np.isfinite(turns[rows])])


class Probe:
    """Some rows of a data set, with each column as ranks. A gap ranks below every value."""

    def __init__(self, dataset: Dataset, rows: Rows) -> None:
        self._codes, self._n_classes = dataset.codes[rows], len(dataset.classes)
        self._is_nominal = np.isin(np.arange(dataset.X.shape[1]), list(dataset.levels))
        ranks = pd.DataFrame(dataset.values[rows]).rank(method="min", na_option="top")
        self._ranks = ranks.to_numpy(np.float32)

    def has_likeness_within(self, groups: Rows) -> bool:
        """Return whether rows of one group are alike, in some column or in their labels.

        If they are not, no model can recognise a group, and nothing needs to be fitted.
        """
        order = np.argsort(groups, kind="stable")
        are_mates = groups[order[1:]] == groups[order[:-1]]
        if not are_mates.any():
            return False
        values = np.column_stack([self._ranks, self._codes]).astype(np.float64)
        values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
        products = values[order[1:][are_mates]] * values[order[:-1][are_mates]]
        return bool((products.mean(axis=0) * np.sqrt(len(products))).max() > _LIKENESS)

    def folds(self, groups: Rows | None, seed: int = 0) -> list[Split]:
        """Return shuffled folds of the sample, which keep its ``groups`` whole."""
        groups = None if groups is None else by_first_appearance(groups)
        return divide(self._codes, N_FOLDS, groups, seed=seed)

    def gap(
        self,
        plain: Callable[[int], Sequence[Split]],
        cautious: Callable[[int], Sequence[Split]],
        least_fall: float,
    ) -> Gap | None:
        """Return the gap between two ways of splitting, if it is real. Each way takes a seed."""
        scores = []
        for seed in range(min(_ROWS_TO_TEST // len(self._codes) + 1, _MOST_ROUNDS)):
            scores.append([self.score(plain(seed), seed), self.score(cautious(seed), seed)])
            gap = Gap(*np.mean(scores, axis=0).tolist())
            if isnan(gap.fall) or gap.fall < least_fall / 2:
                return None
        return gap if gap.is_real(least_fall) else None

    def score(self, splits: Sequence[Split], seed: int = 0, without: int | None = None) -> float:
        """Return the AUC of extremely randomised trees, on all the columns or all but one."""
        from sklearn.ensemble import ExtraTreesClassifier  # slow to import, and seldom needed

        columns = [at for at in range(self._ranks.shape[1]) if at != without]
        if not columns:
            return 0.5
        X = self._ranks[:, columns[:: len(columns) // _MOST_COLUMNS + 1]]
        return self._fitted_score(ExtraTreesClassifier(_N_TREES, random_state=seed), X, splits)

    def telling_columns(self, splits: Sequence[Split], least: float) -> Iterator[tuple[int, float]]:
        """Yield the position and the AUC of each column that alone reaches ``least``.

        A level, or a bin of numbers, predicts its training rows' classes. Bins blur a sharp
        threshold, so a column of numbers that comes near is tried again with a tree.
        """
        bins = np.where(self._is_nominal, self._ranks, self._ranks * _N_BINS // len(self._codes))
        for at, column in enumerate(bins.T.astype(np.intp)):
            score = self._mean_auc(splits, self._class_shares(column, splits))
            if not self._is_nominal[at] and score >= 1 - 3 * (1 - least):
                from sklearn.tree import DecisionTreeClassifier

                tree = DecisionTreeClassifier(max_leaf_nodes=2 * self._n_classes, random_state=0)
                score = max(score, self._fitted_score(tree, self._ranks[:, [at]], splits))
            if score >= least:
                yield at, score

    def _class_shares(self, levels: Rows, splits: Sequence[Split]) -> Iterator[Array]:
        size, n_classes = int(levels.max()) + 1, self._n_classes
        for split in splits:
            pairs = levels[split.train] * n_classes + self._codes[split.train]
            counts = np.bincount(pairs, minlength=size * n_classes).reshape(size, n_classes)
            seen = counts[levels[split.test]] + _PRIOR_ROWS * counts.sum(axis=0) / len(pairs)
            yield seen / seen.sum(axis=1, keepdims=True)

    def _fitted_score(self, model: Any, X: Array, splits: Sequence[Split]) -> float:
        def probabilities(split: Split) -> Array:
            fitted = model.fit(X[split.train], self._codes[split.train])
            found = np.zeros((len(split.test), self._n_classes))
            found[:, fitted.classes_] = fitted.predict_proba(X[split.test])
            return found

        return self._mean_auc(splits, map(probabilities, splits))

    def _mean_auc(self, splits: Sequence[Split], probabilities: Iterator[Array]) -> float:
        """Return the mean over the folds that hold two classes, or NaN if none does."""
        scores = [
            float(METRICS["roc-auc"].each(ScoredRows(self._codes[split.test], found.T, None)))
            for split, found in zip(splits, probabilities, strict=True)
        ]
        known = [score for score in scores if not isnan(score)]
        return float(np.mean(known)) if known else np.nan
