"""From the labels of a request to an estimator for each data set."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from sklearn.base import clone

from rsclf.data.dataset import PaperSettings
from rsclf.errors import InputError, suggest
from rsclf.estimators.base import ScoringClassifier
from rsclf.estimators.selection import grid_candidates
from rsclf.experiment.building import build_estimator, import_target, set_parameters
from rsclf.experiment.catalogue import CATALOGUE, DEFAULT_GRID, PAPER, PAPER_RETUNED, Entry
from rsclf.experiment.config import MethodSpec, Preprocessing
from rsclf.experiment.request import Request
from rsclf.support.text import printable

_MAX_CANDIDATES = 100_000


@dataclass(frozen=True, eq=False)
class Setup:
    """A method as it runs on one data set."""

    estimator: Any
    grid: dict[str, list[Any]]
    preprocessing: Preprocessing
    # A user's own class may have been edited since, and expects the data frame as it is.
    is_users: bool

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        return grid_candidates(self.grid)


def is_ours(estimator: object) -> bool:
    """A subclass is not ours: it may override anything, so no shortcut can stand in for it."""
    module = type(estimator).__module__
    return isinstance(estimator, ScoringClassifier) and module.startswith("rsclf.")


@dataclass(frozen=True, eq=False)
class Method:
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
    def params(self) -> dict[str, Any]:
        params = {**(self.entry.params if self.entry else {}), **self.spec.params, **self.swept}
        return {name: value for name, value in params.items() if name not in self.spec.grid}

    @property
    def missing_extra(self) -> str | None:
        entry = self.entry
        if entry and entry.extra and find_spec(entry.estimator.partition(":")[0]) is None:
            return entry.extra
        return None

    def applies_to(self, dataset: str) -> bool:
        return self.spec.datasets is None or dataset in self.spec.datasets

    def set_up(self, paper: PaperSettings | None, seed: int) -> Setup:
        params, grid = _resolve_paper_values(self.params, paper)
        grid |= self.spec.grid
        preprocessing = self.spec.preprocessing
        if preprocessing == "paper" and (paper is None or (self.entry and self.entry.baseline)):
            preprocessing = "train"
        with self._named_in_errors():
            estimator = build_estimator(self._maker(), params, seed)
            if is_ours(estimator) and preprocessing != "train" and "scaling" not in params:
                estimator.set_params(scaling=None)
            _check_grid(estimator, grid)
        return Setup(estimator, grid, preprocessing, is_users=self.entry is None)

    def _maker(self) -> Any:
        if self.given is not None:
            return self.given
        if self.entry:
            return import_target(self.entry.estimator)
        return import_target(self.use, self.folders)

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            place = f"{self.where}, method" if self.where else "Method"
            raise InputError(f'{place} "{printable(self.label)}": {error}') from None


def _resolve_paper_values(
    params: Mapping[str, Any], paper: PaperSettings | None
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Return the fixed parameters, and a default grid for those that the paper does not give."""
    fixed, grid = dict(params), {}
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


def _check_grid(estimator: Any, grid: Mapping[str, list[Any]]) -> None:
    size = prod(len(values) for values in grid.values())
    if size > _MAX_CANDIDATES:
        raise InputError(f"its grid has {size:,} candidates.\nThe limit is {_MAX_CANDIDATES:,}.")
    set_parameters(clone(estimator), {name: values[0] for name, values in grid.items()})
    if is_ours(estimator):
        trial = clone(estimator)
        try:
            for candidate in grid_candidates(grid):
                vars(trial).update(candidate)
                trial._check_params()
        except ValueError as error:
            raise InputError(f"{error}\nMend its params or grid.") from None


def expand_specs(
    specs: Mapping[str, MethodSpec], request: Request, where: str | None = None
) -> list[Method]:
    """One method for each label, or for each point of its sweep."""
    folders = (*([request.base] if request.base else []), Path())
    methods = []
    for label, spec in specs.items():
        use = spec.use or label
        if use not in CATALOGUE and not all(use.partition(":")):
            known = [*CATALOGUE, *(name for name in request.config.methods or {} if name != label)]
            raise InputError(
                (f"{where}: there" if where else "There")
                + f' is no method "{printable(use)}".{suggest(use, known)}\n'
                "`rsclf methods` lists the names. Give your own classifier as module:Class."
            )
        for values in product(*spec.sweep.values()):
            swept = dict(zip(spec.sweep, values, strict=True))
            suffix = "[" + ",".join(f"{n}={v}" for n, v in swept.items()) + "]" if swept else ""
            methods.append(Method(label + suffix, label, use, spec, swept, None, folders, where))
    return methods


def select_methods(request: Request) -> list[Method]:
    """A name is a label in the config, else a catalogue name, else ``module:Class``."""
    configured = expand_specs(request.config.methods or {}, request, request.where)
    chosen = configured if request.methods is None else []
    for label, what in {(n, id(w)): (n, w) for n, w in request.methods or []}.values():
        if what is None:
            matches = [method for method in configured if label in (method.label, method.family)]
            chosen += matches or expand_specs({label: MethodSpec()}, request)
        elif isinstance(what, MethodSpec):
            chosen += expand_specs({label: what}, request)
        else:
            kind = what if isinstance(what, type) else type(what)
            use = f"{kind.__module__}:{kind.__qualname__}"
            chosen.append(Method(label, label, use, MethodSpec(), given=what))
    by_label: dict[str, Method] = {}
    for method in chosen:
        if by_label.setdefault(method.label, method) is not method:
            raise InputError(
                f'Two methods are called "{printable(method.label)}".\n'
                "Give each a label of its own, as in methods={'small': first, 'large': second}."
            )
    return list(by_label.values())


def select_control(request: Request, methods: list[Method]) -> str | None:
    """The config's control if it runs; otherwise the first method that runs everywhere."""
    control, labels = request.config.control, [method.label for method in methods]
    if control in labels:
        return control
    configured = [method.label for method in expand_specs(request.config.methods or {}, request)]
    if control is not None and control not in configured:
        raise InputError(
            f'{request.where}: the control "{printable(control)}" is not one of the methods.'
            f"{suggest(control, labels)}\nGive the label of a method."
        )
    if not request.config.significance:
        return None
    return next((method.label for method in methods if method.spec.datasets is None), labels[0])
