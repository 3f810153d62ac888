"""Tests between two methods on one data set, and each method against the control."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rsclf.analysis.integrity import Key
from rsclf.analysis.scores import Scores, sign
from rsclf.analysis.significance import LEVEL, corrected_t_test, holm, sign_test
from rsclf.metrics import METRICS, OF_LABELS, Scored, Totals, Values

CORRECTED_T = "corrected t"
BLOCK_T = "t over blocks"
MCNEMAR = "McNemar"
JACKKNIFE = "jackknife t"
TEST_TITLES = {
    CORRECTED_T: "the corrected t-test",
    BLOCK_T: "the paired t-test over the blocks",
    MCNEMAR: "McNemar's exact test",
    JACKKNIFE: "the jackknife t-test",
}
JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class Verdict:
    """``outcome`` is 1 for significantly better than the control, -1 for worse, and otherwise 0."""

    test: str
    difference: Fraction
    p: float
    adjusted_p: float
    outcome: int


@dataclass(frozen=True)
class WithinTests:
    verdicts: dict[Key, Verdict]
    # The data sets that could not be tested, by the reason.
    untested: dict[str, list[str]]


class Untestable(Exception):
    """Its message is the reason."""


class PairTest:
    """The test that suits the splits of one data set."""

    def __init__(self, scores: Scores, dataset: str) -> None:
        self._scores, self._record = scores, scores.run.datasets[dataset]
        self._is_right, self._pseudo_values = cache(self._read_is_right), cache(self._jackknife)
        if self._record.repeats * self._record.folds == 1:
            self.name = MCNEMAR if scores.metric == "accuracy" else JACKKNIFE
        else:
            self.name = BLOCK_T if self._record.split_kind == "forward" else CORRECTED_T

    def run(self, method: str, other: str, *, to_one_row: bool = False) -> tuple[float, int]:
        """Return the p-value, and 1 if ``method`` is ahead, -1 if it is behind, or else 0.

        With ``to_one_row``, a difference that never varies is taken to vary by one test row.
        """
        scores, record = self._scores, self._record
        if self.name == MCNEMAR:
            right, other_right = self._is_right(method), self._is_right(other)
            wins, losses = int((right & ~other_right).sum()), int((other_right & ~right).sum())
            return sign_test(wins, losses), sign(wins - losses)
        if self.name == JACKKNIFE:
            differences = self._pseudo_values(method) - self._pseudo_values(other)
        else:
            differences = self._fold_differences(method, other)
        # Nadeau and Bengio's correction is for random splits of one pool of rows.
        overlap = record.mean_test_rows / record.mean_train_rows if self.name == CORRECTED_T else 0
        p = corrected_t_test(differences, overlap, 1 / record.mean_test_rows if to_one_row else 0)
        lead = scores.merit(record.name, method) - scores.merit(record.name, other)
        # The mean over folds can point the other way from the pooled score that is shown.
        agrees = scores.direction * sign(float(differences.sum())) == sign(lead)
        return p, sign(lead) if agrees else 0

    def _fold_differences(self, method: str, other: str) -> Values:
        scores, record = self._scores, self._record
        if record.split_kind == "subsample":
            raise Untestable("every repeat has the same test rows, which no test here allows for")
        ours, theirs = (scores.by_fold(record.name, label) for label in (method, other))
        if ours is None or theirs is None:
            raise Untestable(f"{scores.metric} for each fold needs {scores.file_of_folds}")
        if ours.keys() != theirs.keys():
            raise Untestable("the methods' folds do not pair up")
        if len(ours) < 2:
            raise Untestable(f"{scores.metric} is defined in one fold only")
        return np.array([ours[at] - theirs[at] for at in ours])

    def _jackknife(self, method: str) -> Values:
        """Leave out each group of test rows in turn. The values are then nearly independent."""
        record, metric = self._record, METRICS[self._scores.metric]
        needs_scores, positive = metric not in OF_LABELS, record.positive_position
        folds = self._scores.run.predictions(record.name, method, with_scores=needs_scores)
        if folds is None or (needs_scores and folds[0][2].scores is None):
            raise Untestable(
                "McNemar's test compares only accuracy, and the jackknife needs each row's "
                + ("scores" if needs_scores else "prediction")
            )
        _, true, found = folds[0]
        # Dealt class by class, so that the groups are alike.
        n_groups = min(JACKKNIFE_GROUPS, len(true))
        groups = np.argsort(np.argsort(true, kind="stable")) % n_groups

        def score(rows: NDArray[np.bool_]) -> float:
            if needs_scores and found.scores is not None:
                return float(metric.each(Scored(true[rows], found.scores[:, rows], positive)))
            totals = Totals.of(true[rows], found.classes[rows], len(record.classes), positive)
            return float(metric.each(totals))

        without = np.array([score(groups != group) for group in range(n_groups)])
        if np.isnan(without).any():
            raise Untestable("the single split has too few test rows of a class")
        return np.asarray(n_groups * score(groups >= 0) - (n_groups - 1) * without)

    def _read_is_right(self, method: str) -> NDArray[np.bool_]:
        folds = self._scores.run.predictions(self._record.name, method)
        if folds is None:
            raise Untestable("McNemar's test needs predictions.npz")
        _, true, found = folds[0]
        return np.asarray(found.classes == true)


def compare_within(scores: Scores, tests: dict[str, PairTest], control: str) -> WithinTests:
    verdicts: dict[Key, Verdict] = {}
    untested = defaultdict(list)
    for dataset, test in tests.items():
        rivals = [m for m in scores.run.methods if m != control and (dataset, m) in scores.spreads]
        try:
            if rivals and (dataset, control) not in scores.spreads:
                raise Untestable("the control has no result there")
            found = {method: test.run(method, control) for method in rivals}
        except Untestable as reason:
            untested[str(reason)].append(dataset)
            continue
        adjusted = holm({method: p for method, (p, _) in found.items()})
        for method, (p, direction) in found.items():
            difference = scores.mean(dataset, method) - scores.mean(dataset, control)
            outcome = direction if adjusted[method] <= LEVEL else 0
            verdicts[dataset, method] = Verdict(test.name, difference, p, adjusted[method], outcome)
    return WithinTests(verdicts, dict(untested))
