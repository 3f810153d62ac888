"""A weighted blend of the adaptive kernel, boosted trees, a network and logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from rsclf.estimators.adaptive import KERNEL, judge_kernel
from rsclf.estimators.boosted_trees import TREES
from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import FittedMember, Member, TableModel
from rsclf.estimators.neural_net import NETWORK
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.adaptive.model import stratified_sample
from rsclf.numerics.arrays import Array, block_slices
from rsclf.numerics.pooling import pool, pooling_weights
from rsclf.support.split import Rows

# The trees and the network are judged one model at a time, but predict as the mean of four. The
# mean is better, so the trees get this share of the kernel's weight. It is also less confident,
# so all the weights grow by this factor.
_TO_THE_TREES = 0.25
_SHARPENING = 1.04
# More rows than these would cost time and memory, and change little.
_MOST_ROWS_TO_WEIGH = 100_000
_MOST_LOGISTIC_ROWS = 100_000


class BlendClassifier(TableClassifier):
    """A vote of several classifiers, each weighed on training rows that it did not see.

    It needs no settings, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.

    Parameters
    ----------
    members
        Any of "adaptive-kernel", "boosted-trees", "neural-net" and "logistic". Without the
        kernel, the fitted blend holds no training rows.

    Attributes
    ----------
    classes_
        The labels, sorted.
    weights_
        The weight of each member's log probabilities, by the member's name. None is negative.
        They need not sum to 1: a larger sum makes the blend more confident than its members.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import BlendClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 20, "calls": [5, 0, None, 1] * 10})
    >>> model = BlendClassifier().fit(X, ["left", "stayed"] * 20)
    >>> model.predict(pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, 0]})).tolist()
    ['left', 'stayed']
    >>> list(model.weights_)
    ['adaptive-kernel', 'boosted-trees', 'neural-net', 'logistic']
    """

    def __init__(
        self,
        members: Sequence[str] = ("adaptive-kernel", "boosted-trees", "neural-net", "logistic"),
    ) -> None:
        self.members = members

    def _members(self) -> list[Member]:
        known = {member.name: member for member in (KERNEL, TREES, NETWORK, LOGISTIC)}
        names = list(self.members) if isinstance(self.members, list | tuple | np.ndarray) else []
        if not names or len(known.keys() & map(str, names)) < len(names):
            raise ValueError(
                f"members must be a list of different names from {list(known)}, "
                f"but it is {self.members!r}."
            )
        return [known[name] for name in names]

    def _combine(
        self,
        fitted: dict[str, FittedMember],
        table: Array,
        nominal: NDArray[np.bool_],
        labels: Labels,
    ) -> TableModel:
        held_out = {name: member.held_out for name, member in fitted.items()}
        if KERNEL.name in held_out:
            held_out[KERNEL.name] = judge_kernel(held_out[KERNEL.name], table, nominal, labels)
        is_judged = np.all([~np.isnan(each[:, 0]) for each in held_out.values()], axis=0)
        rows = np.flatnonzero(is_judged)
        rows = rows[stratified_sample(labels.codes[rows], _MOST_ROWS_TO_WEIGH)]
        judged = np.array([each[rows] for each in held_out.values()])
        weights = dict(
            zip(fitted, pooling_weights(judged, labels.codes[rows]).tolist(), strict=True)
        )
        if labels.can_keep(labels.inner_folds()):
            weights = _allowing_for_means(weights)
        self.weights_ = weights
        return Pool([member.model for member in fitted.values()], np.array([*weights.values()]))


def _allowing_for_means(weights: dict[str, float]) -> dict[str, float]:
    """Return the weights for members that predict as the mean of their folds' models."""
    factor = _SHARPENING if TREES.name in weights or NETWORK.name in weights else 1
    weights = {name: factor * weight for name, weight in weights.items()}
    if KERNEL.name in weights and TREES.name in weights:
        moved = _TO_THE_TREES * weights[KERNEL.name]
        weights[KERNEL.name] -= moved
        weights[TREES.name] += moved
    return weights


