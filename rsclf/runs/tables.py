"""The stored CSV files. They round-trip any name exactly."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from rsclf.errors import InputError

_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def _count(text: str) -> int:
    value = int(text)
    if not 0 <= value < 2**63:
        raise ValueError(text)
    return value


def _score(text: str) -> float:
    if not text:
        return float("nan")
    if not 0 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


_DTYPES: dict[object, str] = {str: "str", _count: "int64", _score: "float64"}
_EXPECTED: dict[object, str] = {_count: "a whole count", _score: "a score from 0 to 1"}
_RESTORE = "Restore the file, or run `rsclf bench` again."


@lru_cache(maxsize=4096)
def _quote(text: str) -> str:
    # The csv module leaves a lone carriage return unquoted when lines end in "\n".
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


@dataclass(frozen=True)
class StoredTable:
    file_name: str
    columns: dict[str, Callable[[str], object]]

    def render(self, rows: Iterable[Sequence[str | int]]) -> str:
        lines = [",".join(self.columns)]
        for row in rows:
            lines.append(",".join(_quote(v) if isinstance(v, str) else str(v) for v in row))
        return "\n".join(lines) + "\n"

    def read(self, folder: Path) -> pd.DataFrame:
        path = folder / self.file_name
        try:
            text = path.read_bytes().decode("utf-8-sig")
            reader = csv.reader(io.StringIO(text, newline=""))
            rows = [(reader.line_num, row) for row in reader if row]
        except FileNotFoundError:
            raise InputError(f"{path} is missing.\n{_RESTORE}") from None
        except (UnicodeDecodeError, csv.Error) as error:
            raise InputError(f"{path} is damaged: {error}.\n{_RESTORE}") from None
        if not rows or rows[0][1] != list(self.columns):
            header = ",".join(self.columns)
            raise InputError(f"{path}, line 1: the header should be {header}.\n{_RESTORE}")
        for line, row in rows:
            if len(row) != len(self.columns):
                raise InputError(
                    f"{path}, line {line}: {len(row)} fields, where the header has "
                    f"{len(self.columns)}.\n{_RESTORE}"
                )
        return pd.DataFrame({name: self._column(name, rows[1:], path) for name in self.columns})

    def _column(self, name: str, rows: list[tuple[int, list[str]]], path: Path) -> pd.Series:
        position, parse = list(self.columns).index(name), self.columns[name]
        values = []
        for line, row in rows:
            try:
                values.append(parse(row[position]))
            except ValueError:
                raise InputError(
                    f'{path}, line {line}: column "{name}" holds "{row[position]}", which is not '
                    f"{_EXPECTED[parse]}.\n{_RESTORE}"
                ) from None
        return pd.Series(values, dtype=_DTYPES[parse])


_CELL: dict[str, Callable[[str], object]] = {"dataset": str, "method": str}

FOLDS = StoredTable(
    "folds.csv",
    {**_CELL, "repeat": _count, "fold": _count, "correct": _count, "total": _count, "params": str},
)
SUMMARY = StoredTable(
    "summary.csv",
    {
        **_CELL,
        "metric": str,
        **dict.fromkeys(["min", "mean", "max", "std"], _score),
        "status": str,
        "flags": str,
    },
)
CONFUSION = StoredTable(
    "confusion.csv", {**_CELL, "repeat": _count, "true": str, "predicted": str, "count": _count}
)
