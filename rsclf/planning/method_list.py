"""The methods of a request, and its control."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path

from rsclf.errors import InputError, suggest
from rsclf.methods.catalogue import CATALOGUE
from rsclf.methods.method import Method
from rsclf.methods.spec import MethodSpec, is_maker
from rsclf.planning.request import Request
from rsclf.support.text import printable

FROM_A_FILE = "predictions"


def expand_specs(
    specs: Mapping[str, MethodSpec], request: Request, where: str | None = None
) -> list[Method]:
    """Return a method for each label or, where it has a sweep, for each point of the sweep."""
    folders = (*([request.base] if request.base else []), Path())
    methods = []
    for label, spec in specs.items():
        use = _use_of(label, spec)
        is_named = not is_maker(spec.use) and spec.predictions is None
        if is_named and use not in CATALOGUE and not all(use.partition(":")):
            known = [*CATALOGUE, *(name for name in request.config.methods or {} if name != label)]
            raise InputError(
                (f"{where}: there" if where else "There")
                + f' is no method "{printable(use)}".{suggest(use, known)}\n'
                "`rsclf methods` lists the names. Give your own classifier as module:Class."
            )
        for values in product(*spec.sweep.values()):
            swept = dict(zip(spec.sweep, values, strict=True))
            suffix = "[" + ",".join(f"{n}={v}" for n, v in swept.items()) + "]" if swept else ""
            methods.append(
                Method(
                    label + suffix,
                    label,
                    use,
                    spec,
                    swept,
                    folders,
                    where,
                    seed=request.config.seed,
                )
            )
    return methods


def _use_of(label: str, spec: MethodSpec) -> str:
    """Return what the run folder says that the method uses."""
    if spec.predictions is not None:
        return FROM_A_FILE
    if not is_maker(spec.use):
        return spec.use or label
    kind = spec.use if hasattr(spec.use, "__qualname__") else type(spec.use)
    return f"{kind.__module__}:{kind.__qualname__}"


def select_methods(request: Request) -> list[Method]:
    """Return the methods to run: those given beside the config, or else all of the config's.

    A name is looked up as a label in the config, then in the catalogue, and then as
    ``module:Class``.
    """
    configured = expand_specs(request.config.methods or {}, request, request.where)
    chosen = configured if request.methods is None else []
    # A name or an object that is given twice counts once.
    given = {(label, spec and id(spec.use)): (label, spec) for label, spec in request.methods or []}
    for label, spec in given.values():
        matches = [m for m in configured if spec is None and label in (m.label, m.family)]
        chosen += matches or expand_specs({label: spec or MethodSpec()}, request)
    by_label: dict[str, Method] = {}
    for method in chosen:
        if by_label.setdefault(method.label, method) is not method:
            raise InputError(
                f'Two methods are called "{printable(method.label)}".\n'
                "Give each a label of its own, as in methods={'small': first, 'large': second}."
            )
    sizes = request.config.train_size
    if not isinstance(sizes, list):
        return list(by_label.values())
    return [point for method in by_label.values() for point in _learning_curve(method, sizes)]


def _learning_curve(method: Method, sizes: list[float]) -> list[Method]:
    """Return the method at each number of training rows, if rsclf is to fit it."""
    if method.spec.predictions is not None:
        return [method]
    return [
        replace(method, label=f"{method.label}[train_size={size:.10g}]", train_size=size)
        for size in sorted(set(sizes))
    ]


def select_control(request: Request, methods: list[Method]) -> str | None:
    """Return the config's control if it runs, or else the first method that runs everywhere."""
    control, labels = request.config.control, [method.label for method in methods]
    if control in labels:
        return control
    if largest := [m.label for m in methods if m.family == control and m.train_size][-1:]:
        return largest[0]
    configured = [method.label for method in expand_specs(request.config.methods or {}, request)]
    if control is not None and control not in configured:
        raise InputError(
            f'{request.where}: the control "{printable(control)}" is not one of the methods.'
            f"{suggest(control, labels)}\nGive the label of a method."
        )
    if not request.config.significance:
        return None
    return next((method.label for method in methods if method.spec.datasets is None), labels[0])
