"""A small neural network that needs no settings: early stopping on four folds, and their mean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import Member
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.estimators.tree_inputs import Pairs, by_blocks
from rsclf.numerics.arrays import Array, block_slices
from rsclf.numerics.network.inputs import Inputs
from rsclf.numerics.network.layers import Network
from rsclf.numerics.network.training import Effort, Examples, train_for, train_until_no_gain
from rsclf.support.split import Rows

# How many networks are fitted to all the rows, where the folds' own will not do.
_REFITS = 2


class NeuralNetClassifier(TableClassifier):
    """The mean of four small neural networks, each stopped early on the rows that it left out.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import NeuralNetClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 20, "calls": [5, 0, None, 1] * 10})
    >>> model = NeuralNetClassifier().fit(X, ["left", "stayed"] * 20)
    >>> model.predict(pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, 0]})).tolist()
    ['left', 'stayed']
    """

    def _members(self) -> list[Member]:
        return [NETWORK]


@dataclass(frozen=True, eq=False)
class NeuralNet:
    """A fitted ensemble: how the table becomes the networks' inputs, and the models to average."""

    measurements: Rows
    pairs: Pairs
    inputs: Inputs
    networks: list[Network]

    def probabilities(self, table: Array) -> Array:
        found = []
        for block in block_slices(len(table), table.shape[1]):
            rows = self.inputs(_with_pairs(table[block], self.measurements, self.pairs), np.float64)
            each = [network.probabilities(rows) for network in self.networks]
            found.append(np.mean(each, axis=0))
        return np.vstack(found)


def _with_pairs(table: Array, measurements: Rows, pairs: Pairs) -> Array:
    return by_blocks(lambda rows: np.hstack([table[rows], pairs(table[rows], measurements)]), table)


def fit_network(
    table: Array, nominal: NDArray[np.bool_], labels: Labels
) -> tuple[NeuralNet, Array]:
    """Return the model, and each row's held-out probabilities, or NaN where no fold tests it."""
    measurements, folds = np.flatnonzero(~nominal), labels.inner_folds()
    pairs = Pairs.learn(table, measurements)
    table = _with_pairs(table, measurements, pairs)
    inputs = Inputs.learn(table, np.append(nominal, np.zeros(len(pairs.first), bool)))
    rows = inputs(table, np.float32)
    del table
    examples = Examples(rows, labels.codes, labels.n_classes, inputs.levels.n_vectors)
    held_out = np.full((len(labels.codes), labels.n_classes), np.nan)
    networks, effort = [], Effort()
    for seed, fold in enumerate(folds):
        network, effort = train_until_no_gain(examples, fold.train, fold.test, effort, seed)
        networks.append(network)
        held_out[fold.test] = network.probabilities(rows.take(fold.test))
    if not labels.can_keep(folds):
        every_row = np.arange(len(labels.codes))
        networks = [train_for(examples, every_row, effort, seed) for seed in range(_REFITS)]
    return NeuralNet(measurements, pairs, inputs, networks), held_out


NETWORK = Member("neural-net", fit_network)
