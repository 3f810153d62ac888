"""The models that our classifiers are made of, and fitting each of them only once.

A *member* is the kernel, the trees, the network or logistic regression. A classifier is one
member, or a blend of several.
"""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rsclf.estimators.inner_folds import Labels
from rsclf.numerics.arrays import Array
from rsclf.support.stopwatch import processor_time
from rsclf.support.threads import single_blas_thread


class TableModel(Protocol):
    """A fitted model that works on numbers alone."""

    def probabilities(self, table: Array) -> Array:
        """Return rows × classes for a table of numbers, as ``Vocabulary.numbers`` makes it."""


class Member(NamedTuple):
    """A named way to fit a table, given which of its columns are nominal."""

    name: str
    fit: Callable[[Array, NDArray[np.bool_], Labels], tuple[TableModel, Array]]
    # Without inner folds, its fit is the same whatever the rows' groups and time order.
    has_inner_folds: bool = True


class FittedMember(NamedTuple):
    """A model, the CPU time of its fit, and each training row's held-out probabilities or NaN."""

    model: TableModel
    held_out: Array
    seconds: float


class MemberStore:
    """Fitted members, for several classifiers to share through ``fit(X, y, store=store)``.

    A member is reused only for the very same rows, labels, groups and order, so a store never
    changes a result. It keeps every member, so make a new one for each split.

    Attributes
    ----------
    saved_seconds
        The CPU time of the fits that reuse has spared so far. What it gains during a
        classifier's fit belongs to that classifier's time.
    """

    def __init__(self) -> None:
        self.saved_seconds = 0.0
        self._fitted: dict[tuple[str, bytes], FittedMember] = {}

    def fitted(
        self, member: Member, table: Array, nominal: NDArray[np.bool_], labels: Labels
    ) -> FittedMember:
        """Return what ``fit_member`` does, without a fit if there has been one."""
        parts = [table, nominal, labels.codes]
        if member.has_inner_folds:
            parts += [np.array([labels.in_time_order])]
            parts += [] if labels.groups is None else [labels.groups]
        key = member.name, _digest(parts)
        if key in self._fitted:
            self.saved_seconds += self._fitted[key].seconds
        else:
            self._fitted[key] = fit_member(member, table, nominal, labels)
        return self._fitted[key]


def fit_member(
    member: Member, table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> FittedMember:
    """Fit a member, on one BLAS thread so that it repeats exactly."""
    started = processor_time()
    with single_blas_thread():
        model, held_out = member.fit(table, nominal, labels)
    return FittedMember(model, held_out, processor_time() - started)


def _digest(arrays: list[NDArray[np.generic]]) -> bytes:
    digest = hashlib.sha256(repr([array.shape for array in arrays]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
