"""The one scheduling loop: longest task first, within the workers and the memory there is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from typing import NamedTuple

from rsclf.errors import RsclfError
from rsclf.experiment.building import describe_exception
from rsclf.experiment.evaluate import Part, PartResult, combine
from rsclf.experiment.plan import Cell
from rsclf.experiment.workers import Workers
from rsclf.runs.cells import CellResult

_POLL_SECONDS = 2.0


class Progress(NamedTuple):
    cells_done: int
    cells: int
    share_done: float
    seconds_left: float


@dataclass(frozen=True, eq=False)
class Task:
    cell: Cell
    part: Part
    seconds: float
    bytes: float


class _Clock:
    """Corrects the guessed times, method by method, as real ones come in."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._left: dict[str, float] = defaultdict(float)
        self._guessed: dict[str, float] = defaultdict(float)
        self._taken: dict[str, float] = defaultdict(float)
        for task in tasks:
            self._left[task.cell.method.family] += task.seconds

    def record(self, task: Task, seconds: float | None) -> None:
        family = task.cell.method.family
        self._left[family] -= task.seconds
        if seconds is not None:
            self._guessed[family] += task.seconds
            self._taken[family] += seconds

    def spent_and_left(self) -> tuple[float, float]:
        left = sum(
            max(seconds, 0.0) * (self._taken[family] + 0.1) / (self._guessed[family] + 0.1)
            for family, seconds in self._left.items()
        )
        return sum(self._taken.values()), left


def run_tasks(
    tasks: Sequence[Task], workers: Workers, report: Callable[[Progress], None]
) -> Iterator[tuple[Cell, CellResult]]:
    """Yield each cell as its last task finishes, or its first one fails."""
    pending = sorted(tasks, key=lambda task: -task.seconds)
    running: dict[Future[PartResult], Task] = {}
    expected, deaths = Counter(task.cell for task in tasks), Counter[Task]()
    parts: dict[Cell, list[PartResult]] = {cell: [] for cell in expected}
    clock = _Clock(tasks)

    while parts:
        spent, left = clock.spent_and_left()
        done = len(expected) - len(parts)
        report(Progress(done, len(expected), spent / (spent + left + 1e-9), left / workers.slots))
        while len(running) < workers.slots:
            room = workers.memory - sum(task.bytes for task in running.values())
            task = next((task for task in pending if task.bytes <= room or not running), None)
            if task is None:
                break
            pending.remove(task)
            assert task.cell.setup is not None
            running[workers.submit(task.cell.data.problem, task.cell.setup, task.part)] = task
        finished = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        if not finished:
            workers.waiting()
        for future in finished:
            task = running.pop(future)
            cell = task.cell
            if cell not in parts:
                continue
            result = _result_of(future, workers)
            if result is None and deaths[task] < workers.retries:
                # The worker may have been killed from outside, through no fault of the method.
                deaths[task] += 1
                pending.insert(0, task)
                continue
            result = result or PartResult(status="failed", reason=_CRASHED)
            clock.record(task, result.seconds)
            parts[cell].append(result)
            if result.status != "ok":
                for dropped in [other for other in pending if other.cell is cell]:
                    pending.remove(dropped)
                    clock.record(dropped, None)
            if result.status != "ok" or len(parts[cell]) == expected[cell]:
                assert cell.setup is not None
                yield cell, combine(cell.setup, len(cell.data.problem.splits), parts.pop(cell))
    report(Progress(len(expected), len(expected), 1.0, 0.0))


_CRASHED = "Its worker process died each time: the method crashed it, or the system killed it."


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
