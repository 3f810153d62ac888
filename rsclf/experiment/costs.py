"""What a cell will cost, and how to divide it between workers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil

import numpy as np
from sklearn.base import clone

from rsclf.estimators.base import Footprint
from rsclf.experiment.methods import Setup, is_ours
from rsclf.experiment.predictors import has_shortcut
from rsclf.experiment.preprocessing import Coder, coded_width
from rsclf.experiment.problem import Problem
from rsclf.numerics.scaling import learn_scaling

_FLOPS_PER_SECOND = 4e10
_SECONDS_PER_PART = 2.0
_MOST_PARTS = 50
# The speed of someone else's classifier is unknown, so it is always divided.
_PARTS_IF_UNKNOWN = 10


@dataclass(frozen=True)
class Share:
    """The splits and candidates of one task, and a guess at its time."""

    splits: range
    candidates: tuple[int, ...]
    seconds: float


@dataclass(frozen=True)
class Cost:
    terms: int | None
    subject: str
    bytes: float
    shares: list[Share]


class CostModel:
    """For one data set."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        sizes = [len(list(same)) for _, same in groupby(split.repeat for split in problem.splits)]
        self._repeat_starts = [0, *np.cumsum(sizes).tolist()]
        self._folds = sizes[0]

    @cached_property
    def _coder(self) -> Coder:
        return Coder(self._problem)

    @cached_property
    def _coded_width(self) -> int:
        return coded_width(self._problem)

    @cached_property
    def _unshared(self) -> float:
        """The share of folds that learn a coding or scaling of their own, from a few of them."""
        sample = [split.train for split in self._problem.splits[: min(self._folds, 10)]]
        values = self._problem.values
        if not self._coder.changes_nothing:
            values = np.nan_to_num(values[:, self._problem.numeric])
        learnt = {(self._coder.learn(r), learn_scaling("minmax", values, r).key) for r in sample}
        return (len(learnt) - 1) / max(len(sample) - 1, 1)

    def cost(self, setup: Setup, slots: int) -> Cost:
        problem, candidates = self._problem, setup.candidates
        learns = setup.preprocessing == "train"
        width = self._coded_width if learns else len(problem.columns)
        fits = len(problem.splits)
        if len(candidates) > 1:
            fits = ceil(fits * ((self._folds + 1) / 2 if self._folds > 2 else 11))
        can_share = has_shortcut(setup.estimator) and self._folds > 1
        n_rows = len(problem.codes) if can_share else problem.splits[0].n_train
        unshared = 1.0
        if can_share:
            unshared = self._unshared if learns or setup.estimator.scaling else 0.0

        families = _families(setup)
        footprints = [self._footprint(setup, members, n_rows, width) for members in families]
        shares = []
        for members, footprint in zip(families, footprints, strict=True):
            shared = footprint.shared_flops + fits * footprint.fold_flops
            flops = unshared * fits * footprint.fit_flops + (1 - unshared) * shared
            seconds = min(flops / _FLOPS_PER_SECOND, 1e9)
            # Our own methods are divided the same way on any machine: which folds share a
            # factorisation can change the last bits of a score.
            n_parts = min(ceil(seconds / _SECONDS_PER_PART), _MOST_PARTS) if unshared > 0.7 else 1
            if not is_ours(setup.estimator):
                n_parts = ceil(max(_PARTS_IF_UNKNOWN, 2 * slots) / len(families))
            for splits in self._divide(n_parts, whole_repeats=len(candidates) > 1):
                shares.append(Share(splits, members, seconds * len(splits) / len(problem.splits)))
        largest = max(footprints, key=lambda footprint: footprint.bytes)
        copies = 0 if self._coder.changes_nothing and has_shortcut(setup.estimator) else 2
        size = largest.bytes + 8.0 * len(problem.codes) * (
            copies * width + 4 * len(problem.classes)
        )
        terms = largest.terms if len({one.terms for one in footprints}) == 1 else None
        if "order" in setup.grid or (terms or 0) > 2**53:
            terms = None
        return Cost(terms, largest.subject, size, shares)

    def _footprint(
        self, setup: Setup, members: tuple[int, ...], rows: int, width: int
    ) -> Footprint:
        n_classes = len(self._problem.classes)
        if not is_ours(setup.estimator):
            flops = _FLOPS_PER_SECOND * (0.01 + 1e-6 * rows * (width + 10) * n_classes**0.5)
            subject = f"A table of {rows:,} rows and {width:,} coded columns"
            return Footprint(None, subject, 8.0 * rows * width, flops, 0.0, flops)
        # Candidates are in order of preference, so the last of a family has the highest order.
        model = clone(setup.estimator).set_params(**setup.candidates[members[-1]])
        footprint: Footprint = model._footprint(rows, width, n_classes)
        return footprint

    def _divide(self, n_parts: int, *, whole_repeats: bool) -> list[range]:
        starts = self._repeat_starts if whole_repeats else range(len(self._problem.splits) + 1)
        units = len(starts) - 1
        n_parts = max(min(n_parts, units), 1)
        bounds = [starts[units * part // n_parts] for part in range(n_parts + 1)]
        return [range(start, stop) for start, stop in pairwise(bounds)]


def _families(setup: Setup) -> list[tuple[int, ...]]:
    """Group the candidates that one factorisation serves."""
    nested = setup.estimator._nested_parameter if has_shortcut(setup.estimator) else None
    families: dict[str, list[int]] = {}
    for at, candidate in enumerate(setup.candidates):
        others = [item for item in candidate.items() if item[0] != nested]
        families.setdefault(repr(others) if nested else str(at), []).append(at)
    return [tuple(members) for members in families.values()]
