"""Scoring a mesh of points, from which the report draws the methods' decision boundaries."""

import logging
import warnings

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.methods.answers import model_and_input
from rsclf.methods.method import Method
from rsclf.numerics.arrays import Array
from rsclf.planning.method_list import expand_specs
from rsclf.planning.plan import Plan
from rsclf.runs.arrays import ScoreGrids
from rsclf.runs.records import DatasetRecord
from rsclf.support.failures import describe_exception
from rsclf.support.split import Split
from rsclf.support.text import printable

log = logging.getLogger(__name__)

_POINTS = 120
_MARGIN = 0.05


def drawn_methods(plan: Plan) -> list[Method]:
    """Return the methods under the config's ``drawings`` that are installed."""
    request = plan.request
    methods = expand_specs(request.config.drawings, request, request.where)
    return [method.checked() for method in methods if method.can_be_fitted]


def score_grids(plan: Plan, methods: list[Method]) -> ScoreGrids | None:
    """Return each method's scores over a mesh of points, or None if nothing can be drawn.

    The methods are fitted on the first split of the first data set with two features and classes.
    """
    record = next((one for one in plan.records if _is_drawable(one)), None)
    if not methods:
        return None
    if record is None:
        log.warning("No drawings: they need two numeric features, two classes and no gaps.")
        return None
    dataset = plan.datasets[record.name]
    split = dataset.splits[0]
    low, high = dataset.values.min(axis=0), dataset.values.max(axis=0)
    margin = _MARGIN * np.where(high > low, high - low, 1.0)
    xs, ys = np.linspace(low - margin, high + margin, _POINTS).T
    mesh = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
    # The grid's points join the data as test rows, so that they get the same preprocessing.
    extended = dataset.with_features(
        pd.DataFrame(np.vstack([dataset.values, mesh]), columns=dataset.X.columns)
    )
    holdout = Split(len(extended.values), (split.n_rows + np.arange(len(mesh)),), split.train)
    scores = {}
    for method in methods:
        try:
            found = _scores(method, extended, holdout)
        except Exception as error:
            log.warning("No drawing of %s. %s", printable(method.label), describe_exception(error))
        else:
            scores[method.label] = found.reshape(_POINTS, _POINTS)
    return ScoreGrids(
        dataset=record.name,
        feature_names=list(dataset.X),
        xs=xs,
        ys=ys,
        scores=scores,
        train_points=dataset.values[split.train],
        train_classes=dataset.codes[split.train],
        test_points=dataset.values[split.test],
        test_classes=dataset.codes[split.test],
    )


def _is_drawable(record: DatasetRecord) -> bool:
    shape = (record.features, len(record.classes), record.nominal_features, record.missing_cells)
    return shape == (2, 2, 0, 0)


def _scores(method: Method, dataset: Dataset, holdout: Split) -> Array:
    """Return the second class's score for each test row, with the boundary at 0.5."""
    if method.grid:
        raise ValueError(f"Give fixed params for {', '.join(method.grid)}.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        table = method.table(dataset)
        pipeline = method.fit(dataset, table, holdout.train, {})
        model, points = model_and_input(pipeline, table.take(holdout.test, axis=0))
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(points))[:, 1]
    if hasattr(model, "decision_function"):
        return (np.ravel(model.decision_function(points)) + 1.0) / 2
    return np.asarray(model.predict(points) == dataset.classes[1], dtype=np.float64)
