"""Comparing a run with a baseline. It needs only the few text files of a baseline."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import partial
from itertools import islice

from rsclf.analysis.changes import changed_parameters, changed_software
from rsclf.analysis.integrity import (
    FoldCounts,
    Key,
    SplitId,
    disagreements,
    fold_counts,
    repeat_accuracies,
    stale_metrics,
    stored_score,
)
from rsclf.errors import InputError
from rsclf.flags import Flag
from rsclf.metrics import METRICS, OF_SCORES, mean, metric_named
from rsclf.runs import tables
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import StoredRun
from rsclf.support.text import capital

# The default tolerance is this many predictions, held between the two limits. docs/gate.md
# gives the reasons.
FLIPS = 3
SMALLEST_TOLERANCE = Fraction(5, 10_000)
LARGEST_TOLERANCE = Fraction(1, 100)
# For the metrics of scores, which count no predictions.
SCORES_TOLERANCE = Fraction(2, 1000)
# In place of these, for the cells that round-off decides. Other metrics can hang on a rare class.
ROUND_OFF_ACCURACY_TOLERANCE = Fraction(1, 100)
ROUND_OFF_TOLERANCE = Fraction(2, 100)

_DECIDED_BY_ROUND_OFF = {Flag.RIDGE_FLOOR, Flag.ROUND_OFF}
_ROUND_OFF_FLAGS = {*_DECIDED_BY_ROUND_OFF, Flag.ILL_CONDITIONED}
_MOST_DISAGREEMENTS = 5


class Ruling(StrEnum):
    """FELL and ROSE speak of merit: a log loss that grows has fallen."""

    ONE_CLASS = "one class"
    FELL = "fell"
    LOST_ITS_VALUE = "lost its value"
    FAILED = "failed"
    SKIPPED = "skipped"
    VANISHED = "vanished"
    NOT_COMPARABLE = "not comparable"
    ROSE = "rose"
    WITHIN_TOLERANCE = "within tolerance"
    MENDED = "mended"
    NEW = "new"
    NO_VALUE = "no value"
    UNCHANGED = "unchanged"

    @property
    def passes(self) -> bool:
        return list(Ruling).index(self) >= list(Ruling).index(Ruling.ROSE)


@dataclass(frozen=True)
class CellCheck:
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

    @property
    def change(self) -> Fraction | None:
        return None if self.before is None or self.after is None else self.after - self.before


@dataclass(frozen=True)
class Check:
    metrics: list[str]
    tolerance: Fraction | None
    # Why the runs cannot be compared.
    obstacles: list[str]
    cells: list[CellCheck] = field(default_factory=list)
    # What differs, under "Data", "Splits", "Parameters" and "Software".
    changes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.obstacles and all(cell.ruling.passes for cell in self.cells)


class _Side:
    def __init__(self, run: StoredRun, needs_metrics: bool) -> None:
        if needs_metrics and not has_metrics(run):
            raise InputError(
                f"{run.path} has no {tables.METRICS.file_name}, which --metric needs.\n"
                "Make a run with this version of rsclf, and a baseline from it with --accept."
            )
        self.run = run
        self.counts = fold_counts(run)
        self.problems = list(islice(disagreements(run, self.counts), _MOST_DISAGREEMENTS))
        if needs_metrics and not self.problems:
            self.problems = list(islice(stale_metrics(run), _MOST_DISAGREEMENTS))
        table = (run.metrics if needs_metrics else run.summary).dropna()
        self._means = {(r.dataset, r.method, r.metric): r.mean for r in table.itertuples()}

    def score(self, key: Key, metric: str) -> Fraction | None:
        if key not in self.counts:
            return None
        if metric == "accuracy":
            return mean(repeat_accuracies(self.counts[key]))
        value = self._means.get((*key, metric))
        return None if value is None else stored_score(value)

    def gives_one_class(self, key: Key) -> bool | None:
        """Return what the run says or, failing that, confusion.csv shows. None if neither does."""
        if (said := self.run.cells[key].one_class) is not None:
            return said
        if (totals := (self.run.totals or {}).get(key)) is None:
            return None
        most = int((totals.predicted > 0).sum(axis=1).max())
        # Up to one class for each fold may be each fold's own commonest.
        return most == 1 if most == 1 or most > self.run.datasets[key[0]].folds else None


def has_metrics(run: StoredRun) -> bool:
    return (run.path / tables.METRICS.file_name).exists()


def check_run(
    run: StoredRun,
    baseline: StoredRun,
    tolerance: Fraction | None = None,
    metrics: Sequence[str] = (),
) -> Check:
    """With no ``metrics``, the runs are compared by their own."""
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
    for what, changed in ("data", data), ("splits", splits):
        if changed:
            obstacles.append(f"The {what} of {', '.join(changed)} changed.")
    obstacles += [
        f"The run has no cell for which the baseline has a value of {metric}."
        for metric in names
        if all(old.score(key, metric) is None for key in run.cells)
    ]
    cells = [
        _check_cell(new, old, key, metric, tolerance, key[0] not in data + splits)
        for key in sorted({*run.cells, *baseline.cells})
        for metric in names
    ]
    changes = {
        "Data": data,
        "Splits": splits,
        "Parameters": changed_parameters(run, baseline),
        "Software": changed_software(run, baseline),
    }
    return Check(names, tolerance, obstacles, cells, changes)


def default_tolerance(
    record: DatasetRecord, counts: FoldCounts, metric: str, flags: Collection[str]
) -> Fraction:
    if _DECIDED_BY_ROUND_OFF.intersection(flags):
        return ROUND_OFF_ACCURACY_TOLERANCE if metric == "accuracy" else ROUND_OFF_TOLERANCE
    if METRICS[metric] in OF_SCORES:
        return SCORES_TOLERANCE
    weight = Fraction(1, sum(total for _, total in counts.values()))
    if metric != "accuracy":
        # Every class weighs the same, so a row of the rarest one weighs most.
        sizes = [size for size in record.class_counts if size] or [1]
        weight *= Fraction(sum(sizes), len(sizes) * min(sizes))
    return min(max(FLIPS * weight, SMALLEST_TOLERANCE), LARGEST_TOLERANCE)


def _check_cell(
    new: _Side, old: _Side, key: Key, metric: str, tolerance: Fraction | None, is_comparable: bool
) -> CellCheck:
    before, after = old.score(key, metric), new.score(key, metric)
    cell, found = new.run.cells.get(key), partial(CellCheck, *key, metric)
    if cell is None:
        missing = {record.name: record.reason for record in new.run.manifest.missing_datasets}
        return found(Ruling.VANISHED, before, reason=missing.get(key[0], ""))
    if cell.status != "ok":
        return found(Ruling(cell.status), before, reason=cell.reason)
    if key not in old.counts:
        return found(Ruling.MENDED if key in old.run.cells else Ruling.NEW, None, after)
    if not is_comparable:
        return found(Ruling.NOT_COMPARABLE, reason="Its data or splits changed.")
    if _has_come_to_one_class(new, old, key):
        return found(Ruling.ONE_CLASS, before, after, reason="It now predicts one class only.")
    if after is None:
        ruling = Ruling.NO_VALUE if before is None else Ruling.LOST_ITS_VALUE
        return found(ruling, before, reason=capital(new.run.why_no_value(key, METRICS[metric])))
    if before is None:
        return found(Ruling.MENDED, None, after)

    now, then = new.counts[key], old.counts[key]
    # From either side, because an older baseline can lack a flag.
    flags = sorted(_ROUND_OFF_FLAGS.intersection([*cell.flags, *old.run.cells[key].flags]))
    if tolerance is None:
        tolerance = default_tolerance(old.run.datasets[key[0]], then, metric, flags)
    moved = {at: now[at][0] - then[at][0] for at in sorted(then) if now[at] != then[at]}
    gain = METRICS[metric].direction * (after - before)
    if abs(gain) > tolerance:
        ruling = Ruling.ROSE if gain > 0 else Ruling.FELL
    else:
        ruling = Ruling.WITHIN_TOLERANCE if moved or gain else Ruling.UNCHANGED
    reason = f"Flagged {' and '.join(flags)}, so it varies between BLAS builds." if flags else ""
    return found(ruling, before, after, tolerance, moved, reason)


def _has_come_to_one_class(new: _Side, old: _Side, key: Key) -> bool:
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
