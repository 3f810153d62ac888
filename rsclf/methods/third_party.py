"""Fitting a classifier of the user's or of another library, whatever it expects of its caller."""

import random
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context

from rsclf.methods.building import parts_of, unfitted_copy
from rsclf.methods.relabelled import Relabelled
from rsclf.support.split import Rows

# These libraries use every core whatever OMP_NUM_THREADS says, unless this parameter is set.
_THREAD_PARAMETERS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
_BOOLEANS = [("false", False), ("true", True)]


def fit_third_party(
    model: Any,
    X: Any,
    y: NDArray[Any],
    *,
    groups: Rows | None,
    positive: Any,
    has_boolean_labels: bool,
    seed: int,
) -> Any:
    """Return the model fitted as scikit-learn's cross-validation would fit it.

    It gets the user's own labels. If it refuses them it gets 0, 1, 2, …, and of two classes the
    ``positive`` one is 1, since that is the class that settings such as ``scale_pos_weight`` mean.
    """
    _use_one_thread(model)
    params = {"groups": groups} if groups is not None and needs_groups(model) else {}

    def fitted(classifier: Any) -> Any:
        # Routing takes the groups to the splitters that ask for them, however deep they are.
        routing = config_context(enable_metadata_routing=True) if params else nullcontext()
        with routing, _global_generators_seeded(seed):
            classifier.fit(X, y, **params)
        return classifier

    try:
        return fitted(Relabelled(model, _BOOLEANS) if has_boolean_labels else unfitted_copy(model))
    except (ValueError, TypeError, KeyError, IndexError) as error:
        labels = np.unique(y).tolist()
        if labels == list(range(len(labels))) or not _is_refusal_of(labels, error):
            raise
    if len(labels) == 2 and labels[0] == positive:
        labels.reverse()
    return fitted(Relabelled(model, [(label, number) for number, label in enumerate(labels)]))


def needs_groups(model: Any) -> bool:
    """Return whether the model holds a splitter that needs the groups, as GroupKFold does."""
    return any(
        hasattr(value, "split")
        and hasattr(value, "get_metadata_routing")
        and value.get_metadata_routing().consumes("split", ["groups"])
        for value in model.get_params().values()
    )


def _is_refusal_of(labels: list[Any], error: Exception) -> bool:
    """Return whether a failed fit was about its labels, so that numbering them could mend it.

    No library declares that it needs numbered labels, so the error is the only evidence.
    """
    if isinstance(error, IndexError) or (isinstance(error, TypeError) and type(labels[0]) is str):
        return True
    if isinstance(error, KeyError):
        return any(key in labels for key in error.args)
    text = str(error)
    quotes_one = any(repr(label) in text for label in labels if isinstance(label, str))
    return quotes_one or bool(re.search(r"(?i)\b(class(es)?|labels?|targets?|y)\b", text))


def _use_one_thread(model: Any) -> None:
    """Hold the model to one thread, unless its parameters say otherwise: each core has a task."""
    for part in parts_of(model):
        for kind in type(part).__mro__:
            name = _THREAD_PARAMETERS.get(kind.__module__.partition(".")[0])
            if name and part.get_params(deep=False).get(name) is None:
                part.set_params(**{name: 1})


@contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """Seed the generators that a class with no ``random_state`` draws from, and put them back."""
    pythons, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
