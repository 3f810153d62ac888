"""A kernel classifier that tunes itself by exact leave-one-out."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rsclf.estimators.costs import Shape, require_room
from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import Member, MemberStore
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.adaptive.model import (
    SAMPLE_ROWS,
    AdaptiveModel,
    fit_adaptive,
    stratified_sample,
)
from rsclf.numerics.arrays import Array

# Up to this many rows, too few are left for leave-one-out once the sample is set aside.
_MOST_ROWS_TO_REFIT = 2 * SAMPLE_ROWS


class AdaptiveKernelClassifier(TableClassifier):
    """Sigmoids of each column, learnt column weights, and a blend of kernel ridge fits.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.
    Above 1,000 rows it adds an additive fit and fits the kernels locally, so that its time grows
    about in proportion to the rows.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import AdaptiveKernelClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 4, "calls": [5, 0, 7, 1, None, 2, 6, 1]})
    >>> model = AdaptiveKernelClassifier().fit(X, ["left", "stayed"] * 4)
    >>> new = pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, None]})
    >>> model.predict(new).tolist()
    ['left', 'stayed']
    >>> model.predict_proba(new).shape
    (2, 2)
    """

    # It tunes itself by leave-one-out, and has no folds to respect groups or time order.
    __metadata_request__fit: ClassVar = {"groups": False, "in_time_order": False, "store": True}

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, *, store: MemberStore | None = None
    ) -> Self:
        """Fit the model, or raise ``MemoryError`` beforehand if there is no room for it."""
        return super().fit(X, y, store=store)

    def _members(self) -> list[Member]:
        return [KERNEL]


def fit_kernel(
    table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> tuple[AdaptiveModel, Array]:
    """Return the model, and each row's leave-one-out probabilities, or NaN where it has none."""
    features = FeatureMap.learn(table, nominal)
    width = len(nominal) + len(features.indicators.columns)
    shape = Shape(len(table), len(nominal), width, labels.n_classes)
    require_room(AdaptiveKernelClassifier(), shape)
    fit = fit_adaptive(features, table, labels.codes)
    left_out = np.full((len(table), labels.n_classes), np.nan)
    left_out[fit.judged] = fit.left_out
    # Leave-one-out flatters the kernel on the sample that chose its column weights.
    left_out[stratified_sample(labels.codes, SAMPLE_ROWS)] = np.nan
    return fit.model, left_out


def judge_kernel(
    left_out: Array, table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> Array:
    """Return held-out probabilities that a blend can trust: ``left_out``, or else from refits."""
    # Leaving out one row would leave in the rest of its group, and the rows that came after it.
    if labels.are_independent and len(table) > _MOST_ROWS_TO_REFIT:
        return left_out
    held_out = np.full_like(left_out, np.nan)
    for fold in labels.inner_folds():
        train = table[fold.train]
        present, codes = np.unique(labels.codes[fold.train], return_inverse=True)
        model = fit_adaptive(FeatureMap.learn(train, nominal), train, codes).model
        held_out[fold.test] = 0
        held_out[np.ix_(fold.test, present)] = model.probabilities(table[fold.test])
    return held_out


KERNEL = Member("adaptive-kernel", fit_kernel, has_inner_folds=False)
