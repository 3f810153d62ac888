"""Evaluating part of a cell, and putting the parts together."""

import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rsclf.errors import RsclfError
from rsclf.estimators.selection import best_candidate
from rsclf.experiment.building import describe_exception
from rsclf.experiment.fingerprints import plain
from rsclf.experiment.methods import Setup
from rsclf.experiment.predictors import Predictor, has_shortcut
from rsclf.experiment.preprocessing import as_in_the_paper
from rsclf.experiment.problem import Problem
from rsclf.experiment.tuning import Choice, holdout_of, tune
from rsclf.flags import Flag
from rsclf.runs.cells import CellResult
from rsclf.runs.records import Status
from rsclf.runs.writer import CellPredictions
from rsclf.support.text import printable

_MAX_NOTES = 5
# Scores are from 0 to 1, so this puts a doubtful candidate behind every sound one.
_DOUBTFUL = -2.0


@dataclass(frozen=True)
class Part:
    """Some of a cell's splits, with some of its candidates."""

    splits: range
    candidates: tuple[int, ...]
    metric: str
    seed: int


@dataclass(frozen=True, eq=False)
class PartResult:
    """``choices`` is by the split's position. A split is absent if every candidate failed."""

    choices: dict[int, Choice] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    capped: bool = False
    seconds: float = 0.0
    status: Status = "ok"
    reason: str = ""


def evaluate(problem: Problem, setup: Setup, part: Part) -> PartResult:
    """Never raises for a method's fault: that fails the cell, and the run goes on."""
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
        warnings.simplefilter("default")
        try:
            result = _choose(problem, setup, part)
        except MemoryError as error:
            result = PartResult(status="skipped", reason=f"Out of memory. {error}".strip())
        except RsclfError as error:
            result = PartResult(status="failed", reason=str(error))
        except (Exception, SystemExit) as error:
            result = PartResult(status="failed", reason=describe_exception(error))
    shown = [one for one in caught if not issubclass(one.category, DeprecationWarning)]
    lines = (str(one.message).strip().partition("\n")[0][:200] for one in shown)
    return replace(
        result,
        warnings=[printable(line) for line in dict.fromkeys(lines)],
        capped=any(issubclass(one.category, ConvergenceWarning) for one in caught),
        seconds=time.perf_counter() - started,
    )


def _choose(problem: Problem, setup: Setup, part: Part) -> PartResult:
    splits = [problem.splits[at] for at in part.splits]
    if setup.preprocessing == "paper":
        problem = as_in_the_paper(problem)
    every_candidate = setup.candidates
    predictor = Predictor(setup, part.seed, [every_candidate[at] for at in part.candidates])
    if len(every_candidate) == 1:
        position = {holdout_of(split): at for at, split in zip(part.splits, splits, strict=True)}
        return PartResult(
            {
                position[one.holdout]: Choice(one.classes[0], one.flags, one.active_terms)
                for one in predictor.predict(problem, list(position))
                if one.classes is not None
            }
        )

    choices, left_out = tune(replace(predictor, lenient=True), problem, splits, part.metric)
    if not all(choices) and has_shortcut(setup.estimator):
        choices = _fill_with_doubtful(choices, predictor, problem, part)
    return PartResult(
        {
            at: choice._replace(candidate=part.candidates[choice.candidate])
            for at, choice in zip(part.splits, choices, strict=True)
            if choice is not None
        },
        {part.candidates[at]: reason for at, reason in left_out.items()},
    )


def _fill_with_doubtful(
    choices: Sequence[Choice | None], predictor: Predictor, problem: Problem, part: Part
) -> list[Choice | None]:
    """Where every candidate is ill-conditioned, a flagged answer is better than none."""
    splits = [problem.splits[at] for at in part.splits]
    try:
        doubtful, _ = tune(predictor, problem, splits, part.metric)
    except ValueError:
        return list(choices)
    flagged = (
        one
        and one._replace(
            flags=one.flags | {Flag.ILL_CONDITIONED}, inner_score=one.inner_score + _DOUBTFUL
        )
        for one in doubtful
    )
    return [sound or other for sound, other in zip(choices, flagged, strict=True)]


def combine(setup: Setup, n_splits: int, parts: Sequence[PartResult]) -> CellResult:
    """The result does not depend on how the cell was divided, or on the order of the parts."""
    seconds = round(sum(part.seconds for part in parts), 4)
    for part in parts:
        if part.status != "ok":
            return CellResult(status=part.status, reason=part.reason, seconds=seconds)
    candidates = setup.candidates
    left_out = dict(sorted(item for part in parts for item in part.left_out.items()))
    choices = []
    for at in range(n_splits):
        offers = [part.choices[at] for part in parts if at in part.choices]
        offers.sort(key=lambda offer: offer.candidate)
        scores = [offer.inner_score for offer in offers]
        best = 0 if len(offers) == 1 else best_candidate(np.array(scores))
        if best is None:
            reason = "Every candidate failed. " + _left_out_notes(left_out, candidates)[0]
            return CellResult(status="failed", reason=reason, seconds=seconds)
        choices.append(offers[best])

    tuned = [candidates[choice.candidate] for choice in choices] if setup.grid else []
    edges = _edge_notes(setup.grid, tuned)
    flags = set().union(*(choice.flags for choice in choices))
    raised = [
        (Flag.GRID_EDGE, edges),
        (Flag.CANDIDATES_LEFT_OUT, left_out),
        (Flag.ITERATION_CAP, any(part.capped for part in parts)),
    ]
    flags |= {flag for flag, cause in raised if cause}
    warned = sorted({line for part in parts for line in part.warnings})[:_MAX_NOTES]
    routine = {at: why for at, why in left_out.items() if why == Flag.ILL_CONDITIONED}
    failed = {at: why for at, why in left_out.items() if at not in routine}
    active = [choice.active_terms for choice in choices if choice.active_terms is not None]
    return CellResult(
        status="ok",
        seconds=seconds,
        flags=sorted(map(str, flags)),
        notes=[*edges, *_left_out_notes(routine, candidates)],
        warnings=[*_left_out_notes(failed, candidates), *warned],
        active_terms=round(float(np.mean(active)), 2) if active else None,
        predictions=CellPredictions(np.concatenate([c.classes for c in choices]), plain(tuned)),
    )


def _edge_notes(grid: Mapping[str, list[Any]], tuned: Sequence[Mapping[str, Any]]) -> list[str]:
    notes = []
    for name, values in grid.items():
        numbers = {v for v in values if isinstance(v, int | float) and not isinstance(v, bool)}
        # Beside ρ, None tends to mean "no limit", and then no number is the edge.
        if len(numbers) > 1 and (name == "rho" or None not in values):
            count = sum(choice[name] == max(numbers) for choice in tuned)
            if count:
                notes.append(
                    f"{name} is at the grid's top edge, {max(numbers):g}, in {count} of "
                    f"{len(tuned)} folds."
                )
    return notes


def _left_out_notes(
    left_out: Mapping[int, str], candidates: Sequence[Mapping[str, Any]]
) -> list[str]:
    by_reason: dict[str, list[int]] = {}
    for candidate, reason in left_out.items():
        by_reason.setdefault(reason, []).append(candidate)
    notes = []
    for reason, members in list(by_reason.items())[:_MAX_NOTES]:
        first = ", ".join(f"{n}={v}" for n, v in plain(candidates[members[0]]).items())
        notes.append(
            f"{len(members)} of {len(candidates)} candidates left out, the first {first}: {reason}"
        )
    return notes
