"""The regression gate: comparing a run with a baseline, which is just a few text files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from statistics import fmean

from rsclf.analysis.changes import changed_dataset_names, changed_parameters, changed_software
from rsclf.analysis.integrity import (
    FoldCounts,
    SplitId,
    disagreements,
    fold_counts,
    repeat_accuracies,
    stale_metrics,
    stored_folds,
    stored_score,
)
from rsclf.analysis.seed_noise import Noise, noise_of_one_split, noise_over_folds
from rsclf.analysis.significance import LEVEL
from rsclf.decisions import best_single_class, worst_mistake
from rsclf.errors import InputError
from rsclf.flags import Flag
from rsclf.metrics import COST, METRICS, OF_SCORES, mean, metric_named
from rsclf.runs import tables
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Key, Run
from rsclf.support.text import capital, listed

# The default tolerance is this many predictions, held between the two limits.
# docs/gate.md gives the reasons.
FLIPS = 3
SMALLEST_TOLERANCE = Fraction(5, 10_000)
LARGEST_TOLERANCE = Fraction(1, 100)
# The default for the metrics of scores, which do not count predictions.
SCORES_TOLERANCE = Fraction(2, 1000)
# These replace the others for a result that round-off decides. Accuracy gets less, because the
# other metrics can depend on the few rows of a rare class.
ROUND_OFF_ACCURACY_TOLERANCE = Fraction(1, 100)
ROUND_OFF_TOLERANCE = Fraction(2, 100)

_DECIDED_BY_ROUND_OFF = {Flag.RIDGE_FLOOR, Flag.ROUND_OFF}
_ROUND_OFF_FLAGS = {*_DECIDED_BY_ROUND_OFF, Flag.ILL_CONDITIONED}
_MOST_DISAGREEMENTS = 5
# Checked by default beside the run's metric, since scores can break while the classes stay right.
_ALSO_CHECKED = "roc-auc"


class Ruling(StrEnum):
    """The outcome for one result. Those before ROSE fail the check.

    FELL and ROSE mean worse and better, so a log loss that grows has fallen.
    """

    ONE_CLASS = "one class"
    FELL = "fell"
    LOST_ITS_VALUE = "lost its value"
    FAILED = "failed"
    SKIPPED = "skipped"
    VANISHED = "vanished"
    NOT_COMPARABLE = "not comparable"
    ROSE = "rose"
    WITHIN_NOISE = "within noise"
    WITHIN_TOLERANCE = "within tolerance"
    MENDED = "mended"
    NEW = "new"
    NO_VALUE = "no value"
    UNCHANGED = "unchanged"

    @property
    def passes(self) -> bool:
        return list(Ruling).index(self) >= list(Ruling).index(Ruling.ROSE)


@dataclass(frozen=True)
class ResultCheck:
    """How one method on one data set compares with the baseline, in one metric."""

    dataset: str
    method: str
    metric: str
    ruling: Ruling
    before: Fraction | None = None
    after: Fraction | None = None
    tolerance: Fraction | None = None
    # The change in each fold's count of correct predictions, where there is one.
    moved: dict[SplitId, int] = field(default_factory=dict)
    reason: str = ""
    # For a randomised result: how much seeds move it, and the change that they could explain.
    noise: Noise | None = None
    margin: float = 0

    @property
    def allowed(self) -> float | None:
        """The largest fall that passes."""
        return None if self.tolerance is None else max(float(self.tolerance), self.margin)

    @property
    def change(self) -> Fraction | None:
        return None if self.before is None or self.after is None else self.after - self.before


@dataclass(frozen=True)
class Check:
    """The gate's findings. ``tolerance`` is the user's, or None for the defaults."""

    metrics: list[str]
    tolerance: Fraction | None
    # Why the runs cannot be compared.
    obstacles: list[str]
    results: list[ResultCheck] = field(default_factory=list)
    # What differs, under "Data", "Splits", "Parameters" and "Software".
    changes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.obstacles and all(result.ruling.passes for result in self.results)


class _Side:
    """One of the two runs, with its scores, and any ways in which its files disagree."""

    def __init__(self, run: Run, needs_metrics: bool) -> None:
        if needs_metrics and not has_metrics(run):
            raise InputError(
                f"{run.path} has no {tables.METRICS.file_name}, which --metric needs.\n"
                "Make a run with this version of rsclf, and a baseline from it with --accept."
            )
        self.run = run
        self.counts = fold_counts(run)
        self.problems = list(islice(disagreements(run, self.counts), _MOST_DISAGREEMENTS))
        if has_metrics(run) and not self.problems:
            self.problems = list(islice(stale_metrics(run), _MOST_DISAGREEMENTS))
        rows = (run.metrics if has_metrics(run) else run.summary).dropna().itertuples()
        self._means = {(row.dataset, row.method, row.metric): row.mean for row in rows}
        self._stored_folds = cache(partial(stored_folds, run))

    def by_fold(self, key: Key, metric: str) -> dict[SplitId, float]:
        """Return the score of each fold, or nothing if the folder lacks fold_metrics.csv."""
        if metric == "accuracy":
            return {at: correct / total for at, (correct, total) in self.counts[key].items()}
        return self._stored_folds(metric).get(key, {})

    def score(self, key: Key, metric: str) -> Fraction | None:
        if key not in self.counts:
            return None
        if metric == "accuracy":
            return mean(repeat_accuracies(self.counts[key]))
        value = self._means.get((*key, metric))
        return None if value is None else stored_score(value)

    def gives_one_class(self, key: Key) -> bool | None:
        """Return what the run says or, failing that, confusion.csv shows. None if neither does."""
        if (said := self.run.results[key].one_class) is not None:
            return said
        if (totals := (self.run.totals or {}).get(key)) is None:
            return None
        most = int((totals.predicted > 0).sum(axis=1).max())
        # With no more classes than folds, each fold may have given just its own commonest class.
        return most == 1 if most == 1 or most > self.run.datasets[key[0]].folds else None


def has_metrics(run: Run) -> bool:
    return (run.path / tables.METRICS.file_name).exists()


def check_run(
    run: Run,
    baseline: Run,
    tolerance: Fraction | None = None,
    metrics: Sequence[str] = (),
) -> Check:
    """Compare a run with a baseline in these metrics or else in the run's own and ROC AUC."""
    names = [metric_named(name).name for name in dict.fromkeys(metrics)] or [run.manifest.metric]
    new, old = _Side(run, bool(metrics)), _Side(baseline, bool(metrics))
    obstacles = [
        f"The files of the {name} disagree: {problem}."
        for name, side in [("run", new), ("baseline", old)]
        for problem in side.problems
    ]
    if not metrics and run.manifest.metric != baseline.manifest.metric:
        obstacles.append(
            f"The run's metric is {run.manifest.metric}, the baseline's {baseline.manifest.metric}."
        )
    if obstacles:
        return Check(names, tolerance, obstacles)

    data, splits = _changed_datasets(new, old)
    costs = [
        name
        for name, record in run.datasets.items()
        if baseline.datasets.get(name, record).costs != record.costs
    ]
    replaced = changed_dataset_names(run, baseline)
    if replaced and run.datasets.keys().isdisjoint(baseline.datasets):
        obstacles.append(f"The data changed: {listed(replaced)}.")
    for what, changed in (
        ("data", data),
        ("splits", splits),
        ("costs", costs if COST.name in names else []),
    ):
        if changed:
            obstacles.append(f"The {what} of {', '.join(changed)} changed.")
    obstacles = obstacles or [
        f"The run has no result for which the baseline has a value of {metric}."
        for metric in names
        if all(old.score(key, metric) is None for key in run.results)
    ]

    def check(key: Key, metric: str) -> ResultCheck:
        changed = data + splits + (costs if metric == COST.name else [])
        # A tolerance in money says nothing about a share.
        allowed = tolerance if metric in names or COST.name not in names else None
        return _check_result(new, old, key, metric, allowed, key[0] not in changed)

    results = []
    for key in sorted({*run.results, *baseline.results}):
        results += [check(key, metric) for metric in names]
        if not metrics and _ALSO_CHECKED not in names:
            results += _where_both_have_it(new, check(key, _ALSO_CHECKED))
    changes = {
        "Data": data + replaced,
        "Splits": splits,
        "Parameters": changed_parameters(run, baseline),
        "Software": changed_software(run, baseline),
    }
    checked = list(dict.fromkeys([*names, *(result.metric for result in results)]))
    return Check(checked, tolerance, obstacles, _allowing_for_seeds(results), changes)


