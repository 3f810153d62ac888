"""Fitting one of a run's methods on all the rows of a data set."""

import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api import types
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.rules import method_and_rule
from rsclf.data.costs import read_rule
from rsclf.data.dataset import Dataset
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.raw import own_labels
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Nominal
from rsclf.data.sampling import is_skewed
from rsclf.decisions import RuleRequest
from rsclf.errors import InputError, RsclfError
from rsclf.evaluation.tuning import choose_on_all_rows
from rsclf.execution.estimates import why_not_on_all_rows
from rsclf.methods.answers import model_and_input
from rsclf.model.card import refuse_goal_on_skewed_sample
from rsclf.model.model import Model
from rsclf.model.profile import profile_of
from rsclf.model.steps import NewLevelsAsGaps, RawColumns, TypedColumns, with_new_levels_first
from rsclf.planning.descriptions import for_fitting
from rsclf.planning.plan import PlannedResult
from rsclf.refit.card import holds_training_rows, make_card
from rsclf.refit.inputs import (
    DataPointer,
    compared_rows,
    require_same,
    stored_method,
    whole_data,
)
from rsclf.refit.onnx_export import check_onnx_path, is_onnx, require_exportable
from rsclf.runs.records import DatasetRecord
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import Run
from rsclf.support.failures import describe_exception
from rsclf.support.text import counted, printable, shell_word

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 200


