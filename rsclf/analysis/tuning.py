"""What tuning inside the training folds chose, and what it gained."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from rsclf.analysis.scores import Scores, Tally
from rsclf.analysis.significance import fewest_datasets, wilcoxon
from rsclf.errors import InputError
from rsclf.metrics import mean
from rsclf.runs.run import Run


@dataclass(frozen=True)
class Choices:
    """The values that tuning chose for one parameter of one method.

    ``shares[dataset][value]`` is the share of the folds that chose the value, commonest first.
    """

    method: str
    parameter: str
    values: list[str]
    shares: dict[str, dict[str, float]]
    # The value that the untuned counterpart has on each data set.
    fixed: dict[str, str]

    def reaches_edge(self, dataset: str) -> bool:
        """Return whether some fold chose the largest value offered."""
        try:
            return max(self.values, key=float) in self.shares.get(dataset, {})
        except ValueError:
            return False


@dataclass(frozen=True)
class Gain:
    """One method's score minus a baseline's, over the data sets in ``by_dataset``."""

    method: str
    baseline: str
    by_dataset: dict[str, Fraction]
    mean: Fraction
    baseline_mean: Fraction
    difference: Fraction
    tally: Tally
    p: float

    @classmethod
    def of(cls, scores: Scores, method: str, baseline: str, datasets: list[str]) -> "Gain":
        gaps = scores.differences(datasets, method, baseline)
        ours, base = (scores.mean_over(datasets, label) for label in (method, baseline))
        p, _ = wilcoxon(gaps)
        by_dataset = dict(zip(datasets, gaps, strict=True))
        tally = Tally.of(scores.leads(datasets, method, baseline))
        return cls(method, baseline, by_dataset, ours, base, mean(gaps), tally, p)

    @property
    def is_too_few(self) -> bool:
        """Whether the data sets are too few for Wilcoxon's test ever to reject."""
        return len(self.by_dataset) < fewest_datasets(1)


def value_text(value: Any) -> str:
    """Return a parameter's value as the report shows it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def _range_text(values: dict[str, list[float]]) -> str:
    ((kind, (low, high)),) = values.items()
    return f"{low:g} to {high:g}{' on a log scale' if kind == 'log' else ''}"


class Tuning:
    """The tuned methods of a run.

    ``counterparts`` gives for each the first untuned method with the same ``use``, if there is one.
    """

    def __init__(self, scores: Scores) -> None:
        self._scores, run = scores, scores.run
        # The values tried for each tuned parameter of each method, on any data set.
        self.grids: dict[str, dict[str, list[str]]] = {label: {} for label in run.methods}
        # The method and parameter of each range. Its entry in ``grids`` is one phrase.
        self._ranges: set[tuple[str, str]] = set()
        for result in run.results.values():
            for name, values in result.grid.items():
                known = self.grids[result.method].setdefault(name, [])
                if isinstance(values, dict):
                    self._ranges.add((result.method, name))
                texts = (
                    [_range_text(values)] if isinstance(values, dict) else map(value_text, values)
                )
                known += [text for text in texts if text not in known]
        self.grids = {label: grid for label, grid in self.grids.items() if grid}
        fixed = [m for m in run.methods.values() if m.label not in self.grids and not m.swept]
        fixed.sort(key=lambda method: method.datasets is not None)
        self.counterparts = {
            label: next((m.label for m in fixed if m.use == run.methods[label].use), None)
            for label in self.grids
        }

    @cached_property
    def choices(self) -> list[Choices]:
        """What was chosen, for each parameter of each tuned method."""
        run = self._scores.run
        counts = _count_choices(run, self._ranges)
        found = []
        for label, grid in self.grids.items():
            for parameter, values in grid.items():
                shares, fixed = {}, {}
                for dataset in run.datasets:
                    if chosen := counts.get((dataset, label, parameter)):
                        ordered = sorted(chosen.items(), key=lambda item: (-item[1], item[0]))
                        shares[dataset] = {value: n / chosen.total() for value, n in ordered}
                        result = run.results.get((dataset, self.counterparts[label] or ""))
                        if result and parameter in result.params:
                            fixed[dataset] = value_text(result.params[parameter])
                if (label, parameter) in self._ranges:
                    values = sorted({v for each in shares.values() for v in each}, key=float)
                if shares:
                    found.append(Choices(label, parameter, values, shares, fixed))
        return found

    def gains_from_tuning(self) -> dict[str, Gain]:
        """Return each tuned method's gain over its counterpart."""
        return {
            label: Gain.of(self._scores, label, fixed, datasets)
            for label, fixed in self.counterparts.items()
            if fixed is not None and (datasets := self._scores.shared([label, fixed]))
        }


def _count_choices(
    run: Run, ranges: set[tuple[str, str]]
) -> dict[tuple[str, str, str], Counter[str]]:
    """Count the folds that chose each value, by data set, method and parameter."""
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    tuned = run.folds[run.folds["params"] != ""]
    for (dataset, method, text), n in tuned.value_counts(["dataset", "method", "params"]).items():
        try:
            for name, value in json.loads(text).items():
                is_drawn = (method, name) in ranges and isinstance(value, float)
                shown = f"{value:.3g}" if is_drawn else value_text(value)
                counts[dataset, method, name][shown] += n
        except (ValueError, AttributeError):
            raise InputError(
                f"{run.path / 'folds.csv'}: the params of {method} on {dataset} are not a JSON "
                "object.\nRestore the file, or run `rsclf bench` again."
            ) from None
    return counts