def _where_both_have_it(new: _Side, result: ResultCheck) -> list[ResultCheck]:
    """Return the check of a metric that was not asked for, which cannot fail by being absent."""
    if result.ruling is Ruling.LOST_ITS_VALUE and has_metrics(new.run):
        return [replace(result, ruling=Ruling.NO_VALUE)]
    # Without a tolerance the scores were not compared, and the run's own metric gives the reason.
    return [] if result.tolerance is None else [result]


def _allowing_for_seeds(results: list[ResultCheck]) -> list[ResultCheck]:
    """Return the results, with each change that seeds could explain marked as noise.

    The level is shared among all the results that seeds move (Bonferroni), so that it bounds the
    chance of any false failure.
    """
    n_noisy = sum(bool(result.noise and result.noise.error) for result in results)

    def judged(result: ResultCheck) -> ResultCheck:
        if not (result.noise and result.noise.error):
            return result
        margin = result.noise.margin(LEVEL / n_noisy)
        change = abs(float(result.change or 0))
        is_noise = result.ruling in (Ruling.FELL, Ruling.ROSE) and change <= margin
        ruling = Ruling.WITHIN_NOISE if is_noise else result.ruling
        return replace(result, ruling=ruling, margin=margin)

    return [judged(result) for result in results]


def default_tolerance(
    record: DatasetRecord, counts: FoldCounts, metric: str, flags: Collection[str]
) -> Fraction:
    """Return how far a result may worsen when the user gives no tolerance."""
    is_round_off = bool(_DECIDED_BY_ROUND_OFF.intersection(flags))
    weight = Fraction(1, sum(total for _, total in counts.values()))
    if metric == COST.name and record.costs:
        # The limits are shares of the most that any model could save.
        at_best = fmean(map(min, record.costs), record.class_counts)
        scale = Fraction(best_single_class(record.costs, record.class_counts)[1] - at_best)
        flips = FLIPS * weight * Fraction(worst_mistake(record.costs))
        limited = min(max(flips, SMALLEST_TOLERANCE * scale), LARGEST_TOLERANCE * scale)
        return ROUND_OFF_TOLERANCE * scale if is_round_off else limited
    if is_round_off:
        return ROUND_OFF_ACCURACY_TOLERANCE if metric == "accuracy" else ROUND_OFF_TOLERANCE
    if METRICS[metric] in OF_SCORES:
        return SCORES_TOLERANCE
    if metric != "accuracy":
        # Every class weighs the same, so a row of the rarest one weighs most.
        sizes = [size for size in record.class_counts if size] or [1]
        weight *= Fraction(sum(sizes), len(sizes) * min(sizes))
    return min(max(FLIPS * weight, SMALLEST_TOLERANCE), LARGEST_TOLERANCE)


