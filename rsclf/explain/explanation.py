"""Explaining one of a stored run's methods, and adding that to the run's report."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from rsclf.analysis.findings import Findings
from rsclf.errors import InputError
from rsclf.execution.estimates import Estimates
from rsclf.execution.progress import Progress, Reporter
from rsclf.execution.workers import Helpers
from rsclf.explain.columns import ColumnValues, columns_named, input_columns, overlaps
from rsclf.explain.fold_models import FoldModel, fold_models
from rsclf.explain.importance import (
    MOST_COLUMNS,
    Effort,
    columns_to_measure,
    draw_shuffles,
    effect,
    losses,
    mean_predictions,
    plan_effort,
    sample_of_test_rows,
)
from rsclf.explain.slices import HeldOut, slices_by
from rsclf.metrics import METRICS, Metric, OutputKind, Values
from rsclf.planning.plan import PlannedResult
from rsclf.refit.inputs import DataPointer
from rsclf.refit.training import Refit
from rsclf.report import notebook
from rsclf.report.build import write_report
from rsclf.report.sections import explanation as section
from rsclf.runs.explanations import Effect, ExplanationRecord, Importance, add_explanation
from rsclf.runs.folder import claim
from rsclf.runs.run import Run
from rsclf.studies import all_studies
from rsclf.support.formats import FORMATS
from rsclf.support.memory import available_memory
from rsclf.support.text import counted, printable
from rsclf.support.threads import single_blas_thread

log = logging.getLogger(__name__)

_MOST_EFFECTS = 6
# Less work than this would be half done before another process had started.
_SECONDS_WORTH_HELPERS = 4.0


class Explanation:
    """What ``Run.explain`` found. It prints its short version, and a notebook shows its plots."""

    def __init__(self, record: ExplanationRecord) -> None:
        self._record = record

    def __repr__(self) -> str:
        return section.short_version(self._record)

    def _repr_html_(self) -> str:
        return notebook.blocks_as_html(section.title(self._record), "", section.shown(self._record))

    @property
    def method(self) -> str:
        """The method that is explained."""
        return self._record.method

    @property
    def importance(self) -> pd.DataFrame:
        """A row for each column, the most important first, as in ``tables/importance.csv``."""
        return pd.DataFrame(section.importance_rows(self._record), columns=section.IMPORTANCE)

    @property
    def effects(self) -> pd.DataFrame:
        """The mean prediction at each typical value of a column, as in ``tables/effects.csv``."""
        return pd.DataFrame(section.effect_rows(self._record), columns=section.EFFECTS)

    @property
    def slices(self) -> pd.DataFrame:
        """The metric for each value of the ``by`` columns, as in ``tables/slices.csv``."""
        frame = pd.DataFrame(section.slice_rows(self._record), columns=section.SLICES)
        return frame.astype(dict.fromkeys(["score", "low", "high"], float))


def explain_run(
    run: Run,
    dataset: DataPointer,
    method: str | None,
    by: Sequence[str],
    report: Reporter,
    *,
    sources: Mapping[str, Any] | None = None,
) -> Explanation:
    """Explain a method, store that with the run, and write the run's report again."""
    refit = Refit(run, dataset, method, sources, is_for_use=False)
    with claim(run.path):
        # The run has already given the method's warnings.
        with refit.as_in_the_run("Explaining"), warnings.catch_warnings(action="ignore"):
            record = _explain(run, refit, by, report)
        add_explanation(run, record)
        existing = [name for name in FORMATS if (run.path / f"report.{name}").exists()]
        write_report(Findings(run), all_studies, formats=["csv", *existing])
    return Explanation(record)