class Refit:
    """A stored run's data and one of its methods, found again and ready to be fitted.

    Finding them can fail, so it is done here, before ``fit`` spends any time. Without a ``label``,
    the method is the one that the run recommends. If it recommends none, only a model that is not
    for use may be fitted. ``asked`` is the decision rule that the user asked for.
    """

    def __init__(
        self,
        run: Run,
        dataset: DataPointer = None,
        label: str | None = None,
        sources: Mapping[str, Any] | None = None,
        asked: RuleRequest | None = None,
        *,
        is_for_use: bool = True,
    ) -> None:
        record, self._whole = whole_data(run, dataset, sources or {})
        self.dataset = compared_rows(run, record, self._whole)
        was_topped_up = record.sample is not None and record.sample.rows_of_a_rare_class > 1
        self._is_skewed = was_topped_up and is_skewed(self._whole, self.dataset)
        asked = asked or RuleRequest()
        if self._is_skewed:
            refuse_goal_on_skewed_sample(asked, record.name)
        self._is_named = label is not None
        label, self._rule = method_and_rule(run, record.name, label, asked, is_for_use=is_for_use)
        self.method = stored_method(run, record, label, own_labels(self.dataset))
        self.result = PlannedResult(record, self._packed(self.dataset, record), self.method)
        require_same(self.result, run)
        self._run, self._asked = run, asked

    def _packed(self, dataset: Dataset, record: DatasetRecord) -> Dataset:
        dataset = replace(
            dataset,
            positive=dataset.position_of(record.positive),
            in_time_order=record.split_kind == "forward",
            costs=record.costs,
        )
        return for_fitting(dataset, needs_raw=self.method.preprocessing.needs_raw)

    @cached_property
    def _training(self) -> Dataset:
        """The rows to fit on: all of them, unless the method can cope only with the sample."""
        if self.dataset is not self._whole:
            whole = self._packed(self._whole, self.result.record)
            if not (reason := why_not_on_all_rows(whole, self.method)):
                return whole
            if self._is_skewed:
                reason += (
                    " The sample has extra rows of a rare class, so the model will overrate that "
                    "class."
                )
            sizes = f"{len(self.dataset.y):,}", counted(len(whole.y), "row")
            log.warning(
                "%s is fitted on the run's sample of %s, not on all %s. %s Another method, chosen "
                "with -m, may be able to use them all.",
                *(self.result.title, *sizes, reason),
            )
        return self.result.dataset

    @cached_property
    def first_step(self) -> TypedColumns | RawColumns:
        """The model's first step, which can read new rows before anything is fitted."""
        return self._first_step_of(self._training)

    def _first_step_of(self, dataset: Dataset) -> TypedColumns | RawColumns:
        raw = dataset.raw
        is_unprepared = raw is None and not self.method.preprocessing.is_learnt
        schema = dataset.schema_for_a_model(text_is_a_category=is_unprepared)
        if raw is None:
            return TypedColumns(schema)
        text = [name for name, dtype in raw.dtypes.items() if types.is_string_dtype(dtype)]
        return RawColumns(raw.columns.tolist(), text, schema)

    def fit(self, *, to_share: bool = False) -> Model:
        """Return the method fitted on all the rows, after tuning it on them if it has a grid.

        A model ``to_share`` gives the same answers, but knows private levels only by their hashes.
        """
        dataset, preprocessing = self._training, self.method.preprocessing
        given = dataset.X if dataset.raw is None else dataset.raw
        profile = profile_of(given, dataset.kinds, dataset.group_numbers)
        # A user's class that is handed the categories may read their text.
        reads_levels = self.method.is_users_code and not preprocessing.encodes
        if to_share and (preprocessing.needs_raw or not reads_levels):
            dataset = dataset.with_private_levels_hidden()
        rows = f"{'all ' * (len(dataset.y) == len(self._whole.y))}{counted(len(dataset.y), 'row')}"
        log.info("Fitting %s, on %s.", self.result.title, rows)
        with self.as_in_the_run("Fitting"):
            pipeline = self._fitted_pipeline(dataset)
        card = make_card(
            self._run,
            self.result,
            pipeline[0].schema,
            self._rule,
            self._asked,
            profile=profile,
            gives_probabilities=hasattr(pipeline, "predict_proba"),
            n_rows=len(dataset.y),
            sample_is_skewed=self._is_skewed,
        )
        labels = self.result.dataset.classes.tolist()
        own = [dataset.own_labels[label] for label in labels]
        return Model(pipeline, labels, own, self._rule, card)

    def save(self, path: Path) -> tuple[Model, list[str]]:
        """Fit and save the model. Return it, with the types that a reader will have to trust."""
        from rsclf.model.storage import check_model_path, save_model  # skops is slow to import

        if is_onnx(path):
            check_onnx_path(path)
            require_exportable(self._run, self.result, self.first_step.schema, self._rule)
        else:
            check_model_path(path)
        self._refuse_to_save_rows_unasked(path)
        model = self.fit(to_share=True)
        if is_onnx(path):
            from rsclf.onnx import save_onnx

            save_onnx(model, path, self._training.X)
            return model, []
        return model, save_model(model, path, self._typed_sample(model))

    def _typed_sample(self, model: Model) -> pd.DataFrame:
        """Return rows from all over the training table, as the model's first step gives them."""
        given = self._training.X if self._training.raw is None else self._training.raw
        rows = given.iloc[:: -(-len(given) // _SAMPLE_ROWS)].reset_index(drop=True)
        if self._training.raw is None:
            reader = NumberReader(RawTable("", rows), None)
            for name, kind in model.first_step.schema.features.items():
                if isinstance(kind, Nominal):
                    rows[name] = kind.read(rows[name], reader)
        return rows

    def _refuse_to_save_rows_unasked(self, path: Path) -> None:
        run, name, label = self._run, self.result.record.name, self.method.label
        if self._is_named or not holds_training_rows(run.methods[label], self.first_step.schema):
            return
        advice = advise(Findings(with_costs(run, self._asked.costs)), name)
        dataset = f" -d {shell_word(name)}" * (len(run.datasets) > 1)
        command = f"rsclf fit {shell_word(str(run.path))}{dataset} --out {shell_word(str(path))} -m"
        other = "For a model without them, compare again with a method such as compact-blend."
        if advice and advice.without_rows:
            other = f"For the best that holds none: {command} {shell_word(advice.without_rows)}"
        raise InputError(
            f"The recommended method, {printable(label)}, keeps training rows in its model, so "
            f"whoever gets the file gets them too.\nTo save it anyway: {command} "
            f"{shell_word(label)}\n{other}\nKeep any other options. In Python, pass method=."
        )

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
                f"{doing} {self.result.title} failed. {describe_exception(error)}\n"
                "Choose another method with -m."
            ) from error

    def _fitted_pipeline(self, dataset: Dataset) -> Pipeline:
        method, first_step = self.method, self._first_step_of(dataset)
        coded = method.with_fixed_coding(dataset)
        with warnings.catch_warnings(action="ignore"):
            candidate = choose_on_all_rows(coded, method)
        if candidate:
            log.info("Tuning chose %s.", ", ".join(f"{n}={v}" for n, v in candidate.items()))
        table, conversion = method.preprocessing.for_new_rows(dataset, method.table(coded))
        fitted = method.fit(coded, table, dataset.rows_to_fit(), candidate)
        gets_categories = coded.levels and dataset.raw is None and not method.preprocessing.encodes
        if gets_categories and _refuses_new_levels(fitted, table.head(1)):
            conversion.append(("levels", NewLevelsAsGaps(first_step.schema)))
        return Pipeline([("table", first_step), *conversion, *fitted.steps])


def _refuses_new_levels(fitted: Pipeline, row: pd.DataFrame) -> bool:
    """Return whether a pipeline fails on a category that it has not seen, as XGBoost does.

    No choice suits every library: CatBoost takes a new category, and fails on a gap.
    """
    row = with_new_levels_first(row)
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator, prepared = model_and_input(fitted, row)
            estimator.predict(prepared)
    except Exception:
        return True
    return False


def save_from_python(
    run: Run, path: Path, dataset: DataPointer, label: str | None, rule: Mapping[str, Any]
) -> Model:
    """Do the work of ``Run.save``, whose keywords are the decision rule."""
    model, unknown_types = Refit(run, dataset, label, asked=read_rule(**rule)).save(path)
    if unknown_types:
        log.info("To load %s, pass trust=%r.", path, unknown_types)
    return model
