"""Building an estimator from ``module:Class`` and its parameters, and copying one."""

import copy
import importlib
import inspect
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import reduce
from pathlib import Path
from typing import Any

from sklearn.base import clone

from rsclf.errors import InputError, suggest
from rsclf.support.failures import describe_exception, missing_openmp
from rsclf.support.text import quoted

_PYTHON_TUPLE = re.compile(r"\(\s*-?\d[\d\s.,e-]*\)?")
# The parameters of scikit-learn that hold a value of the data, which may be any text.
_TAKE_ANY_TEXT = ("fill_value", "missing_values", "constant", "pos_label")


def trusted_names(trust: str | Iterable[str]) -> frozenset[str]:
    """Return the classes that a user trusts, each as ``module.Class`` although a colon will do."""
    names = [trust] if isinstance(trust, str) else trust
    return frozenset(name.strip().replace(":", ".") for name in names)


def import_target(target: str, folders: Sequence[Path] = ()) -> Any:
    """Return what ``module:name`` names, looking in the given folders first."""
    module_name, _, attribute = target.partition(":")
    for folder in reversed(folders):
        # It stays on the path: workers inherit it, and the module may import more when it runs.
        if (entry := str(folder.resolve())) not in sys.path:
            sys.path.insert(0, entry)
            importlib.invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise InputError(
                f'there is no module "{module_name}".\n'
                "Install it, or run rsclf in its folder. Name it as in `import`, without .py."
            ) from None
        raise InputError(
            f'importing "{module_name}" failed. {describe_exception(error)}\n'
            + (missing_openmp(error) or "Fix the module.")
        ) from None
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise InputError(
            f'module "{module_name}" has no "{attribute}".{suggest(attribute, dir(module))}\n'
            "Give the method as module:Class."
        ) from None


def build_estimator(maker: Any, params: Mapping[str, Any]) -> Any:
    """Return a new estimator with these parameters.

    ``maker`` is a class, a function that returns an estimator, or an estimator.
    """
    is_instance = hasattr(maker, "fit") and not isinstance(maker, type)
    arguments = {} if is_instance else accepted_by(maker, params)
    try:
        with redirect_stdout(sys.stderr):
            estimator = maker if is_instance else maker(**arguments)
            _check_classifier(estimator)
            estimator = unfitted_copy(estimator)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"it could not be made. {describe_exception(error)}\nCheck the class and its params."
        ) from None
    for name, value in params.items():
        refuse_python_spelling(estimator, name, value)
    set_parameters(estimator, {name: v for name, v in params.items() if name not in arguments})
    return estimator


def accepted_by(maker: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the parameters that this class or function can be called with."""
    try:
        accepted = inspect.signature(maker).parameters
    except (TypeError, ValueError):
        return {}
    takes_any = any(one.kind is one.VAR_KEYWORD for one in accepted.values())
    named = {name: value for name, value in params.items() if name.isidentifier()}
    return {n: v for n, v in named.items() if n in accepted or (takes_any and "__" not in n)}


def _check_classifier(estimator: Any) -> None:
    lacking = [
        name
        for name in ("fit", "predict", "get_params", "set_params")
        # A stack's predict is on its class, and on the object only once that is fitted.
        if not (hasattr(estimator, name) or hasattr(type(estimator), name))
    ]
    fix = "Give a scikit-learn classifier: subclass ClassifierMixin and BaseEstimator."
    if lacking:
        raise InputError(f"{type(estimator).__name__} has no {' or '.join(lacking)}.\n{fix}")
    if hasattr(estimator, "__sklearn_tags__"):
        kind = estimator.__sklearn_tags__().estimator_type
        if kind not in (None, "classifier"):
            raise InputError(f"{type(estimator).__name__} is a {kind}.\n{fix}")


def unfitted_copy(estimator: Any) -> Any:
    """Return scikit-learn's clone of an estimator, or a deep copy of one that it cannot clone."""
    try:
        return clone(estimator)
    except RuntimeError:
        # Its constructor copies a parameter, as CatBoost's does with cat_features. A fitted
        # one is refused all the same, since its copy might carry what it learnt into every fold.
        if any(name.endswith("_") and not name.startswith("_") for name in vars(estimator)):
            raise
        return copy.deepcopy(estimator)


def parts_of(estimator: Any) -> list[Any]:
    """Return the estimator and every estimator inside it, such as a pipeline's steps."""
    values = estimator.get_params().values()
    inner = [value for value in values if hasattr(value, "fit") and not isinstance(value, type)]
    return [estimator, *inner]


def set_parameters(estimator: Any, params: Mapping[str, Any]) -> Any:
    """Return the estimator with these parameters set, or say which one it does not have."""
    # A step is set before its own parameters, which only the new step may have.
    for name in sorted(params, key=lambda name: name.count("__")):
        if not _has_parameter(estimator, name):
            known = estimator.get_params()
            raise InputError(
                f'{type(estimator).__name__} has no parameter "{name}".{suggest(name, known)}\n'
                f"Its parameters are: {', '.join(estimator.get_params(deep=False)) or 'none'}."
            )
        estimator.set_params(**{name: params[name]})
    return estimator


def _has_parameter(estimator: Any, name: str) -> bool:
    """Return whether it takes the parameter. CatBoost and LightGBM take more than they list."""
    known = estimator.get_params()
    path, _, parameter = name.rpartition("__")
    owner = known.get(path) if path else estimator
    return name in known or (
        owner is not None and bool(accepted_by(type(owner), {parameter: None}))
    )


def refuse_python_spelling(estimator: Any, name: str, value: Any) -> None:
    """Refuse ``None`` or ``(4, 4)`` that YAML has read as text, unless the text may be meant."""
    if not isinstance(value, str):
        return
    path, _, parameter = name.rpartition("__")
    library = type(estimator.get_params().get(path, estimator)).__module__.partition(".")[0]
    may_be_meant = library not in ("sklearn", "rsclf") or parameter in _TAKE_ANY_TEXT
    if value == "None" and not may_be_meant:
        raise InputError(f'{name} is the word "None".\nIn YAML, write null.')
    # In braces, YAML splits (4, 4) at the comma, and half of a tuple is never meant.
    if _PYTHON_TUPLE.fullmatch(value) and not (may_be_meant and value.endswith(")")):
        raise InputError(f"{name} is the text {quoted(value)}.\nIn YAML, write a tuple as [4, 4].")