def _explain(run: Run, refit: Refit, by: Sequence[str], report: Reporter) -> ExplanationRecord:
    result, metric = refit.result, METRICS[run.manifest.metric]
    key = result.record.name, result.method.label
    if not run.results[key].answer.covers(metric.needs):
        raise _no_value(result, metric, run.why_no_value(key, metric))
    slicers = columns_named(refit.dataset, by)
    columns = input_columns(refit.dataset, result.dataset.raw)
    effort = plan_effort(run.require_truth(result.record.name)[1], len(columns))
    log.info("Explaining %s, on %s.", result.title, counted(len(effort.splits), "fold"))

    models, n_folds = list(fold_models(run, result, effort.splits)), len(effort.splits)
    n_helpers = _processes(run, result, effort, len(columns)) - 1
    with single_blas_thread(), closing(Helpers(n_helpers)) as helpers:
        # Everything random is drawn here, so that the number of processes plays no part.
        random = np.random.RandomState(0)
        measured = columns_to_measure(models[0], random)
        calls = [(one, metric, measured, *draw_shuffles(one, effort, random)) for one in models]
        by_fold = []
        for model, (fitted, found) in zip(
            models, helpers.map(_fit_and_shuffle, calls), strict=True
        ):
            model.pipeline = fitted
            by_fold.append(found)
            # What follows the folds takes about as long as one more.
            report(Progress(len(by_fold), n_folds + 1, len(by_fold) / (n_folds + 1), unit="steps"))

        every_loss = np.vstack(by_fold)
        every_loss = every_loss[~np.isnan(every_loss).any(axis=1)]
        if not len(every_loss):
            raise _no_value(result, metric, "no test fold holds two classes")
        alike = overlaps(columns, measured)
        importances = {
            at: Importance(
                column=columns[at].name, loss=own.mean(), std=own.std(), overlaps=alike[at]
            )
            for at, own in zip(measured, every_loss.T, strict=True)
        }
        order = sorted(importances, key=lambda at: -importances[at].loss)
        leading = [at for at in order[:_MOST_EFFECTS] if importances[at].loss > 0]
        effects = _effects(models, {at: columns[at] for at in leading}, helpers)
    slices = []
    if slicers:
        held_out = _held_out(run, result, metric, models)
        slices = [one for column in slicers for one in slices_by(held_out, column)]
    report(Progress(n_folds + 1, n_folds + 1, 1.0, unit="steps"))
    return ExplanationRecord(
        dataset=result.record.name,
        method=result.method.label,
        metric=metric.name,
        folds=n_folds,
        rows=sum(len(sample_of_test_rows(model, effort.rows)) for model in models),
        shuffles=effort.shuffles,
        columns=len(columns),
        importances=[importances[at] for at in order],
        has_probabilities=models[0].predict(models[0].split.test[:1]).answer
        is OutputKind.PROBABILITIES,
        effects=effects,
        slices=slices,
    )


def _processes(run: Run, result: PlannedResult, effort: Effort, n_columns: int) -> int:
    """Return how many processes the folds are worth, going by the times in the run."""
    # A user's fitted model may not survive the way between processes.
    if result.method.is_users_code:
        return 1
    stored = run.results[result.record.name, result.method.label]
    splits = run.require_truth(result.record.name)[1]
    fitting = (stored.fit_seconds or stored.seconds) / len(splits) / len(result.method.candidates)
    per_row = (stored.predict_seconds or 0.0) / sum(len(split.test) for split in splits)
    # About half of the shuffled rows repeat one that has been predicted.
    shuffled = effort.rows * effort.shuffles * min(n_columns, MOST_COLUMNS) / 2
    if len(effort.splits) * (fitting + per_row * shuffled) < _SECONDS_WORTH_HELPERS:
        return 1
    tasks = Estimates(replace(result.dataset, splits=splits)).tasks(result.method)
    size = max(task.bytes for task in tasks)
    return max(min(cpu_count(), len(effort.splits), int(available_memory() / size)), 1)


def _fit_and_shuffle(model: FoldModel, *what_to_shuffle: Any) -> tuple[Any, Values]:
    """Return a fold's fitted pipeline, for the caller's own copy of the model, and its losses."""
    return model.pipeline, losses(model, *what_to_shuffle)


def _effects(
    models: Sequence[FoldModel], columns: Mapping[int, ColumnValues], helpers: Helpers
) -> list[Effect]:
    """Return the partial dependence of each column that has two or more typical values."""
    typical = {at: rows for at, one in columns.items() if len(rows := one.typical_rows()) > 1}
    by_fold = helpers.map(mean_predictions, [(model, typical, len(models)) for model in models])
    return [
        effect(columns[at], typical[at], np.mean(shares, axis=0), models[0].result.record)
        for at, *shares in zip(typical, *by_fold, strict=True)
    ]


def _held_out(
    run: Run, result: PlannedResult, metric: Metric, models: Sequence[FoldModel]
) -> HeldOut:
    """Return the run's own predictions or, if it kept no scores, those of the refitted folds."""
    stored = run.fold_predictions(result.record.name, result.method.label, with_scores=True)
    if stored and stored[0][2].answer.covers(metric.needs):
        return HeldOut.of(result, metric, [(split.test, found) for split, _, found in stored])
    return HeldOut.of(result, metric, [(m.split.test, m.predict(m.split.test)) for m in models])


def _no_value(result: PlannedResult, metric: Metric, why: str) -> InputError:
    return InputError(
        f"{printable(result.title)} has no {metric.title} to explain, because {why}.\n"
        "Choose another method with -m, or run the comparison again with another --metric."
    )
