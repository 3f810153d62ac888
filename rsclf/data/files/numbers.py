"""The ways in which people write a number and a missing value."""

import math
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

BLANK = ("", "?")
# In lower case. The second list could be real levels, so it counts only among numbers.
MISSING = (*BLANK, "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "#null!", r"\n")
MISSING_NUMBER = (*MISSING, "none", "nil", "missing", "-nan", "nat", ".", "..", "-", "--", "–", "—")
TRUTH_VALUES = {"false": 0.0, "true": 1.0}

TELLING_CELLS = 50  # enough of a column to choose how to convert it, which the rest can refute

_SPACES = " \u00a0\u202f\u2009"
_CURRENCIES = "$€£¥₹"


def _number_pattern(decimal: str, thousands: str) -> str:
    group = f"[{thousands}'’{_SPACES}]"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    digits = f"(({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+−]?[0-9]+)?"
    amount = f"([{_CURRENCIES}][{_SPACES}]?-?)?{digits}([{_SPACES}]?[%{_CURRENCIES}])?"
    return rf"[-+−–]?({amount}|(?i:inf|infinity))|\({amount}\)"


# By decimal mark. A number may have thousands marks, a currency or per cent sign, or brackets.
NUMBER = {
    ".": re.compile(_number_pattern(".", ","), re.ASCII),
    ",": re.compile(_number_pattern(",", "."), re.ASCII),
}


def is_number(cell: str) -> bool:
    """Return whether a cell is a number, with either a point or a comma as its decimal mark."""
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def fitting_marks(cells: Collection[str]) -> str:
    """Return the decimal marks under which all are numbers: "." for 1.25, and ".," for 1.250."""
    return "".join(mark for mark, form in NUMBER.items() if all(map(form.fullmatch, cells)))


def misfits(counts: Counter[str], decimal: str | None) -> Counter[str]:
    """Return the cells that are not numbers under this mark, or else under the likelier one."""
    by_mark = (
        Counter({cell: n for cell, n in counts.items() if not NUMBER[mark].fullmatch(cell)})
        for mark in decimal or NUMBER
    )
    return min(by_mark, key=Counter.total)


def plain_numbers(cells: pa.Array, decimal: str | None) -> Numbers | None:
    """Convert cells that are all bare numbers or missing. Otherwise return None.

    This is much quicker than ``written_numbers``. With no ``decimal`` mark, a cell may hold neither
    a point nor a comma.
    """
    if decimal != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    if decimal == ",":
        cells = pc.replace_substring(cells, ",", ".")
    try:
        numbers = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        missing = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_NUMBER))
        try:
            numbers = pc.cast(pc.if_else(missing, None, cells), pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.asarray(numbers.to_numpy(zero_copy_only=False), dtype=np.float64)


def written_numbers(cells: list[str], decimal: str) -> Numbers:
    """Convert cells that match ``NUMBER[decimal]`` or are missing. 12% is 12, and (12) is -12."""
    thousands = "," if decimal == "." else "."
    plain = str.maketrans("−–(" + decimal, "---.", f"{thousands}'’{_SPACES}%){_CURRENCIES}")
    bare = ("nan" if cell.lower() in MISSING_NUMBER else cell.translate(plain) for cell in cells)
    return np.array([float(cell.replace("--", "-").replace("+-", "-")) for cell in bare])


def unit_of(cell: str) -> str:
    """Return the per cent or currency sign of a number, or "" if it has none."""
    return "".join(re.findall(f"[%{_CURRENCIES}]", cell))


def value_of(code: str) -> float:
    """Return the number that a label or a level spells, as 01 and 1.0 spell 1, or else NaN."""
    return float(code) if re.fullmatch(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)", code) else math.nan


def without_point_zero(code: str) -> str:
    """Return 1 for 1.0, which is how pandas writes a whole number in a column that has a gap."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", code)
