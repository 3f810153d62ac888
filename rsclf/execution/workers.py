"""Where tasks run: in this process, or in worker processes on this machine."""

import multiprocessing
import os
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import joblib
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from rsclf.data.dataset import Dataset
from rsclf.evaluation.evaluate import evaluate_job
from rsclf.evaluation.task import Job, Outcome
from rsclf.execution.worker_process import (
    INLINE_BYTES,
    call_pickled,
    import_libraries,
    prepare,
    run,
)
from rsclf.support.atomic import atomic_file
from rsclf.support.failures import describe_exception
from rsclf.support.memory import available_memory

T = TypeVar("T")

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Workers:
    """What the scheduler needs from a place where tasks run.

    Attributes
    ----------
    slots
        How many tasks may run at once.
    memory, task_memory
        The bytes that all running tasks may use together, and that any one may.
    retries
        How often a task is tried again after its worker dies.
    """

    slots: int
    memory: float
    task_memory: int
    retries = 0

    def submit(self, dataset: Dataset, job: Job) -> Future[Any]:
        """Start a job, and return the future that the other methods know it by."""
        raise NotImplementedError

    def outcomes(self, future: Future[Any]) -> list[Outcome]:
        """Return the outcomes of a finished job, or raise the error that ended it."""
        outcomes: list[Outcome] = future.result()
        return outcomes

    def elapsed(self, future: Future[Any]) -> float:
        """Return the seconds for which a running task has computed."""
        return 0.0

    def stop(self, future: Future[Any]) -> None:
        """Give up a running task."""

    def died(self, error: BaseException) -> bool:
        """Return whether this error means that a task's worker died."""
        return False

    def waiting(self) -> None:
        """Check on the workers. The scheduler calls this now and then while no task finishes."""

    def close(self) -> None:
        """Stop whatever is still running."""


def submit_pickled(job: Job, submit: Callable[[bytes], Future[Any]]) -> Future[Any]:
    """Submit a job as bytes. One that cannot be pickled fails at once, with the cause."""
    try:
        pickled = cloudpickle.dumps(job)
    except Exception as error:
        reason = f"The method cannot be sent to a worker. {describe_exception(error)}"
        return _finished([Outcome(status="failed", reason=reason)])
    return submit(pickled)


def _finished(result: list[Outcome]) -> Future[list[Outcome]]:
    future: Future[list[Outcome]] = Future()
    future.set_result(result)
    return future


class InProcess(Workers):
    """This process as the only worker, for work that would be over before another had started."""

    slots = 1

    def __init__(self) -> None:
        self.memory = self.task_memory = available_memory()
        self._limits = threadpool_limits(limits=1)

    def submit(self, dataset: Dataset, job: Job) -> Future[list[Outcome]]:
        return _finished(evaluate_job(dataset, job))

    def close(self) -> None:
        self._limits.restore_original_limits()


class _Worker:
    """One worker process. It has its own executor, because a dead process breaks an executor."""

    def __init__(self, blas_threads: int) -> None:
        # OpenMP stays at one thread: scikit-learn's ties can depend on how it divides the work.
        threads = dict.fromkeys(_THREAD_VARIABLES, str(blas_threads)) | {"OMP_NUM_THREADS": "1"}
        self._executor = ProcessPoolExecutor(
            1, initializer=prepare, initargs=(os.getpid(),), env=threads
        )
        self._ready_at: Future[float] = self._executor.submit(import_libraries)
        self.latest: Future[Any] = self._ready_at
        self._given_at = 0.0

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        self.latest, self._given_at = self._executor.submit(function, *arguments), time.time()
        return self.latest

    def elapsed(self) -> float:
        """Return the seconds spent on the latest task. The imports at the start do not count."""
        if not self._ready_at.done() or self._ready_at.exception():
            return 0.0
        return time.time() - max(self._given_at, self._ready_at.result())

    def kill(self) -> None:
        """End the process, and any process that it has started."""
        self._executor.shutdown(wait=True, kill_workers=True)


class Helpers:
    """Worker processes, each on one thread, that share the calls of a function with this one."""

    def __init__(self, count: int) -> None:
        may_start = not multiprocessing.current_process().daemon
        self._workers = [_Worker(blas_threads=1) for _ in range(count if may_start else 0)]

    def map(self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the function's result for each tuple of arguments, in order."""
        turns = zip(cycle([None, *self._workers]), calls)
        # Left to the executor's thread, pickling would read objects that our own calls change.
        futures = [
            worker and worker.submit(call_pickled, cloudpickle.dumps(partial(function, *call)))
            for worker, call in turns
        ]
        own: dict[int, T] = {}
        waiting = deque(at for at, future in enumerate(futures) if future is None)
        for at, future in enumerate(futures):
            # This process goes on with its own calls, in place of waiting for a helper's.
            while waiting and not (future.done() if future else at in own):
                first = waiting.popleft()
                own[first] = function(*calls[first])
            yield future.result() if future else own.pop(at)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()


class LocalPool(Workers):
    """Worker processes on this machine, each started when a task first needs it."""

    retries = 1

    def __init__(self, cores: int, n_tasks: int, scratch: Path) -> None:
        self.slots = min(cores, n_tasks)
        self.memory = self.task_memory = available_memory()
        self._blas_threads = cores // self.slots
        self._scratch = scratch.resolve()
        self._files: dict[Dataset, Path] = {}
        self._workers: list[_Worker] = []
        shutil.rmtree(scratch, ignore_errors=True)

    def submit(self, dataset: Dataset, job: Job) -> Future[Any]:
        may_be_large = 8 * dataset.X.size > INLINE_BYTES or dataset.text_and_dates
        data = self._file_of(dataset) if may_be_large else dataset

        def to_an_idle_worker(pickled: bytes) -> Future[Any]:
            while True:
                worker = next((w for w in self._workers if w.latest.done()), None) or self._start()
                try:
                    return worker.submit(run, data, pickled, self._scratch)
                except BrokenProcessPool:
                    self._end(worker)

        return submit_pickled(job, to_an_idle_worker)

    def outcomes(self, future: Future[Any]) -> list[Outcome]:
        result: list[Outcome] | Path = future.result()
        if not isinstance(result, Path):
            return result
        outcomes: list[Outcome] = joblib.load(result)
        result.unlink()
        return outcomes

    def elapsed(self, future: Future[Any]) -> float:
        return next((worker.elapsed() for worker in self._workers if worker.latest is future), 0.0)

    def stop(self, future: Future[Any]) -> None:
        for worker in [w for w in self._workers if w.latest is future and not future.done()]:
            self._end(worker)

    def died(self, error: BaseException) -> bool:
        return isinstance(error, BrokenProcessPool)

    def close(self) -> None:
        for worker in list(self._workers):
            self._end(worker)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _start(self) -> _Worker:
        self._workers.append(_Worker(self._blas_threads))
        return self._workers[-1]

    def _end(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        worker.kill()

    def _file_of(self, dataset: Dataset) -> Path:
        """Return a file that holds the data, which all the workers map into memory and share."""
        if dataset not in self._files:
            path = self._scratch / f"{len(self._files)}.joblib"
            with atomic_file(path) as file:
                joblib.dump(dataset, file)
            self._files[dataset] = path
        return self._files[dataset]
