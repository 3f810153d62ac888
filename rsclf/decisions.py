"""Decision rules, which turn a method's probabilities into the classes that a user acts on.

A user asks for a rule with a ``RuleRequest``: by costs, a threshold, a precision or a recall. For
one method on one data set, that becomes a ``DecisionRule``. Everything here holds plain values, so
that it can be stored with a run or a model. A class is its position in the data set's list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from rsclf.errors import InputError
from rsclf.support.split import Rows
from rsclf.support.text import amount, listed, printable, quoted

Probabilities = NDArray[np.float64]
# ``matrix[true][predicted]`` is what one row costs.
CostMatrix = tuple[tuple[float, ...], ...]

# The thresholds that can be chosen: steps of 0.001, and two significant digits near 0 and 1. They
# are short, so that one which is printed can be given again as --threshold with the same result.
_NEAR_ZERO = np.outer([1e-7, 1e-6, 1e-5, 1e-4], np.arange(10, 100)).ravel()
THRESHOLDS = np.r_[0, _NEAR_ZERO, np.arange(10, 991) / 1000, 1 - _NEAR_ZERO[::-1], 1].round(7)
# A precision counts as reached only on this many flagged rows. On fewer it is mostly luck.
FEWEST_FLAGGED = 10


# The standard errors by which another threshold must be cheaper than that of the costs.
_ERRORS_TO_RECALIBRATE = 3
RECALIBRATED = "that cost least on held-out rows, since the method's probabilities are off"


@dataclass(frozen=True)
class DecisionRule:
    """How each row's class is decided.

    With a ``threshold``, a row is *flagged* as the ``positive`` class if that class's probability
    is at least the threshold. Otherwise, with ``costs``, it gets the class of least expected cost.
    With neither, it keeps the class that the method itself predicts.
    """

    threshold: float | None = None
    positive: int | None = None
    costs: CostMatrix | None = None
    # Where the threshold came from, for people: "for a precision of 0.8".
    purpose: str = ""

    @classmethod
    def least_cost(cls, costs: CostMatrix, positive: int | None) -> Self:
        """Return the rule of least expected cost. It is a threshold if only one class matters."""
        if positive is None:
            return cls(costs=costs)
        is_positive = np.arange(len(costs)) == positive
        matrix, other = np.array(costs), int(is_positive.argmin())
        alike = np.where(is_positive, positive, other)
        if (matrix != matrix[np.ix_(alike, alike)]).any():
            return cls(None, positive, costs)
        false_alarm = matrix[other, positive] - matrix[other, other]
        miss = matrix[positive, other] - matrix[positive, positive]
        return cls(float(false_alarm / (false_alarm + miss)), positive, costs, "for the least cost")

    def recalibrated(self, cutoffs: "Cutoffs | None") -> "DecisionRule":
        """Return a rule of least cost, with the threshold that held-out rows choose if need be.

        The costs alone give the right threshold only if the probabilities are accurate. They are
        not if another threshold is clearly cheaper, as it is for a model with class weights.
        """
        if cutoffs is None or self.threshold is None or self.costs is None or self.positive is None:
            return self
        threshold, costs, variances = cutoffs.cheapest(self)
        at = int(np.searchsorted(cutoffs.thresholds, self.threshold))
        excess, noise = (
            costs[at] - costs.min(),
            abs(variances[at] - variances[costs.argmin()]) ** 0.5,
        )
        if excess <= _ERRORS_TO_RECALIBRATE * noise:
            return self
        return replace(self, threshold=threshold, purpose=RECALIBRATED)

    @property
    def needs_probabilities(self) -> bool:
        """Whether it decides from probabilities, and not by the method's own classes."""
        return self.threshold is not None or self.costs is not None

    def classes(self, probabilities: Probabilities) -> Rows:
        """Return the classes, (..., rows), for probabilities of shape (..., classes, rows)."""
        if self.threshold is None:
            return np.asarray((np.transpose(self.costs or ()) @ probabilities).argmin(axis=-2))
        assert self.positive is not None
        is_positive = np.arange(probabilities.shape[-2])[:, None] == self.positive
        likeliest_other = np.where(is_positive, -1, probabilities).argmax(axis=-2)
        is_flagged = probabilities[..., self.positive, :] >= self.threshold
        return np.where(is_flagged, self.positive, likeliest_other)

    def describe(self, classes: Sequence[str]) -> str:
        """Return the rule as an instruction, such as 'predict "yes" when ...'."""
        if self.threshold is None or self.positive is None:
            if self.costs is None:
                return "predict the class that the method itself chooses"
            return "predict the class with the least expected cost"
        purpose = f" (the threshold {self.purpose})" if self.purpose else ""
        return (
            f"predict {quoted(classes[self.positive])} when its probability is at least "
            f"{threshold_text(self.threshold)}{purpose}"
        )


