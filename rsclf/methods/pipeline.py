"""What a method means on one data set: a scikit-learn pipeline, and the grid to tune it over."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from rsclf.data.problem import Problem
from rsclf.errors import InputError
from rsclf.estimators.abilities import HasInnerFolds, ScalesNumbers, can
from rsclf.methods.building import set_parameters, unfitted_copy
from rsclf.methods.catalogue import Entry
from rsclf.methods.expansion import expand_training_rows
from rsclf.methods.hints import about_input, about_settings, ignored_columns
from rsclf.methods.preprocessing import Preprocessing
from rsclf.methods.relabelled import change_keyed_params, is_keyed_by_class, rekeyed
from rsclf.methods.search_space import Space, candidates_of
from rsclf.methods.third_party import fit_third_party, needs_groups
from rsclf.support.failures import describe_exception
from rsclf.support.split import Rows


@dataclass(frozen=True, eq=False)
class MethodSetup:
    """A method made ready for one data set. It holds all that a worker needs to fit it."""

    estimator: Any
    grid: Space
    preprocessing: Preprocessing
    # Its entry in the catalogue, or None for a class of the user's.
    entry: Entry | None = None
    seed: int = 0
    # What the grid is tuned for.
    metric: str = "accuracy"
    # How many draws from the grid are tried. None tries every combination.
    trials: int | None = None
    inner_folds: int | None = None
    keep_scores: bool = True
    # Whether the labels "true" and "false" stand for the user's booleans.
    has_boolean_labels: bool = False

    @property
    def is_third_party(self) -> bool:
        """Whether its estimator's needs are unknown, so it gets the data as the user has it."""
        return self.entry is None or self.entry.native_categories

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """The settings that tuning chooses among, in order of preference."""
        return candidates_of(self.grid, self.trials, self.seed, self.estimator.get_params())

    def with_fixed_coding(self, problem: Problem) -> Problem:
        """Return the problem after the preprocessing that is the same in every fold."""
        problem = self.preprocessing.applied(problem)
        takes_numbers = can(self.estimator, ScalesNumbers) and not self.preprocessing.is_learnt
        if takes_numbers and not problem.is_numbers:
            raise InputError(
                "The data has nominal columns or missing cells, which this method cannot take as "
                "they are. Use preprocessing: train."
            )
        return problem

    def table(self, problem: Problem) -> Any:
        """Return the pipeline's input: an array if that loses nothing, or else a data frame."""
        return self.preprocessing.table(problem)

    def fit(self, problem: Problem, table: Any, rows: Rows, candidate: Mapping[str, Any]) -> Any:
        """Return the pipeline, fitted on these rows of the table."""
        X, y = table.take(rows, axis=0), problem.classes[problem.codes[rows]]
        groups = None if problem.groups is None else problem.groups[rows]
        steps = []
        if self.preprocessing.expands(problem):
            expander, X = expand_training_rows(
                problem, table, rows, one_hot=self.preprocessing.encodes
            )
            steps.append(("expand", expander))
        for name, step in self.preprocessing.steps(table):
            X = step.fit_transform(X, y)
            steps.append((name, step))
        model = self._model(candidate, X, absent=set(problem.classes) - set(pd.unique(y)))
        if can(model, HasInnerFolds):
            model.fit(X, y, groups=groups, in_time_order=problem.is_forward)
        elif not self.is_third_party:
            model.fit(X, y)
        else:
            model = fit_third_party(
                model,
                X,
                y,
                groups=groups,
                positive=None if problem.positive is None else problem.classes[problem.positive],
                has_boolean_labels=self.has_boolean_labels,
                seed=self.seed,
            )
            if self.preprocessing.keeps_names and (lost := ignored_columns(model, X)):
                warnings.warn(lost, stacklevel=1)
        return Pipeline([*steps, ("model", model)])

    def _model(self, candidate: Mapping[str, Any], X: Any, absent: set[Any]) -> Any:
        """Return a new estimator with a candidate's values, for rows that lack these classes."""
        model = unfitted_copy(self.estimator)
        if candidate:
            set_parameters(model, clone(dict(candidate), safe=False))
        if self.entry and self.entry.adapt:
            self.entry.adapt(model, X)
        if absent:
            # scikit-learn refuses a weight for a class that the training rows lack.
            change_keyed_params(model, lambda old: {k: old[k] for k in old if k not in absent})
        return model

    def for_labels(self, own_labels: Mapping[Any, Any]) -> "MethodSetup":
        """Return this setup with each class's weight keyed by our spelling of its label."""
        estimator = change_keyed_params(
            unfitted_copy(self.estimator), lambda weights: rekeyed(weights, own_labels)
        )
        grid = {
            name: [rekeyed(v, own_labels) if is_keyed_by_class(name, v) else v for v in values]
            for name, values in self.grid.items()
            if isinstance(values, list)
        }
        are_booleans = all(isinstance(own, bool) for own in own_labels.values())
        return replace(
            self, estimator=estimator, grid=self.grid | grid, has_boolean_labels=are_booleans
        )

    def explain_failure(self, error: BaseException, problem: Problem) -> str:
        """Return a failure in one line, followed by any common cause that applies to this fit."""
        model, hints = self.estimator, list(about_settings(self.estimator))
        if problem.groups is None and needs_groups(model):
            hints.append("Its splitter needs groups: name their column with --groups.")
        elif not can(model, ScalesNumbers):
            hints += about_input(
                model, self.table(problem), was_prepared=self.preprocessing.encodes
            )
        reason = describe_exception(error)
        return " ".join([f"{reason.rstrip('.')}.", *hints]) if hints else reason
