"""A weighted blend of the adaptive kernel, boosted trees and logistic regression."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from rsclf.estimators.boosted_trees import fit_trees
from rsclf.estimators.costs import Shape, require_room
from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.table_classifier import TableClassifier, TableModel
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.adaptive.model import SAMPLE_ROWS, fit_adaptive, stratified_sample
from rsclf.numerics.arrays import Array
from rsclf.numerics.pooling import pool, pooling_weights
from rsclf.support.split import Rows, Split
from rsclf.support.threads import single_blas_thread

MEMBERS = ("adaptive-kernel", "boosted-trees", "logistic")
# The trees are judged one model at a time, but predict as the mean of four, which is better. So
# the held-out rows undervalue them, and this share of the kernel's weight goes to them.
_TO_THE_TREES = 0.25
# Up to this many rows the kernel is refitted on each fold. Its own leave-one-out flatters it on
# the sample that chose its column weights, and too few other rows would be left.
_MOST_ROWS_TO_REFIT = 2 * SAMPLE_ROWS


class BlendClassifier(TableClassifier):
    """The adaptive kernel, boosted trees and logistic regression, weighed on held-out rows.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.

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
    ['adaptive-kernel', 'boosted-trees', 'logistic']
    """

    # Its inner folds need these, so it asks for them through scikit-learn's metadata routing.
    __metadata_request__fit: ClassVar = {"groups": True, "in_time_order": True}

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        in_time_order: bool = False,
    ) -> Self:
        """Fit the model, or raise ``MemoryError`` beforehand if there is no room for it.

        Rows with the same value in ``groups`` stay in one inner fold. If the rows are
        ``in_time_order``, oldest first, the members are judged only on later rows.
        """
        table, nominal, codes = self._read_training(X, y)
        labels = Labels.of(codes, groups, in_time_order)
        features = FeatureMap.learn(table, nominal)
        width = len(nominal) + len(features.indicators.columns)
        require_room(self, Shape(len(table), len(nominal), width, labels.n_classes))
        folds = labels.inner_folds()
        with single_blas_thread():
            kernel, of_kernel = _fit_kernel(table, nominal, features, labels, folds)
            trees, of_trees = fit_trees(table, nominal, labels, folds)
            logistic, of_logistic = _fit_logistic(table, features, labels, folds)
            held_out = np.array([of_kernel, of_trees, of_logistic])
            is_judged = ~np.isnan(held_out).any(axis=(0, 2))
            weights = pooling_weights(held_out[:, is_judged], codes[is_judged])
        if len(trees.boosters) > 1:
            weights += _TO_THE_TREES * weights[0] * np.array([-1, 1, 0])
        self._model = Pool([kernel, trees, logistic], weights)
        self.weights_ = dict(zip(MEMBERS, weights.tolist(), strict=True))
        return self


@dataclass(frozen=True, eq=False)
class Pool:
    """A fitted blend: its members, and the weight of each one's log probabilities."""

    members: list[TableModel]
    weights: Array

    def probabilities(self, table: Array) -> Array:
        each = np.array([member.probabilities(table) for member in self.members])
        return pool(each, self.weights)


def _fit_kernel(
    table: Array,
    nominal: NDArray[np.bool_],
    features: FeatureMap,
    labels: Labels,
    folds: list[Split],
) -> tuple[TableModel, Array]:
    """Return the kernel, and each row's held-out probabilities, or NaN where it has none."""
    held_out = np.full((len(table), labels.n_classes), np.nan)
    fit = fit_adaptive(features, table, labels.codes)
    # Leaving out one row would leave in the rest of its group, and the rows that came after it.
    if labels.are_independent and len(table) > _MOST_ROWS_TO_REFIT:
        held_out[fit.judged] = fit.left_out
        held_out[stratified_sample(labels.codes, SAMPLE_ROWS)] = np.nan
        return fit.model, held_out
    for fold in folds:
        train = table[fold.train]
        present, codes = np.unique(labels.codes[fold.train], return_inverse=True)
        model = fit_adaptive(FeatureMap.learn(train, nominal), train, codes).model
        held_out[fold.test] = 0
        held_out[np.ix_(fold.test, present)] = model.probabilities(table[fold.test])
    return fit.model, held_out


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
        levels = self.one_hot.transform(_levels(table, self.features, self.with_levels))
        return sparse.hstack([sparse.csr_array(dense), levels], format="csr")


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
        return np.asarray(self.classifier.predict_proba(self.inputs(table)))


def _fit_logistic(
    table: Array, features: FeatureMap, labels: Labels, folds: list[Split]
) -> tuple[TableModel, Array]:
    """Return logistic regression, and each row's held-out probabilities, or NaN where none."""
    inputs = LinearInputs.learn(table, features)
    design = inputs(table)

    def fitted(rows: Rows | slice) -> Any:
        return LogisticRegression(max_iter=1000, tol=1e-3).fit(design[rows], labels.codes[rows])

    held_out = np.full((len(table), labels.n_classes), np.nan)
    for fold in folds:
        model = fitted(fold.train)
        held_out[fold.test] = 0
        held_out[np.ix_(fold.test, model.classes_)] = model.predict_proba(design[fold.test])
    return Logistic(inputs, fitted(slice(None)) if labels.n_classes > 1 else None), held_out
