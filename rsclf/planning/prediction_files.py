"""Another program's predictions, matched to a run's splits by repeat, fold and row."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.kinds import Kind, Nominal, Numeric
from rsclf.data.options import FileOptions
from rsclf.data.problem import Problem
from rsclf.errors import InputError, suggest
from rsclf.metrics import Answer, Values
from rsclf.runs.frames import PREFIXES, split_keys
from rsclf.runs.predictions import Predictions
from rsclf.support.split import Rows
from rsclf.support.text import counted, listed, printable, quoted

_KEYS = ["repeat", "fold", "row"]
_SAME_SPLITS = (
    "Use the splits.csv of `rsclf export`, from a run with the same data, seed and folds."
)
# For each class, so that probabilities may be rounded to three decimals.
_SUM_TOLERANCE = 1e-3


def read_predictions(path: Path, label: str, problem: Problem) -> dict[int, Predictions]:
    classes = [str(name) for name in problem.classes]
    table = _rows_of(_read(path), label)
    answer, titles = _score_columns(table, classes)
    kinds: dict[str, Kind] = dict.fromkeys([*_KEYS, *titles.values()], Numeric())
    kinds["predicted"], reader = Nominal(tuple(classes)), NumberReader(table, None)
    columns = {name: kind.read(table.frame[name], reader) for name, kind in kinds.items()}
    frame = pd.DataFrame(columns, table.frame.index).astype({"predicted": "str"})
    order = _order(frame[_KEYS], table, problem)
    predicted = _classes(frame["predicted"], classes, table)[order]
    ends = np.cumsum([len(split.test) for split in problem.splits])[:-1]
    scores = _scores(frame, titles, answer, classes, table)
    if scores is None:
        return dict(enumerate(map(Predictions, np.split(predicted, ends))))
    parts = zip(np.split(predicted, ends), np.split(scores[:, order], ends, axis=1), strict=True)
    return {at: Predictions(*part, answer) for at, part in enumerate(parts)}


def _read(path: Path) -> RawTable:
    if not path.is_file():
        raise InputError(
            f"There is no file {printable(path)}, which predictions names.\n"
            "A path in a config is relative to the config."
        )
    needed = [*_KEYS, "predicted"]
    table = read_table(DataFile(path, printable(path), FileOptions(), True, frozenset(needed)))
    if absent := [name for name in needed if name not in table.frame]:
        raise InputError(
            f"{table.source} has no column {listed(map(quoted, absent))}.\n"
            f"Predictions need the header {','.join(needed)}, and may add p:CLASS for each class."
        )
    return table


def _rows_of(table: RawTable, label: str) -> RawTable:
    """Leave out empty lines. Of a file with several methods, as an export has, take this one's."""
    frame = table.frame[table.frame[_KEYS].apply(as_text).ne("").any(axis=1)]
    methods = as_text(frame["method"]) if "method" in frame else pd.Series()
    if methods.nunique() > 1 and (methods == label).any():
        frame = frame[methods == label]
    return replace(table, frame=frame)


def _score_columns(table: RawTable, classes: list[str]) -> tuple[Answer, dict[str, str]]:
    """Return the column of each class that has one. Columns that are wholly empty do not count."""
    for answer, prefix in PREFIXES.items():
        titled = [name for name in table.frame if name.startswith(prefix)]
        if any(as_text(table.frame[name]).replace("NA", "").ne("").any() for name in titled):
            return answer, {_class_of(name, prefix, classes, table): name for name in titled}
    if mangled := [f"p.{name}" for name in classes if f"p.{name}" in table.frame]:
        raise InputError(
            f"{table.source}: the column {quoted(mangled[0])} is probably meant as "
            f"{quoted('p:' + mangled[0][2:])}.\nRename it. In R, pass check.names = FALSE."
        )
    return Answer.LABELS, {}


def _class_of(title: str, prefix: str, classes: list[str], table: RawTable) -> str:
    by_title = dict(zip(column_names(prefix + name for name in classes), classes, strict=True))
    for spelling in (title, title.lower(), title.removesuffix(".0")):
        if spelling in by_title:
            return by_title[spelling]
    raise InputError(
        f"{table.source}: the column {quoted(title)} names no class."
        f"{printable(suggest(title, by_title))}\nThe classes are {listed(map(quoted, classes))}."
    )


