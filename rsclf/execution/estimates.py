"""Dividing a result into tasks by its estimated cost, and leaving out what would cost too much."""

import logging
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.estimators.base import ScoringClassifier, count_outputs
from rsclf.estimators.costs import Cost, Shape, cost_of, describe_fit, text_cost
from rsclf.estimators.fold_scoring import has_shortcut
from rsclf.estimators.selection import candidate_families
from rsclf.evaluation.task import Task
from rsclf.methods.encoder import Codable, coded_width, is_better_sparse
from rsclf.methods.expansion import expanded_outline
from rsclf.methods.method import Method
from rsclf.metrics import METRICS, OutputKind
from rsclf.numerics.scaling import learn_scaling
from rsclf.planning.method_list import select_control
from rsclf.planning.plan import Plan
from rsclf.planning.splits import inner_fold_count
from rsclf.support.folds import rows_of
from rsclf.support.memory import format_bytes
from rsclf.support.split import Split
from rsclf.support.text import duration, printable

log = logging.getLogger(__name__)

# What one method may take under skip_costly. A large table is allowed more, so that methods whose
# cost grows in proportion to it still run.
_SECONDS, _SECONDS_PER_ROW = 100, 1e-3
_BYTES, _BYTES_PER_VALUE = 1.5e9, 200

# A long result is divided into tasks of about this many seconds, up to this many tasks.
_SECONDS_PER_PART, _MOST_PARTS = 2.0, 50
# A classifier whose speed varies with the data is always divided, into this many.
_PARTS_OF_FITS = 10
# Folds that share a factorisation cost about this many fits, and this share of one for each fold.
_FITS_TO_SHARE, _SHARE_OF_A_FIT = 3, 0.03


