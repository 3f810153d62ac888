"""What a cell will cost, and how to divide it between workers."""

from functools import cached_property
from itertools import groupby, pairwise
from math import ceil, sqrt

import numpy as np
from sklearn.base import clone

from rsclf.data.problem import Problem
from rsclf.estimators.abilities import EstimatesCost, ScoresFolds, can
from rsclf.estimators.base import Footprint
from rsclf.estimators.selection import Candidate, candidate_families
from rsclf.evaluation.task import Task
from rsclf.execution.speed import FLOPS_PER_SECOND
from rsclf.methods.catalogue import Shape
from rsclf.methods.encoder import Codable, coded_width
from rsclf.methods.pipeline import Setup
from rsclf.numerics.scaling import learn_scaling
from rsclf.planning.splits import inner_fold_count

_SECONDS_PER_PART = 2.0
_MOST_PARTS = 50
# The speed of someone else's classifier is unknown, so it is always divided.
_PARTS_IF_UNKNOWN = 10


def _unknown_seconds(table: Shape) -> float:
    return 0.005 + 1e-6 * table.rows * (table.width + 10) * sqrt(table.outputs)


def _preparing_seconds(setup: Setup, table: Shape) -> float:
    if not setup.preprocessing.is_learnt:
        return 0.002
    return 0.012 + 1e-4 * table.columns + 6e-8 * table.rows * table.width


class CostModel:
    """For one data set."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        sizes = [len(list(same)) for _, same in groupby(split.repeat for split in problem.splits)]
        self._repeat_starts = [0, *np.cumsum(sizes).tolist()]
        self._folds = sizes[0]

    def cost(self, setup: Setup, slots: int) -> tuple[Footprint, list[Task]]:
        """Return the cell's size, and its tasks."""
        estimator = setup.estimator
        nested = estimator._nested_parameter if can(estimator, ScoresFolds) else None
        families = candidate_families(setup.candidates, nested)
        # Candidates are in order of preference, so the last of a family has the highest order.
        footprints = [self._footprint(setup, setup.candidates[one[-1]]) for one in families]
        whole = self._whole_cell(setup, footprints)
        tasks = []
        for members, footprint in zip(families, footprints, strict=True):
            seconds = self._seconds(setup, footprint)
            if can(setup.estimator, EstimatesCost):
                n_parts = self._parts(setup, seconds)
            else:
                n_parts = ceil(max(_PARTS_IF_UNKNOWN, 2 * slots) / len(families))
            for splits in self._divide(n_parts, whole_repeats=self._tunes_on_siblings(setup)):
                share = len(splits) / len(self._problem.splits)
                tasks.append(Task(setup, splits, tuple(members), seconds * share, whole.bytes))
        return whole, tasks

    @cached_property
    def _codable(self) -> Codable:
        return Codable.of_problem(self._problem)

    @cached_property
    def _coded_width(self) -> int:
        return coded_width(self._problem)

    @cached_property
    def _share_learning_apart(self) -> float:
        """The share of folds that learn a coding or scaling of their own, from a few of them."""
        sample = self._problem.splits[: min(self._folds, 10)]
        values = self._problem.values
        if not self._problem.is_numbers:
            values = np.nan_to_num(values[:, self._problem.numeric])
        learnt = {
            (self._codable.learn(split.train), learn_scaling("minmax", values, split.train).key)
            for split in sample
        }
        return (len(learnt) - 1) / max(len(sample) - 1, 1)

    def _width(self, setup: Setup) -> int:
        return self._coded_width if setup.preprocessing.is_learnt else len(self._problem.columns)

    def _tunes_on_siblings(self, setup: Setup) -> bool:
        has_siblings = self._folds > 2 and not self._problem.is_forward
        return len(setup.candidates) > 1 and has_siblings and setup.inner_folds is None

    def _can_share(self, setup: Setup) -> bool:
        has_folds = self._folds > 1 and not self._problem.is_forward
        return has_folds and can(setup.estimator, ScoresFolds)

    def _unshared(self, setup: Setup) -> float:
        """The share of the fits that are made on their own."""
        if not self._can_share(setup):
            return 1.0
        learns = setup.preprocessing.is_learnt or setup.estimator.scaling
        return self._share_learning_apart if learns else 0.0

    def _footprint(self, setup: Setup, candidate: Candidate) -> Footprint:
        problem, width = self._problem, self._width(setup)
        rows = len(problem.codes) if self._can_share(setup) else problem.splits[-1].n_train
        if can(setup.estimator, EstimatesCost):
            model: EstimatesCost = clone(setup.estimator).set_params(**candidate)
            return model._footprint(rows, width, len(problem.classes))
        n_classes = len(problem.classes)
        shape = Shape(rows, len(problem.columns), width, n_classes if n_classes > 2 else 1)
        measured = setup.entry.seconds if setup.entry else None
        seconds = (measured or _unknown_seconds)(shape) + _preparing_seconds(setup, shape)
        flops = FLOPS_PER_SECOND * seconds
        subject = f"A table of {rows:,} rows and {width:,} coded columns"
        return Footprint(None, subject, 8.0 * rows * width, flops, 0.0, flops)

    def _whole_cell(self, setup: Setup, footprints: list[Footprint]) -> Footprint:
        problem = self._problem
        largest = max(footprints, key=lambda footprint: footprint.bytes)
        copies = 0 if problem.is_numbers and can(setup.estimator, ScoresFolds) else 2
        values = len(problem.codes) * (copies * self._width(setup) + 4 * len(problem.classes))
        is_one_size = len({one.terms for one in footprints}) == 1 and "order" not in setup.grid
        terms = largest.terms if is_one_size and (largest.terms or 0) <= 2**53 else None
        return largest._replace(terms=terms, bytes=largest.bytes + 8.0 * values)

    def _seconds(self, setup: Setup, footprint: Footprint) -> float:
        fits = len(self._problem.splits)
        if self._tunes_on_siblings(setup):
            fits = ceil(fits * (self._folds + 1) / 2)
        elif len(setup.candidates) > 1:
            fits *= 1 + inner_fold_count(self._problem, setup.inner_folds)
        unshared = self._unshared(setup)
        shared = footprint.shared_flops + fits * footprint.fold_flops
        flops = unshared * fits * footprint.fit_flops + (1 - unshared) * shared
        return min(flops / FLOPS_PER_SECOND, 1e9)

    def _parts(self, setup: Setup, seconds: float) -> int:
        """The same on any machine: which folds share a factorisation can change the last bits."""
        if self._unshared(setup) <= 0.7:
            return 1
        return min(ceil(seconds / _SECONDS_PER_PART), _MOST_PARTS)

    def _divide(self, n_parts: int, *, whole_repeats: bool) -> list[range]:
        starts = self._repeat_starts if whole_repeats else range(len(self._problem.splits) + 1)
        units = len(starts) - 1
        n_parts = max(min(n_parts, units), 1)
        bounds = [starts[units * part // n_parts] for part in range(n_parts + 1)]
        return [range(start, stop) for start, stop in pairwise(bounds)]
