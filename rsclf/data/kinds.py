"""The kinds of column: numeric and nominal.

A kind holds what is known about a column apart from its rows, such as a nominal column's levels.
It holds only plain values, because a fitted model keeps the kinds of its training columns.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Numeric:
    """A column of measurements, held as float64 with NaN for a gap."""


@dataclass(frozen=True)
class Nominal:
    """A column of categories, held as a pandas categorical whose categories are ``levels``."""

    levels: tuple[str, ...] = ()


Kind = Numeric | Nominal
