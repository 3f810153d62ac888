"""Running tasks on an existing Dask scheduler. Data and a user's own modules travel with them."""

import logging
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError, RsclfError
from rsclf.evaluation.task import Job, Outcome
from rsclf.execution.worker_process import evaluate_pickled
from rsclf.execution.workers import Workers, submit_pickled
from rsclf.methods.provenance import local_modules
from rsclf.runs.fingerprints import core_versions, source_fingerprint
from rsclf.support.failures import describe_exception
from rsclf.support.memory import available_memory

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_SAME_INSTALL = "Install the same rsclf and libraries on every worker as here."


class Cluster(Workers):
    """The workers of a Dask scheduler. Dask itself tries a task again when its worker dies."""

    memory = float("inf")

    def __init__(self, address: str, timeout: float | None = None) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                '--cluster needs Dask.\nIn the checkout, run: pip install ".[cluster]"'
            ) from None
        self._address, self._killed = address, distributed.KilledWorker
        self._cleanup = ExitStack()
        # Dask logs a traceback for each lost connection; what matters comes back as an error.
        for name in ("distributed", "distributed.client"):
            self._cleanup.callback(logging.getLogger(name).setLevel, logging.getLogger(name).level)
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            self._cleanup.close()
            raise InputError(
                f"No Dask scheduler answers at {address}. {describe_exception(error)}\n"
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._sent: dict[Dataset, Any] = {}
        self._told_of_no_workers = False
        # A task in hand for each thread hides the round trip, but its wait would count as its time.
        self._tasks_per_thread = 2 if timeout is None else 1
        self._given_at: dict[Future[list[Outcome]], float] = {}
        # Dask cannot interrupt a thread, so a task that is given up keeps its own busy.
        self._abandoned: dict[Future[list[Outcome]], float] = {}
        try:
            self._survey()
        except BaseException:
            self.close()
            raise

    def _survey(self) -> None:
        """Wait for a worker, check that all have our software, and note their memory."""
        self.waiting()
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {self._address} has no workers.\n"
                f"Start some with `dask worker {self._address}`."
            ) from None
        try:
            installs = self._client.run(_install)
        except Exception as error:
            raise InputError(
                f"The workers cannot run rsclf. {describe_exception(error)}\n{_SAME_INSTALL}"
            ) from None
        for worker, install in installs.items():
            _require_same(install, _install(), f"The worker {worker}")
        free = self._client.run(available_memory)
        self.task_memory = min(
            min(free.get(address, sys.maxsize), worker["memory_limit"] or sys.maxsize)
            // worker["nthreads"]
            for address, worker in self._workers().items()
        )
        self._count_slots()

    def _workers(self) -> dict[str, Any]:
        return dict(self._client.scheduler_info(n_workers=-1)["workers"])

    def _count_slots(self) -> int:
        """Update the number of tasks that may be sent at once, and return the number of threads."""
        threads: int = sum(worker["nthreads"] for worker in self._workers().values())
        self._abandoned = {f: since for f, since in self._abandoned.items() if not f.done()}
        self.slots = max(self._tasks_per_thread * threads, 1) - len(self._abandoned)
        if self.slots < 1 and time.monotonic() > max(self._abandoned.values()) + _WORKER_SECONDS:
            raise RsclfError(
                f"Every worker of {self._address} is stuck in a method that timed out.\n"
                "Restart the workers, and run again without that method. Finished work is kept."
            )
        return threads

    def elapsed(self, future: Future[list[Outcome]]) -> float:
        return 0.0 if future.done() else time.monotonic() - self._given_at[future]

    def stop(self, future: Future[list[Outcome]]) -> None:
        self._abandoned[future] = time.monotonic()
        self._count_slots()

    def waiting(self) -> None:
        if self._client.status != "running":
            raise self.lost()
        idle = not self._count_slots()
        if idle and not self._told_of_no_workers:
            log.warning("The scheduler at %s has no workers. Waiting for one.", self._address)
        self._told_of_no_workers = idle

    def lost(self) -> RsclfError:
        return RsclfError(
            f"The scheduler at {self._address} has gone.\n"
            "Start it and run the same command again. The finished results are kept."
        )

    def submit(self, dataset: Dataset, job: Job) -> Future[list[Outcome]]:
        if self._client.status != "running":
            raise self.lost()
        if dataset not in self._sent:
            # As a task, unlike scattered data, it can be made again when its worker dies.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                pickled = cloudpickle.dumps(dataset)
                self._sent[dataset] = self._client.submit(cloudpickle.loads, pickled, pure=False)
        data = self._sent[dataset]
        with _own_modules_by_value():
            future = submit_pickled(
                job, lambda pickled: self._executor.submit(_Call(pickled, _install()), data)
            )
        self._given_at = {f: at for f, at in self._given_at.items() if not f.done()}
        self._given_at[future] = time.monotonic()
        return future

    def died(self, error: BaseException) -> bool:
        return isinstance(error, self._killed)

    def close(self) -> None:
        with self._cleanup, suppress(OSError):
            self._executor.shutdown(wait=False)
            self._client.close()


class _Call:
    """A job as one opaque callable, because Dask would search plain arguments for more tasks."""

    def __init__(self, job: bytes, install: dict[str, str]) -> None:
        self._job, self._install = job, install

    def __call__(self, dataset: Dataset) -> list[Outcome]:
        # A worker may have joined since the survey.
        _require_same(_install(), self._install, "A worker")
        # Never restored: the worker's other threads may be in the middle of a task.
        threadpool_limits(limits=1)
        return evaluate_pickled(dataset, self._job)


def _install() -> dict[str, str]:
    return {**core_versions(), "rsclf's source": source_fingerprint()[:12]}


def _require_same(theirs: dict[str, str], ours: dict[str, str], who: str) -> None:
    """Refuse a worker with other software, since results are saved under our versions."""
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise InputError(
                f"{who} has {name} {theirs.get(name)}, and this machine has {version}.\n"
                f"{_SAME_INSTALL}"
            )


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Make pickles carry the code of the user's own modules, which the workers do not have."""
    already = cloudpickle.list_registry_pickle_by_value()
    own = [module for name, module in local_modules().items() if name not in already]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
