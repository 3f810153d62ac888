"""What a plan leaves to compute, once saved work is reused and the impossible is skipped."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from rsclf.errors import TooLargeError, how_to_install
from rsclf.evaluation.fold_metrics import with_metrics
from rsclf.evaluation.task import Outcome, Task
from rsclf.execution.estimates import Estimates
from rsclf.execution.saved import SavedOutcomes
from rsclf.execution.scheduler import jobs_of, seconds_of
from rsclf.planning.plan import Plan, PlannedResult
from rsclf.planning.prediction_files import contradictions
from rsclf.support.memory import require_memory
from rsclf.support.text import counted

log = logging.getLogger(__name__)


class Workload:
    """The results of a plan, sorted into those that have an outcome and those still to compute.

    A result has an outcome from the start if it was saved by an earlier run, comes from a file, or
    has to be skipped. The others are divided into tasks. Making a workload writes nothing.
    """

    def __init__(self, plan: Plan, slots: int, memory: int) -> None:
        self.plan, self.slots = plan, slots
        self.saved = SavedOutcomes(plan.request.out)
        self.estimates = {dataset: Estimates(dataset) for dataset in plan.datasets.values()}
        # Every result is in one of these two. The scores of a saved outcome stay on disk.
        self.outcomes = dict(self._not_fitted()) | self._reused()
        self.tasks: dict[PlannedResult, list[Task]] = {}
        # The outcomes of a result's finished tasks.
        self.parts: dict[PlannedResult, list[Outcome]] = {}
        for result in plan.results:
            if result not in self.outcomes:
                self._add(result, memory)
        if n_parts := sum(map(len, self.parts.values())):
            log.info("Reusing %s of unfinished results.", counted(n_parts, "saved part"))

    @property
    def wall_seconds(self) -> float:
        """The estimated time until all the tasks are done, on all the slots."""
        seconds = list(map(seconds_of, jobs_of(self.tasks)))
        return max(sum(seconds) / self.slots, *seconds, 0.0)

    def may_reuse(self, result: PlannedResult) -> bool:
        """Return whether a saved result may stand in for computing this result."""
        config = self.plan.request.config
        # The key covers a local module's source, but not the files that it may read.
        return not config.fresh and (config.resume or not result.method.provenance.sources)

    def _not_fitted(self) -> Iterator[tuple[PlannedResult, Outcome]]:
        """Yield the outcomes that need no fit: from a file, or of a library that is missing."""
        told = set()
        for result in self.plan.results:
            if result.given is not None:
                # Never saved, so a file that has changed is always read again.
                for warning in (warnings := contradictions(result.given)):
                    log.warning("%s: %s", result.title, warning)
                scored = with_metrics(result.dataset, result.given, keep_scores=result.keeps_scores)
                yield result, Outcome(scored, warnings=warnings)
            elif extra := result.method.missing_extra:
                reason = how_to_install(extra)
                if result.method.use not in told:
                    log.warning("Skipping %s. %s", result.method.use, reason)
                    told.add(result.method.use)
                yield result, Outcome(status="skipped", reason=reason)

    def _reused(self) -> dict[PlannedResult, Outcome]:
        request, outcomes, held_back = self.plan.request, {}, 0
        results = [result for result in self.plan.results if result.method.can_be_fitted]
        for result in results:
            if not self.may_reuse(result):
                held_back += not request.config.fresh and result.key in self.saved
            elif (outcome := self.saved.load(result.key)) is not None:
                outcomes[result] = outcome.without_scores()
        if outcomes:
            log.info(
                "Reusing %d of %d results saved in %s; %d to compute. --fresh ignores them.",
                len(outcomes),
                len(results),
                request.out,
                len(results) - len(outcomes),
            )
        if held_back:
            log.info(
                "Saved results of your own classifiers (%d of them) are computed again. Their "
                "source has not changed, so you can pass --resume to reuse them.",
                held_back,
            )
        return outcomes

    def _add(self, result: PlannedResult, memory: int) -> None:
        """Queue a result's unsaved tasks, or skip the result if it could never fit in memory."""
        estimates = self.estimates[result.dataset]
        tasks = [
            replace(task, keeps_scores=result.keeps_scores)
            for task in estimates.tasks(result.method, self.slots)
        ]
        largest = max(tasks, key=lambda task: task.bytes)
        try:
            require_memory(largest.bytes, memory, estimates.subject(largest))
        except TooLargeError as error:
            self.outcomes[result] = Outcome(status="skipped", reason=str(error))
            log.warning("%s is skipped. %s", result.title, error)
            return
        found = self.saved.load_parts(result.key, tasks) if self.may_reuse(result) else {}
        if len(found) == len(tasks):
            found.popitem()  # A result is put together when a task of it ends.
        self.parts[result] = list(found.values())
        self.tasks[result] = [task for task in tasks if task not in found]
