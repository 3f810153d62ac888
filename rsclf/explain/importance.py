"""How much a method relies on each column, and how its prediction moves with one.

The work is bounded by counts, and never by a clock, so a second explanation is identical.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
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
        donors = _donors(model, rows, random)[None]
        blocks = np.array_split(random.permutation(columns), _SCREENED_BLOCKS)
        shuffled = [Alteration(block.tolist(), donors) for block in blocks]
        plain, altered = model.predict_altered(rows, shuffled)
        changes = np.array([_change(plain, found) for found in altered])
        in_order = np.concatenate([blocks[at] for at in np.argsort(-changes, kind="stable")])
        columns = in_order[: max(len(columns) // 2, MOST_COLUMNS)]
    return sorted(columns.tolist())


def _change(before: Predictions, after: Predictions) -> float:
    if before.scores is None or after.scores is None:
        return float(np.mean(before.classes != after.classes))
    return float(np.abs(before.scores - after.scores).mean())


def draw_shuffles(model: FoldModel, effort: Effort, random: RandomState) -> tuple[Rows, Rows]:
    """Return the test rows to use, and the rows whose values they take, as shuffles × rows."""
    rows = sample_of_test_rows(model, effort.rows)
    return rows, np.array([_donors(model, rows, random) for _ in range(effort.shuffles)])


def losses(
    model: FoldModel, metric: Metric, columns: Sequence[int], rows: Rows, donors: Rows
) -> Values:
    """Return how much worse each shuffle of each column makes the metric, as shuffles × columns."""
    record, true = model.result.record, model.result.dataset.codes[rows]
    plain, altered = model.predict_altered(rows, [Alteration([at], donors) for at in columns])
    scores = np.array([score_of(metric, record, true, one) for one in [plain, *altered]])
    return np.reshape(metric.direction * (scores[0] - scores[1:]), (len(columns), -1)).T


def mean_predictions(model: FoldModel, typical: Mapping[int, Rows], n_folds: int) -> list[Values]:
    """Return values × classes for each column: the mean prediction if all rows had that value.

    ``typical`` gives, for each column's position, a row that has each of the values.
    """
    rows = sample_of_test_rows(model, _ROWS_FOR_EFFECTS // n_folds)
    changes = [Alteration([at], np.tile(own[:, None], len(rows))) for at, own in typical.items()]
    n_classes = len(model.result.record.classes)
    shares = (class_shares(one, n_classes) for one in model.predict_altered(rows, changes)[1])
    return [np.array(list(islice(shares, len(own)))) for own in typical.values()]


def effect(column: ColumnValues, typical: Rows, shares: Values, record: DatasetRecord) -> Effect:
    """Return a column's partial dependence, given the mean predictions at its typical rows."""
    values = column.values[typical].tolist()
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
