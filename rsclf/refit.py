"""Fitting one of a run's methods on all the rows of a data set, to use it."""

import logging
import sys
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from rsclf.analysis.advice import method_to_fit
from rsclf.data.dataset import Dataset
from rsclf.data.files.matching import Features
from rsclf.data.files.raw import own_labels, raw_frame
from rsclf.data.problem import Problem
from rsclf.errors import RsclfError
from rsclf.evaluation.tuning import choose_on_all_rows
from rsclf.methods.pipeline import Setup
from rsclf.methods.relabelled import Relabelled
from rsclf.methods.table_step import RawColumns, TableStep
from rsclf.planning.plan import Cell
from rsclf.planning.request import Request
from rsclf.planning.stored_data import Pointer, training_data
from rsclf.planning.stored_method import require_same, stored_method, stored_setup
from rsclf.runs.frames import require_result
from rsclf.runs.run import StoredRun
from rsclf.support.failures import describe_exception
from rsclf.support.text import counted

log = logging.getLogger(__name__)


class Refit:
    """Finds the data and the method, which can fail, before ``fit`` spends any time."""

    def __init__(
        self,
        run: StoredRun,
        dataset: Pointer = None,
        label: str | None = None,
        request: Request | None = None,
        sources: Mapping[str, Any] | None = None,
    ) -> None:
        record, self.dataset = training_data(run, dataset, request, sources or {})
        label = method_to_fit(run, record.name) if label is None else label
        require_result(run, record.name, label)
        method = stored_method(run, record.name, label, request)
        self._setup = stored_setup(run, method, record).for_labels(own_labels(self.dataset))
        problem = replace(
            Problem.of(self.dataset, [], record.positive),
            is_forward=record.split_kind == "forward",
            raw=raw_frame(self.dataset) if self._setup.preprocessing.needs_raw else None,
        )
        self.cell = Cell(record, problem, method, self._setup)
        require_same(self.cell, run)

    def fit(self) -> Any:
        """Return a pipeline that spells the labels as the run does."""
        log.info("Fitting %s, on all %s.", self.cell.title, counted(self.cell.dataset.rows, "row"))
        try:
            # OpenMP is held to one thread as in a run, where scikit-learn's ties depend on it.
            with redirect_stdout(sys.stderr), threadpool_limits(1, "openmp"):
                return _pipeline(self._setup, self.cell.problem, self.dataset)
        except RsclfError:
            raise
        except Exception as error:
            raise RsclfError(
                f"Fitting {self.cell.title} failed. {describe_exception(error)}\n"
                "Choose another method with -m."
            ) from error

    def fit_for_own_labels(self) -> Any:
        """Return a pipeline that takes and gives the user's labels, such as True for "true"."""
        *steps, (name, model) = self.fit().steps
        spellings = {own: ours for ours, own in sorted(own_labels(self.dataset).items())}
        are_ours = all(own == ours and type(own) is type(ours) for own, ours in spellings.items())
        if not (are_ours and hasattr(model, "__sklearn_tags__") and hasattr(model, "classes_")):
            model = Relabelled.around(model, spellings)
        return Pipeline([*steps, (name, model)])


def _pipeline(setup: Setup, problem: Problem, dataset: Dataset) -> Any:
    coded, rows = setup.with_fixed_coding(problem), np.arange(len(problem.codes))
    with warnings.catch_warnings(action="ignore"):
        candidate = choose_on_all_rows(coded, setup)
    if candidate:
        log.info("Tuning chose %s.", ", ".join(f"{n}={v}" for n, v in candidate.items()))
    table, conversion = setup.preprocessing.for_new_rows(problem, setup.table(coded))
    first = (
        TableStep(Features.of(dataset)) if problem.raw is None else RawColumns(list(problem.raw))
    )
    steps = setup.fit(coded, table, rows, candidate).steps
    return Pipeline([("table", first), *conversion, *steps])
