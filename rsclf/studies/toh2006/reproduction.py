"""Setting a run beside the paper. Only the paper's methods at its settings take part."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from statistics import median
from typing import Any

from rsclf.analysis.scores import Scores, Tally, average
from rsclf.metrics import Spread
from rsclf.runs.records import DatasetRecord, MethodRecord, Result
from rsclf.studies.toh2006 import published
from rsclf.studies.toh2006.published import PLAIN, SCALED, Printed, Survey

# An accuracy this near to the printed one counts as reproduced.
CLOSE = Fraction(2, 100)

# The printed name, the catalogue name, and the settings that differ from _DEFAULTS.
_METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "RM-InvSig": ("rm-invsig", {"order": "paper"}),
    "RM-InvSig-S": ("rm-invsig-s", {"order": "paper", "rho": "paper"}),
    "RM2": ("rm2", {"order": "paper"}),
    "FP-InvSig-3": ("fp-invsig-3", {"degree": 3}),
    "FP-InvSig-l": ("fp-invsig-l", {"degree": "n_features"}),
    "GLM": ("glm", {}),
    "GLM-S": ("glm-s", {"rho": "paper"}),
    "RM-InvSig re-tuned": ("rm-invsig", {"order": "paper-retuned"}),
    "RM-InvSig-S re-tuned": ("rm-invsig-s", {"order": "paper-retuned", "rho": "paper"}),
}
_DEFAULTS = {
    "alpha": 1e-4,
    "rho": None,
    "scaling": None,
    "class_weight": None,
    "expansion": "rm2",
    "max_iter": 20,
}


@dataclass(frozen=True)
class Pair:
    """Our accuracy and the paper's, for one method on one data set.

    ``ours`` is None if the method failed or was skipped. ``parameters`` counts the model's
    coefficients.
    """

    result: Result
    ours: Spread | None
    printed: Printed | None
    parameters: int | None

    @property
    def theirs(self) -> Spread | None:
        return self.printed.comparable if self.printed else None

    @property
    def difference(self) -> Fraction | None:
        return self.ours.mean - self.theirs.mean if self.ours and self.theirs else None


@dataclass(frozen=True)
class Agreement:
    """How close one method comes to the paper.

    Both averages are over ``datasets``: those that have a result of ours and a printed one.
    """

    datasets: list[str]
    ours: Spread
    theirs: Spread
    difference: Fraction
    median_gap: Fraction
    n_close: int


@dataclass(frozen=True)
class Gap:
    """One method's accuracy minus another's on a data set, here and in the paper."""

    dataset: DatasetRecord
    ours: Fraction
    theirs: Fraction | None


class Reproduction:
    """The results of a run that repeat the paper's, each beside its printed value.

    They are in ``pairs[method][dataset]``, where ``method`` is the name printed in the paper.
    ``numbers`` holds the paper's number for each data set.
    """

    def __init__(self, accuracy: Scores) -> None:
        self.run = run = accuracy.run
        self.pairs: dict[str, dict[str, Pair]] = {name: {} for name in _METHODS}
        self.numbers: dict[str, int] = {}
        numbered = [(d.paper.number, d.name) for d in run.datasets.values() if d.paper]
        for (number, dataset), label in product(sorted(numbered), run.methods):
            result, record = run.results.get((dataset, label)), run.datasets[dataset]
            if result is None or number not in published.datasets():
                continue
            if name := _printed_name(result, run.methods[label], record):
                outputs = len(record.classes) if len(record.classes) > 2 else 1
                parameters = None if result.terms is None else result.terms * outputs
                printed = published.results().get((number, name))
                pair = Pair(result, accuracy.spreads.get((dataset, label)), printed, parameters)
                self.pairs[name].setdefault(dataset, pair)
                self.numbers[dataset] = number
        self.pairs = {name: pairs for name, pairs in self.pairs.items() if pairs}
        self.datasets = {name: run.datasets[name] for name in self.numbers}

    @property
    def other_protocol(self) -> list[DatasetRecord]:
        """The data sets that were not split as in the paper."""
        protocols = {True: ("fixed", 1, 1), False: ("stratified", 10, 10)}
        return [
            record
            for name, record in self.datasets.items()
            if (record.split_kind, record.repeats, record.folds)
            != protocols[published.datasets()[self.numbers[name]].holdout]
        ]

    def results(self, method: str) -> dict[str, Spread]:
        """Return our accuracy of a method on each data set where it has one."""
        return {name: pair.ours for name, pair in self.pairs.get(method, {}).items() if pair.ours}

    def shared(self, methods: Sequence[str]) -> list[str]:
        """Return the data sets on which all these methods have a result."""
        results = [self.results(method) for method in methods]
        return [name for name in self.datasets if all(name in found for found in results)]

    def average(self, method: str, datasets: Sequence[str]) -> Spread:
        results = self.results(method)
        return average([results[name] for name in datasets])

    def agreement(self, method: str, among: Sequence[str] | None = None) -> Agreement | None:
        """Return how close a method comes to the paper, on all data sets or ``among`` some."""
        both = {
            name: (pair.ours, pair.theirs)
            for name, pair in self.pairs.get(method, {}).items()
            if pair.ours and pair.theirs and (among is None or name in among)
        }
        if not both:
            return None
        ours, theirs = (average(side) for side in zip(*both.values(), strict=True))
        gaps = [abs(mine.mean - printed.mean) for mine, printed in both.values()]
        n_close = sum(gap <= CLOSE for gap in gaps)
        return Agreement(list(both), ours, theirs, ours.mean - theirs.mean, median(gaps), n_close)

    def agreements(self) -> dict[str, Agreement]:
        return {method: found for method in self.pairs if (found := self.agreement(method))}

    def gaps(self, method: str, other: str, statistic: str = "mean") -> list[Gap]:
        """Return one method's lead over another on each data set, in the mean, min or max."""

        def minus(first: Spread | None, second: Spread | None) -> Any:
            if first is None or second is None:
                return None
            return getattr(first, statistic) - getattr(second, statistic)

        found = []
        for name in self.shared([method, other]):
            first, second = self.pairs[method][name], self.pairs[other][name]
            ours, theirs = minus(first.ours, second.ours), minus(first.theirs, second.theirs)
            found.append(Gap(self.datasets[name], ours, theirs))
        return found

    def tallies(self, method: str, other: str) -> tuple[Tally, Tally]:
        """Return our wins, ties and losses, and the paper's on the same data sets."""
        gaps = self.gaps(method, other)
        recounted = Tally.of(gap.theirs for gap in gaps if gap.theirs is not None)
        return Tally.of(gap.ours for gap in gaps), recounted

    def in_survey(self, survey: Survey) -> dict[str, tuple[Fraction, Fraction]]:
        """Return our figures for a study of Table 8, each with its distance from the printed one.

        A method needs results on all the study's data sets, because the rivals' averages are over
        all of them.
        """
        numbers = {n for n, record in published.datasets().items() if survey.name in record.surveys}
        found = {}
        for method in (PLAIN, SCALED):
            names = [name for name in self.results(method) if self.numbers[name] in numbers]
            if len(names) == survey.n_datasets:
                spread = self.average(method, names)
                for suffix, value in ("min", spread.min), ("ave", spread.mean), ("max", spread.max):
                    entry = f"{method}-{suffix}"
                    found[entry] = (value, value - survey.accuracies[entry])
        return found


def _printed_name(result: Result, method: MethodRecord, record: DatasetRecord) -> str | None:
    """Return the paper's name for this result's method, if it has the paper's settings."""
    if record.paper is None or result.preprocessing != "paper" or result.grid:
        return None
    special = {
        ("order", "paper"): record.paper.order,
        ("order", "paper-retuned"): record.paper.retuned_order,
        ("rho", "paper"): record.paper.rho,
        ("degree", "n_features"): record.features,
    }

    def resolved(params: dict[str, Any]) -> dict[str, Any]:
        return {key: special.get((key, str(value)), value) for key, value in params.items()}

    # A result that failed early may hold no parameters of its own.
    actual = resolved(_DEFAULTS | method.params | result.params)
    # The two orders are equal on some data sets, so only the config tells these methods apart.
    is_retuned = method.params.get("order") == "paper-retuned"
    for name, (use, settings) in _METHODS.items():
        if use == result.use and is_retuned == name.endswith("re-tuned"):
            expected = resolved(_DEFAULTS | settings)
            if all(actual.get(key) == value for key, value in expected.items()):
                return name
    return None