def threshold_text(threshold: float) -> str:
    """Return a threshold to four significant digits of its distance from 0 or 1."""
    distance = min(threshold, 1 - threshold) or 1
    digits = 3 - int(np.floor(np.log10(distance)))
    return np.format_float_positional(threshold, digits, trim="-")


@dataclass(frozen=True)
class PairCosts:
    """What a miss, a false alarm and a hit of the positive class cost. Other outcomes are free."""

    miss: float
    false_alarm: float
    hit: float = 0.0

    def matrix(self, dataset: str, classes: Sequence[str], positive: int | None) -> CostMatrix:
        """Return the costs for a data set's classes."""
        if positive is None:
            raise InputError(
                f"{printable(dataset)} has {len(classes)} classes and no positive one, so a miss "
                "and a false alarm have no meaning.\nGive --costs a CSV file with a row for each "
                "true class and a column for each predicted one, or compare with --positive CLASS."
            )
        matrix = np.zeros((len(classes), len(classes)))
        matrix[positive, :], matrix[:, positive] = self.miss, self.false_alarm
        matrix[positive, positive] = self.hit
        return tuple(map(tuple, matrix.tolist()))


@dataclass(frozen=True)
class TableCosts:
    """Costs by the names of the classes, as ``by_class[true][predicted]``, and their file."""

    source: str
    by_class: Mapping[str, Mapping[str, float]]

    def matrix(self, dataset: str, classes: Sequence[str], positive: int | None) -> CostMatrix:
        """Return the costs for a data set's classes. The table may have further classes."""
        rows = [self.by_class[name] for name in self._find(classes, self.by_class, "row", dataset)]
        columns = self._find(classes, rows[0], "column", dataset)
        matrix = np.array([[row[name] for name in columns] for row in rows])
        is_cheapest = matrix == matrix.min(axis=1, keepdims=True)
        layout = "Each row is a true class, each column a predicted one, and lower is better."
        if is_cheapest.all(axis=0).any():
            always = quoted(classes[int(is_cheapest.all(axis=0).argmax())])
            raise InputError(
                f"{self.source}: no prediction is ever cheaper than {always}, whatever the true "
                f"class, so no model could help.\nCheck the costs. {layout}"
            )
        if not is_cheapest.diagonal().any():
            raise InputError(
                f"{self.source}: for every class, the right prediction costs more than a wrong "
                f"one.\nIf these are gains, give each a minus sign. {layout}"
            )
        return tuple(map(tuple, matrix.tolist()))

    def _find(
        self, classes: Sequence[str], names: Mapping[str, object], what: str, dataset: str
    ) -> list[str]:
        """Return the table's name for each class. A spreadsheet turns true into TRUE, 01 into 1."""

        def meaning(name: str) -> str | float:
            return float(name) if name.replace(".", "", 1).isdecimal() else name.casefold()

        spare = {meaning(name): name for name in names if name not in classes}
        found = {one: one if one in names else spare.pop(meaning(one), None) for one in classes}
        if absent := [one for one, name in found.items() if name is None]:
            raise InputError(
                f"{self.source} has no {what} for the class {listed(map(quoted, absent))} of "
                f"{printable(dataset)}. Its {what}s are {listed(map(quoted, names))}.\nName the "
                "predicted classes in the header, and the true ones in the first column."
            )
        return list(map(str, found.values()))


Costs = PairCosts | TableCosts


def describe_costs(costs: CostMatrix, positive: int | None) -> str | None:
    """Return 'a miss costs 200 and a false alarm 20', or None if that would not say it all."""
    if positive is None or DecisionRule.least_cost(costs, positive).threshold is None:
        return None
    other = int(positive == 0)
    parts = [
        f"a miss costs {amount(costs[positive][other])}",
        f"a false alarm {amount(costs[other][positive])}",
    ]
    for name, at in [("a hit", positive), ("a row rightly left alone", other)]:
        parts += [f"{name} {amount(costs[at][at])}"] if costs[at][at] else []
    return listed(parts)


def best_single_class(costs: CostMatrix, class_counts: Sequence[int]) -> tuple[int, float]:
    """Return the cheapest class to predict for every row, and the mean cost of doing so."""
    means = np.array(class_counts) @ np.array(costs) / sum(class_counts)
    return int(means.argmin()), float(means.min())


def worst_mistake(costs: CostMatrix) -> float:
    """Return the most that another prediction can add to the cost of one row."""
    return float(np.ptp(costs, axis=1).max())


@dataclass(frozen=True)
class Goal:
    """A precision or a recall of the positive class, which a threshold is chosen to reach."""

    metric: Literal["precision", "recall"]
    value: float

    def __str__(self) -> str:
        return f"a {self.metric} of {self.value:g}"


