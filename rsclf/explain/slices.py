"""The metric on each slice of the held-out rows, with an interval from the bootstrap.

A *unit* is what the bootstrap draws: a row with its predictions from every repeat or, if the run
has groups, a whole group.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from scipy.stats import norm

from rsclf.analysis.outcomes import margin_of_mean
from rsclf.analysis.scores import score_of
from rsclf.decisions import DecisionRule, best_single_class
from rsclf.explain.columns import ColumnValues
from rsclf.metrics import COST, Metric, Values
from rsclf.planning.plan import PlannedResult
from rsclf.predictions import Predictions
from rsclf.runs.explanations import Slice
from rsclf.support.folds import by_first_appearance
from rsclf.support.split import Rows

_DRAWS = 500
# A larger slice is resampled at this size, and the spread is scaled down to its own.
_MOST_PREDICTIONS = 10_000
# Five right answers out of five would give every resample a perfect score. So each slice also
# holds this many made-up units, which are right or wrong by the toss of a coin.
_COIN_UNITS = 2
# The bootstrap cannot be trusted to single out a slice with fewer units than this.
_UNITS_FOR_A_VERDICT = 30
_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A method's predictions for the test rows of all repeats. ``rows`` gives each one's row."""

    result: PlannedResult
    metric: Metric
    rows: Rows
    found: Predictions

    @classmethod
    def of(
        cls, result: PlannedResult, metric: Metric, folds: Sequence[tuple[Rows, Predictions]]
    ) -> Self:
        """Return the predictions of all the folds, given each fold's test rows and predictions."""
        classes = np.concatenate([one.classes for _, one in folds])
        kept = [one.scores for _, one in folds if one.scores is not None]
        scores = np.hstack(kept) if len(kept) == len(folds) else None
        rows = np.concatenate([test for test, _ in folds])
        return cls(result, metric, rows, Predictions(classes, scores, folds[0][1].answer))

    @cached_property
    def true(self) -> Rows:
        return self.result.dataset.codes[self.rows]

    def score(self, positions: Rows, true: Rows) -> float:
        """Return the metric of the predictions at these positions, or NaN if it has no value."""
        found, positive = self.found.of_rows(positions), self.result.record.positive_position
        # A whole run counts 0/0 as 0, but that would rank a slice last for lacking a class.
        divisors = {"recall": [true], "precision": [found.classes], "f1": [true, found.classes]}
        counted = divisors.get(self.metric.name, []) if positive is not None else []
        if counted and not any(positive in classes for classes in counted):
            return np.nan
        if self.metric.name == "mcc" and not np.ptp(true):
            return np.nan
        return score_of(self.metric, self.result.record, true, found)

    @cached_property
    def _by_predicted_class(self) -> list[Rows]:
        return [np.flatnonzero(self.found.classes == one) for one in np.unique(self.found.classes)]

    def coin_toss(self, random: RandomState) -> tuple[int, int]:
        """Return a random prediction's position, and a true class that it gets right or wrong."""
        alike = self._by_predicted_class[random.randint(len(self._by_predicted_class))]
        position, n_classes = (
            int(alike[random.randint(len(alike))]),
            len(self.result.record.classes),
        )
        shift = random.randint(2) * random.randint(1, n_classes)
        return position, (int(self.found.classes[position]) + shift) % n_classes


class _Estimate(NamedTuple):
    """The score of the slice that has one ``value``, with its counts of rows and of units."""

    value: str
    rows: int
    units: int
    score: float
    # The score of each resample, or NaN where it has none.
    draws: Values
    # Which of the held-out predictions are the slice's.
    positions: Rows


def slices_by(held_out: HeldOut, column: ColumnValues) -> list[Slice]:
    """Return a slice for each of the column's values or quarters, in the column's own order."""
    random, estimates = RandomState(0), []
    for value, rows in column.slices():
        positions = np.flatnonzero(np.isin(held_out.rows, rows))
        if len(positions):
            estimates.append(_estimate(held_out, value, positions, random))
    slices = []
    for one in estimates:
        described = Slice(column=column.name, value=one.value, rows=one.rows)
        if not np.isnan(one.score):
            low, high = np.nanquantile(one.draws, [_ALPHA / 2, 1 - _ALPHA / 2]).tolist()
            scores = {"score": one.score, "low": min(low, one.score), "high": max(high, one.score)}
            verdict = _verdict(one, estimates, held_out.metric.direction)
            if held_out.metric is COST:
                scores["without_model"], verdict = _against_no_model(held_out, one.positions)
            described = described.model_copy(update={**scores, "verdict": verdict})
        slices.append(described)
    return slices


