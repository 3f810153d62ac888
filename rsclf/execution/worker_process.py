"""What runs inside a worker process: its start, and each task that it is given.

This module imports no numerical library until it is asked to. A new process can therefore ignore
Ctrl-C, and tie its life to its parent's, before it spends a second or two on imports.
"""

import ctypes
import os
import signal
import sys
import threading
import time
import uuid
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import joblib
import psutil

from rsclf.support.failures import describe_exception
from rsclf.support.memory import available_memory

if TYPE_CHECKING:
    from rsclf.data.dataset import Dataset
    from rsclf.evaluation.task import Outcome

# Data and scores that are larger than this travel in a file. A pipe would hold two more copies.
INLINE_BYTES = 2**23
_PR_SET_PDEATHSIG = 1


def prepare(parent: int) -> None:
    """Set up a new worker, so that it keeps off standard output and ends with its parent."""
    # Ctrl-C reaches the whole process group, and the parent decides what happens.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output is for results, whatever a classifier's own C code prints.
    with suppress(OSError):  # a Windows program without a console has neither stream
        os.dup2(2, 1)
    if sys.platform == "linux":
        # The thread below cannot run while native code holds the GIL, but the kernel can.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if not _is_alive(parent):
        os._exit(1)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def import_libraries() -> float:
    """Do the slow imports, and return the time at which they were done."""
    import_module("rsclf.evaluation.evaluate")
    return time.time()


def run(data: "Dataset | Path", job: bytes, scratch: Path) -> "list[Outcome] | Path":
    """Return a job's outcomes or, if they are large, the file in ``scratch`` that holds them."""
    _cap_memory()
    dataset = joblib.load(data, mmap_mode="r") if isinstance(data, Path) else data
    outcomes = evaluate_pickled(dataset, job)
    scores = (one.scores for outcome in outcomes for one in outcome.predictions.values())
    if sum(one.nbytes for one in scores if one is not None) <= INLINE_BYTES:
        return outcomes
    path = scratch / f"outcome-{uuid.uuid4().hex}.joblib"
    scratch.mkdir(parents=True, exist_ok=True)
    joblib.dump(outcomes, path)
    return path


def call_pickled(function: bytes) -> Any:
    """Return a pickled function's result, without the warnings that it gives."""
    with warnings.catch_warnings(action="ignore"):
        return cloudpickle.loads(function)()


def evaluate_pickled(dataset: "Dataset", job: bytes) -> "list[Outcome]":
    """Return a job's outcomes. It comes as bytes, so a method that cannot load fails alone."""
    from rsclf.evaluation.evaluate import evaluate_job
    from rsclf.evaluation.task import Outcome

    try:
        loaded = cloudpickle.loads(job)
    except Exception as error:
        reason = f"A worker could not load the method. {describe_exception(error)}"
        return [Outcome(status="failed", reason=reason)]
    return evaluate_job(dataset, loaded)


def _cap_memory() -> None:
    """Make an allocation that cannot fit raise MemoryError, before the system kills anything."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        room = psutil.Process().memory_info().data + available_memory()
        soft = room if hard == resource.RLIM_INFINITY else min(room, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _exit_with(parent: int) -> None:
    while _is_alive(parent):
        time.sleep(0.5)
    os._exit(1)
