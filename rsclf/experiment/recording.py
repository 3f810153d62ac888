"""From a plan and its results to the stored run."""

from rsclf.data.options import FileOptions
from rsclf.experiment.computing import Computed
from rsclf.experiment.config import MACHINE_KEYS, DatasetSpec
from rsclf.experiment.fingerprints import environment, plain
from rsclf.experiment.methods import Method
from rsclf.experiment.plan import Cell, Plan
from rsclf.flags import Flag
from rsclf.runs.arrays import ScoreGrids
from rsclf.runs.records import CellRecord, Manifest, MethodRecord
from rsclf.runs.writer import Truth, write_run


def record_run(plan: Plan, computed: Computed, grids: ScoreGrids | None, seconds: float) -> None:
    config = plan.request.config
    modules = [type(cell.setup.estimator).__module__ for cell in plan.cells if cell.setup]
    manifest = Manifest(
        name=plan.request.name,
        metric=config.metric,
        control=plan.control,
        significance=config.significance,
        seed=config.seed,
        config=_resolved_config(plan),
        environment=environment(modules),
        wall_seconds=round(seconds, 2),
        datasets=[data.record for data in plan.data],
        missing_datasets=plan.missing,
        methods=[_method_record(method) for method in plan.methods],
        cells=[_cell_record(cell, computed) for cell in plan.cells],
    )
    truths = {d.record.name: Truth(d.problem.codes, d.problem.splits) for d in plan.data}
    predictions = {
        (cell.data.record.name, cell.method.label): result.predictions
        for cell, result in computed.results.items()
        if result.predictions is not None
    }
    write_run(plan.request.out, manifest, truths, predictions, grids)


def _resolved_config(plan: Plan) -> dict[str, object]:
    request, config = plan.request, plan.request.config
    unset_file_options = set(FileOptions.model_fields) - config.model_fields_set
    resolved = config.model_dump(
        exclude={*MACHINE_KEYS, *unset_file_options, "datasets", "methods"}
    )
    datasets: list[object] = []
    for item in request.datasets or config.datasets or []:
        keys = item.model_dump(exclude_unset=True) if isinstance(item, DatasetSpec) else {}
        datasets.append(keys["path"] if set(keys) == {"path"} else keys or item.name)
    methods = {
        method.family: {**method.spec.model_dump(exclude_defaults=True), "use": method.use}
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
        grid=plain(method.spec.grid),
        preprocessing=method.spec.preprocessing,
        datasets=None if restriction is None else list(restriction),
        family=method.family,
        swept=plain(method.swept),
    )


def _cell_record(cell: Cell, computed: Computed) -> CellRecord:
    result, setup = computed.results[cell], cell.setup
    preprocessing = setup.preprocessing if setup else cell.method.spec.preprocessing
    unlike = preprocessing == "paper" and cell.data.record.unlike_paper and result.status == "ok"
    return CellRecord(
        dataset=cell.data.record.name,
        method=cell.method.label,
        status=result.status,
        reason=result.reason,
        use=cell.method.use,
        params=cell.params,
        grid=plain(setup.grid) if setup else {},
        preprocessing=preprocessing,
        terms=computed.terms.get(cell),
        active_terms=result.active_terms,
        seconds=result.seconds,
        flags=[*result.flags, *([Flag.UNLIKE_PAPER.value] if unlike else [])],
        notes=[*result.notes, *result.warnings],
    )
