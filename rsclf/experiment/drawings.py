"""Score grids for drawing decision boundaries."""

import logging
import warnings
from dataclasses import replace

import numpy as np

from rsclf.experiment.building import describe_exception
from rsclf.experiment.methods import Method, Setup, expand_specs
from rsclf.experiment.plan import Plan, PreparedData
from rsclf.experiment.predictors import Predictor
from rsclf.experiment.problem import Problem
from rsclf.numerics.arrays import Array
from rsclf.numerics.holdout import Holdout
from rsclf.runs.arrays import ScoreGrids
from rsclf.support.text import printable

log = logging.getLogger(__name__)

_POINTS = 120
_MARGIN = 0.05


def drawn_methods(plan: Plan) -> dict[Method, Setup]:
    request = plan.request
    methods = expand_specs(request.config.drawings, request, request.where)
    return {m: m.set_up(None, request.config.seed) for m in methods if not m.missing_extra}


def score_grids(plan: Plan, setups: dict[Method, Setup]) -> ScoreGrids | None:
    """Fit on the first split of the first data set that has two features and two classes."""
    data = next((one for one in plan.data if _is_drawable(one)), None)
    if not setups:
        return None
    if data is None:
        log.warning("No drawings: they need two numeric features, two classes and no gaps.")
        return None
    problem, split = data.problem, data.problem.splits[0]
    low, high = problem.values.min(axis=0), problem.values.max(axis=0)
    margin = _MARGIN * np.where(high > low, high - low, 1.0)
    xs, ys = np.linspace(low - margin, high + margin, _POINTS).T
    mesh = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
    # The grid's points join the data as test rows, so that they get the same preprocessing.
    extended = replace(problem, values=np.vstack([problem.values, mesh]))
    holdout = Holdout(len(extended.values), (split.n_rows + np.arange(len(mesh)),), split.train)
    scores = {}
    for method, setup in setups.items():
        try:
            found = _scores(Predictor(setup, plan.request.config.seed), extended, holdout)
        except Exception as error:
            log.warning("No drawing of %s. %s", printable(method.label), describe_exception(error))
        else:
            scores[method.label] = found.reshape(_POINTS, _POINTS)
    return ScoreGrids(
        dataset=data.record.name,
        feature_names=problem.columns,
        xs=xs,
        ys=ys,
        scores=scores,
        train_points=problem.values[split.train],
        train_classes=problem.codes[split.train],
        test_points=problem.values[split.test],
        test_classes=problem.codes[split.test],
    )


def _is_drawable(data: PreparedData) -> bool:
    record = data.record
    shape = (record.features, len(record.classes), record.nominal_features, record.missing_cells)
    return shape == (2, 2, 0, 0)


def _scores(predictor: Predictor, problem: Problem, holdout: Holdout) -> Array:
    if predictor.setup.grid:
        raise ValueError(f"Give fixed params for {', '.join(predictor.setup.grid)}.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model, points = predictor.fit(problem, predictor.table(problem), holdout, {})
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(points))[:, 1]
    if hasattr(model, "decision_function"):
        return (np.ravel(model.decision_function(points)) + 1.0) / 2
    return np.asarray(model.predict(points) == problem.classes[1], dtype=np.float64)
