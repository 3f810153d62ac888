"""The whole fit: encode, weigh the columns, blend the kernels, and set the probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rsclf.numerics.adaptive.additive import AdditiveFit, Design, fit_additive
from rsclf.numerics.adaptive.column_weights import PILOT, learn_column_weights, weigh
from rsclf.numerics.adaptive.encoding import Encoding, FeatureMap, encode
from rsclf.numerics.adaptive.kernels import Kernel, PairDistances, distances, fit_kernel
from rsclf.numerics.adaptive.probabilities import choose_power, probabilities
from rsclf.numerics.adaptive.stacking import stack
from rsclf.numerics.adaptive.tree import Fork, Leaf, grow_tree, route
from rsclf.numerics.arrays import Array, Floats, block_slices
from rsclf.support.split import Rows

KERNELS = (
    PILOT,
    Kernel(rate=0.5, power=1, ridge=1.0),
    Kernel(rate=4.0, power=1, ridge=0.1),
    Kernel(rate=1.0, power=2, ridge=0.01),
)
SAMPLE_ROWS = 1000
JUDGED_ROWS = 20_000
_SHARE_TO_GO_ON = 0.1
_QUERY_VALUES = 2**22


class LocalFit(NamedTuple):
    """One leaf's training rows, and each kernel's coefficients times its share of the blend."""

    rows: Rows
    alphas: list[tuple[Kernel, Floats]]


@dataclass(frozen=True, eq=False)
class Blend:
    """The kernel fits in each leaf of a tree, plus a share of the additive fit."""

    tree: Fork | int
    leaves: list[LocalFit]
    additive: AdditiveFit | None = None
    additive_share: float = 0.0


@dataclass(frozen=True, eq=False)
class AdaptiveModel:
    """A fitted model. ``points`` are the training rows, encoded and weighted."""

    encoding: Encoding
    weights: Floats
    points: Floats
    blend: Blend
    class_shares: Array
    power: float

    def probabilities(self, table: Array) -> Array:
        result = np.empty((len(table), len(self.class_shares)))
        width = max(len(self.weights) + len(self.class_shares), 256)
        for rows in block_slices(len(table), width, _QUERY_VALUES):
            result[rows] = probabilities(self._scores(table[rows]), self.power)
        return result

    def _scores(self, table: Array) -> Array:
        E = self.encoding(table)
        Z = weigh(E, self.weights)
        scores = np.tile(self.class_shares, (len(table), 1))
        if self.blend.additive is not None:
            scores += self.blend.additive_share * self.blend.additive.scores(table, E)
        for number, rows in route(self.blend.tree, Z, np.arange(len(Z))):
            scores[rows] += self._local_scores(self.blend.leaves[number], Z[rows])
        return scores

    def _local_scores(self, leaf: LocalFit, Z: Floats) -> Array:
        points = self.points[leaf.rows].astype(np.float64)
        scores = np.zeros((len(Z), len(self.class_shares)))
        for rows in block_slices(len(Z), len(points)):
            r = distances(Z[rows], points)
            for kernel, alpha in leaf.alphas:
                scores[rows] += kernel(r) @ alpha
        return scores


class AdaptiveFit(NamedTuple):
    """A model, and its leave-one-out probabilities for the ``judged`` training rows."""

    model: AdaptiveModel
    judged: Rows
    left_out: Array


def fit_adaptive(
    features: FeatureMap, table: Array, codes: Rows, dtype: DTypeLike = np.float32
) -> AdaptiveFit:
    """Return the fitted model. ``codes`` numbers each row's class from 0, without gaps."""
    encoding, E = encode(features, table, dtype)
    class_shares = np.bincount(codes) / len(codes)
    Y = (np.eye(len(class_shares)) - class_shares).astype(dtype)[codes]

    sample = stratified_sample(codes, SAMPLE_ROWS)
    pilot = learn_column_weights(E[sample], Y[sample])
    fits = [pilot.fit]
    fits += [fit_kernel(pilot.pairs, kernel, Y[sample], len(sample)) for kernel in KERNELS[1:]]
    shares = stack(np.array([fit.residuals for fit in fits]))
    Z = weigh(E, pilot.weights)

    if len(sample) == len(codes):
        alphas = np.array([fit.alpha for fit in fits])
        blend = Blend(0, [_local_fit(sample, list(KERNELS), alphas * shares[:, None, None])])
        judged, residuals = sample, np.tensordot(shares, [fit.residuals for fit in fits], axes=1)
    else:
        importance = pilot.weights**2 * E[sample].var(axis=0)
        design = Design.learn(
            table, features.sigmoids.columns, features.sigmoids.median, importance
        )
        additive, R = fit_additive(design, table, E, Y)
        kernels = [KERNELS[at] for at in np.flatnonzero(shares >= _SHARE_TO_GO_ON)]
        judged = stratified_sample(codes, JUDGED_ROWS)
        blend, residuals = _blend_local_fits(Z, Y, additive, R, kernels, judged)

    left_out = class_shares + Y[judged] - residuals
    power = choose_power(left_out, codes[judged])
    model = AdaptiveModel(encoding, pilot.weights, Z, blend, class_shares, power)
    return AdaptiveFit(model, judged, probabilities(left_out, power))