def _estimate(held_out: HeldOut, value: str, positions: Rows, random: RandomState) -> _Estimate:
    rows, groups = held_out.rows[positions], held_out.result.dataset.group_numbers
    units = by_first_appearance(rows if groups is None else groups[rows])
    by_unit, sizes = positions[np.argsort(units, kind="stable")], np.bincount(units)
    point = held_out.score(positions, held_out.true[positions])
    draws = np.full(_DRAWS, np.nan)
    if not np.isnan(point):
        draws = _resampled_scores(held_out, by_unit, sizes, point, random)
    return _Estimate(value, len(np.unique(rows)), len(sizes), point, draws, positions)


def _resampled_scores(
    held_out: HeldOut, by_unit: Rows, sizes: Rows, point: float, random: RandomState
) -> Values:
    """Return the scores of resamples. ``by_unit`` lists each unit's ``sizes`` positions in turn."""
    starts, usual_size = np.cumsum(sizes) - sizes, round(float(sizes.mean()))
    n_pool = len(sizes) + _COIN_UNITS
    n_drawn = min(n_pool, max(_MOST_PREDICTIONS // usual_size, _UNITS_FOR_A_VERDICT))
    scores = np.empty(_DRAWS)
    for draw in range(_DRAWS):
        drawn = random.randint(n_pool, size=n_drawn)
        real = drawn[drawn < len(sizes)]
        shifts = np.repeat(starts[real] - (np.cumsum(sizes[real]) - sizes[real]), sizes[real])
        positions = by_unit[np.arange(len(shifts)) + shifts]
        tosses = [held_out.coin_toss(random) for _ in range(n_drawn - len(real))]
        made_up, truths = np.array(tosses, np.intp).reshape(-1, 2).repeat(usual_size, axis=0).T
        scores[draw] = held_out.score(
            np.append(positions, made_up), np.append(held_out.true[positions], truths)
        )
    return np.asarray(point + (scores - point) * np.sqrt(n_drawn / n_pool))


def _verdict(
    one: _Estimate, estimates: Sequence[_Estimate], direction: int
) -> Literal["better", "worse"] | None:
    """Return how a slice compares with the mean of the others, unless chance could explain it.

    The level is divided among the column's slices, so that chance singles out any one of them in
    at most one column in twenty.
    """
    others = [other for other in estimates if other is not one and not np.isnan(other.score)]
    if min(one.units, sum(other.units for other in others)) < _UNITS_FOR_A_VERDICT:
        return None
    shares = np.array([other.rows for other in others]) / sum(other.rows for other in others)
    lead = direction * (one.score - shares @ [other.score for other in others])
    variance = np.nanvar(one.draws) + shares**2 @ [np.nanvar(other.draws) for other in others]
    n_tests = len(others) + 1 if len(others) > 1 else 1
    if abs(lead) <= norm.isf(_ALPHA / 2 / n_tests) * np.sqrt(variance):
        return None
    return "better" if lead > 0 else "worse"


def _against_no_model(
    held_out: HeldOut, positions: Rows
) -> tuple[float, Literal["better", "worse"] | None]:
    """Return a slice's cost if all its rows get one class, and how the model compares with that.

    Costs differ between slices with their classes' shares, so another slice is no yardstick.
    """
    record, groups = held_out.result.record, held_out.result.dataset.group_numbers
    true, rows, scores = held_out.true[positions], held_out.rows[positions], held_out.found.scores
    assert record.costs is not None
    assert scores is not None
    counts = np.bincount(true, minlength=len(record.classes)).tolist()
    single, cost = best_single_class(record.costs, counts)
    decided = DecisionRule.least_cost(record.costs, record.positive_position).classes(
        scores[:, positions]
    )
    savings = np.array(record.costs)[true, single] - np.array(record.costs)[true, decided]
    units = by_first_appearance(rows if groups is None else groups[rows])
    if units.max() < _UNITS_FOR_A_VERDICT or abs(savings.mean()) <= margin_of_mean(savings, units):
        return cost, None
    return cost, "better" if savings.mean() > 0 else "worse"
