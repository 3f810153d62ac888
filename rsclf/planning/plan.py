"""The results of a run: every data set with every method that applies to it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rsclf.data.dataset import Dataset
from rsclf.data.registry.entries import read_registries
from rsclf.errors import InputError, suggest
from rsclf.methods.method import Method
from rsclf.planning.automatic import chosen_metric
from rsclf.planning.config import AUTO
from rsclf.planning.dataset_list import load_datasets
from rsclf.planning.descriptions import prepare_all
from rsclf.planning.method_list import select_control, select_methods
from rsclf.planning.prediction_files import read_predictions
from rsclf.planning.request import Request
from rsclf.predictions import Predictions
from rsclf.runs.fingerprints import digest, environment, frame_fingerprint, plain
from rsclf.runs.records import DatasetRecord, MissingDataset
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
    """One method on one data set, before it is computed."""

    record: DatasetRecord
    dataset: Dataset
    method: Method
    # Whether each row's scores are stored, and not only their metrics.
    keeps_scores: bool = True
    # Its predictions, if they come from a file.
    given: dict[int, Predictions] | None = None

    @property
    def title(self) -> str:
        return printable(f"{self.method.label} on {self.record.name}")

    @cached_property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters, apart from those in its grid, as JSON can hold them."""
        method = self.method
        if not method.can_be_fitted:
            return dict(plain(method.configured_params))
        params = method.configured_params if method.is_users_code else {}
        params = params | method.estimator.get_params(deep=False)
        return {name: plain(value) for name, value in params.items() if name not in method.grid}

    @cached_property
    def key(self) -> str:
        """A hash of everything that the predictions depend on. No name or label is part of it."""
        method, dataset, kind = self.method, self.dataset, type(self.method.estimator)
        code = method.provenance
        raw = frame_fingerprint(dataset.raw) if method.preprocessing.needs_raw else None
        return digest(
            [
                [self.record.fingerprint, self.record.split_fingerprint, raw],
                [dataset.positive, dataset.costs, dataset.in_time_order, self.keeps_scores],
                [method.use, kind.__module__, kind.__qualname__, self.params, method.seed],
                [repr(method.preprocessing), method.train_size],
                [method.grid, method.trials, method.metric, method.inner_folds] * bool(method.grid),
                [environment().model_dump(), code.libraries, code.sources, code.state],
            ]
        )


@dataclass(frozen=True, eq=False)
class Plan:
    """A request with its data loaded and split, and all its results listed."""

    request: Request
    records: list[DatasetRecord]
    datasets: dict[str, Dataset]
    missing: list[MissingDataset]
    methods: list[Method]
    control: str | None
    results: list[PlannedResult]


def make_plan(request: Request) -> Plan:
    """Return the plan. Any fault in the input is found here, before anything is computed."""
    config, methods = request.config, select_methods(request)
    select_control(request, methods)
    for method in methods:
        method.checked()  # before the data, which may be slow to fetch
    wants_repeats = "repeats" in config.model_fields_set and config.repeats not in (1, AUTO)
    if wants_repeats and config.splits in _UNREPEATED:
        log.warning("%s", _UNREPEATED[config.splits])
    loaded, missing = load_datasets(request)
    records, datasets = prepare_all(loaded, request, methods)
    estimators = [method.estimator for method in methods if method.can_be_fitted]
    metric = chosen_metric(config, datasets.values(), estimators)
    request = replace(request, config=config.model_copy(update={"metric": metric}))
    if request.datasets is None:
        _check_restrictions(request, methods, list(datasets), missing)
    results = list(_results(records, datasets, methods, request))
    used = _methods_used(request, methods, results)
    return Plan(request, records, datasets, missing, used, select_control(request, used), results)


def _results(
    records: list[DatasetRecord],
    datasets: dict[str, Dataset],
    methods: list[Method],
    request: Request,
) -> Iterator[PlannedResult]:
    config, folders = request.config, folder_names(datasets)
    for record, dataset in zip(records, datasets.values(), strict=True):
        n_scores = len(record.classes) * record.mean_test_rows * record.repeats * record.folds
        keeps_scores = config.keep_scores and 8 * n_scores <= MOST_SCORE_BYTES
        for method in (method for method in methods if method.applies_to(record.name)):
            for_the_data = replace(
                method,
                metric=config.metric,
                inner_folds=config.inner_folds,
                paper=record.paper,
                own_labels=dataset.own_labels,
            )
            method.with_train_size(dataset)  # A size that does not fit is found now.
            given = _given_predictions(method, dataset, folders[record.name], request)
            yield PlannedResult(record, dataset, for_the_data.checked(), keeps_scores, given)


def _given_predictions(
    method: Method, dataset: Dataset, folder: str, request: Request
) -> dict[int, Predictions] | None:
    if method.spec.predictions is None:
        return None
    path = method.spec.predictions.replace("{dataset}", folder)
    base = request.base if method.where else None
    return read_predictions(user_path(path, base), method.label, dataset)


def _methods_used(
    request: Request, methods: list[Method], results: list[PlannedResult]
) -> list[Method]:
    """Return the methods that apply to at least one data set."""
    if not results:
        raise InputError(
            "No method applies to any of the data sets.\n"
            f"See the methods' datasets keys in {request.where}."
        )
    used = {result.method.label for result in results}
    for method in methods:
        if request.methods is not None and method.label not in used:
            log.warning("%s is restricted to other data sets.", printable(method.label))
    return [method for method in methods if method.label in used]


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
