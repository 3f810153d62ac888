"""Estimates of a fit's memory and time. ``width`` is the number of encoded columns."""

from rsclf.numerics.adaptive.additive import MOST_ENCODED, MOST_STEPS, ROWS_PER_STEP
from rsclf.numerics.adaptive.encoding import SIGMOIDS
from rsclf.numerics.adaptive.model import JUDGED_ROWS, SAMPLE_ROWS
from rsclf.numerics.adaptive.tree import leaf_layout


def widest_encoding(n_columns: int, one_hot_width: int) -> int:
    """Return the most encoded columns that a table can have: any column may be a measurement."""
    return one_hot_width + (SIGMOIDS - 1) * n_columns


def fit_bytes(n_rows: int, n_columns: int, width: int, n_classes: int) -> float:
    """Return the peak memory, erring on the high side."""
    n_leaves, leaf_rows = leaf_layout(n_rows)
    sorting, encoding = 64 * n_columns, 8 * n_columns + 12 * width
    table = n_rows * (max(sorting, encoding) + 32 * n_classes)
    one_leaf = leaf_rows * (16 * leaf_rows + 40 * width)
    coefficients = 64 * n_leaves * leaf_rows * n_classes
    blending = 200 * min(n_rows, JUDGED_ROWS) * n_classes
    blocks = 6e7 if n_rows > SAMPLE_ROWS else 1e6
    return table + one_leaf + coefficients + blending + blocks + 24 * n_classes**2


def fit_flops(n_rows: int, width: int, n_classes: int) -> float:
    """Return the number of float64 operations that would take as long as the fit."""
    m = min(n_rows, SAMPLE_ROWS)
    flops = 2e8 + 2.5 * m**3 + m**2 * (1000 + 2.5 * width * n_classes) + 1000 * n_rows * width
    if n_rows > SAMPLE_ROWS:
        n_leaves, size = leaf_layout(n_rows)
        flops += n_leaves * size**2 * (0.5 * size + width + 8 * n_classes)
        terms = min(width, MOST_ENCODED) + min(n_rows // ROWS_PER_STEP, MOST_STEPS)
        flops += terms**2 * (1.5 * n_rows + 8 * terms)
    return flops
