"""Storing a finished run: making its ``run.json`` from the plan and the outcomes."""

import platform
from statistics import fmean, median

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.data.options import FileOptions
from rsclf.errors import InputError
from rsclf.estimators.base import ScoringClassifier
from rsclf.estimators.fold_scoring import has_shortcut
from rsclf.evaluation.notes import flags_of, notes_of, warnings_of
from rsclf.evaluation.task import Outcome
from rsclf.execution.estimates import Estimates
from rsclf.execution.workload import Workload
from rsclf.flags import Flag
from rsclf.methods.preprocessing import Paper
from rsclf.planning.config import AUTO, MACHINE_KEYS, DatasetSpec
from rsclf.planning.plan import MOST_SCORE_BYTES, Plan, PlannedResult
from rsclf.predictions import Predictions
from rsclf.runs.arrays import ScoreGrids
from rsclf.runs.fingerprints import digest, environment, plain
from rsclf.runs.method_records import record_of
from rsclf.runs.records import Manifest, Result
from rsclf.runs.writer import write_run
from rsclf.support.memory import format_bytes
from rsclf.support.text import valid_unicode


def record_run(work: Workload, grids: ScoreGrids | None, seconds: float) -> None:
    """Write the stored files of a workload whose results all have an outcome."""
    plan, outcomes = work.plan, work.outcomes
    config = plan.request.config
    libraries = {n: v for method in plan.methods for n, v in method.provenance.libraries.items()}
    manifest = Manifest(
        name=plan.request.name,
        command=plan.request.command,
        leaderboard=config.leaderboard,
        base=_base(plan),
        metric=config.metric,
        control=plan.control,
        significance=config.significance,
        seed=config.seed,
        config=_resolved_config(plan),
        environment=environment(libraries),
        machine=digest(config.cluster or platform.uname()[:2])[:12],
        inputs=_inputs(plan),
        wall_seconds=round(seconds, 2),
        datasets=plan.records,
        missing_datasets=plan.missing,
        methods=[record_of(method) for method in plan.methods],
        cells=[
            _stored_result(
                result, outcomes[result], work.estimates[result.dataset], config.keep_scores
            )
            for result in plan.results
        ],
    )
    predictions = {
        (result.record.name, result.method.label): list(outcome.predictions.values())
        for result, outcome in outcomes.items()
    }
    keys = {(r.record.name, r.method.label): r.key for r in plan.results if r.method.can_be_fitted}

    def with_scores(key: tuple[str, str]) -> list[Predictions]:
        if key not in keys:
            return predictions[key]
        outcome = work.saved.load(keys[key])
        if outcome is None:
            raise InputError(
                f"A result saved in {plan.request.out} was deleted or damaged during the run.\n"
                "Run the same command again."
            )
        return list(outcome.predictions.values())

    write_run(plan.request.out, manifest, plan.datasets, predictions, grids, with_scores)


def _base(plan: Plan) -> str | None:
    """Return the config's folder, if the run needs it to find a registry or a user's module."""
    request = plan.request
    if request.config.registry or any(method.is_users_code for method in plan.methods):
        return valid_unicode(request.from_run(request.base or "."))
    return None


def _inputs(plan: Plan) -> dict[str, str]:
    """Return a hash of each of the user's own files that define the run's methods."""
    request = plan.request
    files = {path: digest for one in plan.methods for path, digest in one.provenance.files.items()}
    return {
        valid_unicode(request.from_run(path)): digest
        for path, digest in sorted((files | request.files).items())
    }


