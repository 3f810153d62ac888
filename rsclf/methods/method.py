"""A labelled method, and how it is set up for a data set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import Any

from sklearn.base import clone

from rsclf.errors import InputError
from rsclf.estimators.abilities import ScalesNumbers, can
from rsclf.methods.building import (
    build_estimator,
    import_target,
    refuse_python_spelling,
    set_parameters,
    unfitted_copy,
)
from rsclf.methods.catalogue import CATALOGUE, DEFAULT_GRID, PAPER, PAPER_RETUNED, Entry
from rsclf.methods.pipeline import MethodSetup
from rsclf.methods.preprocessing import preprocessing_for
from rsclf.methods.provenance import Provenance, library_versions, provenance_of
from rsclf.methods.search_space import Space
from rsclf.methods.spec import MethodSpec
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.text import printable

_MAX_CANDIDATES = 100_000


@dataclass(frozen=True, eq=False)
class Method:
    """A method of a run: its entry in the config, at one point of its sweep if it has one.

    ``use`` is a catalogue name or ``module:Class``, and ``given`` the object if Python gave one.
    ``family`` is the label without the swept values. ``folders`` may hold the user's module.
    """

    label: str
    family: str
    use: str
    spec: MethodSpec
    swept: dict[str, Any] = field(default_factory=dict)
    given: Any = None
    folders: tuple[Path, ...] = ()
    # The config that defines it, if one does.
    where: str | None = None

    @property
    def entry(self) -> Entry | None:
        return CATALOGUE.get(self.use) if self.given is None else None

    @property
    def is_users_code(self) -> bool:
        """Whether it runs code of the user's choosing, which may crash its process."""
        return self.entry is None and self.spec.predictions is None

    @property
    def params(self) -> dict[str, Any]:
        params = {**(self.entry.params if self.entry else {}), **self.spec.params, **self.swept}
        return {name: value for name, value in params.items() if name not in self.grid}

    @property
    def grid(self) -> Space:
        """The values to tune over. The config's own params and sweep win over a default grid."""
        asked, entry, trials = self.spec.grid, self.entry, self.spec.trials
        listed = {} if asked == "default" else asked
        wants_default = asked == "default" or (trials is not None and not asked)
        if entry is None or not (wants_default or entry.always_tuned):
            return listed
        usual = entry.space if wants_default and trials is not None else entry.grid
        fixed = self.spec.params | self.swept
        return {name: values for name, values in usual.items() if name not in fixed} | listed

    @property
    def missing_extra(self) -> str | None:
        entry = self.entry
        if entry and entry.extra and find_spec(entry.estimator.partition(":")[0]) is None:
            return entry.extra
        return None

    def applies_to(self, dataset: str) -> bool:
        return self.spec.datasets is None or dataset in self.spec.datasets

    def set_up(self, paper: PaperSettings | None, seed: int, metric: str) -> MethodSetup:
        """Return the method ready to fit, with the paper's settings if the data set has them."""
        params, grid = _resolve_paper_values(self.params, paper)
        grid |= self.grid
        try:
            if self.entry is None and not grid and (self.spec.grid or self.spec.trials):
                raise InputError("only a catalogue method has a default grid.\nList its values.")
            estimator = build_estimator(self._maker(), params, seed)
            preprocessing = preprocessing_for(self.spec.preprocessing, estimator, self.entry, paper)
            scales_by_default = can(estimator, ScalesNumbers) and "scaling" not in params
            if scales_by_default and not preprocessing.is_learnt:
                estimator.set_params(scaling=None)
            trials = self.spec.trials if grid else None
            setup = MethodSetup(
                estimator, grid, preprocessing, self.entry, seed, metric, trials=trials
            )
            _check_grid(setup)
        except InputError as error:
            place = f"{self.where}, method" if self.where else "Method"
            raise InputError(f'{place} "{printable(self.label)}": {error}') from None
        return setup

    @cached_property
    def provenance(self) -> Provenance:
        """The libraries and the local source files that it runs."""
        if self.missing_extra or self.spec.predictions is not None:
            return Provenance()
        if self.entry:
            return Provenance(library_versions(self.entry.estimator.partition(":")[0]))
        # The seed is no part of its code.
        setup = self.set_up(None, seed=0, metric="accuracy")
        return provenance_of(self._maker(), setup.estimator, setup.grid)

    def _maker(self) -> Any:
        if self.given is not None:
            return self.given
        if self.entry:
            return import_target(self.entry.estimator)
        return import_target(self.use, self.folders)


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


def _check_grid(setup: MethodSetup) -> None:
    """Refuse a grid that is too large or that the estimator cannot take, before anything runs."""
    estimator = setup.estimator
    lists = {name: values for name, values in setup.grid.items() if isinstance(values, list)}
    size = setup.trials or prod(map(len, lists.values()))
    if size > _MAX_CANDIDATES:
        raise InputError(f"its grid has {size:,} combinations.\nThe limit is {_MAX_CANDIDATES:,}.")
    for name, values in lists.items():
        for value in values:
            refuse_python_spelling(estimator, name, value)
    trial = set_parameters(unfitted_copy(estimator), clone(setup.candidates[0], safe=False))
    if can(trial, ScalesNumbers):
        try:
            for candidate in setup.candidates:
                vars(trial).update(candidate)
                trial._check_params()
        except ValueError as error:
            raise InputError(f"{error}\nFix its params or grid.") from None
