"""A rough formula for the time and the memory of one fit of each classifier.

They go by the shape of the table alone, never by a clock, so a run makes the same choices on any
machine. The times are for one core. Memory errs on the high side.
"""

from collections.abc import Callable
from math import sqrt
from typing import Any, NamedTuple

from rsclf.numerics.adaptive.encoding import SIGMOIDS
from rsclf.numerics.adaptive.tree import leaf_layout
from rsclf.numerics.arrays import Array
from rsclf.numerics.basis import MAX_STORED_VALUES
from rsclf.numerics.kernel_ridge import HUGE_BYTES
from rsclf.numerics.network.training import batch_size, most_steps
from rsclf.numerics.ridge_problem import is_wide
from rsclf.numerics.scaling import scaling_space
from rsclf.support.memory import available_memory, require_memory

_FLOPS_PER_SECOND = 4e10
# Below this, asking the system for its free memory would take longer than the fit.
_BYTES_WORTH_CHECKING = 1e8


class Shape(NamedTuple):
    """The size of a training table. ``width`` is its columns after one-hot coding."""

    rows: int
    columns: int
    width: int
    classes: int

    @classmethod
    def of(cls, numbers: Array, n_classes: int) -> "Shape":
        return cls(len(numbers), numbers.shape[1], numbers.shape[1], n_classes)

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1


class Cost(NamedTuple):
    """The seconds that one fit and its predictions take, and their peak memory."""

    seconds: float
    bytes: float


def cost_of(estimator: Any, table: Shape) -> Cost:
    """Return the cost of one fit. A subclass costs as its parent, and a stranger gets a guess."""
    for kind in type(estimator).__mro__:
        if formula := _OURS.get(kind.__name__):
            return formula(estimator, table)
        if seconds := _SECONDS_OF_OTHERS.get(kind.__name__):
            return Cost(seconds(table), 8.0 * table.rows * table.width)
    guess = 0.005 + 1e-6 * table.rows * (table.width + 10) * sqrt(table.outputs)
    return Cost(guess, 8.0 * table.rows * table.width)


def require_room(estimator: Any, table: Shape) -> None:
    """Raise ``MemoryError`` if a fit would not fit in the memory that is free."""
    size = cost_of(estimator, table).bytes
    if size > _BYTES_WORTH_CHECKING:
        require_memory(size, available_memory(), describe_fit(estimator, table))


def describe_fit(estimator: Any, table: Shape) -> str:
    """Return the subject of a sentence on what a fit would need."""
    terms = estimator._n_terms(table.width) if hasattr(estimator, "_n_terms") else None
    if terms:
        return f"A model of {terms:,} terms" if terms < 1e30 else "A model of over 10^30 terms"
    return f"A fit on {table.rows:,} rows, {table.width:,} columns and {table.classes:,} classes"


def text_cost(n_rows: int, n_characters: int, n_outputs: int) -> Cost:
    """Return the cost of learning one column of text. Its distinct texts have these characters."""
    seconds = 0.03 + 5e-6 * n_rows + n_characters * (3.5e-7 + 8e-8 * n_outputs)
    return Cost(seconds, 100.0 * n_characters)


def _ridge(n_terms: int, n_rows: int) -> Cost:
    terms, values, flops = float(min(n_terms, 10**60)), 0.0, 1e7
    if is_wide(n_terms, n_rows):
        values, flops, terms = 4 * terms * n_rows, 12 * terms * n_rows**2, n_rows
    # A Gram matrix for each fold of two repeats, and the stack that a block of rows makes with R.
    values += 26 * terms**2 + 3 * min(n_rows * terms, MAX_STORED_VALUES)
    flops += 4 * (n_rows + terms) * terms * (terms + 25)
    return Cost(flops / _FLOPS_PER_SECOND, 8 * values)


def _polynomial(model: Any, table: Shape) -> Cost:
    return _ridge(model._n_terms(table.width), len(scaling_space(model.rho)) * table.rows)


def _bagged_polynomial(model: Any, table: Shape) -> Cost:
    one, terms = _polynomial(model, table), min(model._n_terms(table.width), 10**60)
    return Cost(model.n_bags * one.seconds / 2, one.bytes + 8.0 * table.rows * terms)


def _tuned_polynomial(model: Any, table: Shape) -> Cost:
    each = [_polynomial(model._model(**candidate), table) for candidate in model._candidates()]
    return Cost(sum(one.seconds for one in each), max(one.bytes for one in each))


def _polynomial_kernel(model: Any, table: Shape) -> Cost:
    if n_terms := model._explicit_terms(table.rows, table.width):
        return _ridge(n_terms, table.rows)
    n = float(table.rows)
    # A huge matrix may be of low rank. Only the fit can tell, so it checks for room itself.
    size = min(8 * n * (1.05 * n + 1500), HUGE_BYTES)
    return Cost((n**3 / 4 + 150 * n**2 + 1e7) / _FLOPS_PER_SECOND, size)


def _glm(model: Any, table: Shape) -> Cost:
    terms, rows = table.width + 1.0, len(scaling_space(model.rho)) * table.rows
    flops = 12 * table.outputs * (rows * (terms**2 + 300) + 2 * terms**3 + 5e6)
    batch = min(rows * terms**2 / 2, 2**24) + min(300 * terms**2, 3 * 2**23)
    return Cost(flops / _FLOPS_PER_SECOND, 8 * (5 * rows * terms + 8 * terms**2 + batch))


def _stretchy(model: Any, table: Shape) -> Cost:
    terms = float(min(model._n_terms(table.width), 10**60))
    small, steps = (
        min(terms, table.rows),
        1 if getattr(model, "solver", "") == "closed-form" else 20,
    )
    flops = steps * table.classes * (table.rows * terms * (4 * small + 500) + 2e7)
    return Cost(flops / _FLOPS_PER_SECOND, 8 * (6 * table.rows * terms + 4 * small**2))