class Estimates:
    """The tasks of any method on one data set, each with its estimated time and memory."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = expanded_outline(dataset) if dataset.text_and_dates else dataset
        n_rows, n_outputs = len(dataset.y), count_outputs(len(dataset.classes))
        texts = [text_cost(n_rows, sum(map(len, one.levels)), n_outputs) for one in dataset.texts]
        # The methods share the text's work on each split, so leaving one out would not save it.
        self._text = Cost(sum(one.seconds for one in texts), sum(one.bytes for one in texts))
        sizes = [len(list(same)) for _, same in groupby(split.repeat for split in dataset.splits)]
        self._repeat_starts = [0, *np.cumsum(sizes).tolist()]
        self._has_folds = sizes[0] > 1 and not dataset.in_time_order
        self._folds = sizes[0]

    def tasks(self, method: Method, slots: int = 1) -> list[Task]:
        """Return a method's tasks: some splits for each family of candidates that share a fit."""
        estimator, n_splits = method.estimator, len(self._dataset.splits)
        nested = estimator._nested_parameter if has_shortcut(estimator) else None
        families = candidate_families(method.candidates, nested)
        fits, unshared, shape = self._fits(method), self._unshared(method), self._shape(method)
        plain_fits = unshared * fits + (1 - unshared) * (_FITS_TO_SHARE + _SHARE_OF_A_FIT * fits)
        is_ours = isinstance(estimator, ScoringClassifier)
        tasks = []
        for members in families:
            # A family costs as much as its highest order.
            largest = max(
                (method.candidates[at] for at in members), key=lambda c: c.get(nested or "", 0)
            )
            fit = cost_of(method.estimator_with(largest) if is_ours else estimator, shape)
            seconds = plain_fits * (
                fit.seconds + (0 if is_ours else self._preparing(method, shape))
            )
            if method.preprocessing.is_learnt:
                seconds += self._text.seconds * (fits - n_splits) / len(families)
            if not is_ours:
                n_parts = ceil(max(_PARTS_OF_FITS, 2 * slots) / len(families))
            elif unshared > 0.7:
                # The same on any machine: which folds share their work can change the last bits.
                n_parts = ceil(min(seconds / _SECONDS_PER_PART, _MOST_PARTS))
            else:
                n_parts = 1
            size = fit.bytes + self._bytes_of_data(method) + self._text.bytes
            for splits in self._divide(n_parts, whole_repeats=self._tunes_on_siblings(method)):
                share = min(seconds, 1e9) * len(splits) / n_splits
                tasks.append(Task(method, splits, tuple(members), share, size))
        return tasks

    def subject(self, task: Task) -> str:
        """Return the subject of a sentence on what a task would need."""
        estimator = task.method.estimator_with(task.method.candidates[task.candidates[-1]])
        return describe_fit(estimator, self._shape(task.method))

    def why_too_costly(self, method: Method) -> str:
        """Return the reason that a method is over the budget, or an empty string if it is not."""
        tasks, (rows, columns) = self.tasks(method), self._dataset.X.shape
        seconds, size = sum(task.seconds for task in tasks), max(task.bytes for task in tasks)
        if seconds > max(_SECONDS, _SECONDS_PER_ROW * rows):
            return f"On a table of this shape it would compute for about {duration(seconds)}."
        if size - self._text.bytes > max(_BYTES, _BYTES_PER_VALUE * rows * columns):
            return f"On a table of this shape it would need about {format_bytes(size)}."
        return ""

    def width(self, method: Method) -> int:
        """Return the columns that a method computes with."""
        columns, rows = len(self._dataset.kinds), self._dataset.splits[-1].n_train
        if not method.preprocessing.is_learnt:
            return columns
        takes_sparse = method.entry is not None and method.entry.takes_sparse
        if takes_sparse and is_better_sparse(rows, columns, self._coded_width):
            return 2 * columns  # A stored value needs its position too.
        return self._coded_width

    @cached_property
    def _coded_width(self) -> int:
        return coded_width(self._dataset)

    def _shape(self, method: Method) -> Shape:
        dataset = self._dataset
        rows = len(dataset.y) if self._can_share(method) else dataset.splits[-1].n_train
        if method.train_size:
            rows = rows_of(method.train_size, len(dataset.y))
        return Shape(rows, dataset.X.shape[1], self.width(method), len(dataset.classes))

    def _preparing(self, method: Method, table: Shape) -> float:
        """Return the seconds that preprocessing adds to one fit."""
        if not method.preprocessing.encodes:
            return 0.002
        return 0.012 + 1e-4 * table.columns + 6e-8 * table.rows * table.width

    def _bytes_of_data(self, method: Method) -> float:
        """Return the memory for a fit's copies of the data, and for its scores."""
        dataset = self._dataset
        copies = 0 if dataset.is_numbers and has_shortcut(method.estimator) else 2
        width = dataset.X.shape[1] if not method.preprocessing.encodes else self.width(method)
        return 8.0 * len(dataset.y) * (copies * width + 4 * len(dataset.classes))

    def _tunes_on_siblings(self, method: Method) -> bool:
        """Return whether a grid is tuned on the other folds of the same repeat."""
        has_siblings = self._has_folds and self._folds > 2 and not method.train_size
        return len(method.candidates) > 1 and has_siblings and method.inner_folds is None

    def _fits(self, method: Method) -> int:
        """Return how many times each candidate is fitted, on all the splits and in tuning."""
        fits = len(self._dataset.splits)
        if self._tunes_on_siblings(method):
            fits = ceil(fits * (self._folds + 1) / 2)
        elif len(method.candidates) > 1:
            fits *= 1 + inner_fold_count(self._dataset, method.inner_folds)
        return fits

    def _can_share(self, method: Method) -> bool:
        """Return whether the folds can share one factorisation, in place of a fit for each."""
        is_alike = self._has_folds and not (self._text.seconds or method.train_size)
        return is_alike and has_shortcut(method.estimator)

    def _unshared(self, method: Method) -> float:
        """Return the share of the fits that have to be made on their own."""
        if not self._can_share(method):
            return 1.0
        learns = method.preprocessing.is_learnt or method.estimator.scaling
        return self._share_learning_apart if learns else 0.0

    @cached_property
    def _share_learning_apart(self) -> float:
        """The share of folds whose encoding or scaling differs from the others', in a sample."""
        sample = self._dataset.splits[: min(self._folds, 10)]
        values, table = self._dataset.values, Codable.of_dataset(self._dataset)
        if not self._dataset.is_numbers:
            values = np.nan_to_num(values[:, self._dataset.numeric])
        learnt = {
            (table.learn(split.train), learn_scaling("minmax", values, split.train).key)
            for split in sample
        }
        return (len(learnt) - 1) / max(len(sample) - 1, 1)

    def _divide(self, n_parts: int, *, whole_repeats: bool) -> list[range]:
        """Return the splits' positions in up to ``n_parts`` ranges of about the same length."""
        starts = self._repeat_starts if whole_repeats else range(len(self._dataset.splits) + 1)
        units = len(starts) - 1
        n_parts = max(min(n_parts, units), 1)
        bounds = [starts[units * part // n_parts] for part in range(n_parts + 1)]
        return [range(start, stop) for start, stop in pairwise(bounds)]


def within_budget(plan: Plan) -> Plan:
    """Return the plan without the results that would cost too much, which its records then name."""
    records, results = [], []
    for record in plan.records:
        estimates, left_out = Estimates(plan.datasets[record.name]), {}
        planned = [result for result in plan.results if result.record is record]
        for method in (result.method for result in planned if result.method.can_be_fitted):
            if reason := _why_pointless(method, record.rows) or estimates.why_too_costly(method):
                left_out[method.label] = reason
                advice = f"{reason} To run it anyway, name it with -m."
                log.info("%s: Left out %s. %s", printable(record.name), method.label, advice)
        if planned and len(left_out) == len(planned):
            raise InputError(
                f"skip_costly leaves no method to run on {printable(record.name)}.\n"
                "Add a quicker method, or name one with -m."
            )
        records.append(record.model_copy(update={"left_out_methods": left_out}))
        results += [result for result in planned if result.method.label not in left_out]
    labels = {result.method.label for result in results}
    methods = [method for method in plan.methods if method.label in labels]
    control = select_control(plan.request, methods)
    return replace(plan, records=records, methods=methods, control=control, results=results)


def _why_pointless(method: Method, n_rows: int) -> str:
    """Return the reason that a default method could not be the one to use, or an empty string."""
    metric, entry = METRICS[method.metric], method.entry
    if metric.needs is OutputKind.PROBABILITIES and not hasattr(method.estimator, "predict_proba"):
        return f"It gives no probabilities, so it has no {metric.title}."
    if entry and entry.most_rows_unasked and n_rows > entry.most_rows_unasked:
        return f"Above {entry.most_rows_unasked:,} rows it is slow, and seldom the best."
    return ""


def why_not_on_all_rows(dataset: Dataset, method: Method) -> str:
    """Return the reason that one fit on a whole table would cost too much, or an empty string."""
    everything = Split(len(dataset.y), (np.empty(0, np.int64),))
    return Estimates(replace(dataset, splits=[everything])).why_too_costly(method)
