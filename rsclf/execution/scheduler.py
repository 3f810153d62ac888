"""The one scheduling loop: longest task first, within the workers and the memory there is."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait

from rsclf.errors import RsclfError
from rsclf.evaluation.task import Outcome, Task
from rsclf.execution.progress import Progress, Reporter
from rsclf.execution.workers import Workers
from rsclf.planning.plan import PlannedResult
from rsclf.support.failures import describe_exception

_POLL_SECONDS = 0.25
_CRASHED = "Its worker process died each time: the method crashed it, or the system killed it."


class Scheduler:
    """Gives tasks to workers, and yields their outcomes.

    It retries a task whose worker died. ``timeout`` limits the sum of the seconds of a result's
    tasks.
    """

    def __init__(
        self,
        tasks: Mapping[PlannedResult, Sequence[Task]],
        workers: Workers,
        timeout: float | None = None,
    ) -> None:
        self._tasks, self._workers, self._timeout = tasks, workers, timeout
        self._result_of = {task: result for result in tasks for task in tasks[result]}
        self._pending = sorted(self._result_of, key=lambda task: -task.seconds)
        self._running: dict[Future[Outcome], Task] = {}
        self._deaths = Counter[Task]()
        # The tasks left to each unfinished result, and the seconds that its others took.
        self._left = {result: len(tasks[result]) for result in tasks}
        self._spent = dict.fromkeys(tasks, 0.0)
        # The estimated seconds of all the tasks, against which progress is measured.
        self._all_seconds = sum(task.seconds for task in self._pending)

    def run(self, report: Reporter) -> Iterator[tuple[PlannedResult, Task, Outcome]]:
        """Yield each task's outcome as it ends. Once a task fails, its result yields no more."""
        while self._left:
            self._start_what_fits()
            report(self._progress())
            finished = wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done
            if not finished:
                time.sleep(0 if self._running else _POLL_SECONDS)
                self._workers.waiting()
            for future in finished & self._running.keys():
                yield from self._collect(future)
            yield from self._time_out()
        report(Progress(len(self._tasks), len(self._tasks), 1.0))

    def _progress(self) -> Progress:
        left = sum(task.seconds for task in [*self._pending, *self._running.values()])
        share = max(1 - left / self._all_seconds, 0.0)
        running = dict.fromkeys(self._result_of[task].title for task in self._running.values())
        n_results = len(self._tasks)
        return Progress(n_results - len(self._left), n_results, share, list(running))

    def _start_what_fits(self) -> None:
        while len(self._running) < self._workers.slots:
            room = self._workers.memory - sum(task.bytes for task in self._running.values())
            fitting = (task for task in self._pending if task.bytes <= room or not self._running)
            task = next(fitting, None)
            if task is None:
                return
            self._pending.remove(task)
            self._running[self._workers.submit(self._result_of[task].dataset, task)] = task

    def _collect(self, future: Future[Outcome]) -> Iterator[tuple[PlannedResult, Task, Outcome]]:
        """Yield a finished task's outcome, unless the task is to be tried again."""
        task = self._running.pop(future, None)
        if task is None or (result := self._result_of[task]) not in self._left:
            return
        outcome = self._outcome_of(future)
        if outcome is None and self._deaths[task] < self._workers.retries:
            # The worker may have been killed from outside, through no fault of the method.
            self._deaths[task] += 1
            self._pending.insert(0, task)
            return
        outcome = outcome or Outcome(status="failed", reason=_CRASHED)
        self._spent[result] += outcome.seconds
        self._left[result] -= 1
        if outcome.status != "ok":
            self._give_up(result)
        elif not self._left[result]:
            del self._left[result]
        yield result, task, outcome

    def _time_out(self) -> Iterator[tuple[PlannedResult, Task, Outcome]]:
        """Stop each result that has used up its time, and yield its failure."""
        if self._timeout is None:
            return
        running = dict.fromkeys(self._left, 0.0)
        for future, task in self._running.items():
            if self._result_of[task] in running:
                running[self._result_of[task]] += self._workers.elapsed(future)
        for result, seconds in running.items():
            if self._spent[result] + seconds > self._timeout:
                self._give_up(result)
                reason = f"It timed out: it computed for over {self._timeout:g} s (--timeout)."
                yield (
                    result,
                    self._tasks[result][0],
                    Outcome(seconds=seconds, status="failed", reason=reason),
                )

    def _give_up(self, result: PlannedResult) -> None:
        del self._left[result]
        self._pending = [task for task in self._pending if self._result_of[task] is not result]
        for future in [f for f, task in self._running.items() if self._result_of[task] is result]:
            del self._running[future]
            self._workers.stop(future)

    def _outcome_of(self, future: Future[Outcome]) -> Outcome | None:
        """Return a finished task's outcome, or None if its worker died."""
        try:
            return self._workers.outcome(future)
        except RsclfError:
            raise
        except (Exception, CancelledError) as error:
            if self._workers.died(error):
                return None
            self._workers.waiting()
            return Outcome(status="failed", reason=describe_exception(error))
