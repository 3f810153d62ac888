"""Computing every result of a plan on the right workers, and saving each piece as it comes."""

import logging
import multiprocessing
from collections import Counter
from contextlib import ExitStack, closing

import joblib

from rsclf.errors import InputError
from rsclf.evaluation.evaluate import combine
from rsclf.evaluation.notes import warnings_of
from rsclf.evaluation.task import Outcome, Task
from rsclf.execution.cluster import Cluster
from rsclf.execution.progress import Reporter
from rsclf.execution.scheduler import Scheduler, jobs_of, seconds_of
from rsclf.execution.workers import InProcess, LocalPool, Workers
from rsclf.execution.workload import Workload
from rsclf.planning.plan import Plan, PlannedResult
from rsclf.runs.folder import private_folder
from rsclf.support.memory import available_memory
from rsclf.support.text import counted

log = logging.getLogger(__name__)

# About the time that it takes to start workers. Nothing can interrupt a task that runs in this
# process, so no task that is estimated to take longer runs there.
_IN_PROCESS_SECONDS = 2.5


def local_workload(plan: Plan) -> Workload:
    """Return what the plan leaves to compute, divided for this machine's cores and memory."""
    return Workload(plan, plan.request.config.jobs or joblib.cpu_count(), available_memory())


def compute_results(plan: Plan, report: Reporter) -> Workload:
    """Compute what is not yet saved, and return the workload with an outcome for every result."""
    config = plan.request.config
    with ExitStack() as stack:
        workers: Workers | None = None
        if config.cluster:
            workers = stack.enter_context(closing(Cluster(config.cluster, config.timeout)))
        work = (
            Workload(plan, workers.slots, workers.task_memory) if workers else local_workload(plan)
        )
        if not work.tasks:
            return work
        for result in work.tasks:
            if not work.may_reuse(result):
                work.saved.forget_parts(result.key)
        workers = workers or stack.enter_context(closing(_local_workers(work)))
        scheduler = Scheduler(dict(work.tasks), workers, config.timeout)
        warned = Counter[tuple[str, str]]()
        for result, task, outcome in scheduler.run(report):
            _take(work, result, task, outcome, warned)
        for (family, _), count in warned.items():
            if count > 1:
                others = counted(count - 1, "more result")
                log.warning("%s of %s had the same warning.", others, family)
    return work


def _local_workers(work: Workload) -> Workers:
    """Return worker processes or, if the work is too small to pay for them, this process."""
    request = work.plan.request
    if multiprocessing.current_process().daemon:
        # Python lets a daemon, such as a worker of multiprocessing.Pool, start no process.
        if request.config.timeout is not None:
            raise InputError(
                "A timeout needs worker processes, and a daemon process, such as one of "
                "multiprocessing.Pool, may not start any.\nLeave out the timeout, or use "
                "concurrent.futures.ProcessPoolExecutor in place of the Pool."
            )
        return InProcess()
    seconds = list(
        map(seconds_of, jobs_of(work.tasks, shares_members=request.config.timeout is None))
    )
    # A user's class could crash this process, so it never runs here.
    is_safe = request.config.timeout is None and not any(c.method.is_users_code for c in work.tasks)
    if is_safe and max(sum(seconds) - work.wall_seconds, *seconds) < _IN_PROCESS_SECONDS:
        return InProcess()
    return LocalPool(work.slots, len(seconds), private_folder(request.out) / "scratch")


def _take(
    work: Workload,
    result: PlannedResult,
    task: Task,
    part: Outcome,
    warned: Counter[tuple[str, str]],
) -> None:
    """Save a task's outcome. If that ends its result, put the result's outcome together.

    ``warned`` counts each method's warnings, so that one which recurs is printed only once.
    """
    work.parts[result].append(part)
    work.tasks[result] = [other for other in work.tasks[result] if other is not task]
    if part.status == "ok" and work.tasks[result]:
        work.saved.save_part(result.key, task, part)
        return
    del work.tasks[result]
    outcome = combine(task.method, len(result.dataset.splits), work.parts.pop(result))
    work.saved.save(result.key, outcome)
    work.outcomes[result] = outcome.without_scores()
    if outcome.status != "ok":
        verb = "failed" if outcome.status == "failed" else "is skipped"
        log.warning("%s %s. %s", result.title, verb, outcome.reason)
    for warning in warnings_of(outcome, task.method):
        warned[result.method.family, warning] += 1
        if warned[result.method.family, warning] == 1:
            log.warning("%s: %s", result.title, warning)
