"""Another program's predictions, matched to a run's splits by repeat, fold and row."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.kinds import Kind, Nominal, Numeric
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, suggest
from rsclf.metrics import OutputKind, Values
from rsclf.predictions import Predictions
from rsclf.runs.frames import PREFIXES, split_keys
from rsclf.support.split import Rows
from rsclf.support.text import counted, listed, printable, quoted

log = logging.getLogger(__name__)

_KEYS = ["repeat", "fold", "row"]
_SAME_SPLITS = (
    "Use the splits.csv of `rsclf export`, from a run with the same data, seed and folds."
)
# For each class, so that probabilities may be rounded to three decimals.
_SUM_TOLERANCE = 1e-3
# A model whose probabilities are calibrated afterwards, as an SVM's are, may depart from them.
_USUAL_DISAGREEMENT = 0.1


def read_predictions(path: Path, label: str, dataset: Dataset) -> dict[int, Predictions]:
    """Return the predictions in a file for each split, by the split's position."""
    classes = [str(name) for name in dataset.classes]
    table = _rows_of(_read(path), label)
    answer, titles = _score_columns(table, classes)
    kinds: dict[str, Kind] = dict.fromkeys([*_KEYS, *titles.values()], Numeric())
    kinds["predicted"], reader = Nominal(tuple(classes)), NumberReader(table, None)
    columns = {name: kind.read(table.frame[name], reader) for name, kind in kinds.items()}
    frame = pd.DataFrame(columns, table.frame.index).astype({"predicted": "str"})
    order = _order(frame[_KEYS], table, dataset)
    _check_truth(table, frame["row"], reader, dataset)
    predicted = _classes(frame["predicted"], classes, table)[order]
    ends = np.cumsum([len(split.test) for split in dataset.splits])[:-1]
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
    """Return a method's rows, without empty lines. An exported file holds several methods."""
    frame = table.frame[table.frame[_KEYS].apply(as_text).ne("").any(axis=1)]
    methods = as_text(frame["method"]) if "method" in frame else pd.Series()
    names = [name for name in methods.unique() if name]
    if len(names) > 1 and label not in names:
        raise InputError(
            f"{table.source} holds several methods, and none is called {quoted(label)}: "
            f"{listed(map(quoted, names))}.\nKeep the rows of one, or label this method as it is "
            "called there."
        )
    if len(names) > 1:
        frame = frame[methods == label]
    elif names and names != [label]:
        log.warning(
            "%s holds the predictions of %s, and they are shown as those of %s.",
            *(table.source, quoted(names[0]), quoted(label)),
        )
    return replace(table, frame=frame)


def _check_truth(table: RawTable, rows: pd.Series, reader: NumberReader, dataset: Dataset) -> None:
    """Refuse a file whose column ``true`` shows that it was made for other rows."""
    if "true" not in table.frame:
        return
    classes = dataset.classes.astype(str)
    stated = pd.Series(Nominal(tuple(classes.tolist())).read(table.frame["true"], reader))
    stated = stated.astype("str").set_axis(rows.index)
    actual = classes[dataset.codes[rows.astype(np.int64)]]
    if (wrong := stated.isin(classes) & (stated != actual)).any():
        at = int(wrong.argmax())
        raise InputError(
            f"{table.place(rows.index[at])}: true holds {quoted(stated.iloc[at])}, but row "
            f"{rows.iloc[at]:.0f} of the data is {quoted(actual[at])}. The two differ in "
            f"{counted(int(wrong.sum()), 'line')}.\nThe file was probably made for other data, or "
            "for its rows in another order. Use the data.csv of `rsclf export`."
        )


def contradictions(given: Mapping[int, Predictions]) -> list[str]:
    """Return a warning if a file's scores often favour another class than the one it predicts.

    With two classes a threshold of the model's own can explain that, and then there is none.
    """
    folds = [(one.classes, one.scores) for one in given.values() if one.scores is not None]
    n_rows, n_against, by_threshold = 0, 0, []
    for classes, scores in folds:
        scores = np.vstack([-scores, scores]) if len(scores) == 1 else scores
        n_rows += len(classes)
        n_against += int((scores[classes, np.arange(len(classes))] < scores.max(axis=0)).sum())
        if len(scores) == 2 and np.ptp(classes):
            by_threshold.append(scores[1, classes == 0].max() <= scores[1, classes == 1].min())
    if n_against <= _USUAL_DISAGREEMENT * n_rows or (by_threshold and all(by_threshold)):
        return []
    return [
        f"In {n_against:,} of {n_rows:,} rows, the scores favour another class than the one in "
        "predicted. If the columns of scores are swapped, ROC AUC and log loss are wrong: check "
        "their headings."
    ]


def _score_columns(table: RawTable, classes: list[str]) -> tuple[OutputKind, dict[str, str]]:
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
    return OutputKind.LABELS, {}


def _class_of(title: str, prefix: str, classes: list[str], table: RawTable) -> str:
    by_title = dict(zip(column_names(prefix + name for name in classes), classes, strict=True))
    for spelling in (title, title.lower(), title.removesuffix(".0")):
        if spelling in by_title:
            return by_title[spelling]
    raise InputError(
        f"{table.source}: the column {quoted(title)} names no class."
        f"{printable(suggest(title, by_title))}\nThe classes are {listed(map(quoted, classes))}."
    )


def _order(keys: pd.DataFrame, table: RawTable, dataset: Dataset) -> Rows:
    """Return the position in the file of each test row of each split."""
    unusable = (keys % 1 != 0) | (keys.abs() > 2**53)
    if unusable.any(axis=None):
        line = unusable.any(axis=1).idxmax()
        raise InputError(
            f"{table.place(line)}: {unusable.loc[line].idxmax()} is not a whole number.\n"
            "Give repeat, fold and row as splits.csv does."
        )
    keys = keys.astype(np.int64)
    expected = pd.DataFrame(split_keys(dataset.splits, [split.test for split in dataset.splits]))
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
    raise InputError(
        f"{table.place(line)}: {_named(keys.loc[line].tolist())} is repeated from "
        f"{table.unit} {first}.\nGive each once. Was the file appended to, or is a key column "
        "constant?"
    )


def _likely_cause(keys: pd.DataFrame, wanted: pd.MultiIndex) -> str:
    """Return a guess at why a file's keys do not fit, such as counting from 1."""
    for shift in product((0, 1, -1), repeat=len(_KEYS)):
        if pd.MultiIndex.from_frame(keys - np.array(shift)).isin(wanted).all():
            names = listed(name for name, by in zip(_KEYS, shift, strict=True) if by)
            if min(shift) < 0:
                return f"The file is shifted by one in {names}. Count each from 0."
            return f"The file seems to count {names} from 1. Subtract 1: rsclf counts from 0."
    return f"The file was probably made for other splits. {_SAME_SPLITS}"


def _classes(predicted: pd.Series, classes: list[str], table: RawTable) -> Rows:
    """Return each predicted label as its position among the classes."""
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
    frame: pd.DataFrame,
    titles: dict[str, str],
    answer: OutputKind,
    classes: list[str],
    table: RawTable,
) -> Values | None:
    """Return the scores, with a row for each class, or None if the file has none."""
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
    if answer is OutputKind.PROBABILITIES:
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
