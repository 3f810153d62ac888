"""How far a run has got, and how long the rest should take."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

# Keeps the first few timings from swinging the correction.
_PRIOR_SECONDS = 0.1


class Progress(NamedTuple):
    cells_done: int
    cells: int
    share_done: float
    seconds_left: float


class Clock:
    """Corrects the guessed times, for each kind of task, as real ones come in."""

    def __init__(self, guesses: Iterable[tuple[str, float]]) -> None:
        self._began = time.monotonic()
        self._waiting: dict[str, float] = defaultdict(float)
        self._guessed: dict[str, float] = defaultdict(lambda: _PRIOR_SECONDS)
        self._taken: dict[str, float] = defaultdict(lambda: _PRIOR_SECONDS)
        self._running: dict[Hashable, tuple[str, float, float]] = {}
        for kind, guess in guesses:
            self._waiting[kind] += guess

    def start(self, task: Hashable, kind: str, guess: float) -> None:
        if task not in self._running:
            self._waiting[kind] -= guess
        self._running[task] = (kind, guess, time.monotonic())

    def finish(self, task: Hashable, seconds: float | None) -> None:
        """``seconds`` is None for a task that did not run to its end."""
        kind, guess, _ = self._running.pop(task)
        if seconds is not None:
            self._guessed[kind] += guess
            self._taken[kind] += seconds

    def progress(self, cells_done: int, cells: int, slots: int) -> Progress:
        now = time.monotonic()
        running = [
            max(self._corrected(kind, guess) - (now - since), 0.0)
            for kind, guess, since in self._running.values()
        ]
        waiting = sum(self._corrected(kind, guess) for kind, guess in self._waiting.items())
        left = max([(waiting + sum(running)) / slots, *running, 1e-3])
        return Progress(cells_done, cells, (now - self._began) / (now - self._began + left), left)

    def _corrected(self, kind: str, guess: float) -> float:
        return guess * self._taken[kind] / self._guessed[kind]
