"""What a method is tuned over: lists and ranges of values, and the candidates that they give."""

import inspect
import re
from collections.abc import Mapping
from math import isfinite, prod
from typing import Any

from numpy.random import RandomState

from rsclf.estimators.selection import grid_candidates
from rsclf.numerics.arrays import Array

# A parameter's values are a list, or a range such as {"log": [0.01, 100]}.
Values = list[Any] | dict[str, list[float]]
Space = dict[str, Values]


def log(low: float, high: float) -> Values:
    """Return the range whose logarithm is drawn uniformly."""
    return {"log": [low, high]}


def uniform(low: float, high: float) -> Values:
    """Return the range that is drawn uniformly."""
    return {"uniform": [low, high]}


def check_range(given: Mapping[Any, Any]) -> Values:
    """Return a range from a config, or raise ValueError to say what is wrong with it."""
    kind = next(iter(given), "")
    ends: Any = given.get(kind)
    is_pair = isinstance(ends, list | tuple) and len(ends) == 2
    if len(given) != 1 or kind not in ("log", "uniform") or not is_pair:
        raise ValueError("a range is {log: [LOW, HIGH]} or {uniform: [LOW, HIGH]}")
    if not all(type(end) in (int, float) and isfinite(end) for end in ends) or ends[0] >= ends[1]:
        raise ValueError("a range needs two numbers, and the lower comes first")
    if kind == "log" and ends[0] <= 0:
        raise ValueError("a log range must start above 0")
    return {kind: list(ends)}


def drawn_candidates(
    space: Space, trials: int, seed: int, estimator: Any, usual: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Return up to ``trials`` settings: the method's defaults, then draws spread over the space.

    ``usual`` holds the defaults that differ from the estimator's own. The draws are a Latin
    hypercube, so each parameter's range is cut into equal parts, and every part gets one.
    """
    defaults, random = {**estimator.get_params(), **usual}, RandomState(seed)
    candidates = [{name: defaults.get(name) for name in sorted(space)}]
    are_lists = all(isinstance(values, list) for values in space.values())
    if are_lists and prod(map(len, space.values())) <= 2 * trials:
        # Draws from so few combinations would often repeat.
        grid = grid_candidates(space)
        candidates += [grid[at] for at in random.permutation(len(grid))]
    else:
        columns = {}
        for name, values in sorted(space.items()):
            places = (random.permutation(trials - 1) + random.rand(trials - 1)) / (trials - 1)
            columns[name] = _values_at(places, values, _takes_fractions(estimator, name))
        candidates += [
            dict(zip(columns, one, strict=True)) for one in zip(*columns.values(), strict=True)
        ]
    # A repeated setting could only tie with its first, which would win.
    return list({repr(one): one for one in candidates}.values())[:trials]


def _values_at(places: Array, values: Values, takes_fractions: bool) -> list[Any]:
    """Return the values that lie at these places, from 0 to 1, along a list or a range."""
    if isinstance(values, list):
        return [values[int(place * len(values))] for place in places]
    ((kind, (low, high)),) = values.items()
    drawn = low * (high / low) ** places if kind == "log" else low + (high - low) * places
    are_whole = isinstance(low, int) and isinstance(high, int) and high - low > 1
    return list(map(round if are_whole and not takes_fractions else float, drawn.tolist()))


def _takes_fractions(estimator: Any, name: str) -> bool:
    """Return whether a parameter is real, going by its default or else by its class's docstring."""
    params, (path, _, parameter) = estimator.get_params(), name.rpartition("__")
    documented = re.search(
        rf"^\s*{re.escape(parameter)} : (.*)",
        inspect.getdoc(params.get(path, estimator)) or "",
        re.MULTILINE,
    )
    types = set(re.findall(r"\b(?:int|float)\b", documented[1] if documented else ""))
    return isinstance(params.get(name), float) or types == {"float"}
