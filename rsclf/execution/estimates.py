"""Estimating a result's time and memory, dividing it into tasks, and leaving out what is too big.

The estimates follow from the shape of a table, never from a clock or from this machine's memory.
Our own estimators count their arithmetic, and other methods have a formula in the catalogue. Only
``slowness`` measures anything, and it changes no more than the times that are shown.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil, sqrt
from time import perf_counter

import joblib
import numpy as np
from sklearn.base import clone

from rsclf.data.problem import Problem
from rsclf.errors import InputError
from rsclf.estimators.abilities import EstimatesCost, ReadsTables, ScoresFolds, can
from rsclf.estimators.base import Footprint, count_outputs
from rsclf.estimators.selection import Candidate, candidate_families
from rsclf.evaluation.task import Task
from rsclf.methods.catalogue import Shape
from rsclf.methods.encoder import Codable, coded_width, is_better_sparse
from rsclf.methods.expansion import expanded_outline
from rsclf.methods.pipeline import MethodSetup
from rsclf.methods.text_scores import TextCost
from rsclf.numerics.scaling import learn_scaling
from rsclf.planning.method_list import select_control
from rsclf.planning.plan import Plan
from rsclf.planning.splits import inner_fold_count
from rsclf.support.memory import format_bytes
from rsclf.support.split import Split
from rsclf.support.text import duration, printable
from rsclf.support.threads import blas_threads

log = logging.getLogger(__name__)

# The speed of the machine that all the estimates assume.
FLOPS_PER_SECOND = 4e10
# The matrix products that measure this machine's speed: their size, and how many are timed.
_SIZE, _ROUNDS = 700, 3

# What one method may take under skip_costly. A large table is allowed more, so that methods whose
# cost grows in proportion to it still run.
_SECONDS, _SECONDS_PER_ROW = 100, 1e-3
_BYTES, _BYTES_PER_VALUE = 1.5e9, 200

# A long result is divided into tasks of about this many seconds, up to this many tasks.
_SECONDS_PER_PART = 2.0
_MOST_PARTS = 50
# A classifier whose speed is unknown, or varies with the data, is always divided.
_PARTS_IF_UNKNOWN = 10


def _unknown_seconds(table: Shape) -> float:
    """Return a guess at one fit of a classifier that rsclf knows nothing about."""
    return 0.005 + 1e-6 * table.rows * (table.width + 10) * sqrt(table.outputs)


def _preparing_seconds(setup: MethodSetup, table: Shape) -> float:
    """Return the time that preprocessing adds to one fit."""
    if not setup.preprocessing.is_learnt:
        return 0.002
    return 0.012 + 1e-4 * table.columns + 6e-8 * table.rows * table.width


class CostModel:
    """Estimates the time and memory of any method on one data set, with its splits."""

    def __init__(self, problem: Problem) -> None:
        self._problem = expanded_outline(problem) if problem.text_and_dates else problem
        self._text, self.shape = TextCost.of(problem), problem.values.shape
        sizes = [len(list(same)) for _, same in groupby(split.repeat for split in problem.splits)]
        self._repeat_starts = [0, *np.cumsum(sizes).tolist()]
        self._folds = sizes[0]

    def cost(self, setup: MethodSetup, slots: int) -> tuple[Footprint, list[Task]]:
        """Return the footprint of a whole result, and the tasks that it is divided into."""
        estimator = setup.estimator
        nested = estimator._nested_parameter if can(estimator, ScoresFolds) else None
        families = candidate_families(setup.candidates, nested)
        # A family costs as much as its highest order.
        members_of = ([setup.candidates[at] for at in one] for one in families)
        largest = (max(each, key=lambda one: one.get(nested or "", 0)) for each in members_of)
        footprints = [self._footprint(setup, candidate) for candidate in largest]
        whole = self._whole_result(setup, footprints)
        tasks = []
        for members, footprint in zip(families, footprints, strict=True):
            seconds = self._seconds(setup, footprint) + self._tuning_text(setup) / len(families)
            if can(setup.estimator, EstimatesCost):
                n_parts = self._parts(setup, seconds)
            else:
                n_parts = ceil(max(_PARTS_IF_UNKNOWN, 2 * slots) / len(families))
            for splits in self._divide(n_parts, whole_repeats=self._tunes_on_siblings(setup)):
                share = len(splits) / len(self._problem.splits)
                tasks.append(Task(setup, splits, tuple(members), seconds * share, whole.bytes))
        return whole, tasks

    @property
    def shared_seconds(self) -> float:
        """The time to learn the text of every split, which is spent once for all the methods."""
        return self._text.counting + self._text.learning * len(self._problem.splits)

    @property
    def shared_bytes(self) -> float:
        """The memory for the text, which leaving out a method would not save."""
        return self._text.bytes

    def _tuning_text(self, setup: MethodSetup) -> float:
        """Return the time to learn the text of a method's inner fits, for all its candidates."""
        inner_fits = self._fits(setup) - len(self._problem.splits)
        return self._text.learning * inner_fits if setup.preprocessing.is_learnt else 0.0

    @cached_property
    def _codable(self) -> Codable:
        return Codable.of_problem(self._problem)

    @cached_property
    def _coded_width(self) -> int:
        return coded_width(self._problem)

    @cached_property
    def _share_learning_apart(self) -> float:
        """The share of folds whose encoding or scaling differs from the others', in a sample."""
        sample = self._problem.splits[: min(self._folds, 10)]
        values = self._problem.values
        if not self._problem.is_numbers:
            values = np.nan_to_num(values[:, self._problem.numeric])
        learnt = {
            (self._codable.learn(split.train), learn_scaling("minmax", values, split.train).key)
            for split in sample
        }
        return (len(learnt) - 1) / max(len(sample) - 1, 1)

    def _width(self, setup: MethodSetup) -> int:
        """Return the columns that a method computes with."""
        columns, rows = len(self._problem.columns), self._problem.splits[-1].n_train
        if not setup.preprocessing.is_learnt:
            return columns
        takes_sparse = setup.entry is not None and setup.entry.takes_sparse
        if takes_sparse and is_better_sparse(rows, columns, self._coded_width):
            return 2 * columns  # A stored value needs its position too.
        return self._coded_width

    def _tunes_on_siblings(self, setup: MethodSetup) -> bool:
        """Return whether a grid is tuned on the other folds of the same repeat."""
        has_siblings = self._folds > 2 and not self._problem.is_forward
        return len(setup.candidates) > 1 and has_siblings and setup.inner_folds is None

    def _can_share(self, setup: MethodSetup) -> bool:
        """Return whether the folds can share one factorisation, in place of a fit for each."""
        has_folds = self._folds > 1 and not self._problem.is_forward
        return has_folds and can(setup.estimator, ScoresFolds) and not self._text.learning

    def _unshared(self, setup: MethodSetup) -> float:
        """Return the share of the fits that have to be made on their own."""
        if not self._can_share(setup):
            return 1.0
        learns = setup.preprocessing.is_learnt or setup.estimator.scaling
        return self._share_learning_apart if learns else 0.0

    def _footprint(self, setup: MethodSetup, candidate: Candidate) -> Footprint:
        """Return the cost of one candidate of the grid."""
        problem, width = self._problem, self._width(setup)
        rows = len(problem.codes) if self._can_share(setup) else problem.splits[-1].n_train
        if can(setup.estimator, EstimatesCost):
            model: EstimatesCost = clone(setup.estimator).set_params(**candidate)
            return model._footprint(rows, width, len(problem.classes))
        n_classes = len(problem.classes)
        if can(setup.estimator, ReadsTables):
            return setup.estimator._table_footprint(rows, len(problem.columns), width, n_classes)
        shape = Shape(rows, len(problem.columns), width, count_outputs(n_classes))
        measured = setup.entry.seconds if setup.entry else None
        seconds = (measured or _unknown_seconds)(shape) + _preparing_seconds(setup, shape)
        flops = FLOPS_PER_SECOND * seconds
        subject = f"A table of {rows:,} rows and {width:,} coded columns"
        return Footprint(None, subject, 8.0 * rows * width, flops, 0.0, flops)

    def _whole_result(self, setup: MethodSetup, footprints: list[Footprint]) -> Footprint:
        """Return the largest candidate's footprint, with the memory for copies of the data."""
        problem = self._problem
        largest = max(footprints, key=lambda footprint: footprint.bytes)
        copies = 0 if problem.is_numbers and can(setup.estimator, ScoresFolds) else 2
        values = len(problem.codes) * (copies * self._width(setup) + 4 * len(problem.classes))
        is_one_size = len({one.terms for one in footprints}) == 1 and "order" not in setup.grid
        terms = largest.terms if is_one_size and (largest.terms or 0) <= 2**53 else None
        return largest._replace(terms=terms, bytes=largest.bytes + 8.0 * values + self._text.bytes)

    def _fits(self, setup: MethodSetup) -> int:
        """Return how many times each candidate is fitted, on all the splits and in tuning."""
        fits = len(self._problem.splits)
        if self._tunes_on_siblings(setup):
            fits = ceil(fits * (self._folds + 1) / 2)
        elif len(setup.candidates) > 1:
            fits *= 1 + inner_fold_count(self._problem, setup.inner_folds)
        return fits

    def _seconds(self, setup: MethodSetup, footprint: Footprint) -> float:
        """Return the time of one family of candidates on all the splits, with its tuning."""
        fits, unshared = self._fits(setup), self._unshared(setup)
        shared = footprint.shared_flops + fits * footprint.fold_flops
        flops = unshared * fits * footprint.fit_flops + (1 - unshared) * shared
        return min(flops / FLOPS_PER_SECOND, 1e9)

    def _parts(self, setup: MethodSetup, seconds: float) -> int:
        """Return how many tasks to make of one family of candidates.

        The number is the same on any machine, because the choice of the folds that share a
        factorisation can change the last bits of a result.
        """
        if self._unshared(setup) <= 0.7:
            return 1
        return min(ceil(seconds / _SECONDS_PER_PART), _MOST_PARTS)

    def _divide(self, n_parts: int, *, whole_repeats: bool) -> list[range]:
        """Return the splits' positions in up to ``n_parts`` ranges of about the same length."""
        starts = self._repeat_starts if whole_repeats else range(len(self._problem.splits) + 1)
        units = len(starts) - 1
        n_parts = max(min(n_parts, units), 1)
        bounds = [starts[units * part // n_parts] for part in range(n_parts + 1)]
        return [range(start, stop) for start, stop in pairwise(bounds)]


def within_budget(plan: Plan) -> Plan:
    """Return the plan without the results that would cost too much, which its records then name."""
    models = {problem: CostModel(problem) for problem in plan.problems.values()}
    reasons = {
        result: _over_budget(result.setup, models[result.problem]) if result.setup else ""
        for result in plan.results
    }
    records = []
    for record in plan.datasets:
        results = [
            result for result in plan.results if result.dataset is record and reasons[result]
        ]
        for result in results:
            advice = f"{reasons[result]} To run it anyway, name it with -m."
            log.info("%s: Left out %s. %s", printable(record.name), result.method.label, advice)
        left_out = {result.method.label: reasons[result] for result in results}
        records.append(record.model_copy(update={"left_out_methods": left_out}))
    results = [result for result in plan.results if not reasons[result]]
    if bare := [
        one.name
        for one in records
        if one.left_out_methods and not any(c.dataset.name == one.name for c in results)
    ]:
        raise InputError(
            f"skip_costly leaves no method to run on {printable(bare[0])}.\n"
            "Add a quicker method, or name one with -m."
        )
    methods = [
        method for method in plan.methods if any(result.method is method for result in results)
    ]
    control = select_control(plan.request, methods)
    return replace(plan, datasets=records, methods=methods, control=control, results=results)


def _over_budget(setup: MethodSetup, model: CostModel) -> str:
    """Return the reason that a method would cost too much, or an empty string if it may run."""
    footprint, tasks = model.cost(setup, slots=1)
    seconds, (rows, columns) = sum(task.seconds for task in tasks), model.shape
    if seconds > max(_SECONDS, _SECONDS_PER_ROW * rows):
        return f"On a table of this shape it would compute for about {duration(seconds)}."
    if footprint.bytes - model.shared_bytes > max(_BYTES, _BYTES_PER_VALUE * rows * columns):
        return f"On a table of this shape it would need about {format_bytes(footprint.bytes)}."
    return ""


def why_not_on_all_rows(problem: Problem, setup: MethodSetup) -> str:
    """Return the reason that one fit on a whole table would cost too much, or an empty string."""
    rows = len(problem.codes)
    everything = Split(rows, (np.empty(0, np.int64),))
    return _over_budget(setup, CostModel(replace(problem, splits=[everything])))


def slowness(slots: int) -> float:
    """Return how many times slower this machine is than the estimates assume.

    Matrix products are timed on all the slots at once, since virtual cores may share a real one.
    The answer is never below 1, because wider vector units do nothing for trees or for Python.
    """
    threads, matrix = min(slots, joblib.cpu_count()), np.ones((_SIZE, _SIZE))
    rounds = []
    with blas_threads(1), ThreadPoolExecutor(threads) as pool:
        for _ in range(_ROUNDS):
            start = perf_counter()
            list(pool.map(lambda _: (matrix @ matrix)[0, 0], range(threads)))
            rounds.append(perf_counter() - start)
    return max(min(rounds) * FLOPS_PER_SECOND / (2 * _SIZE**3), 1.0)
