"""How much a method relies on each column, and how its prediction moves with one.

The work is bounded by counts, and never by a clock, so a second explanation is identical.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from rsclf.analysis.scores import score_of
from rsclf.data.kinds import Numeric
from rsclf.explain.columns import ColumnValues
from rsclf.explain.fold_models import Alteration, FoldModel, class_shares
from rsclf.metrics import Metric, Values
from rsclf.predictions import Predictions
from rsclf.runs.explanations import Effect
from rsclf.runs.records import DatasetRecord
from rsclf.support.folds import shuffled_within_classes
from rsclf.support.split import Rows, Split

MOST_COLUMNS = 100
# The altered rows that are predicted for the importances, over all folds. A table wider than
# ``_USUAL_WIDTH`` gets fewer, in proportion.
_PREDICTIONS, _USUAL_WIDTH = 300_000, 200
_MOST_SHUFFLES, _FEWEST_ROWS = 10, 100
_MOST_FOLDS, _FOLDS_IF_LARGE, _LARGE = 10, 3, 20_000
# Shuffling fewer rows than this would leave too many values where they were.
_ROWS_TO_SHUFFLE = 10
_SCREENED_BLOCKS = 50
_ROWS_FOR_EFFECTS, _CLASSES_SHOWN = 1500, 6


class Effort(NamedTuple):
    """The splits to fit, the most test rows to use in each, and the shuffles of each column."""

    splits: list[Split]
    rows: int
    shuffles: int


def plan_effort(splits: Sequence[Split], n_columns: int) -> Effort:
    """Return how much work to do: on the first repeat, or on several that have one split each."""
    first_repeat = [split for split in splits if split.repeat == splits[0].repeat]
    n_test = max(len(split.test) for split in first_repeat)
    most = _FOLDS_IF_LARGE if splits[0].n_rows > _LARGE else _MOST_FOLDS
    most = max(most, _FEWEST_ROWS // n_test)
    # The last of forward splits are the most like a model that is fitted on all the rows.
    chosen = first_repeat[-most:] if len(first_repeat) > 1 else list(splits[:most])
    predictions = _PREDICTIONS / max(n_columns / _USUAL_WIDTH, 1)
    per_column = int(predictions / len(chosen) / min(n_columns, MOST_COLUMNS))
    rows = min(max(per_column, _FEWEST_ROWS), n_test)
    return Effort(chosen, rows, int(np.clip(per_column // rows, 1, _MOST_SHUFFLES)))


def sample_of_test_rows(model: FoldModel, size: int) -> Rows:
    """Return at most this many of a fold's test rows, with each class in proportion."""
    test = model.split.test
    if len(test) <= size:
        return test
    by_class = shuffled_within_classes(model.result.dataset.codes[test], RandomState(0))
    evenly = np.linspace(0, len(test) - 1, size).astype(int)
    return np.asarray(test[np.sort(by_class[evenly])])


def _donors(model: FoldModel, rows: Rows, random: RandomState) -> Rows:
    """Return the rows shuffled. If they are too few for that, return random training rows."""
    if len(rows) < _ROWS_TO_SHUFFLE:
        return random.choice(model.split.train, len(rows))
    return random.permutation(rows)


def columns_to_measure(model: FoldModel, random: RandomState) -> list[int]:
    """Return every column's position or, in a wide table, those that move the predictions most.

    Blocks of columns are shuffled together, and the half that change least are dropped, until few
    enough are left. Unlike a test of each column alone, this keeps those that act only together.
    """
    columns = np.arange(model.table.shape[1])
    rows = sample_of_test_rows(model, _FEWEST_ROWS)
    while len(columns) > MOST_COLUMNS:
        plain, donors = model.predict(rows), _donors(model, rows, random)
        blocks = np.array_split(random.permutation(columns), _SCREENED_BLOCKS)
        altered = model.predict_altered(rows, [Alteration(b.tolist(), donors) for b in blocks])
        changes = np.array([_change(plain, found) for found in altered])
        in_order = np.concatenate([blocks[at] for at in np.argsort(-changes, kind="stable")])
        columns = in_order[: max(len(columns) // 2, MOST_COLUMNS)]
    return sorted(columns.tolist())


def _change(before: Predictions, after: Predictions) -> float:
    if before.scores is None or after.scores is None:
        return float(np.mean(before.classes != after.classes))
    return float(np.abs(before.scores - after.scores).mean())


def losses(
    model: FoldModel, metric: Metric, columns: Sequence[int], effort: Effort, random: RandomState
) -> Values:
    """Return how much worse each shuffle of each column makes the metric, as shuffles × columns."""
    rows, record = sample_of_test_rows(model, effort.rows), model.result.record
    true = model.result.dataset.codes[rows]
    shuffles = [_donors(model, rows, random) for _ in range(effort.shuffles)]
    changes = [Alteration([column], donors) for donors in shuffles for column in columns]
    plain = score_of(metric, record, true, model.predict(rows))
    altered = [score_of(metric, record, true, one) for one in model.predict_altered(rows, changes)]
    return np.reshape(metric.direction * (plain - np.array(altered)), (effort.shuffles, -1))


def effect(models: Sequence[FoldModel], position: int, column: ColumnValues) -> Effect | None:
    """Return the column's partial dependence, or None if it has fewer than two typical values."""
    typical, record = column.typical_rows(), models[0].result.record
    if len(typical) < 2:
        return None
    by_fold = []
    for model in models:
        rows = sample_of_test_rows(model, _ROWS_FOR_EFFECTS // len(models))
        changes = [Alteration([position], np.full(len(rows), donor)) for donor in typical]
        altered = model.predict_altered(rows, changes)
        by_fold.append([class_shares(found, len(record.classes)) for found in altered])
    shares, values = np.mean(by_fold, axis=0), column.values[typical].tolist()
    places = [None if np.isnan(value) else value for value in values]
    return Effect(
        column=column.name,
        values=list(map(column.spell, values)),
        places=places if isinstance(column.kind, Numeric) else None,
        predictions={record.classes[at]: shares[:, at].tolist() for at in _classes_shown(record)},
    )


def _classes_shown(record: DatasetRecord) -> list[int]:
    """Return the positive class or, if there is none, the commonest few."""
    if record.positive_position is not None:
        return [record.positive_position]
    commonest = np.argsort(-np.array(record.class_counts), kind="stable")[:_CLASSES_SHOWN]
    return sorted(commonest.tolist())
