"""Each test row's influence on a metric, so that resampling the rows needs only sums.

If the rows get weights w that average 1, the metric moves by about the mean of w · influence.
That is exact for a metric that is a mean over rows, and the first-order term for any other.
"""

import numpy as np
from numpy.typing import NDArray

from rsclf.metrics import OF_LABELS, Metric, OutputKind, ScoredRows, Totals, Values
from rsclf.predictions import Predictions
from rsclf.runs.records import DatasetRecord
from rsclf.support.split import Rows

# The cells of a confusion matrix are left out this many at a time, which bounds the memory.
_CELLS_AT_ONCE = 1024


def influence(metric: Metric, record: DatasetRecord, true: Rows, found: Predictions) -> Values:
    """Return each row's influence on the metric of these rows, which must have a value.

    The influences sum to 0.
    """
    true = true.astype(np.intp)
    if metric in OF_LABELS:
        values = _on_labels(metric, record, true, found.classes.astype(np.intp))
        return np.asarray(values - values.mean())
    assert found.scores is not None
    positive = record.positive_position
    if metric.needs is OutputKind.PROBABILITIES:
        one_by_one = ScoredRows(true[:, None], found.scores.T[:, :, None], positive, record.costs)
        values = metric.each(one_by_one)
        return np.asarray(values - values.mean())
    on_ranking = _ON_RANKINGS[metric.name]
    classes = zip(*ScoredRows(true, found.scores, positive).against_the_rest(), strict=True)
    ranked = [(members, scores) for members, scores in classes if 0 < members.sum() < len(true)]
    return np.asarray(sum(on_ranking(*one) for one in ranked) / len(ranked))


def _on_labels(metric: Metric, record: DatasetRecord, true: Rows, predicted: Rows) -> Values:
    """Return the jackknife's influences. Rows with the same true and predicted class share one."""
    n_classes = len(record.classes)
    totals = Totals.of(true, predicted, n_classes, record.positive_position)
    cells, cell_of_row = np.unique(true * n_classes + predicted, return_inverse=True)
    without = []
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        is_true, is_predicted = (
            side[:, None] == np.arange(n_classes)
            for side in np.divmod(cells[start : start + _CELLS_AT_ONCE], n_classes)
        )
        fewer = totals._replace(
            hits=totals.hits - (is_true & is_predicted),
            true=totals.true - is_true,
            predicted=totals.predicted - is_predicted,
        )
        without.append(metric.each(fewer))
    return np.asarray((1 - len(true)) * np.concatenate(without)[cell_of_row])


def _by_score(members: NDArray[np.bool_], scores: Values) -> tuple[Rows, Values, Values]:
    """Return each row's place among the distinct scores, from the lowest up.

    The other two arrays count the members and the other rows at each place.
    """
    place = np.unique(scores, return_inverse=True)[1]
    inside, outside = (np.bincount(place, side).astype(float) for side in (members, ~members))
    return place, inside, outside


def _on_roc_auc(members: NDArray[np.bool_], scores: Values) -> Values:
    """Return DeLong's terms, from the share of its pairs that each row has in the right order."""
    place, inside, outside = _by_score(members, scores)
    of_member = (outside.cumsum() - outside / 2) / outside.sum()
    of_other = 1 - (inside.cumsum() - inside / 2) / inside.sum()
    auc = inside @ of_member / inside.sum()
    shares = np.where(members, members.mean(), 1 - members.mean())
    return np.asarray((np.where(members, of_member[place], of_other[place]) - auc) / shares)


def _on_average_precision(members: NDArray[np.bool_], scores: Values) -> Values:
    """Return the derivatives. A row changes the precision of each member that it is not below."""
    place, inside, outside = _by_score(members, scores)
    flagged = (inside + outside)[::-1].cumsum()[::-1]
    precision = inside[::-1].cumsum()[::-1] / flagged
    average = inside @ precision / inside.sum()
    of_member = precision - average + (inside * (1 - precision) / flagged).cumsum()
    of_other = -(inside * precision / flagged).cumsum()
    return np.asarray(np.where(members, of_member[place], of_other[place]) / members.mean())


_ON_RANKINGS = {"roc-auc": _on_roc_auc, "average-precision": _on_average_precision}
