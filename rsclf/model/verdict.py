"""Whether a model still works, judged on new labelled rows.

It is compared with what its card promised, with using no model, and with any baseline model. The
tests are one-sided, and share one level. Their standard errors come from the jackknife, which
leaves out whole groups. benchmarks/model_check.py measures how often they fail.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from math import hypot, isnan, nan, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from rsclf.decisions import best_single_class, worst_mistake
from rsclf.metrics import COST, METRICS, Confusion, Metric, OutputKind, ScoredRows
from rsclf.model.card import ModelCard
from rsclf.model.scoring import LabelledRows
from rsclf.support.split import Rows
from rsclf.support.text import capital, counted, decimal, listed

LEVEL = 0.05
# With fewer rows or groups than these, or fewer outside the commonest class, nothing is tested.
_FEWEST_UNITS, _FEWEST_OF_OTHER_CLASSES = 20, 5
# The jackknife leaves out each of this many parts in turn: fewer if there are very many rows.
_FEWEST_PARTS, _MOST_PARTS, _ROWS_SCORED = 20, 100, 2_000_000


class Rival(StrEnum):
    """What a model is compared with, as it follows "worse than"."""

    PROMISE = "its card promised"
    NO_MODEL = "using no model"
    BASELINE = "the baseline"


class Outcome(StrEnum):
    FAILED = "failed"
    UNDECIDED = "too few rows to tell"
    PASSED = "passed"


@dataclass(frozen=True)
class Comparison:
    """A model's score beside a rival's. ``margin`` is the least gap that would be significant."""

    rival: Rival
    metric: Metric
    score: float
    rival_score: float
    margin: float
    outcome: Outcome

    @property
    def has_failed(self) -> bool:
        return self.outcome is Outcome.FAILED

    @property
    def figures(self) -> tuple[float, float, float]:
        return self.score, self.rival_score, self.margin

    @property
    def finding(self) -> str:
        """What was found, as it follows "the model is"."""
        is_worse = self.metric.direction * (self.rival_score - self.score) > self.margin
        if self.has_failed:
            relation = "worse than" if is_worse else "no better than"
        elif self.rival is Rival.NO_MODEL:
            relation = "better than" if self.outcome is Outcome.PASSED else "not shown better than"
        else:
            relation = "not shown worse than"
        score, other = (_shown(value) for value in (self.score, self.rival_score))
        return f"{relation} {self.rival} ({self.metric.title} {score} against {other})"


def _shown(score: float) -> str:
    return "unknown" if isnan(score) else decimal(score)


@dataclass(frozen=True)
class Verdict:
    """The comparisons on some labelled rows. Too few rows to tell is not a failure."""

    n_rows: int
    comparisons: list[Comparison]

    @property
    def outcome(self) -> Outcome:
        return min((one.outcome for one in self.comparisons), key=list(Outcome).index)

    @property
    def has_failed(self) -> bool:
        return self.outcome is Outcome.FAILED

    def __str__(self) -> str:
        """Return the verdict in a sentence or two."""
        findings = (one.finding for one in self.comparisons if one.outcome is self.outcome)
        rows = counted(self.n_rows, "labelled row")
        if self.outcome is Outcome.UNDECIDED:
            return f"With {rows}, there are too few to tell whether the model works."
        return capital(f"on {rows}, the model is {listed(findings, None)}.")


def judge(card: ModelCard, rows: LabelledRows, baseline: LabelledRows | None = None) -> Verdict:
    """Return the verdict on a model's answers. ``baseline`` has another's, for the same rows."""
    main = _main_metric(card, rows)
    promised = [main.name, "roc-auc" if main.name not in card.expected else main.name]
    if card.rule.threshold is not None and not card.rule.costs:
        promised += ["precision", "recall"]
    promised = [name for name in dict.fromkeys(promised) if name in card.expected]
    tests = _Tests(card, rows, LEVEL / (len(promised) + 1 + (baseline is not None)))
    comparisons = [tests.against_no_model(_metric_of_skill(card, rows, main))]
    comparisons += [tests.against_promise(METRICS[name]) for name in promised]
    if baseline is not None:
        shared = main if baseline.can_give(main) else METRICS["balanced-accuracy"]
        comparisons.append(tests.against_baseline(shared, baseline))
    return Verdict(len(rows.true), comparisons)


def _main_metric(card: ModelCard, rows: LabelledRows) -> Metric:
    if card.rule.costs:
        return COST
    metric = METRICS[card.metric]
    return metric if metric is not COST and rows.can_give(metric) else METRICS["accuracy"]


def _metric_of_skill(card: ModelCard, rows: LabelledRows, main: Metric) -> Metric:
    """Return the metric on which a useful model must beat using none.

    Flagging every row has a perfect recall, and a chosen threshold gives up accuracy on purpose.
    """
    is_of_threshold = card.rule.threshold is not None and main.needs is OutputKind.LABELS
    if main.name not in ("precision", "recall") and not is_of_threshold:
        return main
    return METRICS["roc-auc" if rows.can_give(METRICS["roc-auc"]) else "balanced-accuracy"]


def no_model_score(metric: Metric, counts: Rows, card: ModelCard) -> float:
    """Return the best score of treating all rows alike, if the classes have these counts."""
    shares, positive, n_classes = counts / counts.sum(), card.positive_position, len(counts)
    if metric is COST:
        return best_single_class(card.rule.costs or (), counts.tolist())[1]
    if metric.needs is OutputKind.LABELS:
        always = (np.outer(counts, one) for one in np.eye(n_classes, dtype=int))
        return max(Confusion(matrix, positive).score(metric) for matrix in always)
    if metric.needs is OutputKind.PROBABILITIES:
        one_of_each = np.tile(shares[:, None], (n_classes, 1, 1))
        return float(shares @ metric.each(ScoredRows(np.arange(n_classes)[:, None], one_of_each)))
    if metric.name == "roc-auc":
        return 0.5
    return float(shares[positive or 0] if n_classes == 2 else shares[shares > 0].mean())


class _Tests:
    """The significance tests on one model's answers, each at this level."""

    def __init__(self, card: ModelCard, rows: LabelledRows, level: float) -> None:
        self._card, self._rows = card, rows
        self._counts = np.bincount(rows.true, minlength=len(card.classes))
        self._n_units = int(rows.units.max()) + 1
        n_parts = np.clip(_ROWS_SCORED // len(rows.true), _FEWEST_PARTS, _MOST_PARTS)
        self._n_parts = min(int(n_parts), self._n_units)
        self._parts = (np.random.default_rng(0).permutation(self._n_units) % n_parts)[rows.units]
        n_others = len(rows.true) - self._counts.max()
        self._has_enough = self._n_units >= _FEWEST_UNITS and n_others >= _FEWEST_OF_OTHER_CLASSES
        self._critical = float(-stdtrit(self._n_parts - 1, level)) if self._has_enough else nan

    def against_promise(self, metric: Metric) -> Comparison:
        error = self._error(metric, lambda kept: self._score(metric, kept))
        margin = self._critical * hypot(error, self._error_of_promise(metric, error))
        return self._not_worse(Rival.PROMISE, metric, self._card.expected[metric.name], margin)

    def against_baseline(self, metric: Metric, baseline: LabelledRows) -> Comparison:
        def theirs(kept: Rows | slice) -> float:
            return baseline.score(metric, self._card, kept)

        error = self._error(metric, lambda kept: self._score(metric, kept) - theirs(kept))
        return self._not_worse(Rival.BASELINE, metric, theirs(slice(None)), self._critical * error)

    def against_no_model(self, metric: Metric) -> Comparison:
        """Fail a model with no lead, if these rows would have shown the lead that it promised."""
        card = self._card

        def lead_on(kept: Rows | slice) -> float:
            counts = np.bincount(self._rows.true[kept], minlength=len(card.classes))
            gap = self._score(metric, kept) - no_model_score(metric, counts, card)
            return metric.direction * gap

        lead, error = lead_on(slice(None)), self._error(metric, lead_on)
        promise = card.expected.get(metric.name, nan)
        promise = card.scores.get(metric.name, nan) if metric.name == "roc-auc" else promise
        then = np.array(card.class_counts or self._counts)
        promised_lead = metric.direction * (promise - no_model_score(metric, then, card))
        doubt = self._critical * hypot(error, self._error_of_promise(metric, error))
        margin = self._critical * error
        outcome = Outcome.PASSED if lead > margin else Outcome.UNDECIDED
        if lead < -margin or (lead <= 0 and promised_lead - lead > doubt):
            outcome = Outcome.FAILED
        score = self._score(metric, slice(None))
        rival_score = score - metric.direction * lead
        return Comparison(Rival.NO_MODEL, metric, score, rival_score, margin, outcome)

    def _not_worse(self, rival: Rival, metric: Metric, theirs: float, margin: float) -> Comparison:
        score = self._score(metric, slice(None))
        slack = metric.direction * (score - theirs) + margin
        outcome = Outcome.UNDECIDED if isnan(slack) else Outcome.PASSED
        return Comparison(
            rival, metric, score, theirs, margin, Outcome.FAILED if slack < 0 else outcome
        )

    def _score(self, metric: Metric, kept: Rows | slice) -> float:
        return self._rows.score(metric, self._card, kept)

    def _error(self, metric: Metric, statistic: Callable[[Rows | slice], float]) -> float:
        """Return the standard error of a statistic of the rows, or NaN if there are too few."""
        if not self._has_enough:
            return nan
        without = [statistic(np.flatnonzero(self._parts != one)) for one in range(self._n_parts)]
        # Rows that all get the same answer show no spread, so allow for one more mistake.
        mistake = worst_mistake(self._card.rule.costs or ()) if metric is COST else 1
        return hypot(sqrt((self._n_parts - 1) * np.var(without)), mistake / self._n_units)

    def _error_of_promise(self, metric: Metric, error_here: float) -> float:
        """Return the standard error of a cross-validated score, which is an estimate too."""
        card = self._card
        by_size = error_here * sqrt(len(self._rows.true) / (card.tested_rows or card.rows))
        low, high = card.intervals.get(metric.name, (0, 0))
        return max(by_size, (high - low) / float(-2 * ndtri(0.025)))
