"""What a method is tuned over: lists and ranges of values, and the candidates that they give."""

from collections.abc import Mapping
from math import isfinite, prod
from typing import Any

from rsclf.estimators.selection import grid_candidates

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


def candidates_of(
    space: Space, trials: int | None, seed: int, defaults: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Return the settings to try, in order of preference: all of a grid, or ``trials`` draws.

    ``defaults`` holds the estimator's own values, which tell whether a range is of whole numbers.
    """
    lists = {name: values for name, values in space.items() if isinstance(values, list)}
    if trials is None or not space:
        return grid_candidates(lists)
    # Slow to import, and only trials need them.
    from scipy import stats
    from sklearn.model_selection import ParameterSampler

    distributions: dict[str, Any] = dict(lists)
    whole = set()
    for name, values in space.items():
        if isinstance(values, dict):
            ((kind, (low, high)),) = values.items()
            is_log = kind == "log"
            distributions[name] = (
                stats.loguniform(low, high) if is_log else stats.uniform(low, high - low)
            )
            if _is_of_whole_numbers(low, high, defaults.get(name)):
                whole.add(name)
    if len(lists) == len(space):
        trials = min(trials, prod(map(len, lists.values())))
    draws = [
        {
            name: value if name in lists else round(value) if name in whole else float(value)
            for name, value in sorted(draw.items())
        }
        for draw in ParameterSampler(distributions, trials, random_state=seed)
    ]
    # A repeated draw could only tie with its first, which would win.
    return list({repr(draw): draw for draw in draws}.values())


def _is_of_whole_numbers(low: float, high: float, default: Any) -> bool:
    """Return whether draws are rounded: [1, 50] neighbours are, but not C or a share in [0, 1]."""
    are_whole = isinstance(low, int) and isinstance(high, int)
    return are_whole and high - low > 1 and not isinstance(default, float)
