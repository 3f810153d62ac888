"""The one scheduling loop: longest job first, within the workers and the memory there is."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from itertools import cycle

from rsclf.errors import RsclfError
from rsclf.evaluation.task import Job, Outcome, Task
from rsclf.execution.progress import Progress, Reporter
from rsclf.execution.workers import Workers
from rsclf.planning.plan import PlannedResult
from rsclf.support.failures import describe_exception

_POLL_SECONDS = 0.25
_CRASHED = "Its worker process died each time: the method crashed it, or the system killed it."

Tasks = Mapping[PlannedResult, Sequence[Task]]
Ended = Iterator[tuple[PlannedResult, Task, Outcome]]


def jobs_of(tasks: Tasks, *, shares_members: bool = True) -> list[Job]:
    """Return a job for each task, but one for all that have members to share on the same splits."""
    jobs: dict[Hashable, list[Task]] = {}
    for result, own in tasks.items():
        shares = shares_members and result.method.members
        for task in own:
            jobs.setdefault((result.dataset, task.splits) if shares else task, []).append(task)
    return sorted(map(tuple, jobs.values()), key=seconds_of, reverse=True)


def seconds_of(job: Job) -> float:
    """Return a job's estimated time. Its largest method has most of the others' members."""
    return max(task.seconds for task in job)


def _bytes_of(job: Job) -> float:
    return max(task.bytes for task in job)


class Scheduler:
    """Gives jobs to workers, and yields the outcomes of their tasks.

    It retries a job whose worker died. ``timeout`` limits the sum of the seconds of a result's
    tasks. Methods then share no member, so that stopping one cannot stop another.
    """

    def __init__(self, tasks: Tasks, workers: Workers, timeout: float | None = None) -> None:
        self._tasks, self._workers, self._timeout = tasks, workers, timeout
        self._result_of = {task: result for result in tasks for task in tasks[result]}
        self._pending = jobs_of(tasks, shares_members=timeout is None)
        self._running: dict[Future[list[Outcome]], Job] = {}
        self._deaths = Counter[Job]()
        # The tasks left to each unfinished result, and the seconds that its others took.
        self._left = {result: len(tasks[result]) for result in tasks}
        self._spent = dict.fromkeys(tasks, 0.0)
        self._all_seconds = sum(map(seconds_of, self._pending))

    def run(self, report: Reporter) -> Ended:
        """Yield each task's outcome as it ends. Once a task fails, its result yields no more."""
        while self._left:
            self._start_what_fits()
            report(self._progress())
            finished = wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done
            if not finished:
                time.sleep(0 if self._running else _POLL_SECONDS)
                self._workers.waiting()
            for future in finished:
                if future in self._running:
                    yield from self._collect(future)
            yield from self._time_out()
        report(Progress(len(self._tasks), len(self._tasks), 1.0))

    def _progress(self) -> Progress:
        seconds_left = sum(map(seconds_of, [*self._pending, *self._running.values()]))
        share = max(1 - seconds_left / self._all_seconds, 0.0)
        titles = (self._result_of[task].title for job in self._running.values() for task in job)
        n_results = len(self._tasks)
        return Progress(n_results - len(self._left), n_results, share, list(dict.fromkeys(titles)))

    def _start_what_fits(self) -> None:
        while len(self._running) < self._workers.slots:
            room = self._workers.memory - sum(map(_bytes_of, self._running.values()))
            fitting = (job for job in self._pending if _bytes_of(job) <= room or not self._running)
            job = next(fitting, None)
            if job is None:
                return
            self._pending.remove(job)
            self._running[self._workers.submit(self._result_of[job[0]].dataset, job)] = job

    def _collect(self, future: Future[list[Outcome]]) -> Ended:
        """Yield the outcomes of a finished job, unless it is to be tried again."""
        job, outcomes = self._running.pop(future), self._outcomes_of(future)
        if outcomes is None and self._deaths[job] < self._workers.retries:
            # The worker may have been killed from outside, through no fault of the method. Each
            # task is tried alone, so that one which does crash it fails alone.
            self._deaths.update((task,) for task in job)
            self._pending[:0] = [(task,) for task in job if self._result_of[task] in self._left]
            return
        # A job that never reached its tasks has one failure, which stands for all of them.
        outcomes = outcomes or [Outcome(status="failed", reason=_CRASHED)]
        for task, outcome in zip(job, cycle(outcomes)):
            if (result := self._result_of[task]) not in self._left:
                continue
            self._spent[result] += outcome.seconds
            self._left[result] -= 1
            if outcome.status != "ok":
                self._give_up(result)
            elif not self._left[result]:
                del self._left[result]
            yield result, task, outcome

    def _time_out(self) -> Ended:
        """Stop each result that has used up its time, and yield its failure."""
        if self._timeout is None:
            return
        running = dict.fromkeys(self._left, 0.0)
        for future, (task,) in self._running.items():
            running[self._result_of[task]] += self._workers.elapsed(future)
        for result, seconds in running.items():
            if self._spent[result] + seconds > self._timeout:
                self._give_up(result)
                reason = f"It timed out: it computed for over {self._timeout:g} s (--timeout)."
                failure = Outcome(seconds=seconds, status="failed", reason=reason)
                yield result, self._tasks[result][0], failure

    def _give_up(self, result: PlannedResult) -> None:
        del self._left[result]
        self._pending = [rest for job in self._pending if (rest := self._still_wanted(job))]
        for future in [f for f, job in self._running.items() if not self._still_wanted(job)]:
            del self._running[future]
            self._workers.stop(future)

    def _still_wanted(self, job: Job) -> Job:
        return tuple(task for task in job if self._result_of[task] in self._left)

    def _outcomes_of(self, future: Future[list[Outcome]]) -> list[Outcome] | None:
        """Return a finished job's outcomes, or None if its worker died."""
        try:
            return self._workers.outcomes(future)
        except RsclfError:
            raise
        except (Exception, CancelledError) as error:
            if self._workers.died(error):
                return None
            self._workers.waiting()
            return [Outcome(status="failed", reason=describe_exception(error))]
