"""Scoring a model's answers on a new file that has its labels."""

import numpy as np

from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Nominal
from rsclf.metrics import COST, METRICS, Confusion, OutputKind, ScoredRows, Values
from rsclf.model.card import ModelCard, scores_of_rule
from rsclf.predictions import Predictions
from rsclf.support.split import Rows
from rsclf.support.text import capital, counted, decimal, quoted

# Ranking rows takes many times their memory, and more rows than this would not change a score.
_MOST_SCORES = 2_000_000


class Scorer:
    """Collects the true classes and the answers of a file's labelled rows, block after block."""

    def __init__(self, card: ModelCard) -> None:
        self._card, self._is_cut_short, self._n_unknown = card, False, 0
        self._true: list[Rows] = []
        self._predicted: list[Rows] = []
        self._scores: list[Values] = []

    def add(self, table: RawTable, found: Predictions) -> None:
        """Take in some rows and their answers. Rows without a label are passed over."""
        target, classes = self._card.target, self._card.classes
        if target not in table.frame:
            return
        if sum(map(len, self._true)) * len(classes) >= _MOST_SCORES:
            self._is_cut_short = True
            return
        true = Nominal(tuple(classes)).read(table.frame[target], NumberReader(table, None)).codes
        is_known = (true >= 0) & (true < len(classes))
        self._n_unknown += int((true >= len(classes)).sum())
        self._true.append(true[is_known].astype(np.intp))
        self._predicted.append(found.classes[is_known].astype(np.intp))
        if found.scores is not None:
            self._scores.append(found.scores[:, is_known])

    def summary(self) -> str | None:
        """Return the scores beside those of cross-validation, or None if no row had a label."""
        card, n_rows = self._card, sum(map(len, self._true))
        if not n_rows:
            return None
        expected = card.expected
        rows = counted(n_rows, "labelled row")
        lines = [f"On the file's {'first ' * self._is_cut_short}{rows}, the model scores:"]
        for name, value in self._metrics().items():
            score = "has no value here" if np.isnan(value) else decimal(value)
            beside = f" (cross-validated: {decimal(expected[name])})" if name in expected else ""
            lines.append(f"  {capital(METRICS[name].title)} {score}{beside}")
        if self._n_unknown:
            lines.append(
                f"Left out {counted(self._n_unknown, 'row')} whose {quoted(card.target)} is not "
                "one of the model's classes."
            )
        if n_rows == card.rows:
            lines.append("If these are the training rows, expect the cross-validated scores.")
        return "\n".join(lines)

    def _metrics(self) -> dict[str, float]:
        """Return the run's metric and the rule's scores or, if there are none, the accuracy."""
        card = self._card
        true, predicted = np.concatenate(self._true), np.concatenate(self._predicted)
        confusion = Confusion.of(true, predicted, len(card.classes), card.positive_position)
        scores, metric = {}, METRICS[card.metric]
        is_of_scores = metric.needs is not OutputKind.LABELS and metric is not COST
        has_scores = len(self._scores) == len(self._true)
        if is_of_scores and has_scores and metric.name in card.scores:
            scored = ScoredRows(true, np.concatenate(self._scores, axis=1), card.positive_position)
            scores[metric.name] = float(metric.each(scored))
        found = scores | scores_of_rule(confusion, card.rule, card.metric)
        return found or scores_of_rule(confusion, card.rule, "accuracy")
