"""What might tie a table's rows together: copies, columns that name a group, and dates."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import times_in
from rsclf.data.files.dates import DAY
from rsclf.data.files.numbers import MISSING
from rsclf.data.files.spellings import as_text
from rsclf.data.kinds import Date
from rsclf.errors import InputError
from rsclf.support.folds import by_first_appearance
from rsclf.support.split import Rows

# Copies are a candidate if this share of the rows repeat another, and this many times as many as
# would by chance. A pattern that has over this share and these rows is just a common case.
_SHARE_OF_COPIES, _TIMES_CHANCE, _ROWS_OF_A_COMMON_CASE = 0.02, 10, 10
# A column may name groups if this many values recur, and none has over this share of the rows.
_FEWEST_GROUPS, _LARGEST_GROUP = 10, 0.1
# Its rows nearly always share their label if they agree this much beyond chance, from 0 to 1.
_AGREEMENT = 0.9
_ROWS_TO_SCREEN = 100_000
_PERSON = (
    "patient|subject|participant|person|individual|customer|client|user|member|speaker|writer|"
    "author|student|pupil|employee|manager|mgr|player|driver|donor|respondent|reviewer|name"
)
_OTHER_UNIT = "account|household|family|session|device|machine|animal|company|firm|group"
_ID = "id|ids|uid|uuid|guid|key|no|nr|num|number|code"
_NAMES_A_PERSON = re.compile(rf"(^| )({_PERSON}) ?({_ID}|name|#)?$")
_NAMES_A_GROUP = re.compile(rf"(^| )({_PERSON}|{_OTHER_UNIT}) ?({_ID}|name|#)?$|(^| )({_ID})$|^id ")
# The start of an id such as S01_3: without its last part, or its first part alone.
_STARTS = (r"^(.+)[-_./:# ][^-_./:# ]+$", r"^([^-_./:# ]+)[-_./:# ]")
# These dates describe a row, and do not say when it happened.
_NOT_WHEN = re.compile(r"birth|\bborn\b|\bdob\b|expir|\bends?\b|\bdue\b|\buntil\b|deadline")
_MOST_UNDATED = 0.1
# Neighbouring rows are alike if a column is this correlated with its previous row.
_DRIFT, _ROWS_TO_SEE_DRIFT = 0.8, 50


class Grouping(NamedTuple):
    """A column, or the start of its cells that ``pattern`` picks, and each row's group under it."""

    column: str
    pattern: str | None
    groups: Rows
    is_of_people: bool
    # Whether its name or its cells say that it is an id, and not only the labels of its rows.
    is_named: bool = True


def joined(first: Rows | None, second: Rows) -> Rows:
    """Return the smallest groups that keep the groups of both whole."""
    if first is None:
        return second
    size = int(first.max() + second.max()) + 2
    links = coo_array((np.ones(len(first), bool), (first, first.max() + 1 + second)), (size, size))
    return by_first_appearance(connected_components(links, directed=False)[1][first])


def copies_in(dataset: Dataset) -> Rows | None:
    """Return a group for each row and its copies, if there are more than chance would give."""
    groups = _copy_groups(dataset.row_hashes(_what_a_row_says(dataset)))
    n_copies = len(groups) - int(groups.max()) - 1
    if n_copies <= _SHARE_OF_COPIES * len(groups):
        return None
    shuffled = _copy_groups(dataset.row_hashes(_what_a_row_says(dataset), RandomState(0)))
    return groups if n_copies >= _TIMES_CHANCE * (len(groups) - shuffled.max() - 1) else None


def with_copies_together(dataset: Dataset) -> Dataset:
    """Return the data set with each row's copies in its group."""
    copies = _copy_groups(dataset.row_hashes(_what_a_row_says(dataset)))
    return replace(dataset, groups=pd.Series(joined(dataset.group_numbers, copies)))


def _what_a_row_says(dataset: Dataset) -> list[int]:
    """Return the positions of the features, apart from those in which a copy may differ."""
    ids = dataset.schema.looking_like("ids", "emails")
    kinds = enumerate(dataset.kinds.items())
    return [at for at, (name, kind) in kinds if name not in ids and not isinstance(kind, Date)]


def _copy_groups(hashes: NDArray[np.uint64]) -> Rows:
    patterns = by_first_appearance(hashes)
    most = max(_ROWS_OF_A_COMMON_CASE, _SHARE_OF_COPIES * len(patterns))
    return _with_loners(np.where(np.bincount(patterns)[patterns] > most, -1, patterns))


def _with_loners(groups: Rows) -> Rows:
    """Return the groups numbered from 0, with a group of its own for each row that has −1."""
    return by_first_appearance(np.where(groups < 0, -1 - np.arange(len(groups)), groups))


