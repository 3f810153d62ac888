"""The one scheduling loop: longest task first, within the workers and the memory there is."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass

from rsclf.errors import RsclfError
from rsclf.experiment.building import describe_exception
from rsclf.experiment.clock import Clock, Progress
from rsclf.experiment.evaluate import Part, PartResult, combine
from rsclf.experiment.methods import Setup
from rsclf.experiment.plan import Cell
from rsclf.experiment.workers import Workers
from rsclf.runs.cells import CellResult

_POLL_SECONDS = 1.0
_CRASHED = "Its worker process died each time: the method crashed it, or the system killed it."


@dataclass(frozen=True, eq=False)
class Task:
    cell: Cell
    setup: Setup
    part: Part
    seconds: float
    bytes: float


def run_tasks(
    tasks: Sequence[Task], workers: Workers, report: Callable[[Progress], None]
) -> Iterator[tuple[Cell, CellResult]]:
    """Yield each cell as its last task finishes, or its first one fails."""
    pending = sorted(tasks, key=lambda task: -task.seconds)
    running: dict[Future[PartResult], Task] = {}
    expected, deaths = Counter(task.cell for task in tasks), Counter[Task]()
    parts: dict[Cell, list[PartResult]] = {cell: [] for cell in expected}
    clock = Clock((task.cell.method.family, task.seconds) for task in tasks)

    while parts:
        report(clock.progress(len(expected) - len(parts), len(expected), workers.slots))
        while len(running) < workers.slots:
            room = workers.memory - sum(task.bytes for task in running.values())
            task = next((task for task in pending if task.bytes <= room or not running), None)
            if task is None:
                break
            pending.remove(task)
            clock.start(task, task.cell.method.family, task.seconds)
            running[workers.submit(task.cell.data.problem, task.setup, task.part)] = task
        finished = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        if not finished:
            workers.waiting()
        for future in finished:
            task = running.pop(future)
            cell = task.cell
            if cell not in parts:
                clock.finish(task, None)
                continue
            result = _result_of(future, workers)
            if result is None and deaths[task] < workers.retries:
                # The worker may have been killed from outside, through no fault of the method.
                deaths[task] += 1
                pending.insert(0, task)
                continue
            result = result or PartResult(status="failed", reason=_CRASHED)
            clock.finish(task, result.seconds if result.status == "ok" else None)
            parts[cell].append(result)
            if result.status != "ok":
                for dropped in [other for other in pending if other.cell is cell]:
                    pending.remove(dropped)
                    clock.start(dropped, cell.method.family, dropped.seconds)
                    clock.finish(dropped, None)
            if result.status != "ok" or len(parts[cell]) == expected[cell]:
                yield cell, combine(task.setup, len(cell.data.problem.splits), parts.pop(cell))
    report(Progress(len(expected), len(expected), 1.0, 0.0))


def _result_of(future: Future[PartResult], workers: Workers) -> PartResult | None:
    """None means that the worker died."""
    try:
        return future.result()
    except RsclfError:
        raise
    except (Exception, CancelledError) as error:
        if workers.died(error):
            return None
        workers.waiting()
        return PartResult(status="failed", reason=describe_exception(error))
