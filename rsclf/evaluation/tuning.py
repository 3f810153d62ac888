"""Choosing a candidate inside each training fold.

The inner folds of a split are the other folds of its repeat, so the fit without folds i and j
serves both: fold j scores it for split i, and fold i for split j. A split without such siblings
gets folds of its own training part, as all do under ``inner_folds``. Either way, its test labels
never reach its choice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, groupby

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.estimators.fold_scoring import has_shortcut
from rsclf.estimators.selection import Candidate, best_candidate, sound_or_doubtful
from rsclf.evaluation.inner_scores import InnerScores
from rsclf.evaluation.predictor import predict_splits
from rsclf.evaluation.task import Outcome, Task
from rsclf.flags import Flag
from rsclf.methods.method import Method
from rsclf.metrics import METRICS
from rsclf.numerics.arrays import Array
from rsclf.planning.splits import inner_splits
from rsclf.predictions import InnerScore, Predictions
from rsclf.runs.fingerprints import plain
from rsclf.support.split import Split
from rsclf.support.stopwatch import Stopwatch

# For each inner fit, the outer split that each of its test parts serves.
InnerFits = dict[Split, tuple[int, ...]]


def tune(dataset: Dataset, task: Task, stopwatch: Stopwatch | None = None) -> Outcome:
    """Return each split's predictions by the candidate that did best on its inner folds."""
    search = _Search(dataset, task, stopwatch)
    means, doubtful = sound_or_doubtful(search.mean_scores)
    predictions = {}
    for at, scores in enumerate(means):
        best = best_candidate(scores)
        if best is None:
            continue
        together, position = search.finals[at, best]
        predictions[task.splits[at]] = together.of_candidate(
            position,
            flags=together.flags | {Flag.ILL_CONDITIONED} if doubtful[at] else together.flags,
            candidate=task.candidates[best],
            params=plain(search.candidates[best]),
            inner_score=InnerScore(
                float(scores[best]), bool(doubtful[at]), bool(search.fell_back[at])
            ),
        )
    return Outcome(predictions, {task.candidates[at]: why for at, why in search.left_out.items()})


def choose_on_all_rows(dataset: Dataset, method: Method) -> Candidate:
    """Return the candidate that tuning chooses when every row is a training row."""
    if len(method.candidates) == 1:
        return method.candidates[0]
    rows = dataset.rows_to_fit()
    whole = replace(dataset, splits=[Split(len(rows), (rows[:1],), rows)])
    outcome = tune(whole, Task(method, range(1), tuple(range(len(method.candidates)))))
    if not outcome.predictions:
        raise ValueError(
            f"Every setting in its grid failed. {next(iter(outcome.left_out.values()))}"
        )
    return method.candidates[outcome.predictions[0].candidate]


class _Search:
    """The search over one task's candidates. Splits and candidates count from 0 within the task."""

    def __init__(self, dataset: Dataset, task: Task, stopwatch: Stopwatch | None) -> None:
        self._stopwatch = stopwatch
        self._dataset, self._method = dataset, task.method
        self._outer = {dataset.splits[number]: at for at, number in enumerate(task.splits)}
        self.candidates = [task.method.candidates[number] for number in task.candidates]
        # Every candidate's predictions for every outer split, and its place among them.
        self.finals: dict[tuple[int, int], tuple[Predictions, int]] = {}
        self.left_out: dict[int, str] = {}
        self.fell_back = np.zeros(len(self._outer), dtype=bool)

    def mean_scores(self, lenient: bool) -> Array:
        """Return the inner scores as splits × candidates, with NaN for one that is left out.

        A lenient search leaves out what fails or is ill-conditioned. A strict one is the second
        try for a split that has nothing left, and only a shortcut can gain from it.
        """
        if lenient:
            return self._search(lenient)
        if has_shortcut(self._method.estimator):
            with suppress(ValueError):
                return self._search(lenient)
        return np.full((len(self._outer), len(self.candidates)), np.nan)

    def _search(self, lenient: bool) -> Array:
        metric = METRICS[self._method.metric]
        scores = InnerScores(self._dataset, metric, len(self._outer), len(self.candidates))
        for data, fits in _inner_fits(self._dataset, list(self._outer), self._method):
            self._predict(data, fits, lenient, scores)
        means, fell_back = scores.means()
        self.fell_back |= fell_back
        return means

    def _predict(self, data: Dataset, fits: InnerFits, lenient: bool, into: InnerScores) -> None:
        # The outer fits go with the inner ones on the same rows, to share their factorisation.
        splits = [*fits, *self._outer] if data is self._dataset else list(fits)
        for split, positions, found in predict_splits(
            self._method, data, splits, self.candidates, lenient=lenient, stopwatch=self._stopwatch
        ):
            served = fits[split] if split in fits else (self._outer[split],)
            if isinstance(found, str):
                into.leave_out(served, positions)
                self.left_out.update(dict.fromkeys(positions, found))
            elif split in fits:
                into.add(data.codes, split, served, positions, found)
            else:
                for place, position in enumerate(positions):
                    self.finals.setdefault((served[0], position), (found, place))


def _inner_fits(
    dataset: Dataset, outer: Sequence[Split], method: Method
) -> Iterator[tuple[Dataset, InnerFits]]:
    """Yield each table of training rows with the inner fits that divide it.

    A split that tunes on folds of its own gets a table of its training rows. The splits that tune
    on their sibling folds come last, together, with the whole dataset as their table.
    """
    pairs: InnerFits = {}
    for _, numbers in groupby(range(len(outer)), key=lambda at: outer[at].repeat):
        siblings = list(numbers)
        if method.inner_folds is None and _are_folds([outer[at] for at in siblings]):
            for i, j in combinations(siblings, 2):
                pairs[Split(outer[i].n_rows, (outer[i].test, outer[j].test))] = (j, i)
            continue
        for at in siblings:
            part = dataset.take(outer[at].train)
            yield part, dict.fromkeys(inner_splits(part, method.inner_folds, method.seed), (at,))
    yield dataset, pairs


def _are_folds(splits: Sequence[Split]) -> bool:
    """Return whether these divide the rows between them, with folds enough to leave out two."""
    if len(splits) < 3 or not all(split.trains_on_the_rest for split in splits):
        return False
    tested = np.concatenate([split.test for split in splits])
    return bool((np.bincount(tested, minlength=splits[0].n_rows) == 1).all())
