"""Finding the columns that give away the target."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.intp]


def give_away(
    columns: NDArray[np.float64], classes: Integers, is_nominal: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Return whether each column alone predicts the class almost perfectly.

    That is so if a rule on the column removes 99% of the errors of always guessing the commonest
    class. A column with few values gets a class for each value, and one with many is cut at
    thresholds. ``columns`` has the shape (columns, rows), and no NaN.
    """
    sizes, n_rows = np.bincount(classes), len(classes)
    n_classes, allowed = np.count_nonzero(sizes), 0.01 * (n_rows - sizes.max())
    if n_classes < 2:
        return np.zeros(len(columns), bool)
    values = np.sort(columns)
    new_value = np.ones(values.shape, bool)
    new_value[:, 1:] = values[:, 1:] != values[:, :-1]
    # The classes in the order of each column. Ties are broken both ways, so that the order of the
    # rows cannot help.
    ranks, in_order = len(sizes) * np.cumsum(new_value, axis=1), classes[np.argsort(columns)]
    rising, falling = np.sort(ranks + in_order) - ranks, np.sort(ranks - in_order) - ranks
    changes = np.maximum(*(np.count_nonzero(np.diff(each), axis=1) for each in (rising, falling)))
    by_thresholds = ~is_nominal & (changes <= n_classes - 1 + allowed)
    by_value = n_rows - _of_commonest_class(new_value, rising) <= allowed
    return np.asarray(np.where(new_value.sum(axis=1) <= n_rows / 5, by_value, by_thresholds), bool)


def _of_commonest_class(new_value: NDArray[np.bool_], classes: Integers) -> Integers:
    """Count, for each column, the rows that are of their value's commonest class.

    Each column is sorted by value and then by class, so a value's classes come in runs.
    """
    runs = np.flatnonzero(new_value | (np.diff(classes, prepend=-1) != 0))
    first_runs = np.flatnonzero(new_value.ravel()[runs])
    longest = np.maximum.reduceat(np.diff(runs, append=classes.size), first_runs)
    return np.bincount(runs[first_runs] // classes.shape[1], longest)
