"""How far a run has got and how long the rest should take, and showing that to the user."""

import html
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.table import Column

from rsclf.support.text import duration, listed

_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_FRAMES = 10.0, 0.2


class Progress(NamedTuple):
    """A moment in a run. ``share_done`` counts work, and ``running`` has the results' titles."""

    results_done: int
    results: int
    share_done: float
    running: Sequence[str] = ()
    # What the user is told that the results are.
    unit: str = "results"

    @property
    def is_done(self) -> bool:
        return self.results_done == self.results


Reporter = Callable[[Progress], None]


def _describe(progress: Progress, seconds_left: float | None) -> str:
    count = f"{progress.results_done} of {progress.results} {progress.unit}"
    if progress.is_done:
        return f"{count} done"
    left = "" if seconds_left is None else f", about {duration(seconds_left + 1)} left"
    running = f". Running {listed(progress.running, 3)}" if progress.running else ""
    return f"{int(100 * progress.share_done)}%, {count}{left}{running}"


@contextmanager
def showing_progress() -> Iterator[Reporter]:
    """Yield a function that shows progress: as a bar where it can, and otherwise as lines."""
    in_notebook = _is_in_a_notebook()
    one_line = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    bar = Bar(
        BarColumn(bar_width=15),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False, table_column=one_line),
        console=Console(stderr=True),
        transient=True,
        expand=True,
        # Tasks differ widely in length, so the speed is taken over the whole run.
        speed_estimate_period=float("inf"),
        # It estimates the time left even where it is not drawn.
        disable=in_notebook or not sys.stderr.isatty(),
    )
    # A total above 1 keeps the clock running while the report is written.
    task = bar.add_task("Reading the data", total=1.001)
    other_display = _notebook_bar() if in_notebook else nullcontext(_print_line)
    pause, due = _SECONDS_BETWEEN_FRAMES if in_notebook else _SECONDS_BETWEEN_LINES, 0.0

    with nullcontext() if bar.disable else bar, other_display as show:

        def report(progress: Progress) -> None:
            nonlocal due
            # The first step is never empty, so that the speed counts from the start of the work.
            bar.update(task, completed=max(progress.share_done, 1e-9))
            text = _describe(progress, bar.tasks[0].time_remaining)
            bar.update(task, description=text)
            if bar.disable and (time.monotonic() >= due or progress.is_done):
                show(text, progress.share_done)
                due = time.monotonic() + pause

        yield report


def _is_in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _print_line(text: str, share_done: float) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def _notebook_bar() -> Iterator[Callable[[str, float], None]]:
    """Show the browser's own progress bar, which needs no widgets, and remove it at the end."""
    handle = import_module("IPython.display").DisplayHandle()
    handle.display({"text/plain": "Reading the data"}, raw=True)

    def show(text: str, share_done: float) -> None:
        bar = f'<progress value="{share_done:.3f}"></progress> {html.escape(text)}'
        handle.update({"text/plain": text, "text/html": bar}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": "", "text/html": ""}, raw=True)
