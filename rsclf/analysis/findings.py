"""Everything that a report says about a run. Each part is worked out when first asked for."""

from functools import cached_property

from rsclf.analysis.across_datasets import AcrossTests, Ranking, compare_across, rank_methods
from rsclf.analysis.integrity import disagreements, fold_counts
from rsclf.analysis.leaderboard import Leaders, beats_guessing, find_leaders, guessing_score
from rsclf.analysis.scores import Scores
from rsclf.analysis.sweeps import Sweep, find_sweeps
from rsclf.analysis.tuning import Tuning
from rsclf.analysis.within_dataset import PairTest, WithinTests, compare_within
from rsclf.errors import InputError, suggest
from rsclf.metrics import METRICS
from rsclf.runs.run import StoredRun


class Findings:
    def __init__(
        self,
        run: StoredRun,
        *,
        control: str | None = None,
        metric: str | None = None,
        leaderboard: bool = False,
    ) -> None:
        if control is not None and control not in run.methods:
            raise InputError(
                f'{run.path} has no method "{control}".{suggest(control, run.methods)}\n'
                f"Give --control one of: {', '.join(run.methods)}."
            )
        self._counts = fold_counts(run)
        if problem := next(disagreements(run, self._counts), None):
            raise InputError(
                f"The files in {run.path} disagree: {problem}.\n"
                "Restore them, or run `rsclf bench` again."
            )
        self.run = run
        control = run.manifest.control if control is None else control
        self.control = control if control in run.methods else None
        self.scores = Scores(run, self._counts, run.manifest.metric if metric is None else metric)
        self.metric_name = METRICS[self.scores.metric].title
        self.pair_tests = {name: PairTest(self.scores, name) for name in run.datasets}
        self.has_leaderboard = leaderboard or run.manifest.leaderboard

    @cached_property
    def ranking(self) -> Ranking:
        return rank_methods(self.scores, self.control)

    @cached_property
    def within(self) -> WithinTests:
        if self.control is None or not self.run.manifest.significance:
            return WithinTests({}, {})
        return compare_within(self.scores, self.pair_tests, self.control)

    @cached_property
    def leaders(self) -> dict[str, Leaders]:
        return {name: find_leaders(self.scores, name, t) for name, t in self.pair_tests.items()}

    @cached_property
    def guessing(self) -> dict[str, float | None]:
        return {name: guessing_score(self.scores, name) for name in self.run.datasets}

    def is_of_use(self, dataset: str, method: str) -> bool:
        return beats_guessing(self.scores, dataset, method, self.guessing[dataset])

    @cached_property
    def across(self) -> AcrossTests | None:
        if not self.run.manifest.significance:
            return None
        return compare_across(self.scores, self.ranking, self.control)

    @cached_property
    def accuracy(self) -> Scores:
        if self.scores.metric == "accuracy":
            return self.scores
        return Scores(self.run, self._counts, "accuracy")

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(self.scores)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        return find_sweeps(self.scores)

    @property
    def is_only_sweeps(self) -> bool:
        """Such a run asks how a parameter matters, so a league table of its points says little."""
        all_swept = all(method.swept for method in self.run.methods.values())
        return all_swept and not self.run.manifest.significance
