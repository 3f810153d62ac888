"""Scoring a model's answers on a new file that has its labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rsclf.data.files.assembly import groups_in
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Nominal
from rsclf.data.schema import Schema
from rsclf.metrics import COST, METRICS, Confusion, Metric, OutputKind, ScoredRows
from rsclf.model.card import ModelCard, scores_of_rule
from rsclf.predictions import Predictions
from rsclf.support.split import Rows
from rsclf.support.text import capital, counted, decimal, quoted

# Ranking rows takes many times their memory, and more rows than this would not change a score.
_MOST_SCORES = 2_000_000


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows' true classes, with a model's answers. ``units`` numbers their groups, or the rows."""

    true: Rows
    found: Predictions
    units: Rows

    def can_give(self, metric: Metric) -> bool:
        return metric is COST or self.found.answer.covers(metric.needs)

    def confusion(self, card: ModelCard, kept: Rows | slice = slice(None)) -> Confusion:
        true, predicted = self.true[kept], self.found.classes[kept]
        return Confusion.of(true, predicted, len(card.classes), card.positive_position)

    def score(self, metric: Metric, card: ModelCard, kept: Rows | slice = slice(None)) -> float:
        """Return a metric of some of the rows, by the card's costs, or NaN if it has no value."""
        if metric is COST or metric.needs is OutputKind.LABELS:
            return scores_of_rule(self.confusion(card, kept), card.rule, metric.name)[metric.name]
        assert self.found.scores is not None
        scored = ScoredRows(self.true[kept], self.found.scores[:, kept], card.positive_position)
        return float(metric.each(scored))


class Scorer:
    """Collects the true classes and the answers of a file's labelled rows, block after block."""

    def __init__(self, card: ModelCard, schema: Schema) -> None:
        self._card, self._schema, self._is_cut_short, self._n_unknown = card, schema, False, 0
        self._true: list[Rows] = []
        self._found: list[Predictions] = []
        self._groups: list[pd.DataFrame] = []

    def add(self, table: RawTable, found: Predictions) -> None:
        """Take in some rows and their answers. Rows without a label are passed over."""
        target, classes = self._card.target, self._card.classes
        if target not in table.frame:
            return
        room = _MOST_SCORES // len(classes) - sum(map(len, self._true))
        true = Nominal(tuple(classes)).read(table.frame[target], NumberReader(table, None)).codes
        self._n_unknown += int((true >= len(classes)).sum())
        known = np.flatnonzero((true >= 0) & (true < len(classes)))
        self._is_cut_short |= len(known) > room
        known = known[:room]
        self._true.append(true[known].astype(np.intp))
        self._found.append(found.of_rows(known))
        if self._schema.groups in table.frame:
            self._groups.append(table.frame[[self._schema.groups]].iloc[known])

    def rows(self) -> LabelledRows | None:
        """Return the labelled rows so far, if there are any."""
        if not sum(map(len, self._true)):
            return None
        true, first = np.concatenate(self._true), self._found[0]
        classes = np.concatenate([one.classes for one in self._found]).astype(np.intp)
        scores = [one.scores for one in self._found if one.scores is not None]
        found = Predictions(classes, np.hstack(scores) if scores else None, first.answer)
        return LabelledRows(true, found, self._units(len(true)))

    def _units(self, n_rows: int) -> Rows:
        if not self._groups:
            return np.arange(n_rows)
        table = RawTable("", pd.concat(self._groups, ignore_index=True))
        # A new row whose group is not given is a group alone, even if training required one.
        groups = groups_in(table, replace(self._schema, declared=frozenset()))
        return np.asarray(pd.factorize(groups)[0])

    def summary(self, rows: LabelledRows) -> list[str]:
        """Return lines that give the scores beside those of cross-validation."""
        expected, count = self._card.expected, counted(len(rows.true), "labelled row")
        lines = [f"On the file's {'first ' * self._is_cut_short}{count}, the model scores:"]
        for name, value in self._metrics(rows).items():
            score = "has no value here" if np.isnan(value) else decimal(value)
            beside = f" (cross-validated: {decimal(expected[name])})" if name in expected else ""
            lines.append(f"  {capital(METRICS[name].title)} {score}{beside}")
        return lines

    def remarks(self) -> list[str]:
        """Return what a reader of the scores should know about the rows."""
        lines = []
        if self._n_unknown:
            lines.append(
                f"Left out {counted(self._n_unknown, 'row')} whose {quoted(self._card.target)} is "
                "not one of the model's classes."
            )
        if sum(map(len, self._true)) == self._card.rows:
            lines.append("If these are the training rows, expect the cross-validated scores.")
        return lines

    def _metrics(self, rows: LabelledRows) -> dict[str, float]:
        """Return the run's metric and the rule's scores or, if there are none, the accuracy."""
        card, scores = self._card, {}
        metric, confusion = METRICS[card.metric], rows.confusion(card)
        if metric is not COST and rows.can_give(metric):
            scores[metric.name] = rows.score(metric, card)
        found = scores | scores_of_rule(confusion, card.rule, card.metric)
        return found or scores_of_rule(confusion, card.rule, "accuracy")
