"""Gradient-boosted trees that need no settings: early stopping on four folds, and their mean."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.ensemble import HistGradientBoostingClassifier

from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import Member
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.estimators.tree_inputs import TreeInputs
from rsclf.numerics.arrays import Array, block_slices
from rsclf.support.split import Split
from rsclf.support.threads import openmp_threads_for

_LEARNING_RATE = 0.08
_MOST_ROUNDS = 1500
_PATIENCE = 20
# A gain in log loss below this share of a constant prediction's loss counts as none.
_LEAST_GAIN = 3e-4
# Each fold's trees are resized so that the next fold would need about this many rounds.
_USUAL_ROUNDS = 80
_FEWEST_LEAVES, _MOST_LEAVES = 4, 32
_VALUES_AT_ONCE = 2**21


class BoostedTreesClassifier(TableClassifier):
    """The mean of four gradient-boosted models, each stopped early on the rows that it left out.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import BoostedTreesClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 20, "calls": [5, 0, None, 1] * 10})
    >>> model = BoostedTreesClassifier().fit(X, ["left", "stayed"] * 20)
    >>> model.predict(pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, 0]})).tolist()
    ['left', 'stayed']
    """

    def _members(self) -> list[Member]:
        return [TREES]


@dataclass(frozen=True, eq=False)
class Booster:
    """One boosted model, with the order in which it saw each category's levels."""

    classifier: Any
    orders: list[Array]

    def probabilities(self, inputs: Array, n_classes: int) -> Array:
        """Return rows × classes, with 0 for a class that its training rows lacked."""
        probabilities = np.zeros((len(inputs), n_classes))
        probabilities[:, self.classifier.classes_] = self.classifier.predict_proba(inputs)
        return probabilities


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A fitted ensemble: how the table becomes the trees' inputs, and the models to average."""

    inputs: TreeInputs
    shares: list[Array]
    boosters: list[Booster]
    n_classes: int

    def probabilities(self, table: Array) -> Array:
        if self.n_classes == 1:
            return np.ones((len(table), 1))
        total = np.zeros((len(table), self.n_classes))
        with openmp_threads_for(table.size):
            for rows in block_slices(len(table), table.shape[1], _VALUES_AT_ONCE):
                for booster in self.boosters:
                    inputs = self.inputs.for_new_rows(table[rows], booster.orders, self.shares)
                    total[rows] += booster.probabilities(inputs, self.n_classes)
        return total / len(self.boosters)


def fit_trees(
    table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> tuple[BoostedTrees, Array]:
    """Return the model, and each row's held-out probabilities, or NaN where no fold tests it."""
    inputs, folds = TreeInputs.learn(table, nominal), labels.inner_folds()
    held_out = np.full((len(table), labels.n_classes), np.nan)
    boosters: list[Booster] = []
    settings = _first_settings(labels)
    with openmp_threads_for(table.size):
        for seed, fold in enumerate(folds):
            if boosters:
                settings["max_leaf_nodes"] = _next_leaves(boosters[-1].classifier)
            booster, held_out[fold.test] = _fit_fold(table, labels, inputs, fold, settings, seed)
            boosters.append(booster)
        if not labels.can_keep(folds):
            rounds = boosters[-1].classifier.n_iter_ if boosters else _USUAL_ROUNDS
            settings |= {"max_iter": rounds, "early_stopping": False, "random_state": 0}
            orders = inputs.orders(table, labels)
            classifier = HistGradientBoostingClassifier(**settings).fit(
                inputs.for_training(table, labels, orders, seed=0), labels.codes
            )
            boosters = [Booster(classifier, orders)]
    return BoostedTrees(inputs, inputs.shares(table, labels), boosters, labels.n_classes), held_out


TREES = Member("boosted-trees", fit_trees)


def _fit_fold(
    table: Array,
    labels: Labels,
    inputs: TreeInputs,
    fold: Split,
    settings: dict[str, Any],
    seed: int,
) -> tuple[Booster, Array]:
    """Return a model that stopped early on a fold's test rows, and its probabilities for them."""
    train, own_labels = table[fold.train], labels.take(fold.train)
    orders = inputs.orders(train, own_labels)
    test = inputs.for_held_out(table[fold.test], orders, inputs.shares(train, own_labels))
    train = inputs.for_training(train, own_labels, orders, seed)
    classifier = HistGradientBoostingClassifier(**settings, random_state=seed)
    classifier.fit(train, own_labels.codes, X_val=test, y_val=labels.codes[fold.test])
    booster = Booster(classifier, orders)
    return booster, booster.probabilities(test, labels.n_classes)


def _first_settings(labels: Labels) -> dict[str, Any]:
    """Return the first model's settings. Fewer rows get smaller trees, leaves and histograms."""
    n_rows = len(labels.codes)
    constant_loss = entr(np.bincount(labels.codes) / n_rows).sum()
    return {
        "learning_rate": _LEARNING_RATE,
        "max_leaf_nodes": _first_leaves(n_rows, labels.n_classes),
        "min_samples_leaf": int(np.clip(n_rows // (5 * labels.n_classes), 1, 10)),
        "max_bins": _bins(n_rows),
        "max_features": 0.5,
        "l2_regularization": 0.5,
        "max_iter": _MOST_ROUNDS,
        "early_stopping": True,
        "n_iter_no_change": _PATIENCE,
        "tol": float(_LEAST_GAIN * constant_loss),
    }


def _first_leaves(n_rows: int, n_classes: int) -> int:
    return int(np.clip(sqrt(n_rows / max(n_classes, 2)) / 2, _FEWEST_LEAVES, 24))


def _bins(n_rows: int) -> int:
    return int(np.clip(2 * sqrt(n_rows), 32, 255))


def _next_leaves(classifier: Any) -> int:
    """Return the size of the next fold's trees, from how long this fold's model went on gaining.

    One that soon stopped was fitting noise, so smaller trees will do better. One that went on
    for long had more to learn than its trees could hold.
    """
    best_round = np.argmax(classifier.validation_score_)
    leaves = classifier.max_leaf_nodes * best_round / _USUAL_ROUNDS
    return int(np.clip(round(leaves), _FEWEST_LEAVES, _MOST_LEAVES))