def _check_result(
    new: _Side, old: _Side, key: Key, metric: str, tolerance: Fraction | None, is_comparable: bool
) -> ResultCheck:
    before, after = old.score(key, metric), new.score(key, metric)
    result, found = new.run.results.get(key), partial(ResultCheck, *key, metric)
    if result is None:
        missing = {record.name: record.reason for record in new.run.manifest.missing_datasets}
        return found(Ruling.VANISHED, before, reason=missing.get(key[0], ""))
    if result.status != "ok":
        return found(Ruling(result.status), before, reason=result.reason)
    if key not in old.counts:
        return found(Ruling.MENDED if key in old.run.results else Ruling.NEW, None, after)
    if not is_comparable:
        what = "data, splits or costs" if metric == COST.name else "data or splits"
        return found(Ruling.NOT_COMPARABLE, reason=f"Its {what} changed.")
    # The cost is of the classes that the costs decide, and not of the method's own.
    if metric != COST.name and _has_come_to_one_class(new, old, key):
        return found(Ruling.ONE_CLASS, before, after, reason="It now predicts one class only.")
    if after is None:
        ruling = Ruling.NO_VALUE if before is None else Ruling.LOST_ITS_VALUE
        return found(ruling, before, reason=capital(new.run.why_no_value(key, METRICS[metric])))
    if before is None:
        return found(Ruling.MENDED, None, after)

    now, then = new.counts[key], old.counts[key]
    # The flags of both runs count, because an older baseline can lack one.
    flags = sorted(_ROUND_OFF_FLAGS.intersection([*result.flags, *old.run.results[key].flags]))
    if tolerance is None:
        tolerance = default_tolerance(old.run.datasets[key[0]], then, metric, flags)
    moved = {at: now[at][0] - then[at][0] for at in sorted(then) if now[at] != then[at]}
    gain = METRICS[metric].direction * (after - before)
    if abs(gain) > tolerance:
        ruling = Ruling.ROSE if gain > 0 else Ruling.FELL
    else:
        ruling = Ruling.WITHIN_TOLERANCE if moved or gain else Ruling.UNCHANGED
    reason = f"Flagged {' and '.join(flags)}, so it varies between BLAS builds." if flags else ""
    noise = None
    if result.is_randomised:
        noise = noise_over_folds(old.by_fold(key, metric), new.by_fold(key, metric))
        if len(now) == 1:
            noise = noise_of_one_split(
                METRICS[metric], float(before + after) / 2, new.run.datasets[key[0]]
            )
    return found(ruling, before, after, tolerance, moved, reason, noise)


def _has_come_to_one_class(new: _Side, old: _Side, key: Key) -> bool:
    """Return whether a method now predicts a single class, and did not in the baseline."""
    if not new.gives_one_class(key):
        return False
    always_did = old.gives_one_class(key)
    # Where the baseline does not say, a method that always did has the same count in every fold.
    return new.counts[key] != old.counts[key] if always_did is None else not always_did


def _changed_datasets(new: _Side, old: _Side) -> tuple[list[str], list[str]]:
    """Return the data sets whose content changed, and those whose splits did."""

    def sizes(counts: FoldCounts) -> dict[SplitId, int]:
        return {at: total for at, (_, total) in counts.items()}

    shared = new.counts.keys() & old.counts.keys()
    resized = {key[0] for key in shared if sizes(new.counts[key]) != sizes(old.counts[key])}
    pairs = [(d, old.run.datasets[n]) for n, d in new.run.datasets.items() if n in old.run.datasets]
    return (
        [a.name for a, b in pairs if a.fingerprint != b.fingerprint],
        [
            a.name
            for a, b in pairs
            if a.split_fingerprint != b.split_fingerprint or a.name in resized
        ],
    )
