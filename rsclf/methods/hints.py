"""Advice on the mistakes that are common with someone else's classifier."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rsclf.methods.building import parts_of
from rsclf.support.text import listed, quoted

# XGBoost and LightGBM refuse a column whose name holds one of these.
_AWKWARD_IN_NAMES = set('[]<{}":,')


def about_input(model: Any, X: Any, *, was_prepared: bool) -> Iterator[str]:
    """Yield what, in the input that a model failed on, is a common cause of failure.

    ``was_prepared`` says that rsclf filled, coded and standardised the input.
    """
    tags = model.__sklearn_tags__().input_tags if hasattr(model, "__sklearn_tags__") else None
    if was_prepared:
        if any(_needs_positive_input(part) for part in parts_of(model)):
            yield (
                "rsclf standardised its input, which makes values negative. Give the method "
                "`preprocessing: none`."
            )
        elif any(hasattr(part, "transformers") for part in parts_of(model)):
            yield "It received an array with no column names. `preprocessing: raw` keeps them."
        return
    frame = pd.DataFrame(X)
    if awkward := [name for name in frame if _AWKWARD_IN_NAMES & set(str(name))]:
        yield (
            f"Some libraries refuse a column name such as {quoted(awkward[0])}. Rename it, or use "
            "`preprocessing: train`."
        )
    if not frame.select_dtypes("category").empty:
        yield (
            "It received text and booleans as categories, and no dates. `preprocessing: raw` "
            "gives what pandas.read_csv would, and `preprocessing: train` gives numbers only."
        )
    elif not frame.select_dtypes(exclude=["number", "bool"]).empty:
        yield (
            "It received text as text. `preprocessing: none` gives categories, and "
            "`preprocessing: train` gives numbers only."
        )
    if not (tags and tags.allow_nan) and frame.isna().any(axis=None):
        yield "The data has gaps, which `preprocessing: train` fills."


def _needs_positive_input(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().input_tags.positive_only


def about_settings(model: Any) -> Iterator[str]:
    """Yield what, in the settings of a model that failed, is a common cause of failure."""
    if any(isinstance(value, str) and value == "None" for value in model.get_params().values()):
        yield "In YAML, write null for Python's None."


def ignored_columns(model: Any, table: pd.DataFrame) -> str | None:
    """Return a warning if a fitted pipeline selects columns by type and so drops categories."""
    for step in parts_of(getattr(model, "best_estimator_", model)):
        selects = any(callable(columns) for *_, columns in getattr(step, "transformers", []))
        if not (selects and hasattr(step, "transformers_") and step.remainder == "drop"):
            continue
        rest = [columns for name, _, columns in step.transformers_ if name == "remainder"]
        names = [step.feature_names_in_[c] if isinstance(c, int) else c for r in rest for c in r]
        if lost := [name for name in table.select_dtypes("category") if name in names]:
            return (
                f"Its pipeline ignores {listed(map(quoted, lost), 3)}: text arrives as categories "
                "under `preprocessing: none`. Use `preprocessing: raw`."
            )
    return None
