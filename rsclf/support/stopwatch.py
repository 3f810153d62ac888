"""Adding up the processor time that a method itself takes, apart from rsclf's work around it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeVar

Fit = TypeVar("Fit")


@dataclass
class Stopwatch:
    """The processor seconds spent so far in fitting, and in predicting."""

    fit: float = 0.0
    predict: float = 0.0

    @contextmanager
    def timing(self, work: Literal["fit", "predict"]) -> Iterator[None]:
        started = processor_time()
        try:
            yield
        finally:
            setattr(self, work, getattr(self, work) + processor_time() - started)

    def fitting_each(self, fits: Iterator[Fit]) -> Iterator[Fit]:
        """Yield from a generator of fits, and time only the generator's own work."""
        started = processor_time()
        for fit in fits:
            self.fit += processor_time() - started
            yield fit
            started = processor_time()


def processor_time() -> float:
    """Return the time of the process or, on a worker that runs tasks in threads, of the thread."""
    is_alone = threading.current_thread() is threading.main_thread()
    return time.process_time() if is_alone else time.thread_time()
