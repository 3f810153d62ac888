"""A method: an estimator with its settings, its search and its preprocessing."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.estimators.base import ScoringClassifier
from rsclf.estimators.members import MemberStore
from rsclf.estimators.selection import grid_candidates
from rsclf.methods.building import (
    build_estimator,
    import_target,
    refuse_python_spelling,
    set_parameters,
    unfitted_copy,
)
from rsclf.methods.catalogue import CATALOGUE, DEFAULT_GRID, PAPER, PAPER_RETUNED, CatalogueEntry
from rsclf.methods.expansion import expand_training_rows
from rsclf.methods.fitting import fit_third_party, requested_metadata
from rsclf.methods.preprocessing import Preprocessing, preprocessing_for
from rsclf.methods.provenance import Provenance, library_versions, provenance_of
from rsclf.methods.relabelled import change_keyed_params, is_keyed_by_class, rekeyed
from rsclf.methods.search_space import Space, drawn_candidates
from rsclf.methods.spec import MethodSpec, is_maker
from rsclf.support.folds import rows_of, with_fewer_training_rows
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.split import Rows, Split
from rsclf.support.stopwatch import Stopwatch
from rsclf.support.text import printable
from rsclf.support.threads import blas_threads

_MAX_CANDIDATES = 100_000


@dataclass(frozen=True, eq=False)
class Method:
    """An entry of a config, at one point of any sweep, and the pipeline that it stands for.

    The estimator is built when it is first needed. ``dataclasses.replace`` gives the same method
    for another data set, and ``runs.method_records`` stores a method and makes it again.
    """

    label: str
    # The label without the swept values.
    family: str
    # A catalogue name, or ``module:Class``.
    use: str
    spec: MethodSpec
    swept: dict[str, Any] = field(default_factory=dict)
    # Where the user's module may be, and the config that defines the method, if one does.
    folders: tuple[Path, ...] = ()
    where: str | None = None
    # In a learning curve, its training rows: a number, or a share of all the rows.
    train_size: float | None = None
    # From the run: its seed, and what a grid is tuned for and on how many folds.
    seed: int = 0
    metric: str = "accuracy"
    inner_folds: int | None = None
    # From the data set: the paper's settings for it, and each label as its owner would write it.
    paper: PaperSettings | None = None
    own_labels: Mapping[Any, Any] = field(default_factory=dict)
    # In a worker: the fitted members that it shares with the methods that run beside it.
    store: MemberStore | None = None

    @property
    def is_object(self) -> bool:
        """Whether Python gave it as an estimator, a class or a function, and not by a name."""
        return is_maker(self.spec.use)

    @property
    def entry(self) -> CatalogueEntry | None:
        return None if self.is_object else CATALOGUE.get(self.use)

    @property
    def is_users_code(self) -> bool:
        """Whether it runs code of the user's choosing, which may crash its process."""
        return self.entry is None and self.spec.predictions is None

    @property
    def missing_extra(self) -> str | None:
        """The optional install that it needs, if that is absent."""
        entry = self.entry
        if entry and entry.extra and find_spec(entry.estimator.partition(":")[0]) is None:
            return entry.extra
        return None

    @property
    def can_be_fitted(self) -> bool:
        """Whether it has an estimator: its library is installed, and it is no file of answers."""
        return self.spec.predictions is None and not self.missing_extra

    @property
    def members(self) -> set[str]:
        """The members whose fits it can share with other methods, as a blend does its trees."""
        can_share = self.entry and not (self.grid or self.train_size)
        return set(getattr(self.estimator, "member_names", ())) if can_share else set()

    def applies_to(self, dataset: str) -> bool:
        return self.spec.datasets is None or dataset in self.spec.datasets

    @property
    def configured_params(self) -> dict[str, Any]:
        """The fixed parameters, of which some may still say "paper"."""
        params = {**(self.entry.params if self.entry else {}), **self.spec.params, **self.swept}
        return {name: v for name, v in params.items() if name not in self.configured_grid}

    @property
    def configured_grid(self) -> Space:
        """The values to tune over. The config's own params and sweep win over a default grid."""
        asked, entry, trials = self.spec.grid, self.entry, self.spec.trials
        listed = {} if asked == "default" else asked
        wants_default = asked == "default" or (trials is not None and not asked)
        if entry is None or not (wants_default or entry.always_tuned):
            return listed
        usual = entry.space if wants_default and trials is not None else entry.grid
        fixed = self.spec.params | self.swept
        return {name: values for name, values in usual.items() if name not in fixed} | listed

    @cached_property
    def grid(self) -> Space:
        """The values to tune over on its data set, which include any that the paper lacks."""
        grid = _resolve_paper_values(self.configured_params, self.paper)[1] | self.configured_grid
        for name, values in grid.items():
            if isinstance(values, list):
                grid[name] = [
                    rekeyed(v, self.own_labels) if is_keyed_by_class(name, v) else v for v in values
                ]
        return grid

    @property
    def trials(self) -> int | None:
        """How many draws from the grid are tried. None tries every combination."""
        return self.spec.trials if self.grid else None

    @cached_property
    def _params(self) -> dict[str, Any]:
        return _resolve_paper_values(self.configured_params, self.paper)[0]

    @cached_property
    def _unseeded(self) -> Any:
        return build_estimator(self._maker(), self._params)

    @cached_property
    def _seeded(self) -> list[str]:
        """The names of the ``random_state`` parameters that the user has left to rsclf."""
        params = {**self._params, **self._unseeded.get_params()}
        return [n for n in params if n.rpartition("__")[2] == "random_state" and params[n] is None]

    @cached_property
    def estimator(self) -> Any:
        """The unfitted estimator, with each class's weight keyed by our spelling of its label."""
        estimator, params = self._unseeded, self._params
        estimator = set_parameters(unfitted_copy(estimator), dict.fromkeys(self._seeded, self.seed))
        scales_by_default = isinstance(estimator, ScoringClassifier) and "scaling" not in params
        if scales_by_default and not self._preprocessing_of(estimator).is_learnt:
            estimator.set_params(scaling=None)
        return change_keyed_params(estimator, lambda weights: rekeyed(weights, self.own_labels))

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return self._preprocessing_of(self.estimator)

    def _preprocessing_of(self, estimator: Any) -> Preprocessing:
        return preprocessing_for(self.spec.preprocessing, estimator, self.entry, self.paper)

    def _maker(self) -> Any:
        if self.is_object:
            return self.spec.use
        if self.entry:
            return import_target(self.entry.estimator)
        return import_target(self.use, self.folders)

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """The settings that tuning chooses among, in order of preference."""
        if self.trials is None:
            return grid_candidates(self.grid)
        usual, _ = _resolve_paper_values(self.entry.params if self.entry else {}, self.paper)
        return drawn_candidates(self.grid, self.trials, self.seed, self.estimator, usual)

    @cached_property
    def provenance(self) -> Provenance:
        """The libraries and the local source files that it runs."""
        if not self.can_be_fitted:
            return Provenance()
        if self.entry:
            return Provenance(library_versions(self.entry.estimator.partition(":")[0]))
        return provenance_of(self._maker(), self.estimator, self.grid)

    def checked(self) -> "Method":
        """Return the method, or raise InputError if its estimator or its grid cannot be made."""
        try:
            if self.can_be_fitted:
                self._check_grid()
        except InputError as error:
            place = f"{self.where}, method" if self.where else "Method"
            raise InputError(f'{place} "{printable(self.label)}": {error}') from None
        return self

    def _check_grid(self) -> None:
        if self.entry is None and not self.grid and (self.spec.grid or self.spec.trials):
            raise InputError("only a catalogue method has a default grid.\nList its values.")
        lists = {name: values for name, values in self.grid.items() if isinstance(values, list)}
        size = self.trials or prod(map(len, lists.values()))
        if size > _MAX_CANDIDATES:
            raise InputError(
                f"its grid has {size:,} combinations.\nThe limit is {_MAX_CANDIDATES:,}."
            )
        for name, values in lists.items():
            for value in values:
                refuse_python_spelling(self.estimator, name, value)
        trial = self.estimator_with(self.candidates[0])
        if isinstance(trial, ScoringClassifier):
            try:
                for candidate in self.candidates:
                    trial.__dict__ |= candidate  # set_params would take most of the time
                    trial._check_params()
            except ValueError as error:
                raise InputError(f"{error}\nFix its params or grid.") from None

    def estimator_with(self, candidate: Mapping[str, Any]) -> Any:
        """Return a new estimator that has a candidate's values."""
        return set_parameters(unfitted_copy(self.estimator), clone(dict(candidate), safe=False))

    def with_train_size(self, dataset: Dataset) -> Dataset:
        """Return the data set with each split's training rows cut to the method's own number."""
        if self.train_size is None:
            return dataset
        size, most = (
            rows_of(self.train_size, len(dataset.y)),
            max(s.n_train for s in dataset.splits),
        )
        if not len(dataset.classes) <= size <= most:
            raise InputError(
                f"train_size: {self.train_size:g} is {size:,} rows, and {printable(dataset.name)} "
                f"allows from {len(dataset.classes):,} to {most:,}.\nChange it, or give shares."
            )
        splits = [
            with_fewer_training_rows(split, dataset.codes, size, self.seed_for(split))
            for split in dataset.splits
        ]
        return replace(dataset, splits=splits)

    def with_fixed_coding(self, dataset: Dataset) -> Dataset:
        """Return the data set after the preprocessing that is the same in every fold."""
        dataset = self.preprocessing.applied(dataset)
        takes_numbers = isinstance(self.estimator, ScoringClassifier)
        if takes_numbers and not self.preprocessing.is_learnt and not dataset.is_numbers:
            raise InputError(
                "The data has nominal columns or missing cells, which this method cannot take as "
                "they are. Use preprocessing: train."
            )
        return dataset

    def table(self, dataset: Dataset) -> Any:
        """Return the pipeline's input: an array if that loses nothing, or else a data frame."""
        return self.preprocessing.table(dataset)

    def seed_for(self, split: Split) -> int:
        """Return a split's own seed. With one for all, a whole result would rest on one draw."""
        state = np.random.SeedSequence([self.seed, split.repeat, split.fold]).generate_state(1)
        return int(state[0] >> 1)  # some libraries take no seed from 2**31 up

    def fit(
        self,
        dataset: Dataset,
        table: Any,
        rows: Rows,
        candidate: Mapping[str, Any],
        seed: int | None = None,
        stopwatch: Stopwatch | None = None,
    ) -> Any:
        """Return the pipeline, fitted on these rows of the table. The default seed is the run's."""
        seed, stopwatch = self.seed if seed is None else seed, stopwatch or Stopwatch()
        X, y = table.take(rows, axis=0), dataset.classes[dataset.codes[rows]]
        steps = []
        if self.preprocessing.expands(dataset):
            expander, X = expand_training_rows(
                dataset, table, rows, one_hot=self.preprocessing.encodes
            )
            steps.append(("expand", expander))
        for name, step in self.preprocessing.steps(table):
            X = step.fit_transform(X, y)
            steps.append((name, step))
        model = self.estimator_with({**dict.fromkeys(self._seeded, seed), **candidate})
        if self.entry and self.entry.adapt:
            self.entry.adapt(model, X, y)
        if absent := set(dataset.classes) - set(pd.unique(y)):
            # scikit-learn refuses a weight for a class that the training rows lack.
            change_keyed_params(model, lambda old: {k: old[k] for k in old if k not in absent})
        metadata = requested_metadata(model, dataset, rows)
        metadata |= {} if self.store is None else {"store": self.store}
        # NumPy and SciPy each have their own BLAS threads. In a solver that calls them in turn, as
        # L-BFGS does, the two sets spin against each other. Our own models choose their threads.
        with nullcontext() if isinstance(model, ScoringClassifier) else blas_threads(1):
            if self.entry and not self.entry.native_categories:
                with stopwatch.timing("fit"):
                    model.fit(X, y, **metadata)
            else:
                model = fit_third_party(model, X, y, metadata, dataset, seed, stopwatch)
        return Pipeline([*steps, ("model", model)])


def _resolve_paper_values(
    params: Mapping[str, Any], paper: PaperSettings | None
) -> tuple[dict[str, Any], Space]:
    """Return the fixed parameters, and a default grid for those that the paper does not give."""
    fixed = dict(params)
    grid: Space = {}
    for name, value in params.items():
        if name not in DEFAULT_GRID or not isinstance(value, str):
            continue
        if value in (PAPER, PAPER_RETUNED):
            attribute = "retuned_order" if (name, value) == ("order", PAPER_RETUNED) else name
            fixed[name] = getattr(paper, attribute, None)
            if fixed[name] is None:
                del fixed[name]
                grid[name] = DEFAULT_GRID[name]
    return fixed, grid