def groupings(dataset: Dataset, kept: Collection[str], known: Rows | None) -> Iterator[Grouping]:
    """Yield the ways to group the rows, the likeliest first, given the ``known`` groups."""
    schema, plain = dataset.schema, []
    for name in schema.roles:
        if name in (schema.target, schema.groups, schema.time, *kept):
            continue
        look, words = schema.looks_like.get(name), _words_of(name)
        is_of_people = look == "emails" or bool(_NAMES_A_PERSON.search(words))
        if look in ("ids", "emails") or _NAMES_A_GROUP.search(words):
            for pattern in (None, *_STARTS) if look != "emails" else (None,):
                if (groups := _recurring(_cells(dataset, name, pattern))) is not None:
                    yield Grouping(name, pattern, groups, is_of_people)
                    break
        elif look is None:
            plain.append(name)
    # Rows that are known to be alike would make every column's values share their labels.
    rows = np.arange(len(dataset.y)) if known is None else np.unique(known, return_index=True)[1]
    rows, position = rows[:_ROWS_TO_SCREEN], {name: at for at, name in enumerate(dataset.kinds)}
    for name in plain:
        cells = dataset.values[:, position[name]] if name in position else _cells(dataset, name)
        some = _recurring(cells[rows])
        is_candidate = some is not None and _share_their_label(some, dataset.codes[rows])
        if is_candidate and (groups := _recurring(cells)) is not None:
            yield Grouping(name, None, groups, is_of_people=False, is_named=False)


def _words_of(name: str) -> str:
    """Return a column's name as lower-case words, whether it is patientID or patient_id."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#", name)).lower()


def _cells(dataset: Dataset, name: str, pattern: str | None = None) -> Any:
    """Return a column's cells, or the part of each that the pattern picks, with gaps as missing."""
    text = as_text(dataset.cells(name))
    if pattern:
        if text.head(1000).str.match(pattern).mean() < 0.9:
            return np.empty(0)
        named = pattern.replace("(", "(?P<start>")  # Arrow wants a name, and is far quicker
        starts = pc.struct_field(pc.extract_regex(pa.array(text), named), "start")
        text = pd.Series(starts, dtype="str").fillna(text)
    return text.mask(text.str.lower().isin(MISSING)).array


def _recurring(cells: Any) -> Rows | None:
    """Return each row's group if many values recur and none is common, or else None."""
    groups = pd.factorize(cells)[0]
    sizes = np.bincount(groups[groups >= 0], minlength=1)
    n_repeats = int(sizes.sum()) - len(sizes)
    recur = (sizes > 1).sum() >= _FEWEST_GROUPS and n_repeats > _SHARE_OF_COPIES * len(groups)
    return _with_loners(groups) if recur and sizes.max() <= _LARGEST_GROUP * len(groups) else None


def _share_their_label(groups: Rows, codes: Rows) -> bool:
    """Return whether two rows of a group nearly always have one label."""
    sizes, pairs = np.bincount(groups), by_first_appearance(groups * (int(codes.max()) + 1) + codes)
    has_mates = sizes[groups] > 1
    agreeing = (np.bincount(pairs)[pairs] - 1)[has_mates] / (sizes[groups] - 1)[has_mates]
    chance = ((np.bincount(codes[has_mates]) / has_mates.sum()) ** 2).sum()
    return bool(chance < 1 and agreeing.mean() - chance >= _AGREEMENT * (1 - chance))


def date_columns(dataset: Dataset, kept: Collection[str] = ()) -> dict[str, NDArray[np.float64]]:
    """Return the times in each column of dates that may say when the rows happened."""
    found = {}
    for name in dataset.schema.looking_like("dates"):
        if name in kept or _NOT_WHEN.search(_words_of(name)):
            continue
        with suppress(InputError):  # Had it been a feature, reading it would have stopped the run.
            times = times_in(dataset, name)
            is_time_of_day = times.min() >= 0 and times.max() <= DAY
            if times.isna().mean() <= _MOST_UNDATED and times.nunique() > 2 and not is_time_of_day:
                found[name] = times.to_numpy(np.float64)
    return found


def looks_sorted_by_time(dataset: Dataset) -> bool:
    """Return whether some column wanders slowly down the rows, as one measured over time does.

    Sorting by class or by a column also makes neighbours alike, so those do not count.
    """
    codes = dataset.codes[:20_000]
    is_by_class = np.count_nonzero(np.diff(dataset.codes)) < len(dataset.classes)
    if len(codes) < _ROWS_TO_SEE_DRIFT or is_by_class:
        return False
    values = dataset.values[: len(codes), dataset.numeric]
    steps = np.nan_to_num(np.diff(values, axis=0))
    wanders = np.minimum((steps > 0).mean(axis=0), (steps < 0).mean(axis=0)) > 0.1
    within = values - pd.DataFrame(values).groupby(codes).transform("mean").to_numpy()
    within = np.nan_to_num(within)
    with np.errstate(all="ignore"):
        likeness = (within[1:] * within[:-1]).sum(axis=0) / (within**2).sum(axis=0)
    return bool((wanders & (likeness > _DRIFT)).any())
