"""The results of a run: every data set with every method that applies to it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rsclf.data.problem import Problem
from rsclf.data.registry.entries import read_registries
from rsclf.errors import InputError, suggest
from rsclf.methods.method import Method
from rsclf.methods.pipeline import MethodSetup
from rsclf.planning.automatic import chosen_metric
from rsclf.planning.config import AUTO, Config
from rsclf.planning.dataset_list import load_datasets
from rsclf.planning.descriptions import Described, describe_all
from rsclf.planning.fingerprints import computing_software, digest, frame_fingerprint, plain
from rsclf.planning.method_list import select_control, select_methods
from rsclf.planning.prediction_files import read_predictions
from rsclf.planning.request import Request
from rsclf.predictions import Predictions
from rsclf.runs.records import DatasetRecord, MissingDataset
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.paths import folder_names, user_path
from rsclf.support.text import printable

log = logging.getLogger(__name__)

MOST_SCORE_BYTES = 10**9
_UNREPEATED = {
    "holdout": "splits: holdout is a single split. To repeat it, use splits: subsample.",
    "forward": "splits: forward shuffles nothing, so it has a single repeat.",
}


@dataclass(frozen=True, eq=False)
class PlannedResult:
    """One method on one data set. Users know it as a *result*.

    ``setup`` is None if the method's library is not installed, or if its predictions are ``given``
    in a file.
    """

    dataset: DatasetRecord
    problem: Problem
    method: Method
    setup: MethodSetup | None
    given: dict[int, Predictions] | None = None

    @property
    def title(self) -> str:
        return printable(f"{self.method.label} on {self.dataset.name}")

    @cached_property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters, apart from those in its grid, as JSON can hold them."""
        if self.setup is None:
            return dict(plain(self.method.params))
        params = self.method.params if self.method.is_users_code else {}
        params = params | self.setup.estimator.get_params(deep=False)
        return {name: plain(v) for name, v in params.items() if name not in self.setup.grid}

    @cached_property
    def key(self) -> str:
        """A hash of everything that the predictions depend on. No name or label is part of it."""
        setup = self.setup
        assert setup is not None
        kind = type(setup.estimator)
        raw = frame_fingerprint(self.problem.raw) if setup.preprocessing.needs_raw else None
        return digest(
            [
                [self.dataset.fingerprint, self.dataset.split_fingerprint, setup.seed],
                [self.method.use, kind.__module__, kind.__qualname__, self.params],
                [
                    self.problem.positive,
                    self.problem.costs,
                    setup.keep_scores,
                    setup.inner_folds,
                    raw,
                ],
                repr(setup.preprocessing),
                [setup.grid, setup.trials, setup.metric if setup.grid else None],
                [computing_software(), vars(self.method.provenance)],
            ]
        )


@dataclass(frozen=True, eq=False)
class Plan:
    """A request with its data loaded and split, and all its results listed."""

    request: Request
    datasets: list[DatasetRecord]
    problems: dict[str, Problem]
    missing: list[MissingDataset]
    methods: list[Method]
    control: str | None
    results: list[PlannedResult]


def make_plan(request: Request) -> Plan:
    """Return the plan. Any fault in the input is found here, before anything is computed."""
    config, methods = request.config, select_methods(request)
    select_control(request, methods)
    # Before the data, which may be slow to fetch.
    setups = {method: _set_up(method, None, config) for method in methods}
    wants_repeats = "repeats" in config.model_fields_set and config.repeats not in (1, AUTO)
    if wants_repeats and config.splits in _UNREPEATED:
        log.warning("%s", _UNREPEATED[config.splits])

    loaded, missing = load_datasets(request)
    described = describe_all(loaded, request, setups)
    problems = {one.record.name: one.problem for one in described}
    estimators = [setup.estimator for setup in setups.values() if setup]
    metric = chosen_metric(config, problems.values(), estimators)
    request = replace(request, config=config.model_copy(update={"metric": metric}))
    if request.datasets is None:
        _check_restrictions(request, methods, list(problems), missing)

    results = list(_results(described, setups, request))
    records, used = [one.record for one in described], _methods_used(request, methods, results)
    return Plan(request, records, problems, missing, used, select_control(request, used), results)


def _results(
    described: list[Described], setups: dict[Method, MethodSetup | None], request: Request
) -> Iterator[PlannedResult]:
    config, folders = request.config, folder_names(one.record.name for one in described)
    for one in described:
        record = one.record
        for method in (method for method in setups if method.applies_to(record.name)):
            setup = _set_up(method, record.paper, config) if record.paper else setups[method]
            setup = _for_the_data(setup, record, one.own_labels, config) if setup else None
            given = _given_predictions(method, one.problem, folders[record.name], request)
            yield PlannedResult(record, one.problem, method, setup, given)


def _set_up(method: Method, paper: PaperSettings | None, config: Config) -> MethodSetup | None:
    if method.missing_extra or method.spec.predictions is not None:
        return None
    return method.set_up(paper, config.seed, config.metric)


def _for_the_data(
    setup: MethodSetup, record: DatasetRecord, labels: dict[Any, Any], config: Config
) -> MethodSetup:
    """Return a setup with the settings that had to wait until the data was known."""
    n_scores = len(record.classes) * record.mean_test_rows * record.repeats * record.folds
    return replace(
        setup.for_labels(labels),
        metric=config.metric,
        inner_folds=config.inner_folds,
        keep_scores=config.keep_scores and 8 * n_scores <= MOST_SCORE_BYTES,
    )


def _given_predictions(
    method: Method, problem: Problem, folder: str, request: Request
) -> dict[int, Predictions] | None:
    if method.spec.predictions is None:
        return None
    path = method.spec.predictions.replace("{dataset}", folder)
    base = request.base if method.where else None
    return read_predictions(user_path(path, base), method.label, problem)


def _methods_used(
    request: Request, methods: list[Method], results: list[PlannedResult]
) -> list[Method]:
    """Return the methods that apply to at least one data set."""
    if not results:
        raise InputError(
            "No method applies to any of the data sets.\n"
            f"See the methods' datasets keys in {request.where}."
        )
    used = {result.method for result in results}
    for method in methods:
        if request.methods is not None and method not in used:
            log.warning("%s is restricted to other data sets.", printable(method.label))
    return [method for method in methods if method in used]


def _check_restrictions(
    request: Request, methods: list[Method], loaded: list[str], missing: list[MissingDataset]
) -> None:
    """Refuse a method that is restricted to a data set which does not exist."""
    known = {*loaded, *(one.name for one in missing), *read_registries(request.sources.registry)}
    for method in methods:
        for name in method.spec.datasets or ():
            if name not in known:
                raise InputError(
                    f'{request.where}: method "{printable(method.label)}" is restricted to '
                    f'"{printable(name)}", which is not a data set.{suggest(name, loaded)}\n'
                    f"The data sets are called: {printable(', '.join(loaded))}."
                )