@dataclass(frozen=True)
class Cutoffs:
    """What each threshold would flag among a method's held-out rows. It holds no row.

    ``thresholds`` rise, and the first flags every row. ``flagged`` counts the rows at or above
    each, and ``hits`` the positive ones among them, over ``repeats`` that each test the rows once.
    """

    thresholds: tuple[float, ...]
    flagged: tuple[int, ...]
    hits: tuple[int, ...]
    repeats: int = 1

    @staticmethod
    def count(is_positive: NDArray[np.bool_], probabilities: Probabilities) -> Rows:
        """Return how many rows, and positive rows, lie from each of THRESHOLDS up to the next."""
        bins = (np.searchsorted(THRESHOLDS, probabilities, side="right") - 1).clip(0)
        parts = (bins, bins[is_positive])
        return np.array([np.bincount(part, minlength=len(THRESHOLDS)) for part in parts])

    @classmethod
    def of(cls, counts: Rows, repeats: int = 1) -> Self:
        """Return the cutoffs for a result of ``count``, or for a sum of them."""
        used = counts[0] > 0
        flagged, hits = counts[:, used][:, ::-1].cumsum(axis=1)[:, ::-1].tolist()
        return cls(tuple(THRESHOLDS[used].tolist()), tuple(flagged), tuple(hits), repeats)

    def cheapest(self, rule: DecisionRule) -> tuple[float, Probabilities, Probabilities]:
        """Return the threshold of least cost for a rule's costs, and every threshold's evidence.

        That is what flagging adds to the cost of one repeat, and the sum of its squares over the
        rows. Each has one more value at its end, for flagging no row.
        """
        assert rule.costs is not None
        assert rule.positive is not None
        matrix, positive, other = np.array(rule.costs), rule.positive, int(rule.positive == 0)
        added = matrix[[positive, other], positive] - matrix[[positive, other], other]
        hits = np.array([*self.hits, 0])
        counts = np.column_stack([hits, np.array([*self.flagged, 0]) - hits]) / self.repeats
        costs = counts @ added
        return [*self.thresholds, 1.0][int(costs.argmin())], costs, counts @ added**2

    def choose(self, goal: Goal) -> tuple[float, float]:
        """Return the threshold for a goal, and the precision or recall that it has on these rows.

        For a recall it is the highest that reaches the goal. For a precision it is the one with
        the best recall or, if none reaches the goal, the one that comes closest.
        """
        flagged, hits = np.array(self.flagged), np.array(self.hits)
        if goal.metric == "recall":
            reached = hits / hits[0] if hits[0] else np.ones(len(hits))
            at = np.flatnonzero(reached >= goal.value)[-1]
        else:
            fewest = min(FEWEST_FLAGGED * self.repeats, hits[0])
            reached = np.where(flagged >= fewest, hits / flagged, -1)
            enough = reached >= min(goal.value, reached.max())
            at = np.flatnonzero(enough & (hits == hits[enough].max()))[-1]
        return self.thresholds[at], float(reached[at])


@dataclass(frozen=True)
class RuleRequest:
    """The rule that a user asked for. At most one field is set."""

    costs: Costs | None = None
    threshold: float | None = None
    goal: Goal | None = None

    @property
    def option(self) -> str | None:
        """The command-line option that asked for it, or None if nothing was asked for."""
        if self.goal:
            return f"--{self.goal.metric}"
        return "--costs" if self.costs else None if self.threshold is None else "--threshold"

    def rule(
        self,
        dataset: str,
        classes: Sequence[str],
        positive: int | None,
        default: DecisionRule,
        cutoffs: Cutoffs | None,
    ) -> DecisionRule:
        """Return the rule for a method that gives probabilities, or ``default`` if none is asked.

        ``cutoffs`` are the method's on this data set. A precision or a recall needs them.
        """
        if self.option is None:
            return default
        if self.costs:
            matrix = self.costs.matrix(dataset, classes, positive)
            return DecisionRule.least_cost(matrix, positive).recalibrated(cutoffs)
        if positive is None:
            raise InputError(
                f"{self.option} is about the positive class, but {printable(dataset)} has "
                f"{len(classes)} classes and no positive one.\n"
                "Compare again with --positive CLASS, or give --costs a CSV file."
            )
        if self.goal is None:
            return DecisionRule(self.threshold, positive, default.costs)
        if cutoffs is None:
            raise InputError(
                f"{self.option} chooses a threshold from held-out probabilities, and none are "
                f"stored for {printable(dataset)}.\nCompare again with keep_scores: true, or give "
                "--threshold."
            )
        threshold, reached = cutoffs.choose(self.goal)
        if reached < self.goal.value:
            best = np.floor(reached * 1000) / 1000
            raise InputError(
                f"No threshold reaches {self.goal} on {printable(dataset)}. The best is {best:g}, "
                f"at the threshold {threshold_text(threshold)}, among those that flag at least "
                f"{FEWEST_FLAGGED} rows.\nAsk for --precision {best:g} or less."
            )
        return DecisionRule(threshold, positive, default.costs, f"for {self.goal}")
