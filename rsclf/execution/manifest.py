"""Storing a finished run: making its ``run.json`` from the plan and the outcomes."""

import platform
from statistics import fmean, median

import numpy as np

from rsclf.data.options import FileOptions
from rsclf.data.problem import Problem
from rsclf.errors import InputError
from rsclf.estimators.base import Footprint
from rsclf.evaluation.notes import flags_of, notes_of, warnings_of
from rsclf.evaluation.task import Outcome
from rsclf.execution.workload import Workload
from rsclf.flags import Flag
from rsclf.methods.method import Method
from rsclf.methods.preprocessing import Paper
from rsclf.planning.config import AUTO, MACHINE_KEYS, DatasetSpec
from rsclf.planning.fingerprints import digest, environment, plain
from rsclf.planning.plan import MOST_SCORE_BYTES, Plan, PlannedResult
from rsclf.predictions import Predictions
from rsclf.runs.arrays import ScoreGrids
from rsclf.runs.records import Manifest, MethodRecord, Result
from rsclf.runs.writer import write_run
from rsclf.support.memory import format_bytes
from rsclf.support.text import valid_unicode


def record_run(work: Workload, grids: ScoreGrids | None, seconds: float) -> None:
    """Write the stored files of a workload whose results all have an outcome."""
    plan, outcomes, footprints = work.plan, work.outcomes, work.footprints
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
        wall_seconds=round(seconds, 2),
        datasets=plan.datasets,
        missing_datasets=plan.missing,
        methods=[_method_record(method) for method in plan.methods],
        cells=[
            _stored_result(result, outcomes[result], footprints.get(result), config.keep_scores)
            for result in plan.results
        ],
    )
    predictions = {
        (result.dataset.name, result.method.label): list(outcome.predictions.values())
        for result, outcome in outcomes.items()
    }
    keys = {(c.dataset.name, c.method.label): c.key for c in plan.results if c.setup}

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

    write_run(plan.request.out, manifest, plan.problems, predictions, grids, with_scores)


def _base(plan: Plan) -> str | None:
    """Return the config's folder, if the run needs it to find a registry or a user's module."""
    request = plan.request
    if request.config.registry or any(method.is_users_code for method in plan.methods):
        return valid_unicode(request.from_run(request.base or "."))
    return None


def _literal(method: Method) -> str | None:
    """Return a method's settings as Python source, if JSON would change them."""
    settings = {"params": method.params, "grid": method.grid}
    return (
        None
        if method.given is not None or repr(plain(settings)) == repr(settings)
        else repr(settings)
    )


def _resolved_config(plan: Plan) -> dict[str, object]:
    """Return the config as it was run, without the keys that only say how or where."""
    request, config = plan.request, plan.request.config
    unset_file_options = set(FileOptions.model_fields) - config.model_fields_set
    resolved = config.model_dump(
        exclude={*MACHINE_KEYS, *unset_file_options, "datasets", "methods"}
    )
    for key in ("folds", "repeats"):
        used = {getattr(record, key) for record in plan.datasets}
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


def _method_record(method: Method) -> MethodRecord:
    restriction = method.spec.datasets
    return MethodRecord(
        label=method.label,
        use=method.use,
        description=method.entry.description if method.entry else "",
        params=plain(method.params),
        grid=plain(method.grid),
        preprocessing=method.spec.preprocessing,
        datasets=None if restriction is None else list(restriction),
        family=method.family,
        swept=plain(method.swept),
        is_object=method.given is not None,
        predictions=method.spec.predictions,
        literal=_literal(method),
        trials=method.spec.trials,
        libraries=method.provenance.libraries,
        sources=method.provenance.sources,
    )


def _stored_result(
    result: PlannedResult, outcome: Outcome, footprint: Footprint | None, wants_scores: bool
) -> Result:
    setup = result.setup
    preprocessing = setup.preprocessing.name if setup else result.method.spec.preprocessing
    flags = flags_of(outcome, setup) if setup else []
    as_in_the_paper = setup is not None and isinstance(setup.preprocessing, Paper)
    if as_in_the_paper and result.dataset.unlike_paper and outcome.status == "ok":
        flags.append(Flag.UNLIKE_PAPER.value)
    notes = (
        [*notes_of(outcome, setup), *warnings_of(outcome, setup)] if setup else [*outcome.warnings]
    )
    if wants_scores and setup and not setup.keep_scores and outcome.is_uniform:
        notes.append(
            f"Its scores could take over {format_bytes(MOST_SCORE_BYTES)}, so only their metrics "
            "are kept."
        )
    active = [p.active_terms for p in outcome.predictions.values() if p.active_terms is not None]
    weights = [p.member_weights for p in outcome.predictions.values() if p.member_weights]
    conditions = [p.condition for p in outcome.predictions.values() if p.condition is not None]
    return Result(
        dataset=result.dataset.name,
        method=result.method.label,
        status=outcome.status,
        reason=outcome.reason,
        use=result.method.use,
        params=result.params,
        grid=plain(setup.grid) if setup else {},
        preprocessing=preprocessing,
        terms=footprint.terms if footprint else None,
        active_terms=round(fmean(active), 2) if active else None,
        condition=float(f"{median(conditions):.3g}") if conditions else None,
        member_weights={
            member: [round(of_split[member], 4) for of_split in weights]
            for member in (weights[0] if weights else ())
        },
        seconds=outcome.seconds,
        flags=flags,
        notes=notes,
        answer=outcome.answer,
        scores_kept=outcome.is_uniform and (setup.keep_scores if setup else wants_scores),
        one_class=_gives_one_class(result.problem, outcome) if outcome.status == "ok" else None,
    )


def _gives_one_class(problem: Problem, outcome: Outcome) -> bool:
    """Return whether the method predicted one class only, in every fold that holds several.

    If no fold holds several, as in leave-one-out, all the folds are taken together.
    """
    found, any_mixed = outcome.predictions, False
    for at, one in found.items():
        if np.ptp(problem.codes[problem.splits[at].test]):
            if np.ptp(one.classes):
                return False
            any_mixed = True
    return any_mixed or not np.ptp(np.concatenate([one.classes for one in found.values()]))
