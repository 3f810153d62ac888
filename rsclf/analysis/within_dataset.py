"""Significance tests between two methods on one data set."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from rsclf.analysis.scores import Scores, Untestable, score_of, scored_batches, sign
from rsclf.analysis.significance import LEVEL, corrected_t_test, holm, sign_test, t_margin
from rsclf.decisions import worst_mistake
from rsclf.metrics import COST, METRICS, Values
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Key, Run
from rsclf.support.split import Rows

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
_JACKKNIFE_PARTS = 20
_STRETCHES_OF_TIME = 10


@dataclass(frozen=True)
class Verdict:
    """The test of one method against the control.

    ``outcome`` is 1 if the method is significantly better, -1 if it is worse, and otherwise 0.
    The difference's 95% interval, which is not corrected for other tests, is ± ``margin``.
    """

    test: str
    difference: Fraction
    margin: float
    p: float
    adjusted_p: float
    outcome: int

    @property
    def widest_gap(self) -> float:
        """The largest difference, either way, that the interval allows."""
        return float(abs(self.difference) + self.margin)


@dataclass(frozen=True)
class WithinTests:
    """The tests against the control, on each data set where they could be made."""

    verdicts: dict[Key, Verdict]
    # The data sets that could not be tested, by the reason.
    untested: dict[str, list[str]]


def shares_test_rows(run: Run, record: DatasetRecord) -> bool:
    """Return whether all splits test on the same rows, as the draws from a fixed split do."""
    if (truth := run.truth(record.name)) is None:
        return record.split_kind == "subsample"
    first, *others = truth[1]
    return all(np.array_equal(split.test, first.test) for split in others)


def related_rows(run: Run, record: DatasetRecord) -> Rows | None:
    """Return each row's unit, or None if all rows are independent.

    The rows of a unit may resemble each other, so a test must keep them together. A unit is one
    of the user's groups or, with forward splits, a stretch of time.
    """
    if (groups := run.groups(record.name)) is not None:
        return groups
    if record.split_kind == "grouped" or (record.origin and record.origin.options.get("groups")):
        raise Untestable("the run folder lacks each row's group, which a new run would store")
    return stretches_of_time(run, record) if record.split_kind == "forward" else None


def stretches_of_time(run: Run, record: DatasetRecord) -> Rows:
    """Return the stretch of time that each test row of forward splits is in."""
    if (truth := run.truth(record.name)) is None:
        raise Untestable("the run folder lacks predictions.npz")
    tested = np.concatenate([split.test for split in truth[1]])
    stretches = np.zeros(record.rows, dtype=np.intp)
    stretches[tested] = np.arange(len(tested)) * _STRETCHES_OF_TIME // len(tested)
    return stretches


class PairTest:
    """The test between two methods that suits the splits of one data set."""

    def __init__(self, scores: Scores, dataset: str) -> None:
        self._scores, self._record = scores, scores.run.datasets[dataset]
        self.sample = cache(self._sample)

    @cached_property
    def _units(self) -> Rows | None:
        return related_rows(self._scores.run, self._record)

    @cached_property
    def _shares_test_rows(self) -> bool:
        return shares_test_rows(self._scores.run, self._record)

    @cached_property
    def name(self) -> str:
        """Which test it is: a key of TEST_TITLES."""
        if self._record.repeats * self._record.folds > 1:
            return BLOCK_T if self._record.split_kind == "forward" else CORRECTED_T
        with suppress(Untestable):  # Running the jackknife gives the reason.
            if self._scores.metric == "accuracy" and self._units is None:
                return MCNEMAR
        return JACKKNIFE

    def run(self, method: str, other: str, *, to_one_row: bool = False) -> tuple[float, int]:
        """Return the p-value, and 1 if ``method`` is ahead, -1 if it is behind, or else 0.

        With ``to_one_row``, a difference that is the same in every fold is taken to vary by one
        test row. Otherwise five folds could never show such a difference, however wide.
        """
        scores, record = self._scores, self._record
        differences = self._differences(method, other)
        if self.name == MCNEMAR:
            wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
            return sign_test(wins, losses), sign(wins - losses)
        p = corrected_t_test(differences, self._overlap, self._one_row if to_one_row else 0)
        lead = scores.merit(record.name, method) - scores.merit(record.name, other)
        # The test uses the mean over folds, which can point the other way from the pooled score
        # in the tables. Then neither method is said to be ahead.
        agrees = scores.direction * sign(float(differences.sum())) == sign(lead)
        return p, sign(lead) if agrees else 0

    def margin(self, method: str, other: str) -> float:
        """Return half the width of the 95% interval for the difference between two methods."""
        differences = self._differences(method, other)
        if self.name == MCNEMAR:
            # One more row for each side keeps the interval honest when the methods rarely differ.
            differences = np.append(differences, [1, -1])
        return t_margin(differences, self._overlap, self._one_row)

    def widest_gap(self, method: str, other: str) -> float:
        """Return the largest difference, either way, that the interval allows."""
        (difference,) = self._scores.differences([self._record.name], method, other)
        return float(abs(difference) + self.margin(method, other))

    @property
    def _overlap(self) -> float:
        """Nadeau and Bengio's correction, which is for random splits of one pool of rows."""
        record = self._record
        return record.mean_test_rows / record.mean_train_rows if self.name == CORRECTED_T else 0

    @property
    def _one_row(self) -> float:
        """About how much one test row changes a fold's score."""
        record, is_cost = self._record, self._scores.metric == COST.name
        return (worst_mistake(record.costs or ()) if is_cost else 1) / record.mean_test_rows

    def _differences(self, method: str, other: str) -> Values:
        """Return one method's sample minus the other's."""
        ours, theirs = self.sample(method), self.sample(other)
        if self.name in (CORRECTED_T, BLOCK_T):
            folds = (self._scores.by_fold(self._record.name, m) or {} for m in (method, other))
            if len(set(map(frozenset, folds))) > 1:
                raise Untestable("the methods' folds do not pair up")
        return ours - theirs

    def _sample(self, method: str) -> Values:
        """Return a method's values that the test pairs with another's. ``sample`` caches it."""
        if self.name == MCNEMAR:
            return self._is_right(method)
        return self._jackknife(method) if self.name == JACKKNIFE else self._fold_scores(method)

    def _fold_scores(self, method: str) -> Values:
        scores = self._scores
        if self._shares_test_rows:
            raise Untestable("every repeat has the same test rows, which no test here allows for")
        if (folds := scores.by_fold(self._record.name, method)) is None:
            raise Untestable(f"{scores.metric} for each fold needs {scores.file_of_folds}")
        if len(folds) < 2:
            raise Untestable(f"{scores.metric} is defined in one fold only")
        return np.array([folds[at] for at in sorted(folds)])

    def _jackknife(self, method: str) -> Values:
        """Return the metric's pseudo-values, from leaving out each part of the test rows.

        They are nearly independent, so a plain t-test applies to them.
        """
        record, metric = self._record, METRICS[self._scores.metric]
        (batch,) = scored_batches(self._scores.run, record.name, method, metric)
        true, found = batch.true, batch.found
        parts = deal_into_parts(
            true, None if self._units is None else self._units[batch.rows], _JACKKNIFE_PARTS
        )
        n_parts = int(parts.max()) + 1
        if n_parts < 3:
            raise Untestable("the test rows come from fewer than three groups")

        def score(is_kept: NDArray[np.bool_]) -> float:
            rows = np.flatnonzero(is_kept)
            return score_of(metric, record, true[rows], found.of_rows(rows))

        without = np.array([score(parts != part) for part in range(n_parts)])
        if np.isnan(without).any():
            raise Untestable("the single split has too few test rows of a class")
        return np.asarray(n_parts * score(parts >= 0) - (n_parts - 1) * without)

    def _is_right(self, method: str) -> Values:
        """Return 1 for each test row of the single split that a method got right, or else 0."""
        folds = self._scores.run.fold_predictions(self._record.name, method)
        if folds is None:
            raise Untestable("McNemar's test needs predictions.npz")
        _, true, found = folds[0]
        return np.asarray(found.classes == true, dtype=float)


def deal_into_parts(true: Rows, units: Rows | None, n_parts: int) -> Rows:
    """Return the part that each row is put in. A unit goes whole into one part.

    They are dealt out class by class, like cards, so that the parts are alike.
    """
    units = np.arange(len(true)) if units is None else units
    _, first_rows, members = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(true[first_rows], kind="stable"))[members] % n_parts


def compare_within(scores: Scores, tests: dict[str, PairTest], control: str) -> WithinTests:
    """Test each method against the control, with Holm's correction within each data set."""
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
            verdicts[dataset, method] = Verdict(
                test.name, difference, test.margin(method, control), p, adjusted[method], outcome
            )
    return WithinTests(verdicts, dict(untested))