def _order(keys: pd.DataFrame, table: RawTable, problem: Problem) -> Rows:
    """The position in the file of each test row of each split."""
    unusable = (keys % 1 != 0) | (keys.abs() > 2**53)
    if unusable.any(axis=None):
        line = unusable.any(axis=1).idxmax()
        raise InputError(
            f"{table.place(line)}: {unusable.loc[line].idxmax()} is not a whole number.\n"
            "Give repeat, fold and row as splits.csv does."
        )
    keys = keys.astype(np.int64)
    expected = pd.DataFrame(split_keys(problem.splits, [split.test for split in problem.splits]))
    _refuse_repeats(keys, table)
    given, wanted = (pd.MultiIndex.from_frame(side) for side in (keys, expected))
    if (strangers := ~given.isin(wanted)).any():
        at = int(strangers.argmax())
        raise InputError(
            f"{table.place(keys.index[at])}: {_named(given[at])} is not a test row of this run."
            f"\n{_likely_cause(keys, wanted)}"
        )
    order = given.get_indexer(wanted)
    if (absent := order < 0).any():
        raise InputError(
            f"{table.source} lacks {counted(int(absent.sum()), 'prediction')} of {len(order):,}, "
            f"the first for {_named(wanted[int(absent.argmax())])}.\n"
            f"Every test row of every repeat needs one. {_SAME_SPLITS}"
        )
    return np.asarray(order)


def _named(key: Sequence[int]) -> str:
    return ", ".join(f"{name} {value}" for name, value in zip(_KEYS, key, strict=True))


def _refuse_repeats(keys: pd.DataFrame, table: RawTable) -> None:
    if not (repeated := keys.duplicated()).any():
        return
    line = repeated.idxmax()
    first = (keys == keys.loc[line]).all(axis=1).idxmax()
    fix = "Give each once. Was the file appended to, or is a key column constant?"
    if "method" in table.frame and (methods := as_text(table.frame["method"]).unique()).size > 1:
        fix = (
            f"The file holds several methods: {listed(map(quoted, methods))}. Keep the rows of "
            "one, or label this method as it is called there."
        )
    raise InputError(
        f"{table.place(line)}: {_named(keys.loc[line].tolist())} is repeated from "
        f"{table.unit} {first}.\n{fix}"
    )


def _likely_cause(keys: pd.DataFrame, wanted: pd.MultiIndex) -> str:
    for shift in product((0, 1, -1), repeat=len(_KEYS)):
        if pd.MultiIndex.from_frame(keys - np.array(shift)).isin(wanted).all():
            names = listed(name for name, by in zip(_KEYS, shift, strict=True) if by)
            if min(shift) < 0:
                return f"The file is shifted by one in {names}. Count each from 0."
            return f"The file seems to count {names} from 1. Subtract 1: rsclf counts from 0."
    return f"The file was probably made for other splits. {_SAME_SPLITS}"


def _classes(predicted: pd.Series, classes: list[str], table: RawTable) -> Rows:
    positions = pd.Index(classes).get_indexer(predicted)
    if positions.min() < 0:
        at = int(positions.argmin())
        value = "nothing" if pd.isna(predicted.iloc[at]) else quoted(predicted.iloc[at])
        are_numbers = pd.to_numeric(predicted, errors="coerce").notna().all()
        cause = "It may number the classes, or count them from 1. " if are_numbers else ""
        raise InputError(
            f"{table.place(predicted.index[at])}: predicted holds {value}, which is not a class.\n"
            f"{cause}Give the labels themselves: {listed(map(quoted, classes))}."
        )
    return np.asarray(positions.astype(np.min_scalar_type(len(classes))))


def _scores(
    frame: pd.DataFrame, titles: dict[str, str], answer: Answer, classes: list[str], table: RawTable
) -> Values | None:
    if not titles:
        return None
    given = frame[list(titles.values())]
    if (gaps := given.isna()).any(axis=None):
        line = gaps.any(axis=1).idxmax()
        raise InputError(
            f"{table.place(line)}: {quoted(gaps.loc[line].idxmax())} is empty, but other rows "
            "have scores.\nFill it. A class that a model never saw has the probability 0."
        )
    given = given.set_axis(list(titles), axis=1)
    if answer is Answer.PROBABILITIES:
        _check_probabilities(given, classes, table)
        return np.asarray(given.reindex(columns=classes, fill_value=0.0).to_numpy().T)
    needed = classes if len(classes) > 2 else classes[1:]
    if set(titles) != set(needed):
        raise InputError(
            f"{table.source}: decision values need exactly the columns "
            f"{listed(quoted(PREFIXES[answer] + name) for name in needed)}.\n"
            "For two classes that is one, which is positive for the second."
        )
    return np.asarray(given[needed].to_numpy().T)


def _check_probabilities(given: pd.DataFrame, classes: list[str], table: RawTable) -> None:
    sums = given.sum(axis=1)
    wrong = ((sums - 1).abs() > _SUM_TOLERANCE * len(classes)) | (given < 0).any(axis=1)
    if not wrong.any():
        return
    line = wrong.idxmax()
    if lacking := [quoted(f"p:{name}") for name in classes if name not in given]:
        cause = f"Add the column {listed(lacking)}."
    elif abs(sums[line] - 100) < 1:
        cause = "They look like percentages. Divide them by 100."
    else:
        cause = "They may be raw scores, or rounded. Give probabilities to three decimals or more."
    negative = ", and one is negative" if (given.loc[line] < 0).any() else ""
    raise InputError(
        f"{table.place(line)}: the probabilities must sum to 1. These sum to "
        f"{sums[line]:.6g}{negative}.\n{cause}"
    )