def _resolved_config(plan: Plan) -> dict[str, object]:
    """Return the config as it was run, without the keys that only say how or where."""
    request, config = plan.request, plan.request.config
    unset_file_options = set(FileOptions.model_fields) - config.model_fields_set
    resolved = config.model_dump(
        exclude={*MACHINE_KEYS, *unset_file_options, "datasets", "methods"}
    )
    for key in ("folds", "repeats"):
        used = {getattr(record, key) for record in plan.records}
        if resolved[key] == AUTO and len(used) == 1:
            # A single split counts as one fold, which a config cannot ask for.
            resolved[key] = max(used.pop(), 2 if key == "folds" else 1)
    datasets: list[object] = []
    for item in request.datasets or config.datasets or []:
        keys = item.model_dump(exclude_unset=True) if isinstance(item, DatasetSpec) else {}
        datasets.append(keys["path"] if set(keys) == {"path"} else keys or item.name)
    methods = {
        method.family: method.spec.model_dump(exclude_defaults=True)
        | ({"use": method.use} if method.spec.predictions is None else {})
        for method in plan.methods
    }
    return dict(
        plain({"datasets": datasets, "methods": methods, **resolved, "control": plan.control})
    )


def _stored_result(
    result: PlannedResult, outcome: Outcome, estimates: Estimates, wants_scores: bool
) -> Result:
    method, is_fitted = result.method, result.method.can_be_fitted
    flags, notes = [], [*outcome.warnings]
    if is_fitted:
        flags = flags_of(outcome, method)
        notes = [*notes_of(outcome, method), *warnings_of(outcome, method)]
        is_papers = isinstance(method.preprocessing, Paper)
        if is_papers and result.record.unlike_paper and outcome.status == "ok":
            flags.append(Flag.UNLIKE_PAPER.value)
    if wants_scores and not result.keeps_scores and outcome.is_uniform:
        notes.append(
            f"Its scores could take over {format_bytes(MOST_SCORE_BYTES)}, so only their metrics "
            "are kept."
        )
    took_shortcut = is_fitted and has_shortcut(method.estimator)
    is_timed = is_fitted and outcome.status == "ok"
    active = [p.active_terms for p in outcome.predictions.values() if p.active_terms is not None]
    weights = [p.member_weights for p in outcome.predictions.values() if p.member_weights]
    conditions = [p.condition for p in outcome.predictions.values() if p.condition is not None]
    return Result(
        dataset=result.record.name,
        method=result.method.label,
        status=outcome.status,
        reason=outcome.reason,
        use=result.method.use,
        params=result.params,
        grid=plain(method.grid) if is_fitted else {},
        preprocessing=method.preprocessing.name if is_fitted else method.spec.preprocessing,
        terms=_terms(result, estimates) if is_fitted else None,
        active_terms=round(fmean(active), 2) if active else None,
        condition=float(f"{median(conditions):.3g}") if conditions else None,
        member_weights={
            member: [round(of_split[member], 4) for of_split in weights]
            for member in (weights[0] if weights else ())
        },
        seconds=outcome.seconds,
        fit_seconds=round(outcome.fit_seconds, 6) if is_timed else None,
        predict_seconds=round(outcome.predict_seconds, 6)
        if is_timed and not took_shortcut
        else None,
        folds_shared_work=took_shortcut
        and result.record.folds > 1
        and not result.dataset.in_time_order
        and not method.train_size,
        is_randomised=outcome.is_randomised,
        flags=flags,
        notes=notes,
        answer=outcome.answer,
        scores_kept=outcome.is_uniform and result.keeps_scores,
        one_class=_gives_one_class(result.dataset, outcome) if outcome.status == "ok" else None,
    )


def _gives_one_class(dataset: Dataset, outcome: Outcome) -> bool:
    """Return whether the method predicted one class only, in every fold that holds several.

    If no fold holds several, as in leave-one-out, all the folds are taken together.
    """
    found, any_mixed = outcome.predictions, False
    for at, one in found.items():
        if np.ptp(dataset.codes[dataset.splits[at].test]):
            if np.ptp(one.classes):
                return False
            any_mixed = True
    return any_mixed or not np.ptp(np.concatenate([one.classes for one in found.values()]))


def _terms(result: PlannedResult, estimates: Estimates) -> int | None:
    """Return the terms for each class of a model whose size tuning does not change."""
    method = result.method
    if not isinstance(method.estimator, ScoringClassifier) or {"order", "expansion"} & {
        *method.grid
    }:
        return None
    terms = method.estimator._n_terms(estimates.width(method))
    return terms if terms and terms <= 2**53 else None
