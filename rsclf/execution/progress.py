"""How far a run has got and how long the rest should take, and showing that to the user."""

import html
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NamedTuple

from rsclf.evaluation.task import Task
from rsclf.support.text import duration, listed

# The estimates weigh as much as this many seconds of measured work: first for one method's speed,
# and then for the whole machine's.
_PRIOR_SECONDS, _MACHINE_PRIOR_SECONDS = 0.1, 20.0
# A task that is overdue is taken to need this share of its time again.
_OVERDUE_SHARE = 0.3
_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_FRAMES = 10.0, 0.2


class Progress(NamedTuple):
    """A moment in a run. ``share_done`` counts work, and ``running`` has the results' titles."""

    results_done: int
    results: int
    share_done: float
    seconds_left: float
    running: Sequence[str] = ()
    # What the user is told that the results are.
    unit: str = "results"


Reporter = Callable[[Progress], None]


class Clock:
    """Estimates the time that is left, learning from each task that finishes.

    Every task comes with an estimate, which is first multiplied by ``slowness``. ``kinds`` groups
    the tasks by method. Once some of a kind have finished, the rest are expected to be off by the
    same factor.
    """

    def __init__(self, kinds: Mapping[Task, str], slowness: float = 1.0) -> None:
        self._kinds, self._slowness, self._share = kinds, slowness, 0.0
        self._waiting = set(kinds)
        self._started: dict[Task, float] = {}
        self._unstarted: dict[str, float] = defaultdict(float)
        for task, kind in kinds.items():
            self._unstarted[kind] += task.seconds
        self._guessed: dict[str, float] = defaultdict(float)
        self._taken: dict[str, float] = defaultdict(float)

    def start(self, task: Task) -> None:
        self.drop(task)
        self._started[task] = time.monotonic()

    def drop(self, task: Task) -> None:
        """Forget a task that will not run, or that has ended."""
        if task in self._waiting:
            self._waiting.remove(task)
            self._unstarted[self._kinds[task]] -= task.seconds
        self._started.pop(task, None)

    def finish(self, task: Task, seconds: float) -> None:
        self.drop(task)
        self._guessed[self._kinds[task]] += task.seconds
        self._taken[self._kinds[task]] += seconds

    def estimate(self, slots: int) -> tuple[float, float]:
        """Return the share of the work that is done, which never falls, and the seconds left."""
        now, done = time.monotonic(), sum(self._taken.values())
        guessed = sum(self._guessed.values())
        prior = self._slowness * _MACHINE_PRIOR_SECONDS
        machine = (done + prior) / (guessed + _MACHINE_PRIOR_SECONDS)
        rates = {kind: self._rate(kind, machine) for kind in self._unstarted}
        running = []
        for task, since in self._started.items():
            expected, spent = task.seconds * rates[self._kinds[task]], now - since
            running.append(expected - spent if spent < expected else _OVERDUE_SHARE * spent)
            done += spent
        left = sum(running) + sum(rates[kind] * s for kind, s in self._unstarted.items())
        self._share = max(self._share, done / max(done + left, 1e-9))
        return self._share, max([left / slots, *running, 0.0])

    def _rate(self, kind: str, machine: float) -> float:
        """Return the real seconds that a kind of task takes for each estimated second."""
        if not self._guessed[kind]:
            return machine
        return (self._taken[kind] + _PRIOR_SECONDS) / (self._guessed[kind] + _PRIOR_SECONDS)


def _describe(progress: Progress) -> str:
    count = f"{progress.results_done} of {progress.results} {progress.unit}"
    if progress.results_done == progress.results:
        return f"{count} done"
    left = duration(round(progress.seconds_left) + 1)
    running = f". Running {listed(progress.running, 3)}" if progress.running else ""
    return f"{int(100 * progress.share_done)}%, {count}, about {left} left{running}"


@contextmanager
def showing_progress() -> Iterator[Reporter]:
    """Yield a function that shows progress: as a bar where it can, and otherwise as lines."""
    display = _notebook_bar if _is_in_a_notebook() else _bar if sys.stderr.isatty() else _lines
    with display() as report:
        yield report


def _is_in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_bar() -> Iterator[Reporter]:
    """Show the browser's own progress bar, which needs no widgets, and remove it at the end."""
    handle, due = import_module("IPython.display").DisplayHandle(), 0.0
    handle.display({"text/plain": "Reading the data"}, raw=True)

    def report(progress: Progress) -> None:
        nonlocal due
        is_done = progress.results_done == progress.results
        if time.monotonic() >= due or is_done:
            text = _describe(progress) + (", writing the report" if is_done else "")
            bar = f'<progress value="{progress.share_done:.3f}"></progress> {html.escape(text)}'
            handle.update({"text/plain": text, "text/html": bar}, raw=True)
            due = time.monotonic() + _SECONDS_BETWEEN_FRAMES

    try:
        yield report
    finally:
        handle.update({"text/plain": "", "text/html": ""}, raw=True)


@contextmanager
def _lines() -> Iterator[Reporter]:
    due = 0.0

    def report(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due or progress.results_done == progress.results:
            print(_describe(progress), file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    yield report


@contextmanager
def _bar() -> Iterator[Reporter]:
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar
    from rich.table import Column

    one_line = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    text = TextColumn("{task.description}", markup=False, table_column=one_line)
    columns = (BarColumn(bar_width=15), TimeElapsedColumn(), text)
    with Bar(*columns, console=Console(stderr=True), transient=True, expand=True) as bar:
        task = bar.add_task("Reading the data", total=None)

        def report(progress: Progress) -> None:
            ending = ", writing the report" if progress.results_done == progress.results else ""
            # A total above 1 keeps the clock running while the report is written.
            bar.update(
                task,
                description=_describe(progress) + ending,
                total=1.001,
                completed=progress.share_done,
            )

        yield report
