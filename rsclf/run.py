"""The results of a benchmark, for use from Python."""

import html
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rsclf.errors import RsclfError
from rsclf.runs.frames import predictions_frame, require_dataset, require_truth
from rsclf.runs.run import StoredRun
from rsclf.support.split import Rows
from rsclf.support.text import counted

if TYPE_CHECKING:
    from rsclf.analysis.findings import Findings
    from rsclf.data.dataset import Dataset
    from rsclf.explain.explanation import Explanation
    from rsclf.planning.request import Request


class Run:
    """The results of one benchmark. Get one from ``compare``, ``run_benchmark`` or ``load_run``.

    In a notebook, it displays its leaderboard, its conclusion and its plots.

    Examples
    --------
    >>> import rsclf
    >>> run = rsclf.run_benchmark(datasets="iris", methods="glm", repeats=1, format="csv")
    >>> run.predictions("iris", "glm").shape
    (150, 8)
    >>> run.refit().predict(rsclf.load_dataset("iris").X.head(1)).tolist()
    ['setosa']
    """

    def __init__(self, stored: StoredRun, request: "Request | None" = None) -> None:
        self._stored = stored
        # It holds the objects that were given to ``run_benchmark``, which no run folder can.
        self._request = request

    def __repr__(self) -> str:
        return f"<Run {self.path}: {counted(len(self.summary), 'result')}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the leaderboard, the conclusion and the plots."""
        from rsclf.report.notebook import as_html

        try:
            return as_html(self._findings)
        except RsclfError as error:
            return f"<pre>{html.escape(str(error))}</pre>"

    @cached_property
    def _findings(self) -> "Findings":
        from rsclf.analysis.findings import Findings

        return Findings(self._stored, leaderboard=True)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each method on each data set, with the best first.

        ``recommended`` marks the method to use, if any beats guessing. ``tied`` marks the best
        and those statistically tied with it. Then come the mean of each metric, starting with the
        run's own, the ``seconds`` of compute and the ``status``.
        """
        from rsclf.report.notebook import leaderboard_frame

        return leaderboard_frame(self._findings)

    @property
    def path(self) -> Path:
        """The run folder."""
        return self._stored.path

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each method on each data set, as in ``summary.csv``."""
        return self._stored.summary

    @property
    def folds(self) -> pd.DataFrame:
        """A row for each split of each result, as in ``folds.csv``."""
        return self._stored.folds

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric that a result has, as in ``metrics.csv``."""
        return self._stored.metrics

    def splits(self, dataset: str) -> list[tuple[Rows, Rows]]:
        """Return the (train, test) row positions of each split, usable as ``cv=``."""
        _, splits = require_truth(self._stored, require_dataset(self._stored, dataset))
        return [(split.train, split.test) for split in splits]

    def predictions(self, dataset: str, method: str) -> pd.DataFrame:
        """Return a row for each test row of each split.

        The columns are ``repeat``, ``fold``, ``row``, ``true`` and ``predicted``. Then comes
        ``p:CLASS`` for each probability, or else ``d:CLASS`` for each decision value.
        """
        return predictions_frame(self._stored, dataset, method)

    def refit(
        self, dataset: "str | os.PathLike[str] | Dataset | None" = None, method: str | None = None
    ) -> Any:
        """Fit a method on all the rows of a data set, with the run's preprocessing and tuning.

        Parameters
        ----------
        dataset
            Its name, which a run of one data set does not need. If the data has moved, its path
            or the ``Dataset`` itself.
        method
            A label. The default is the method that the run recommends.

        Returns
        -------
        A fitted scikit-learn pipeline. It takes a data frame with the training columns, in any
        order and with any others, and predicts your own labels. It warns of values that are unlike
        the training rows.
        """
        from rsclf.model.training import Refit

        return Refit(self._stored, dataset, method, self._request).fit().as_pipeline()

    def explain(
        self,
        dataset: "str | os.PathLike[str] | Dataset | None" = None,
        method: str | None = None,
        *,
        by: str | Sequence[str] | None = None,
    ) -> "Explanation":
        """Do what ``rsclf explain`` does: find the columns that a method relies on.

        The method is fitted again on the run's folds, and the findings are added to its report.

        Parameters
        ----------
        dataset, method
            As in ``refit``.
        by
            Columns for each of whose values, or quarters, the run's metric is given.

        Returns
        -------
        An object that displays the findings. Its ``importance``, ``effects`` and ``slices`` are
        data frames.
        """
        from rsclf.execution.progress import showing_progress
        from rsclf.explain.explanation import explain_run

        names = [] if by is None else [by] if isinstance(by, str | int) else by
        with showing_progress() as report:
            return explain_run(
                self._stored, dataset, method, list(map(str, names)), report, request=self._request
            )


def load_run(path: str | os.PathLike[str]) -> Run:
    """Open a run folder. It needs only ``run.json``, ``folds.csv`` and ``summary.csv``.

    Examples
    --------
    >>> import rsclf
    >>> _ = rsclf.run_benchmark(datasets="iris", methods="glm", out="trial", format="csv")
    >>> rsclf.load_run("trial").folds.shape
    (100, 7)
    """
    return Run(StoredRun(Path(path)))
