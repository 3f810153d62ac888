"""Sweeps: methods that differ in one parameter, gathered into curves."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean, stdev
from typing import Any

from rsclf.analysis.across_datasets import complete_block
from rsclf.analysis.scores import Scores, average
from rsclf.analysis.tuning import value_text
from rsclf.runs.records import TRAIN_SIZE, MethodRecord

# Up to this many data sets each get a learning curve. More get one of their mean.
_MOST_LEARNING_CURVES = 8


@dataclass(frozen=True)
class Point:
    """The score at one value of the parameter.

    ``mean`` is None if the method lacks a result. ``std`` is over the repeats of a single data
    set or, in a learning curve, over the splits.
    """

    method: str
    mean: Fraction | None = None
    std: float | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Curve:
    """One method's points, by the value of the parameter.

    ``first`` is the record of its first point. ``pick`` finds the best of some scores.
    """

    name: str
    first: MethodRecord
    points: dict[str, Point]
    pick: Callable[[Iterable[Fraction]], Fraction] = max

    @property
    def means(self) -> dict[str, Fraction]:
        return {value: point.mean for value, point in self.points.items() if point.mean is not None}

    @property
    def best(self) -> list[str]:
        """The values at which the score is best."""
        means = self.means
        return [value for value, mean in means.items() if mean == self.pick(means.values())]


@dataclass(frozen=True)
class Sweep:
    """All the curves along one parameter. ``name`` is the stem of its table and its figure."""

    name: str
    metric: str
    parameter: str
    values: list[str]
    datasets: list[str]
    curves: list[Curve]


def find_sweeps(scores: Scores) -> list[Sweep]:
    """Return a sweep for each parameter. A method that sweeps several goes by the first."""
    methods = [method for method in scores.run.methods.values() if method.swept]
    axes = {method.label: next(iter(method.swept)) for method in methods}
    # A polynomial kernel's degree is its order, so the two share an axis when both are swept.
    alias = {"degree": "order"} if "order" in axes.values() else {}
    by_parameter = defaultdict(list)
    for method in methods:
        by_parameter[alias.get(axes[method.label], axes[method.label])].append(method)
    curves, datasets = by_parameter.pop(TRAIN_SIZE, []), list(scores.run.datasets)
    found = [
        _sweep(scores, f"sweep{at + 1}" if at else "sweep", parameter, members)
        for at, (parameter, members) in enumerate(by_parameter.items())
    ]
    if not curves:
        return found
    if not 1 < len(datasets) <= _MOST_LEARNING_CURVES:
        return [_sweep(scores, "learning-curve", TRAIN_SIZE, curves), *found]
    return [
        _sweep(scores, f"learning-curve{at}", TRAIN_SIZE, own, dataset)
        for at, dataset in enumerate(datasets, 1)
        if (own := [one for one in curves if (dataset, one.label) in scores.run.results])
    ] + found


def _sweep(
    scores: Scores, stem: str, parameter: str, methods: list[MethodRecord], only: str | None = None
) -> Sweep:
    labels = [method.label for method in methods]
    datasets, kept = complete_block(scores, labels)
    if only is not None:
        datasets, kept = [only], [label for label in labels if (only, label) in scores.spreads]
    curves: dict[str, Curve] = {}
    values: dict[str, Any] = {}
    pick = max if scores.direction > 0 else min
    for method in methods:
        (_, value), *others = method.swept.items()
        values[value_text(value)] = value
        rest = ", ".join(f"{name}={value_text(other)}" for name, other in others)
        name = f"{method.family}[{rest}]" if rest else method.family
        point = Point(method.label)
        if method.label in kept:
            spread = average([scores.spreads[dataset, method.label] for dataset in datasets])
            std = spread.std if len(datasets) == 1 else None
            if parameter == TRAIN_SIZE:
                std = _spread_over_splits(scores, datasets, method.label)
            point = Point(method.label, spread.mean, std, scores.seconds(datasets, method.label))
        curves.setdefault(name, Curve(name, method, {}, pick)).points[value_text(value)] = point
    is_numeric = all(isinstance(value, int | float) for value in values.values())
    ordered = sorted(values, key=values.__getitem__) if is_numeric else list(values)
    return Sweep(stem, scores.metric, parameter, ordered, datasets, list(curves.values()))


def _spread_over_splits(scores: Scores, datasets: list[str], method: str) -> float | None:
    """Return the standard deviation of the splits' scores, as a mean over the data sets."""
    by_dataset = [scores.by_fold(dataset, method) or {} for dataset in datasets]
    spreads = [stdev(folds.values()) for folds in by_dataset if len(folds) > 1]
    return fmean(spreads) if spreads else None
