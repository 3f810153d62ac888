"""A column's cells as text, with each distinct spelling held and examined only once."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rsclf.data.files.numbers import MISSING_NUMBER
from rsclf.support.text import valid_unicode


def cell_text(cell: object) -> str:
    """Return a cell as a text file would spell it, so that 1.0, 1 and "1" agree."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating) and cell.is_integer() and abs(float(cell)) < 2**63:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    return valid_unicode(cell).strip()


class SpeltColumn:
    """A column as its distinct spellings. Row ``i`` is spelt ``spellings[codes[i]]``.

    A missing cell is spelt "". ``places`` holds each row's line or row number, for messages.
    """

    def __init__(self, column: pd.Series) -> None:
        self.name, self.places = column.name, column.index
        if column.dtype == object:  # factorising would merge True with 1, and fail on a list
            column = column.map(cell_text).astype("str").mask(column.isna())
        if isinstance(column.dtype, pd.StringDtype):
            self.codes, self.spellings = _distinct_text(column)
        else:
            self.codes, self.spellings = _distinct_values(column)
        # The spellings that could not stand for a missing number, in order of appearance.
        self.filled = [each for each in self.spellings if each.lower() not in MISSING_NUMBER]

    def counts(self) -> Counter[str]:
        """Return how many rows hold each spelling in ``filled``."""
        counts = Counter[str]()
        for spelling, count in zip(self.spellings, np.bincount(self.codes).tolist(), strict=True):
            if spelling.lower() not in MISSING_NUMBER:
                counts[spelling] += count
        return counts

    def first_place(self, spelling: str) -> object:
        """Return the line or row number of the first cell with this spelling."""
        return self.places[np.argmax(self.codes == self.spellings.index(spelling))]

    def nominal(self, missing: Collection[str] = ()) -> pd.Categorical:
        """Return the column as a categorical. ``missing`` are spellings of a gap, in lower case."""
        return self.as_levels(["" if each.lower() in missing else each for each in self.spellings])

    def as_levels(self, respelt: Sequence[str]) -> pd.Categorical:
        """Return a categorical in which each spelling becomes its entry in ``respelt``.

        "" is a gap. The levels are sorted, so that the order of the rows does not matter.
        """
        if {each.lower() for each in respelt} <= {"true", "false", ""}:
            respelt = [each.lower() for each in respelt]
        levels = tuple(sorted(set(respelt) - {""}))
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([position.get(each, -1) for each in respelt], np.int64)
        return pd.Categorical.from_codes(codes[self.codes], dtype=_dtype_of(levels), validate=False)


def _distinct_text(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    encoded = (
        pa.chunked_array(column.array.__arrow_array__())
        .dictionary_encode("encode")
        .combine_chunks()
    )
    spellings = [(each or "").strip() for each in encoded.dictionary.to_pylist()]
    return encoded.indices.to_numpy(), spellings


def _distinct_values(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    codes, values = pd.factorize(column)
    spellings = [cell_text(value) for value in values]
    if (missing := codes < 0).any():
        return np.where(missing, len(spellings), codes), [*spellings, ""]
    return codes, spellings


@lru_cache(maxsize=64)  # the columns of a wide table tend to share their levels
def _dtype_of(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def as_text(column: pd.Series) -> pd.Series:
    """Return any column as text, with "" for a missing cell."""
    if column.dtype == "str":
        return column.fillna("").str.strip()
    cells = SpeltColumn(column)
    text = pd.array(cells.spellings, dtype="str").take(cells.codes)
    return pd.Series(text, index=column.index, name=column.name)
