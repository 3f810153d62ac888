"""Evaluating a task, and combining the tasks of one method on one data set."""

import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rsclf.data.dataset import Dataset
from rsclf.data.privacy import without_cells
from rsclf.errors import RsclfError
from rsclf.estimators.members import MemberStore
from rsclf.estimators.selection import best_candidate
from rsclf.evaluation.fold_metrics import with_metrics
from rsclf.evaluation.notes import left_out_notes
from rsclf.evaluation.predictor import predict_splits
from rsclf.evaluation.task import Job, Outcome, Task
from rsclf.evaluation.tuning import tune
from rsclf.methods.expansion import expand_training_rows
from rsclf.methods.method import Method
from rsclf.predictions import Predictions
from rsclf.runs.fingerprints import plain
from rsclf.support.failures import describe_exception, describe_warning
from rsclf.support.stopwatch import Stopwatch


def evaluate_job(dataset: Dataset, job: Job) -> list[Outcome]:
    """Return the outcome of each of a job's tasks. A member that several have is fitted once.

    Each method's time includes all its members, whichever method fitted them.
    """
    if len(job) == 1:
        return [evaluate(dataset, job[0])]
    store, outcomes = MemberStore(), []
    for task in job:
        before = store.saved_seconds
        outcome = evaluate(dataset, replace(task, method=replace(task.method, store=store)))
        spared = store.saved_seconds - before
        seconds, fit_seconds = outcome.seconds + spared, outcome.fit_seconds + spared
        outcomes.append(replace(outcome, seconds=seconds, fit_seconds=fit_seconds))
    return outcomes


def evaluate(dataset: Dataset, task: Task) -> Outcome:
    """Return a task's outcome. A method's fault gives a failed outcome, and is never raised."""
    started, stopwatch = time.perf_counter(), Stopwatch()
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("default")
        try:
            dataset = task.method.with_train_size(dataset)
            started += _learn_shared_text(dataset, task)
            way = tune if len(task.method.candidates) > 1 else _without_tuning
            coded = task.method.with_fixed_coding(dataset)
            outcome = way(coded, task, stopwatch)
            outcome = replace(outcome, is_randomised=_is_randomised(coded, task.method, outcome))
            scored = with_metrics(dataset, outcome.predictions, keep_scores=task.keeps_scores)
            outcome = replace(outcome, predictions=scored)
        except MemoryError as error:
            outcome = Outcome(status="skipped", reason=f"Out of memory. {error}".strip())
        except RsclfError as error:
            outcome = Outcome(status="failed", reason=str(error))
        except (Exception, SystemExit) as error:
            outcome = Outcome(status="failed", reason=describe_exception(error))
    shown = [one for one in caught if not issubclass(one.category, DeprecationWarning)]
    # These messages go into the report, which quotes no cell.
    rows = dataset.X if dataset.raw is None else dataset.raw
    lines = (without_cells(describe_warning(one.message), rows) for one in shown)
    return replace(
        outcome,
        reason=without_cells(outcome.reason, rows),
        warnings=list(dict.fromkeys(lines)),
        capped=any(issubclass(one.category, ConvergenceWarning) for one in caught),
        seconds=time.perf_counter() - started,
        fit_seconds=stopwatch.fit,
        predict_seconds=stopwatch.predict,
    )


def _learn_shared_text(dataset: Dataset, task: Task) -> float:
    """Learn the text of the task's splits in advance, and return the seconds that it took.

    The methods share this work. Counting it would make whichever comes first look slow.
    """
    started = time.perf_counter()
    if dataset.texts and task.method.preprocessing.expands(dataset):
        frame = dataset.X
        for number in task.splits:
            expand_training_rows(dataset, frame, dataset.splits[number].train)
    return time.perf_counter() - started


def _is_randomised(dataset: Dataset, method: Method, outcome: Outcome) -> bool:
    """Return whether the seed changes the method's answers. The gate then allows for that noise.

    A user's class cannot say, so the task that has the first split fits it with another seed too.
    """
    if method.entry:
        return method.entry.is_randomised
    if len(dataset.splits) == 1 or 0 not in outcome.predictions:
        return False
    first = outcome.predictions[0]
    reseeded = replace(dataset.splits[0], repeat=len(dataset.splits))
    candidate = [method.candidates[first.candidate]]
    ((_, _, found),) = predict_splits(method, dataset, [reseeded], candidate)
    assert isinstance(found, Predictions)
    second = found.of_candidate(0)
    if first.scores is None or second.scores is None:
        return not np.array_equal(first.classes, second.classes)
    return not np.allclose(first.scores, second.scores, atol=1e-6)


def _without_tuning(dataset: Dataset, task: Task, stopwatch: Stopwatch) -> Outcome:
    number_of = {dataset.splits[number]: number for number in task.splits}
    candidates, predictions = task.method.candidates, {}
    params = plain(candidates[0])
    for split, _, found in predict_splits(
        task.method, dataset, list(number_of), candidates, stopwatch=stopwatch
    ):
        assert isinstance(found, Predictions)
        predictions[number_of[split]] = found.of_candidate(0, params=params)
    return Outcome(predictions)


def combine(method: Method, n_splits: int, parts: Sequence[Outcome]) -> Outcome:
    """Return a whole result from its tasks' outcomes, whatever their division and order."""
    seconds = round(sum(part.seconds for part in parts), 4)
    for part in parts:
        if part.status != "ok":
            return Outcome(status=part.status, reason=part.reason, seconds=seconds)
    left_out = dict(sorted(item for part in parts for item in part.left_out.items()))
    predictions = {}
    for at in range(n_splits):
        offers = [part.predictions[at] for part in parts if at in part.predictions]
        if not offers:
            reason = "Every setting in its grid failed. " + left_out_notes(left_out, method)[0]
            return Outcome(status="failed", reason=reason, seconds=seconds)
        predictions[at] = _best(offers)
    warned = sorted({line for part in parts for line in part.warnings})
    return Outcome(
        predictions,
        left_out,
        warned,
        capped=any(part.capped for part in parts),
        seconds=seconds,
        fit_seconds=sum(part.fit_seconds for part in parts),
        predict_seconds=sum(part.predict_seconds for part in parts),
        is_randomised=any(part.is_randomised for part in parts),
    )


def _best(offers: list[Predictions]) -> Predictions:
    """Return the best of the candidates that different tasks chose for one split."""
    if len(offers) == 1:
        return offers[0]

    def doubts(offer: Predictions) -> tuple[bool, bool]:
        return offer.inner_score.is_doubtful, offer.inner_score.is_fallback

    fewest = min(map(doubts, offers))
    rivals = sorted((o for o in offers if doubts(o) == fewest), key=lambda o: o.candidate)
    return rivals[best_candidate(np.array([offer.inner_score.value for offer in rivals])) or 0]