@dataclass(frozen=True, eq=False)
class Pool:
    """A fitted blend: its members, and the weight of each one's log probabilities."""

    members: list[TableModel]
    weights: Array

    def probabilities(self, table: Array) -> Array:
        # A member with no weight need not be asked, unless none has any.
        asked = np.flatnonzero(self.weights) if self.weights.any() else np.arange(1)
        each = np.array([self.members[at].probabilities(table) for at in asked])
        return pool(each, self.weights[asked])


@dataclass(frozen=True, eq=False)
class LinearInputs:
    """Each measurement standardised as the kernel does it, and an indicator for every level."""

    features: FeatureMap
    # The columns that are not measurements, and then the measurements that have gaps.
    with_levels: Rows
    with_gaps: Rows
    one_hot: Any

    @classmethod
    def learn(cls, table: Array, features: FeatureMap) -> Self:
        measurements = features.sigmoids.columns
        with_levels = np.setdiff1d(np.arange(table.shape[1]), measurements)
        with_gaps = measurements[np.isnan(table[:, measurements]).any(axis=0)]
        one_hot = OneHotEncoder(handle_unknown="ignore").set_output(transform="default")
        if len(with_levels):
            one_hot.fit(_levels(table, features, with_levels))
        return cls(features, with_levels, with_gaps, one_hot)

    def __call__(self, table: Array) -> Any:
        dense = np.hstack(
            [self.features.sigmoids.clipped(table), np.isnan(table[:, self.with_gaps])]
        )
        if not len(self.with_levels):
            return dense
        return sparse.hstack([sparse.csr_array(dense), self._indicators(table)], format="csr")

    def _indicators(self, table: Array) -> Any:
        """Return what ``one_hot.transform`` does, without its slow checks."""
        cells = _levels(table, self.features, self.with_levels)
        places, found, width = np.empty(cells.shape, np.int32), np.empty(cells.shape), 0
        for at, levels in enumerate(self.one_hot.categories_):
            nearest = np.minimum(levels.searchsorted(cells[:, at]), len(levels) - 1)
            places[:, at], found[:, at] = width + nearest, levels[nearest]
            width += len(levels)
        is_known = (found == cells) | (np.isnan(found) & np.isnan(cells))
        starts = np.append(0, is_known.sum(axis=1).cumsum()).astype(np.int32)
        values = np.ones(starts[-1])
        return sparse.csr_array((values, places[is_known], starts), shape=(len(table), width))


def _levels(table: Array, features: FeatureMap, columns: Rows) -> Array:
    """Return the columns to one-hot code, bounded because scikit-learn's checks add them up."""
    return features.indicators.nearest(table)[:, columns].clip(-1e290, 1e290)


@dataclass(frozen=True, eq=False)
class Logistic:
    """The blend's logistic regression, with the step that prepares its inputs."""

    inputs: LinearInputs
    # None if there is only one class.
    classifier: Any

    def probabilities(self, table: Array) -> Array:
        if self.classifier is None:
            return np.ones((len(table), 1))
        blocks = block_slices(*table.shape)
        return np.vstack([self.classifier.predict_proba(self.inputs(table[at])) for at in blocks])


def fit_logistic(
    table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> tuple[Logistic, Array]:
    """Return logistic regression, and each row's held-out probabilities, or NaN where none."""

    def few_enough(rows: Rows) -> Rows:
        codes = labels.codes[rows]
        one_of_each_class = np.unique(codes, return_index=True)[1]
        kept = np.union1d(stratified_sample(codes, _MOST_LOGISTIC_ROWS), one_of_each_class)
        return np.take(rows, kept)

    def fitted(rows: Rows) -> Logistic:
        regression = LogisticRegression(max_iter=1000, tol=1e-3)
        return Logistic(inputs, regression.fit(inputs(table[rows]), labels.codes[rows]))

    sample = few_enough(np.arange(len(table)))
    inputs = LinearInputs.learn(table[sample], FeatureMap.learn(table[sample], nominal))
    held_out = np.full((len(table), labels.n_classes), np.nan)
    for fold in labels.inner_folds():
        model = fitted(few_enough(fold.train))
        held_out[fold.test] = 0
        held_out[np.ix_(fold.test, model.classifier.classes_)] = model.probabilities(
            table[fold.test]
        )
    return fitted(sample) if labels.n_classes > 1 else Logistic(inputs, None), held_out


LOGISTIC = Member("logistic", fit_logistic)