def stratified_sample(codes: Rows, size: int) -> Rows:
    """Return a fixed sample of at most ``size`` rows, sorted, with each class in proportion."""
    if len(codes) <= size:
        return np.arange(len(codes))
    shuffled = np.random.RandomState(0).permutation(len(codes))
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    return np.sort(by_class[(2 * np.arange(size) + 1) * len(codes) // (2 * size)])


def _blend_local_fits(
    Z: Floats, Y: Floats, additive: AdditiveFit, R: Floats, kernels: list[Kernel], judged: Rows
) -> tuple[Blend, Array]:
    """Return the blend for a large table, and its leave-one-out residuals on the ``judged`` rows.

    Its members are each kernel's fit of Y, the additive fit plus each kernel's fit of that one's
    residuals R, and the additive fit alone.
    """
    tree, leaves = grow_tree(Z)
    n_classes, n_kernels = Y.shape[1], len(kernels)
    targets = np.hstack([Y, R])
    is_judged = np.zeros(len(Z), dtype=bool)
    is_judged[judged] = True
    left_out = np.empty((n_kernels, len(judged), 2 * n_classes), Z.dtype)
    fitted = []
    for leaf in leaves:
        rows, last = _judged_last(leaf, is_judged)
        pairs = PairDistances(Z[rows])
        fits = [fit_kernel(pairs, kernel, targets[rows], len(last)) for kernel in kernels]
        left_out[:, np.searchsorted(judged, last)] = [fit.residuals for fit in fits]
        fitted.append((rows, np.array([fit.alpha for fit in fits])))

    candidates = np.concatenate([*np.split(left_out, 2, axis=2), [R[judged]]])
    shares = stack(candidates)
    of_Y, of_R = shares[:-1].reshape(2, n_kernels, 1, 1)
    local_fits = [
        _local_fit(rows, kernels, of_Y * alphas[..., :n_classes] + of_R * alphas[..., n_classes:])
        for rows, alphas in fitted
    ]
    blend = Blend(tree, local_fits, additive, float(shares[n_kernels:].sum()))
    return blend, np.tensordot(shares, candidates, axes=1)


def _judged_last(leaf: Leaf, is_judged: NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """Return a leaf's rows with its judged ones last, as ``fit_kernel`` needs, and those rows."""
    last = leaf.own[is_judged[leaf.own]]
    return np.concatenate([leaf.borrowed, leaf.own[~is_judged[leaf.own]], last]), last


def _local_fit(rows: Rows, kernels: list[Kernel], alphas: Floats) -> LocalFit:
    return LocalFit(
        rows, [(k, alpha) for k, alpha in zip(kernels, alphas, strict=True) if alpha.any()]
    )
