"""``explanations.json``, in which ``rsclf explain`` keeps what it found for later reports."""

import logging
from typing import Literal

from pydantic import ValidationError

from rsclf.metrics import MetricName
from rsclf.runs.folder import EXPLANATIONS
from rsclf.runs.records import Record
from rsclf.runs.run import Run
from rsclf.support.atomic import write_atomically

log = logging.getLogger(__name__)


class Importance(Record):
    """How much worse the metric gets when a column is shuffled, and the spread of that."""

    column: str
    loss: float
    std: float
    # Other columns that hold much the same information.
    overlaps: list[str]


class Effect(Record):
    """The mean prediction when every row is given each of some values in one column."""

    column: str
    values: list[str]
    # Where each value lies on an axis, if the column is numeric. A gap has no place.
    places: list[float | None] | None = None
    # For each class that is shown, the prediction at each value.
    predictions: dict[str, list[float]]


class Slice(Record):
    """The metric on the test rows that have one value, or range of values, in a column."""

    column: str
    value: str
    rows: int
    # None where the metric has no value, as ROC AUC has none for rows of one class.
    score: float | None = None
    low: float | None = None
    high: float | None = None
    # If the metric is the cost: what the slice would cost if all its rows got one class.
    without_model: float | None = None
    # How it compares with that or else with the other slices, if chance does not explain it.
    verdict: Literal["better", "worse"] | None = None


class ExplanationRecord(Record):
    """What explains one method on one data set."""

    dataset: str
    method: str
    metric: MetricName
    # The work behind the importances. ``columns`` also counts those that were not measured.
    folds: int
    rows: int
    shuffles: int
    columns: int
    importances: list[Importance]
    # Without probabilities, an effect is the share of the rows that get a class.
    has_probabilities: bool
    effects: list[Effect]
    slices: list[Slice]


class _File(Record):
    """The whole of ``explanations.json``."""

    format_version: Literal[1] = 1
    # The fingerprint of the run that these describe.
    run: str
    explanations: list[ExplanationRecord]


def read_explanations(run: Run) -> list[ExplanationRecord]:
    """Return the run's explanations. Those of a run that had the folder earlier do not count."""
    path = run.path / EXPLANATIONS
    if not run.has(EXPLANATIONS):
        return []
    try:
        stored = _File.model_validate_json(path.read_bytes())
    except ValidationError:
        log.warning("%s cannot be read, so it is left out. Run `rsclf explain` again.", path)
        return []
    return stored.explanations if stored.run == run.fingerprint else []


def add_explanation(run: Run, new: ExplanationRecord) -> None:
    """Store an explanation, in place of any earlier one of the same method on the same data."""
    by_result = {(one.dataset, one.method): one for one in [*read_explanations(run), new]}
    stored = _File(run=run.fingerprint, explanations=list(by_result.values()))
    write_atomically(run.path / EXPLANATIONS, stored.model_dump_json(indent=1) + "\n")
