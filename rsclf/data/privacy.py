"""Which of a table's values may stand in a file that is passed on, such as a model or a report.

A level that could point to one person is *private*, and a model knows it only by a hash. A number
or a date that few rows share is rounded.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.files.dates import DAY
from rsclf.data.looks import ID_NAME
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

# A value that fewer rows hold is never shown.
FEWEST_ROWS = 5
# A level that may be one person's is shown only if it has this many rows, or this share of them.
_MANY_ROWS, _LARGE_SHARE = 100, 0.1
_SENTENCE_WORDS = 5
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_PERSONAL_NAME = re.compile(
    r"(name|patient|person|subject|participant|customer|client|user|phone|address)$", re.IGNORECASE
)
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1""")
# It sorts before any character of a real level.
_ALIAS_MARK = "\x01"


def are_shareable(
    name: str, levels: Collection[object], codes: Rows, groups: Rows | None = None
) -> NDArray[np.bool_]:
    """Return whether each level of a column may be shown. A gap's code is negative."""
    is_filled = codes >= 0
    counts = np.bincount(codes[is_filled], minlength=len(levels))
    shareable = counts >= max(FEWEST_ROWS, _LARGE_SHARE * len(codes) * bool(ID_NAME.search(name)))
    may_be_personal = np.full(len(levels), bool(_PERSONAL_NAME.search(name)))
    if groups is not None:
        n_groups = pd.Series(groups[is_filled]).groupby(codes[is_filled]).nunique()
        may_be_personal[n_groups.index[n_groups == 1]] = True
    for at, level in enumerate(map(str, levels)):
        if shareable[at]:
            shareable[at] = not _ADDRESS.search(level)
            may_be_personal[at] |= len(level.split()) >= _SENTENCE_WORDS
    is_large = counts >= min(_MANY_ROWS, _LARGE_SHARE * len(codes))
    return np.asarray(shareable & (is_large | ~may_be_personal))


def aliases_for(levels: Iterable[str], private: Collection[str]) -> dict[str, str]:
    """Return what each level is called in a model: its own text, unless it is private.

    An alias sorts where its level did, so a method gets the same matrix and learns the same model.
    """
    names, previous = {}, ""
    for rank, level in enumerate(sorted(levels)):
        previous = previous if level in private else level
        names[level] = f"{previous}{_ALIAS_MARK}{rank:09}" if level in private else level
    return names


def is_alias(level: str) -> bool:
    return _ALIAS_MARK in level


@dataclass(frozen=True)
class HashedLookup:
    """A look-up table that holds its keys only as salted hashes."""

    salt: str
    by_hash: dict[str, str]

    @classmethod
    def of(cls, table: dict[str, str]) -> "HashedLookup":
        # The salt differs from table to table, yet the same data gives the same file.
        salt = _hash("", repr(table))
        return cls(salt, {_hash(salt, key): value for key, value in table.items()})

    def get(self, key: str) -> str | None:
        return self.by_hash.get(_hash(self.salt, key))


def _hash(salt: str, text: str) -> str:
    return hashlib.blake2b((salt + text).encode(errors="replace"), digest_size=8).hexdigest()


def blurred(
    values: Array, column: Array, *, is_date: bool, rounding: Callable[[Array], Array] = np.round
) -> Array:
    """Return some of a column's values, rounded unless several of its rows share them.

    A number keeps two digits of itself or of the column's spread, whichever is finer. A date
    becomes the start of a month or, if the column spans less than half a year, of a day.
    """
    known = column[~np.isnan(column)]
    if not len(known):
        return values
    distinct, counts = np.unique(known, return_counts=True)
    is_kept = np.isin(values, distinct[counts >= FEWEST_ROWS]) | np.isnan(values) | (values == 0)
    spread = float(np.ptp(np.quantile(known, [0.01, 0.99])))
    rare, result = values[~is_kept], values.copy()
    if is_date and spread > 182 * DAY:
        months = rare.astype(np.int64).astype("datetime64[s]").astype("datetime64[M]")
        ends = months, months + np.timedelta64(1, "M")
        start, end = (one.astype("datetime64[s]").astype(float) for one in ends)
        result[~is_kept] = np.where(rounding((rare - start) / (end - start)), end, start)
    elif is_date:
        unit = DAY if spread > 3 * DAY else 3600
        result[~is_kept] = rounding(rare / unit) * unit
    else:
        size = np.minimum(abs(rare), spread or np.inf)
        digits = (1 - np.floor(np.log10(size))).clip(-300, 300)
        # Dividing by a whole power of ten gives the float that prints shortest.
        up, down = 10.0 ** digits.clip(0), 10.0 ** (-digits).clip(0)
        result[~is_kept] = rounding(rare * up / down) * down / up
    return result


def without_cells(message: str, rows: pd.DataFrame) -> str:
    """Return another library's message without the cells of these rows that it quotes."""
    quotes = {text for _, text in _QUOTED.findall(message)}
    for _, column in rows.select_dtypes(exclude="number").items() if quotes else ():
        for cell in column[column.isin(quotes)].unique():
            message = re.sub(f"(['\"]){re.escape(cell)}\\1", "a cell", message)
    return message
