"""What a plan leaves to compute, once saved work is reused and the impossible is skipped."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from rsclf.data.problem import Problem
from rsclf.errors import TooLargeError
from rsclf.estimators.base import Footprint
from rsclf.evaluation.fold_metrics import with_metrics
from rsclf.evaluation.task import Outcome, Task
from rsclf.execution.estimates import CostModel, slowness
from rsclf.execution.saved import SavedOutcomes
from rsclf.planning.plan import Cell, Plan
from rsclf.planning.prediction_files import contradictions
from rsclf.support.memory import require_memory

log = logging.getLogger(__name__)

_WORTH_MEASURING_SECONDS = 10


class Workload:
    """The cells of a plan, sorted into those that have an outcome and those still to compute.

    A cell has an outcome from the start if it was saved by an earlier run, comes from a file, or
    has to be skipped. The others are divided into tasks. Making a workload writes nothing.
    """

    def __init__(self, plan: Plan, slots: int, memory: int) -> None:
        self.plan, self.slots = plan, slots
        self.saved = SavedOutcomes(plan.request.out)
        self.footprints: dict[Cell, Footprint] = {}
        # Every cell is in one of these two. The scores of a saved outcome stay on disk.
        self.outcomes = dict(self._not_fitted()) | self._reused()
        self.tasks: dict[Cell, list[Task]] = {}
        # The outcomes of a cell's finished tasks.
        self.parts: dict[Cell, list[Outcome]] = {}
        models = {problem: CostModel(problem) for problem in plan.problems.values()}
        for cell in plan.cells:
            if cell.setup is not None:
                self.footprints[cell], tasks = models[cell.problem].cost(cell.setup, slots)
                if cell not in self.outcomes:
                    self._add(cell, tasks, memory)
        for problem, model in models.items():
            self._charge_once(problem, model.shared_seconds)
        if n_parts := sum(map(len, self.parts.values())):
            log.info("Reusing %d saved parts of unfinished results.", n_parts)

    @cached_property
    def slowness(self) -> float:
        """The factor on the estimated times. It changes what is shown, never what is computed."""
        if self.plan.request.config.cluster or self._guessed_seconds() < _WORTH_MEASURING_SECONDS:
            return 1.0
        return slowness(self.slots)

    def seconds_of(self, cell: Cell) -> float:
        """Return the estimated seconds of compute that a cell still needs."""
        return self.slowness * sum(task.seconds for task in self.tasks.get(cell, ()))

    @property
    def wall_seconds(self) -> float:
        """The estimated time until all the tasks are done, on all the slots."""
        return self.slowness * self._guessed_seconds()

    def _guessed_seconds(self) -> float:
        seconds = [task.seconds for tasks in self.tasks.values() for task in tasks]
        return max(sum(seconds) / self.slots, *seconds, 0.0)

    def may_reuse(self, cell: Cell) -> bool:
        """Return whether a saved result may stand in for computing this cell."""
        config = self.plan.request.config
        # The key covers a local module's source, but not the files that it may read.
        return not config.fresh and (config.resume or not cell.method.provenance.sources)

    def _not_fitted(self) -> Iterator[tuple[Cell, Outcome]]:
        """Yield the outcomes that need no fit: from a file, or of a library that is missing."""
        keep_scores, told = self.plan.request.config.keep_scores, set()
        for cell in self.plan.cells:
            if cell.given is not None:
                # Never saved, so a file that has changed is always read again.
                for warning in (warnings := contradictions(cell.given)):
                    log.warning("%s: %s", cell.title, warning)
                scored = with_metrics(cell.problem, cell.given, keep_scores=keep_scores)
                yield cell, Outcome(scored, warnings=warnings)
            elif extra := cell.method.missing_extra:
                reason = f'It needs the extra "{extra}". In the checkout: pip install ".[{extra}]"'
                if cell.method.use not in told:
                    log.warning("Skipping %s. %s", cell.method.use, reason)
                    told.add(cell.method.use)
                yield cell, Outcome(status="skipped", reason=reason)

    def _reused(self) -> dict[Cell, Outcome]:
        request, outcomes, held_back = self.plan.request, {}, 0
        cells = [cell for cell in self.plan.cells if cell.setup]
        for cell in cells:
            if not self.may_reuse(cell):
                held_back += not request.config.fresh and cell.key in self.saved
            elif (outcome := self.saved.load(cell.key)) is not None:
                outcomes[cell] = outcome.without_scores()
        if outcomes:
            log.info(
                "Reusing %d of %d results saved in %s; %d to compute. --fresh ignores them.",
                *(len(outcomes), len(cells), request.out, len(cells) - len(outcomes)),
            )
        if held_back:
            log.info(
                "Saved results of your own classifiers (%d of them) are computed again. Their "
                "source has not changed, so you can pass --resume to reuse them.",
                held_back,
            )
        return outcomes

    def _charge_once(self, problem: Problem, seconds: float) -> None:
        """Add the work that a data set's methods share to the tasks of the first that needs it."""
        for cell, tasks in self.tasks.items():
            if cell.problem is problem and tasks[0].setup.preprocessing.expands(problem):
                share = seconds / len(tasks)
                self.tasks[cell] = [replace(task, seconds=task.seconds + share) for task in tasks]
                return

    def _add(self, cell: Cell, tasks: list[Task], memory: int) -> None:
        """Queue a cell's unsaved tasks, or skip the cell if it could never fit in memory."""
        footprint = self.footprints[cell]
        try:
            require_memory(footprint.bytes, memory, footprint.subject)
        except TooLargeError as error:
            self.outcomes[cell] = Outcome(status="skipped", reason=str(error))
            log.warning("%s is skipped. %s", cell.title, error)
            return
        found = self.saved.load_parts(cell.key, tasks) if self.may_reuse(cell) else {}
        if len(found) == len(tasks):
            found.popitem()  # A cell is put together when a task of it ends.
        self.parts[cell] = list(found.values())
        self.tasks[cell] = [task for task in tasks if task not in found]
