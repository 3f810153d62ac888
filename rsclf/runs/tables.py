"""The CSV files of a run folder. Any name is read back exactly as it was written."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from rsclf import metrics
from rsclf.errors import InputError

RESTORE = "Restore the file, or run `rsclf bench` again."
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


class Fields(str):
    """Several fields that are already joined, and need no quotes."""


def _field(value: str | int) -> str:
    return _quote(value) if type(value) is str else str(value)


@lru_cache(maxsize=4096)
def _quote(text: str) -> str:
    # The csv module leaves a lone carriage return unquoted when lines end in "\n".
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


@dataclass(frozen=True, eq=False)
class StoredTable:
    """The name and the columns of one CSV file.

    A column holds text (``str``), counts (``int``), or scores (``float``) that may be empty.
    """

    file_name: str
    columns: dict[str, type]
    # Further columns of scores. A file from another release may have more of them, or fewer.
    scores: tuple[str, ...] = ()

    def render(self, rows: Iterable[Sequence[str | int]]) -> str:
        """Return the text of the file that holds these rows."""
        header = [*self.columns, *self.scores]
        return "".join(",".join(map(_field, row)) + "\n" for row in [header, *rows])

    def read(self, folder: Path) -> pd.DataFrame:
        """Return the folder's file as a data frame. If it is damaged, the error gives the line."""
        path = folder / self.file_name
        try:
            reader = csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
            rows = {reader.line_num: row for row in reader if row}  # noqa: B035 it advances
        except FileNotFoundError:
            raise InputError(f"{path} is missing.\n{RESTORE}") from None
        except (UnicodeDecodeError, csv.Error) as error:
            raise InputError(f"{path} is damaged: {error}.\n{RESTORE}") from None
        header = rows.pop(min(rows, default=0), [])
        further = header[len(self.columns) :] if self.scores else []
        columns = self.columns | dict.fromkeys(further, float)
        if header != list(columns):
            raise InputError(
                f"{path}, line 1: the header should be {','.join(columns)}.\n{RESTORE}"
            )
        for line, row in rows.items():
            if len(row) != len(header):
                raise InputError(
                    f"{path}, line {line}: {len(row)} fields, where the header has "
                    f"{len(header)}.\n{RESTORE}"
                )
        text = pd.DataFrame(rows.values(), list(rows), header, dtype=object)
        typed = {name: _typed(text[name], kind, path) for name, kind in columns.items()}
        return pd.DataFrame(typed).reset_index(drop=True)


def _typed(text: pd.Series, kind: type, path: Path) -> pd.Series:
    if kind is str:
        return text.astype("str")
    values = pd.to_numeric(text, errors="coerce")
    if kind is int:
        expected, good = "a whole count", (values % 1 == 0) & values.between(0, 2**62)
    else:
        expected, good = "a score", np.isfinite(values) | (text == "")
    if not good.all():
        line = good.idxmin()
        raise InputError(
            f'{path}, line {line}: column "{text.name}" holds "{text[line]}", which is not '
            f"{expected}.\n{RESTORE}"
        )
    return values.astype(np.int64 if kind is int else np.float64)


_RESULT: dict[str, type] = {"dataset": str, "method": str}
_SPREAD: dict[str, type] = {"metric": str, "min": float, "mean": float, "max": float, "std": float}

FOLDS = StoredTable(
    "folds.csv", _RESULT | {"repeat": int, "fold": int, "correct": int, "total": int, "params": str}
)
SUMMARY = StoredTable("summary.csv", _RESULT | _SPREAD | {"status": str, "flags": str})
CONFUSION = StoredTable(
    "confusion.csv", _RESULT | {"repeat": int, "true": str, "predicted": str, "count": int}
)
METRICS = StoredTable("metrics.csv", _RESULT | _SPREAD)
FOLD_METRICS = StoredTable(
    "fold_metrics.csv",
    _RESULT | {"repeat": int, "fold": int},
    tuple(metric.name for metric in metrics.metrics_with(costs=None)),
)
ALL = (FOLDS, SUMMARY, CONFUSION, METRICS, FOLD_METRICS)
