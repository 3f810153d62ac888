"""Fitting one of a run's methods on all the rows of a data set."""

import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from rsclf.analysis.rules import method_and_rule
from rsclf.data.dataset import Dataset
from rsclf.data.files.raw import own_labels, raw_frame
from rsclf.data.problem import Problem
from rsclf.data.sampling import over_represented
from rsclf.decisions import RuleRequest
from rsclf.errors import RsclfError
from rsclf.evaluation.tuning import choose_on_all_rows
from rsclf.execution.estimates import why_not_on_all_rows
from rsclf.methods.pipeline import model_and_input
from rsclf.model.card import make_card, refuse_goal_on_skewed_sample
from rsclf.model.fitted import FittedModel
from rsclf.model.run_inputs import (
    DataPointer,
    compared_rows,
    require_same,
    stored_method,
    stored_setup,
    whole_data,
)
from rsclf.model.steps import NewLevelsAsGaps, RawColumns, TypedColumns
from rsclf.planning.plan import Cell
from rsclf.planning.request import Request
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import StoredRun
from rsclf.support.failures import describe_exception
from rsclf.support.text import counted

log = logging.getLogger(__name__)


class Refit:
    """A stored run's data and one of its methods, found again and ready to be fitted.

    Finding them can fail, so it is done here, before ``fit`` spends any time. Without a ``label``,
    the method is the one that the run recommends. ``request`` is that of a run made in this
    process, and holds any data sets and estimators that were given as objects. ``asked`` is the
    decision rule that the user asked for.
    """

    def __init__(
        self,
        run: StoredRun,
        dataset: DataPointer = None,
        label: str | None = None,
        request: Request | None = None,
        sources: Mapping[str, Any] | None = None,
        asked: RuleRequest | None = None,
    ) -> None:
        record, self._whole = whole_data(run, dataset, request, sources or {})
        self.dataset = compared_rows(run, record, self._whole)
        self._is_skewed = bool(record.sample and over_represented(self._whole, self.dataset))
        asked = asked or RuleRequest()
        if self._is_skewed:
            refuse_goal_on_skewed_sample(asked, record.name)
        label, self._rule = method_and_rule(run, record.name, label, asked)
        method = stored_method(run, record.name, label, request)
        self._own_labels = own_labels(self.dataset)
        self.setup = stored_setup(run, method, record).for_labels(self._own_labels)
        self.cell = Cell(record, self._problem_of(self.dataset, record), method, self.setup)
        require_same(self.cell, run)
        self._run, self._goal = run, asked.goal

    def _problem_of(self, dataset: Dataset, record: DatasetRecord) -> Problem:
        raw = raw_frame(dataset) if self.setup.preprocessing.needs_raw else None
        problem = Problem.of(dataset, [], record.positive)
        return replace(
            problem, is_forward=record.split_kind == "forward", raw=raw, costs=record.costs
        )

    @cached_property
    def _training(self) -> tuple[Dataset, Problem]:
        """The rows to fit on: all of them, unless the method can cope only with the sample."""
        if self.dataset is not self._whole:
            problem = self._problem_of(self._whole, self.cell.dataset)
            if not (reason := why_not_on_all_rows(problem, self.setup)):
                return self._whole, problem
            if self._is_skewed:
                reason += (
                    " The sample has extra rows of a rare class, so the model will overrate that "
                    "class."
                )
            sizes = f"{len(self.dataset.y):,}", counted(len(problem.codes), "row")
            log.warning(
                "%s is fitted on the run's sample of %s, not on all %s. %s Another method, chosen "
                "with -m, may be able to use them all.",
                *(self.cell.title, *sizes, reason),
            )
        return self.dataset, self.cell.problem

    @cached_property
    def first_step(self) -> TypedColumns | RawColumns:
        """The model's first step, which can read new rows before anything is fitted."""
        dataset, problem = self._training
        raw = problem.raw
        is_unprepared = raw is None and not self.setup.preprocessing.is_learnt
        reading = dataset.reading_for_a_model(text_is_a_category=is_unprepared)
        if raw is None:
            return TypedColumns(reading)
        text = [name for name, dtype in raw.dtypes.items() if types.is_string_dtype(dtype)]
        return RawColumns(raw.columns.tolist(), text, reading)

    def fit(self) -> FittedModel:
        """Return the method fitted on all the rows, after tuning it on them if it has a grid."""
        dataset, _ = self._training
        rows = f"{'all ' * (dataset is self._whole)}{counted(len(dataset.y), 'row')}"
        log.info("Fitting %s, on %s.", self.cell.title, rows)
        with self.as_in_the_run("Fitting"):
            pipeline = self._fitted_pipeline()
        card = make_card(
            *(self._run, self.cell, self.first_step.reading, self._rule, self._goal),
            n_rows=len(dataset.y),
            sample_is_skewed=self._is_skewed,
        )
        labels = self.cell.problem.classes.tolist()
        own = [self._own_labels[label] for label in labels]
        return FittedModel(pipeline, labels, own, self._rule, card)

    @contextmanager
    def as_in_the_run(self, doing: str) -> Iterator[None]:
        """Run the method's code as the run did, and give a failure as "DOING the method failed"."""
        try:
            # OpenMP is held to one thread, because scikit-learn's ties depend on the number.
            with redirect_stdout(sys.stderr), threadpool_limits(1, "openmp"):
                yield
        except RsclfError:
            raise
        except Exception as error:
            raise RsclfError(
                f"{doing} {self.cell.title} failed. {describe_exception(error)}\n"
                "Choose another method with -m."
            ) from error

    def some_typed_rows(self) -> pd.DataFrame:
        """Return some training rows, as the model's first step would hand them on."""
        raw = self.cell.problem.raw
        return (self.dataset.X if raw is None else raw).head(200)

    def _fitted_pipeline(self) -> Pipeline:
        setup, (_, problem) = self.setup, self._training
        coded = setup.with_fixed_coding(problem)
        with warnings.catch_warnings(action="ignore"):
            candidate = choose_on_all_rows(coded, setup)
        if candidate:
            log.info("Tuning chose %s.", ", ".join(f"{n}={v}" for n, v in candidate.items()))
        table, conversion = setup.preprocessing.for_new_rows(problem, setup.table(coded))
        fitted = setup.fit(coded, table, np.arange(len(problem.codes)), candidate)
        gets_categories = coded.levels and problem.raw is None and not setup.preprocessing.encodes
        if gets_categories and _refuses_new_levels(fitted, table.head(1)):
            conversion.append(("levels", NewLevelsAsGaps(self.first_step.reading)))
        return Pipeline([("table", self.first_step), *conversion, *fitted.steps])


def _refuses_new_levels(fitted: Pipeline, row: pd.DataFrame) -> bool:
    """Return whether a pipeline fails on a category that it has not seen, as XGBoost does.

    No choice suits every library: CatBoost takes a new category, and fails on a gap.
    """
    for name in row.select_dtypes("category"):
        new_level = "new " + max(row[name].cat.categories, key=len, default="")
        row[name] = row[name].cat.add_categories(new_level)
        row.loc[:, name] = new_level
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator, prepared = model_and_input(fitted, row)
            estimator.predict(prepared)
    except Exception:
        return True
    return False
