"""Giving a classifier what it expects of its caller: metadata, labels, threads and a seed."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.utils.metadata_routing import get_routing_for_object

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.methods.building import accepted_by, parts_of, unfitted_copy
from rsclf.methods.relabelled import Relabelled
from rsclf.support.split import Rows
from rsclf.support.stopwatch import Stopwatch
from rsclf.support.text import listed, quoted

# These libraries use every core whatever OMP_NUM_THREADS says, unless this parameter is set.
_THREAD_PARAMETERS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
_BOOLEANS = [("false", False), ("true", True)]


def requested_metadata(model: Any, dataset: Dataset, rows: Rows) -> dict[str, Any]:
    """Return the ``groups`` and ``in_time_order`` of these rows, where the model asks for them.

    It asks through scikit-learn's metadata routing, or by holding a splitter such as GroupKFold.
    """
    offered: dict[str, Any] = {"in_time_order": True} if dataset.in_time_order else {}
    if dataset.group_numbers is not None:
        offered["groups"] = dataset.group_numbers[rows]
    if not offered:
        return {}
    wanted: set[str] = set()
    splitters = [(one, "split") for one in model.get_params().values() if hasattr(one, "split")]
    for part, method in [(model, "fit"), *splitters]:
        with suppress(NotImplementedError):  # from an estimator that does not route
            wanted |= get_routing_for_object(part).consumes(method, list(offered))
    # A subclass inherits its parent's request, but may have a fit that takes less.
    return accepted_by(model.fit, {name: offered[name] for name in sorted(wanted)})


def fit_third_party(
    model: Any,
    X: Any,
    y: NDArray[Any],
    metadata: dict[str, Any],
    dataset: Dataset,
    seed: int,
    stopwatch: Stopwatch,
) -> Any:
    """Return a user's or a library's model, fitted as scikit-learn's cross-validation would.

    It gets the user's own labels. If that fails it gets 0, 1, 2, …, since no library declares that
    it needs them. Of two classes the positive one is then 1, which is the class that settings such
    as ``scale_pos_weight`` mean. A fault with another cause fails again, and is raised.
    """
    _use_one_thread(model)

    def fitted(classifier: Any) -> Any:
        # Routing takes the metadata to the parts that ask for it, however deep they are.
        routing = config_context(enable_metadata_routing=True) if metadata else nullcontext()
        with routing, _global_generators_seeded(seed), stopwatch.timing("fit"):
            classifier.fit(X, y, **metadata)
        _refuse_dropped_categories(classifier, X)
        return classifier

    are_booleans = {type(own) for own in dataset.own_labels.values()} == {bool}
    try:
        return fitted(Relabelled(model, _BOOLEANS) if are_booleans else unfitted_copy(model))
    except (ValueError, TypeError, KeyError, IndexError):
        labels = np.unique(y).tolist()
        if labels == list(range(len(labels))):
            raise
    if len(labels) == 2 and dataset.positive is not None:
        labels.sort(key=lambda label: label == dataset.classes[dataset.positive])
    return fitted(Relabelled(model, [(label, number) for number, label in enumerate(labels)]))


def _refuse_dropped_categories(model: Any, X: Any) -> None:
    """Fail a fitted pipeline that selects text by its type, and so misses our categories."""
    model = model.estimator_ if isinstance(model, Relabelled) else model
    for step in parts_of(getattr(model, "best_estimator_", model)):
        by_type = any(callable(columns) for *_, columns in getattr(step, "transformers", []))
        if by_type and hasattr(step, "transformers_") and step.remainder == "drop":
            used = {c for name, _, of in step.transformers_ if name != "remainder" for c in of}
            categories = X.select_dtypes("category") if hasattr(X, "select_dtypes") else []
            if lost := [c for c in categories if c in step.feature_names_in_ and c not in used]:
                raise InputError(
                    f"Its pipeline drops {listed(map(quoted, lost), 3)}, since text arrives as "
                    "categories under `preprocessing: none`. Use `preprocessing: raw`."
                )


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
