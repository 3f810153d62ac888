"""The probabilities of the trees, the network, the blend's logistic regression and their pool."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rsclf.estimators import tree_inputs
from rsclf.estimators.blend import LOGISTIC, Logistic, Pool
from rsclf.estimators.boosted_trees import TREES, BoostedTrees
from rsclf.estimators.neural_net import NETWORK, NeuralNet
from rsclf.estimators.tree_inputs import Category, Pairs
from rsclf.numerics.adaptive import encoding
from rsclf.numerics.adaptive.encoding import Indicators, Sigmoids
from rsclf.numerics.arrays import Array
from rsclf.numerics.network.inputs import BINS
from rsclf.numerics.network.layers import Network
from rsclf.numerics.pooling import FLOOR
from rsclf.onnx import scikit_learn
from rsclf.onnx.graph import INTEGER, Tensor, arctan2, hstack, total, where
from rsclf.support.split import Rows

MEMBER_NAMES = {TREES.name, NETWORK.name, LOGISTIC.name}


def probabilities(model: Any, table: Tensor) -> Tensor:
    """Return what a ``TableModel`` gives for a table of numbers."""
    return _MODELS[type(model)](model, table)


def _pool(model: Pool, table: Tensor) -> Tensor:
    asked = np.flatnonzero(model.weights) if model.weights.any() else [0]
    logs = (
        probabilities(model.members[at], table).op("Max", FLOOR).op("Log") * model.weights[at]
        for at in asked
    )
    return total(logs).op("Softmax")


def _trees(model: BoostedTrees, table: Tensor) -> Tensor:
    inputs = model.inputs
    before = [
        _bounded(table, inputs.measurements),
        _pairs(inputs.pairs, inputs.measurements, table),
    ]
    few, many = (
        [_level(category, table) for category in categories]
        for categories in (inputs.few_levels, inputs.many_levels)
    )
    after = _coded(many, model.shares) + _coded(many, inputs.sizes)
    each = []
    for booster in model.boosters:
        columns = hstack(before + _coded(few, booster.orders) + after)
        if columns.is_empty:
            columns = table.columns([0]).filled(0) * 0
        found = scikit_learn.gradient_boosting(booster.classifier, columns)
        each.append(found @ np.eye(model.n_classes)[booster.classifier.classes_])
    return total(each) / len(each)


def _bounded(table: Tensor, columns: Rows) -> Tensor:
    return table.columns(columns).clip(-tree_inputs._LARGEST, tree_inputs._LARGEST)


def _pairs(pairs: Pairs, measurements: Rows, table: Tensor) -> Tensor:
    first = _bounded(table, measurements[pairs.first])
    second = _bounded(table, measurements[pairs.second])
    assert pairs.decimals is not None
    angles = (arctan2(first, second) * 10**pairs.decimals).op("Round") / 10**pairs.decimals
    return table.graph.op("Where", pairs.is_ratio, angles, first - second * pairs.scale)


def _level(category: Category, table: Tensor) -> Tensor:
    known = table.columns([category.column]).filled(category.n_levels)
    return where(known < 0, category.n_levels + 1, known).cast(INTEGER)


def _coded(levels: list[Tensor], coding: list[Array]) -> list[Tensor]:
    return [level.pick_from(codes) for level, codes in zip(levels, coding, strict=True)]


def _neural_net(model: NeuralNet, table: Tensor) -> Tensor:
    inputs, bins, levels = model.inputs, model.inputs.bins, model.inputs.levels
    table = hstack([table, _pairs(model.pairs, model.measurements, table)])
    standard = _clipped(inputs.measurements, table)
    passed = ((standard.with_axis(2) - bins.starts) * bins.slopes).op("Clip", 0, 1)
    quantiles = (passed * bins.shares).sum(2, keepdims=False) + bins.lowest
    plain = [standard * 0.5 + (quantiles - 0.5) * 1.7, _indicators(inputs.indicators, table)]
    positions = passed.sum(2).columns(range(len(model.networks[0].mean_codes)))
    codes = (positions - np.arange(float(BINS))).op("Clip", 0, 1)
    slots = (table.columns(levels.columns) + 2).filled(0).cast(INTEGER)
    vectors = (slots + levels.offsets.astype(np.int64)).pick_from(levels.vectors)
    each = [_network(network, codes, vectors, plain) for network in model.networks]
    return total(each) / len(each)


def _network(network: Network, codes: Tensor, vectors: Tensor, plain: list[Tensor]) -> Tensor:
    weights = network.weights
    coded = ((codes - network.mean_codes).with_axis(2) * weights.code_maps).sum(3)
    values = hstack([coded.op("Flatten"), vectors.pick_from(weights.level_vectors), *plain])
    matrices = [weights.matrices[0] * weights.scales, *weights.matrices[1:]]
    for matrix, bias in zip(matrices, weights.biases, strict=True):
        sums = values.affine(matrix.T, bias.ravel())
        values = sums / ((-sums).op("Exp") + 1) if matrix is not matrices[-1] else sums
    return values.op("Softmax")


def _logistic(model: Logistic, table: Tensor) -> Tensor:
    inputs, features = model.inputs, model.inputs.features
    parts = [_clipped(features.sigmoids, table), table.columns(inputs.with_gaps).op("IsNaN").cast()]
    if len(inputs.with_levels):
        levels = inputs.one_hot.categories_
        one_hot = Indicators(
            np.repeat(inputs.with_levels, list(map(len, levels))),
            np.nan_to_num(np.concatenate(levels), nan=encoding._GAP),
            features.indicators.pairs,
        )
        parts.append(_indicators(one_hot, table))
    return scikit_learn.logistic(model.classifier, hstack(parts))


def _clipped(sigmoids: Sigmoids, table: Tensor) -> Tensor:
    standard = (table.columns(sigmoids.columns) - sigmoids.median) / sigmoids.spread
    standard = standard.filled(0).op("Clip", -1e9, 1e9)
    bent = standard / encoding._CLIP
    return standard / (bent * bent + 1).op("Sqrt")


def _indicators(indicators: Indicators, table: Tensor) -> Tensor:
    if indicators.pairs is not None:
        low, high = indicators.pairs
        middle = low / 2 + high / 2
        table = where(table >= middle, high, where(table < middle, low, table))
    cells = table.filled(encoding._GAP).columns(indicators.columns)
    return cells.equals(indicators.levels).cast()


_MODELS: dict[type, Callable[[Any, Tensor], Tensor]] = {
    Pool: _pool,
    BoostedTrees: _trees,
    NeuralNet: _neural_net,
    Logistic: _logistic,
}