def _adaptive_kernel(model: Any, table: Shape) -> Cost:
    rows, classes = table.rows, table.classes
    # Any column may be a measurement, which is encoded as several sigmoids.
    width, sample = table.width + (SIGMOIDS - 1) * table.columns, min(rows, 1000)
    n_leaves, leaf = leaf_layout(rows)
    flops = 3e9 * (sample / 1000) ** 2 + 2.5 * sample**2 * width * classes + 1000 * rows * width
    flops += (
        n_leaves * leaf**2 * (0.5 * leaf + width + 8 * classes)
        + 1.5 * rows * min(width + 500, 2000) ** 2
    )
    size: float = rows * (max(64 * table.columns, 8 * table.columns + 12 * width) + 32 * classes)
    size += leaf * (16 * leaf + 40 * width + 64 * n_leaves * classes) + 6e7 * (rows > 1000)
    return Cost(
        flops / _FLOPS_PER_SECOND, size + 200 * min(rows, 20_000) * classes + 24 * classes**2
    )


def _boosted_trees(model: Any, table: Shape) -> Cost:
    n_trees = 4 * table.outputs * min(max(1.6 * sqrt(table.rows / table.outputs), 80), 200)
    per_tree = 4e-4 + 1.5e-5 * table.columns + table.rows * (5e-8 + 2.5e-9 * table.columns)
    size = table.rows * (32 * table.columns + 100 + 64 * table.classes)
    return Cost(n_trees * per_tree, size + 1.6e5 * table.columns + 6e3 * n_trees + 5e7)


def _neural_net(model: Any, table: Shape) -> Cost:
    # A column gives the first layer 3 inputs if it is a measurement, and otherwise up to 16.
    inputs = min(2 * table.columns + table.width, 16 * table.columns)
    steps = 4 * min(100 + table.rows / 15, 0.8 * most_steps(table.rows))
    per_row = 1e-6 + 1.2e-8 * (inputs + table.classes)
    seconds = steps * (2e-4 + per_row * batch_size(table.rows)) + 3 * table.rows * per_row
    size = table.rows * (32 * table.columns + 100 + 24 * table.classes)
    size += 100 * min(table.rows, 50_000) * table.columns
    return Cost(seconds, size + 1.5e4 * inputs + 5e7)


def _blends_logistic(model: Any, table: Shape) -> Cost:
    fitted = min(table.rows, 100_000) * table.columns
    seconds = 0.03 + 6e-7 * fitted * sqrt(table.outputs) + 5e-8 * table.rows * table.columns
    return Cost(seconds, table.rows * (12 * table.columns + 100) + 100.0 * fitted)


def _blend(model: Any, table: Shape) -> Cost:
    formulas = {
        "adaptive-kernel": _adaptive_kernel,
        "boosted-trees": _boosted_trees,
        "neural-net": _neural_net,
        "logistic": _blends_logistic,
    }
    each = {name: formulas[name](model, table) for name in model.member_names}
    seconds = sum(cost.seconds for cost in each.values())
    size = max(cost.bytes for cost in each.values()) + 16 * len(each) * table.rows * table.classes
    if kernel := each.get("adaptive-kernel"):
        # A small table's kernel is fitted again on each inner fold.
        seconds += 3 * kernel.seconds * (table.rows <= 2000)
        # Its encoded rows stay in memory while the others are fitted.
        size += 4 * table.rows * (table.width + (SIGMOIDS - 1) * table.columns)
    return Cost(seconds, size)


def _boosting_library(table: Shape) -> float:
    return table.outputs * (0.04 + 1e-6 * table.rows * (table.columns + 5))


# Both tables go by the class's name, so that no library has to be imported.
_OURS: dict[str, Callable[[Any, Shape], Cost]] = {
    "_PolynomialRidge": _polynomial,
    "BaggedPolynomialClassifier": _bagged_polynomial,
    "ReciprocalSigmoidClassifierCV": _tuned_polynomial,
    "ReciprocalSigmoidKernelClassifier": _polynomial_kernel,
    "LogisticGLMClassifier": _glm,
    "_CountedTerms": _stretchy,
    "AdaptiveKernelClassifier": _adaptive_kernel,
    "BoostedTreesClassifier": _boosted_trees,
    "NeuralNetClassifier": _neural_net,
    "BlendClassifier": _blend,
}
_SECONDS_OF_OTHERS: dict[str, Callable[[Shape], float]] = {
    "DummyClassifier": lambda t: 0.0,
    "LogisticRegression": lambda t: 0.005 + 1.2e-7 * t.rows * t.width * sqrt(t.outputs),
    "KNeighborsClassifier": lambda t: t.rows**2 * (1.2e-9 + 2e-11 * t.width),
    "SVC": lambda t: t.rows**2 * (1.2e-8 + 6e-10 * t.width) / sqrt(t.outputs),
    "MLPClassifier": lambda t: 0.05 + t.rows * (5e-4 + 5e-6 * t.width),
    "RandomForestClassifier": lambda t: 0.12 + 3e-5 * t.rows * sqrt(t.columns),
    "HistGradientBoostingClassifier": lambda t: (
        t.outputs * (0.05 + 1e-3 * t.columns + 6e-7 * t.rows * t.width)
    ),
    "LGBMClassifier": _boosting_library,
    "XGBClassifier": _boosting_library,
    "CatBoostClassifier": lambda t: t.outputs**0.7 * (1 + t.columns * (0.1 + 5e-5 * t.rows)),
}
