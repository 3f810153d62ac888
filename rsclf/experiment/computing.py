"""Getting a result for every cell: reuse it, skip it, or compute it."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

import joblib

from rsclf.errors import TooLargeError
from rsclf.experiment.clock import Progress
from rsclf.experiment.cluster import Cluster
from rsclf.experiment.costs import CostModel
from rsclf.experiment.evaluate import Part
from rsclf.experiment.plan import Cell, Plan
from rsclf.experiment.scheduler import Task, run_tasks
from rsclf.experiment.workers import InProcess, LocalPool, Workers
from rsclf.runs.cells import CellResult, SavedCells
from rsclf.runs.folder import private_folder
from rsclf.support.memory import available_memory, require_memory

log = logging.getLogger(__name__)

# About what it takes to start workers.
_IN_PROCESS_SECONDS = 2.5


@dataclass(frozen=True, eq=False)
class Computed:
    results: dict[Cell, CellResult]
    terms: dict[Cell, int | None]


def compute_cells(plan: Plan, report: Callable[[Progress], None]) -> Computed:
    config = plan.request.config
    saved = SavedCells(plan.request.out)
    keys = {cell: cell.key(config) for cell in plan.cells if cell.setup}
    results = _reuse(plan, saved, keys)
    with ExitStack() as stack:
        workers: Workers | None = None
        if config.cluster and len(results) < len(keys):
            workers = stack.enter_context(closing(Cluster(config.cluster)))
        cores = config.jobs or joblib.cpu_count()
        memory = workers.task_memory if workers else available_memory()
        tasks, terms = _make_tasks(plan, results, workers.slots if workers else cores, memory)
        if tasks:
            workers = workers or stack.enter_context(closing(_local_workers(plan, tasks, cores)))
            for cell, result in run_tasks(tasks, workers, report):
                saved.save(keys[cell], result)
                results[cell] = result
                _tell(cell, result)
    return Computed(results, terms)


def _reuse(plan: Plan, saved: SavedCells, keys: dict[Cell, str]) -> dict[Cell, CellResult]:
    config, results, held_back = plan.request.config, {}, 0
    for cell, key in {} if config.fresh else keys.items():
        if cell.method.entry is None and not config.resume:
            held_back += key in saved
        elif (result := saved.load(key)) is not None:
            results[cell] = result
    if results:
        log.info(
            "Reusing %d of %d cells saved in %s; %d to compute. --fresh ignores saved cells.",
            *(len(results), len(keys), plan.request.out, len(keys) - len(results)),
        )
    if held_back:
        log.info(
            "Your own classes may have been edited, so their saved cells (%d) are computed "
            "again. --resume reuses them.",
            held_back,
        )
    return results


def _make_tasks(
    plan: Plan, results: dict[Cell, CellResult], slots: int, memory: int
) -> tuple[list[Task], dict[Cell, int | None]]:
    """Cells that cannot run get their result here, at once."""
    config, tasks, terms = plan.request.config, [], {}
    models = {data: CostModel(data.problem) for data in plan.data}
    told: set[str] = set()
    for cell in plan.cells:
        if cell.setup is None:
            extra = cell.method.missing_extra
            reason = f'It needs the extra "{extra}". In the checkout: pip install ".[{extra}]"'
            results[cell] = CellResult(status="skipped", reason=reason)
            if cell.method.use not in told:
                log.warning("Skipping %s. %s", cell.method.use, reason)
                told.add(cell.method.use)
            continue
        cost = models[cell.data].cost(cell.setup, slots)
        terms[cell] = cost.terms
        if cell in results:
            continue
        try:
            require_memory(cost.bytes, memory, cost.subject)
        except TooLargeError as error:
            results[cell] = CellResult(status="skipped", reason=str(error))
            _tell(cell, results[cell])
            continue
        for share in cost.shares:
            part = Part(share.splits, share.candidates, config.metric, config.seed)
            tasks.append(Task(cell, cell.setup, part, share.seconds, cost.bytes))
    return tasks, terms


def _local_workers(plan: Plan, tasks: list[Task], cores: int) -> Workers:
    # A user's class could crash this process, so it never runs here.
    trusted = all(task.cell.method.entry for task in tasks)
    if trusted and sum(task.seconds for task in tasks) < _IN_PROCESS_SECONDS:
        return InProcess()
    return LocalPool(cores, len(tasks), private_folder(plan.request.out) / "scratch")


def _tell(cell: Cell, result: CellResult) -> None:
    if result.status != "ok":
        verb = "failed" if result.status == "failed" else "is skipped"
        log.warning("%s %s. %s", cell.title, verb, result.reason)
    for warning in result.warnings:
        log.warning("%s: %s", cell.title, warning)
