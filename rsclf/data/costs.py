"""Reading the options that ask for a decision rule, and the costs that ``--costs`` gives."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from rsclf.data.files.numbers import NUMBER, written_numbers
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile, on_disk
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.options import FileOptions
from rsclf.decisions import Costs, Goal, PairCosts, RuleRequest, TableCosts
from rsclf.errors import InputError, suggest
from rsclf.support.paths import user_path
from rsclf.support.text import amount, listed, printable, quoted

_OUTCOMES = ("miss", "false-alarm", "hit")
_USAGE = (
    "Write miss=200,false-alarm=20, and add hit=20 if a hit costs something too. Or name a CSV "
    "file with a row for each true class and a column for each predicted one."
)
# Far above any price, and far enough below the largest float for sums of squares.
_LARGEST = 1e15


def read_rule(
    costs: str | Mapping[str, object] | None = None,
    threshold: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
) -> RuleRequest:
    """Return the request that these options make. At most one may be given."""
    options = {"costs": costs, "threshold": threshold, "precision": precision, "recall": recall}
    given = [f"--{name}" for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{listed(given)} each decide the classes in their own way.\nKeep one.")
    if precision is not None:
        return RuleRequest(goal=Goal("precision", precision))
    if recall is not None:
        return RuleRequest(goal=Goal("recall", recall))
    return RuleRequest(None if costs is None else read_costs(costs), threshold)


def read_costs(given: str | Mapping[str, object], folder: Path | None = None) -> Costs:
    """Return the costs that an option or a config key gives. A path is relative to ``folder``."""
    if isinstance(given, Mapping):
        return _from_pairs((name, str(value)) for name, value in given.items())
    path = user_path(given, folder)
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 never raises
        return _from_file(path)
    if "=" not in given:
        raise InputError(f"--costs {quoted(given)} is neither a file nor costs.\n{_USAGE}")
    return _from_pairs(pair.partition("=")[::2] for pair in given.split(",") if pair.strip())


def _from_pairs(pairs: Iterable[tuple[str, ...]]) -> PairCosts:
    found: dict[str, float] = {}
    for written, value in pairs:
        name = written.strip().lower().replace("_", "-").replace(" ", "-")
        if name[:1].isdecimal() and not value:
            raise InputError(
                f"--costs: a comma ends a cost, so {quoted(written)} stands alone.\n"
                "Write numbers without commas, as in 1000 or 1.5."
            )
        if name not in _OUTCOMES:
            hint = suggest(name, _OUTCOMES)
            raise InputError(f"--costs: there is no outcome {quoted(written)}.{hint}\n{_USAGE}")
        if name in found:
            raise InputError(f"--costs gives {name} twice.\nKeep one.")
        try:
            found[name] = float(value)
        except ValueError:
            found[name] = math.nan
        if not abs(found[name]) <= _LARGEST:
            raise InputError(
                f"--costs: {name} is {quoted(value)}, which is not a number up to {_LARGEST:g}.\n"
                "Write a plain number, as in 200 or 1.5."
            )
    for name in _OUTCOMES[:2]:
        if name not in found:
            raise InputError(f"--costs does not give {name}.\n{_USAGE}")
    costs = PairCosts(found["miss"], found["false-alarm"], found.get("hit", 0.0))
    if costs.false_alarm <= 0 or costs.miss <= costs.hit:
        raise InputError(
            f"--costs: a miss must cost more than a hit ({amount(costs.miss)} against "
            f"{amount(costs.hit)} here), and a false alarm more than 0 ({amount(costs.false_alarm)}"
            " here). Otherwise no model could help.\nWrite a loss as a positive number, and a "
            "gain as a negative one."
        )
    return costs


def _from_file(path: Path) -> TableCosts:
    # Classes may be numbers, so the header cannot be told by its looks.
    table = read_table(DataFile(on_disk(path), printable(path), FileOptions(header=True), True))
    cells = table.frame.apply(as_text)
    corner, *columns = cells.columns
    true = cells.pop(corner)
    # The corner may say "true", which is also the name of a class.
    names = {
        column: corner if table.repeated.get(corner) == column else column for column in columns
    }
    twice = [*true[true.duplicated()], *(name for name in table.repeated if name != corner)]
    if twice:
        raise InputError(
            f"{table.source} names the class {quoted(twice[0])} twice.\nGive each class one row "
            "and one column. The first column holds the names of the true classes."
        )
    mark = _decimal_mark(cells, table)
    rows = (written_numbers(row, mark).tolist() for row in cells.to_numpy().tolist())
    by_class = {
        name: dict(zip(names.values(), row, strict=True))
        for name, row in zip(true, rows, strict=True)
    }
    return TableCosts(table.source, by_class)


def _decimal_mark(cells: pd.DataFrame, table: RawTable) -> str:
    """Return the mark under which every cell is a cost, or raise an error at one that is not."""
    marks = ".,"
    for (place, column), cell in cells.stack().items():
        marks = "".join(mark for mark in marks if NUMBER[mark].fullmatch(cell))
        if not marks or not abs(written_numbers([cell], marks[0])[0]) <= _LARGEST:
            raise InputError(
                f"{table.place(place)}: column {quoted(column)} holds {quoted(cell)}, which is not "
                "a cost.\nGive every cell a number, with one decimal mark for all, and 0 where an "
                "outcome costs nothing."
            )
    marked = [cell for cell in cells.stack() if "." in cell or "," in cell]
    if len(marks) > 1 and marked and table.sep not in (",", None):
        raise InputError(
            f"{table.source}: in {quoted(marked[0])}, the mark could stand for decimals or for "
            "thousands.\nWrite thousands without a mark, and decimals with other than three digits."
        )
    return marks[0]
