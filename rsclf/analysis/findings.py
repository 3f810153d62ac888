"""The results of analysing a run, from which its report and its summary are written."""

from functools import cache, cached_property, partial

from rsclf.analysis.across_datasets import AcrossTests, Ranking, compare_across, rank_methods
from rsclf.analysis.expected import expected_score
from rsclf.analysis.guessing import GuessingTest
from rsclf.analysis.integrity import disagreements, fold_counts
from rsclf.analysis.leaderboard import Leaders, find_leaders
from rsclf.analysis.outcomes import outcome_of
from rsclf.analysis.scores import Scores
from rsclf.analysis.sweeps import Sweep, find_sweeps
from rsclf.analysis.tuning import Tuning
from rsclf.analysis.within_dataset import PairTest, WithinTests, compare_within
from rsclf.decisions import RuleRequest
from rsclf.errors import InputError, suggest
from rsclf.metrics import COST, METRICS
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import Run


class Findings:
    """A stored run's scores, ranks and tests, under one metric and against one control.

    Both default to the run's own. Each part is worked out when it is first asked for. A run whose
    files contradict one another is refused. ``asked`` is a decision rule that replaces the run's
    own. If it gives costs, the run is read as if it had been made with them.
    """

    def __init__(
        self,
        run: Run,
        *,
        control: str | None = None,
        metric: str | None = None,
        leaderboard: bool = False,
        asked: RuleRequest | None = None,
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
        self.asked = asked or RuleRequest()
        self.run = run = with_costs(run, self.asked.costs)
        has_costs = any(record.costs for record in run.datasets.values())
        if metric == COST.name and not has_costs:
            raise InputError(
                f"{run.path} was made without costs, which the metric cost needs.\n"
                "Add --costs, as in --costs miss=200,false-alarm=20."
            )
        self.has_rule = has_costs or self.asked.option is not None
        # What a rule achieves with a method on a data set.
        self.outcome = cache(partial(outcome_of, run, goal=self.asked.goal))
        control = run.manifest.control if control is None else control
        self.control = control if control in run.methods else None
        self.scores = Scores(run, self._counts, run.manifest.metric if metric is None else metric)
        self.metric_name = METRICS[self.scores.metric].title
        self.guess = f"the {'cheapest' if self.scores.metric == COST.name else 'commonest'} class"
        self.pair_tests = {name: PairTest(self.scores, name) for name in run.datasets}
        # What to expect on new rows of a data set, from the best of a tuple of methods.
        self.expected = cache(partial(expected_score, self.scores))
        self.has_leaderboard = leaderboard or run.manifest.leaderboard

    @cached_property
    def ranking(self) -> Ranking:
        """The methods' ranks over all the data sets."""
        return rank_methods(self.scores, self.control)

    @cached_property
    def within(self) -> WithinTests:
        """The tests against the control on each data set."""
        if self.control is None or not self.run.manifest.significance:
            return WithinTests({}, {})
        return compare_within(self.scores, self.pair_tests, self.control)

    @cached_property
    def guessing(self) -> dict[str, GuessingTest]:
        """The test against guessing, for each data set."""
        return {name: GuessingTest(self.scores, name) for name in self.run.datasets}

    @cached_property
    def leaders(self) -> dict[str, Leaders]:
        """The order of the methods, and those tied with the best, on each data set."""
        return {
            name: find_leaders(self.scores, name, test, self.guessing[name])
            for name, test in self.pair_tests.items()
        }

    def means(self, dataset: str, metric: str) -> dict[str, float]:
        """Return each method's mean of any stored metric, for the methods that have one."""
        table = self.run.metrics
        rows = table[(table["dataset"] == dataset) & (table["metric"] == metric)]
        return dict(zip(rows["method"], rows["mean"], strict=True))

    @cached_property
    def across(self) -> AcrossTests | None:
        """The tests across data sets, if there are enough data sets and methods."""
        if not self.run.manifest.significance:
            return None
        return compare_across(self.scores, self.ranking, self.control)

    @cached_property
    def accuracy(self) -> Scores:
        """The scores in accuracy, whatever the chosen metric."""
        if self.scores.metric == "accuracy":
            return self.scores
        return Scores(self.run, self._counts, "accuracy")

    @cached_property
    def tuning(self) -> Tuning:
        """What the tuned methods chose, and what that gained."""
        return Tuning(self.scores)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """The methods that differ in one parameter, as curves."""
        return find_sweeps(self.scores)

    @property
    def is_only_sweeps(self) -> bool:
        """Whether the run only sweeps parameters. A ranking of its points would then say little."""
        all_swept = all(method.swept for method in self.run.methods.values())
        return all_swept and not self.run.manifest.significance
