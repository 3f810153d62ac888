"""A labelled table, with its raw values and where it came from."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.kinds import Date, Kind, Nominal, Text, kinds_of
from rsclf.decisions import CostMatrix
from rsclf.metrics import usual_positive
from rsclf.notices import Notice, NoticeKind, note_texts, warning_texts
from rsclf.numerics.arrays import Array
from rsclf.support.folds import by_first_appearance
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.split import Rows, Split


@dataclass(frozen=True)
class Reading:
    """How a data set was read, so that new rows can be read in the same way."""

    # All the columns of its file, in order. For data that is not a file, just its features.
    columns: tuple[str, ...]
    target: str
    has_header: bool = True
    sep: str | None = None
    decimal: str | None = None
    # LIBSVM's index of the first column.
    first_index: int | None = None
    path: str | None = None
    # The file options that the user gave.
    options: dict[str, Any] = field(default_factory=dict)
    # The kind of each feature.
    kinds: dict[str, Kind] = field(default_factory=dict)
    # How the file spells the labels "true" and "false".
    label_spellings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A classification problem. Coding and scaling belong to the method, not to the data.

    Attributes
    ----------
    X
        Numeric columns are float64, with NaN for a missing cell. Nominal columns are
        categoricals of strings; the paper's code for a level is its position, from 1.
    y
        The labels: int64 when they are all whole numbers, otherwise strings. None is missing.
    groups
        For each row, the group that grouped folds keep together.
    splits
        As loaded, the data set's own splits, which win over a config's. In a run, the splits
        that every method is tested on.

    Examples
    --------
    >>> import rsclf
    >>> from sklearn.datasets import make_classification
    >>> mine = rsclf.Dataset("mine", *make_classification(60, 4, random_state=0))
    >>> run = rsclf.run_benchmark(datasets=[mine], methods="glm", repeats=1, format="csv")
    >>> run.summary[["dataset", "status"]].values.tolist()
    [['mine', 'ok']]
    """

    name: str
    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    groups: pd.Series | None = field(default=None, repr=False, kw_only=True)
    splits: Sequence[Split] = field(default=(), repr=False, kw_only=True)
    # Set for a run: whether inner folds must keep the order of time, the position of the positive
    # class, and what each outcome costs.
    in_time_order: bool = field(default=False, repr=False, kw_only=True)
    positive: int | None = field(default=None, repr=False, kw_only=True)
    costs: CostMatrix | None = field(default=None, repr=False, kw_only=True)
    # Set for a run: each label as its owner would write it and, if a method has
    # ``preprocessing: raw``, the features as pandas reads them.
    own_labels: dict[Any, Any] = field(default_factory=dict, repr=False, kw_only=True)
    raw: pd.DataFrame | None = field(default=None, repr=False, kw_only=True)
    paper: PaperSettings | None = field(default=None, repr=False, kw_only=True)
    source: str = field(default="", kw_only=True)
    credit: str = field(default="", repr=False, kw_only=True)
    licence: str = field(default="", repr=False, kw_only=True)
    unlike_paper: str = field(default="", repr=False, kw_only=True)
    caveats: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    # What reading chose or did (the target, dropped rows), and what may mislead a comparison.
    notes: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    warnings: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    # Set by rsclf: how it was read, the columns that were left out as dates, and, if it was built
    # in memory, the X and y as they were given.
    reading: Reading | None = field(default=None, repr=False, kw_only=True)
    dates: pd.DataFrame | None = field(default=None, repr=False, kw_only=True)
    given: tuple[pd.DataFrame | None, pd.Series] | None = field(
        default=None, repr=False, kw_only=True
    )
    # Set by rsclf: the rows that --sample kept, by position, and the id columns that were left out.
    sampled_rows: Rows | None = field(default=None, repr=False, kw_only=True)
    ids_left_out: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    # The kind and the subject of each note and warning that rsclf itself gave.
    _notices: tuple[Notice, ...] = field(default=(), repr=False, kw_only=True)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The notes and then the warnings, each with its kind and subject."""
        known = {notice.text: notice for notice in self._notices}
        return (
            *(known.get(text, Notice(NoticeKind.NOTE, text)) for text in self.notes),
            *(known.get(text, Notice(NoticeKind.WARNING, text)) for text in self.warnings),
        )

    def with_notices(self, notices: Iterable[Notice]) -> "Dataset":
        """Return a copy that has these notices in place of its own."""
        unique = tuple(dict.fromkeys(notices))
        notes, warnings = note_texts(unique), warning_texts(unique)
        return replace(self, notes=notes, warnings=warnings, _notices=unique)

    @property
    def nominal(self) -> list[str]:
        """The names of the nominal columns."""
        return [
            name for name, dtype in self.X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)
        ]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each column, by its name."""
        return kinds_of(self.X, self.reading.kinds if self.reading else {})

    @cached_property
    def text_and_dates(self) -> dict[str, Text | Date]:
        """The kind of each column of text or dates, by its name."""
        return {name: kind for name, kind in self.kinds.items() if isinstance(kind, Text | Date)}

    @property
    def texts(self) -> list[Text]:
        """The kinds of the text columns."""
        return [kind for kind in self.text_and_dates.values() if isinstance(kind, Text)]

    @cached_property
    def levels(self) -> dict[int, tuple[str, ...]]:
        """The levels of each nominal column, by the column's position."""
        kinds = enumerate(self.kinds.values())
        return {at: kind.levels for at, kind in kinds if isinstance(kind, Nominal)}

    @property
    def numeric(self) -> list[int]:
        """The positions of the numeric columns."""
        return [at for at in range(self.X.shape[1]) if at not in self.levels]

    @cached_property
    def values(self) -> Array:
        """The features as rows × columns. A level is its position, and a gap is NaN."""
        if not self.levels:
            return np.ascontiguousarray(self.X.to_numpy(np.float64))
        values = np.empty(self.X.shape)
        for at, (_, column) in enumerate(self.X.items()):
            is_nominal = at in self.levels
            values[:, at] = (
                np.where(column.isna(), np.nan, column.cat.codes) if is_nominal else column
            )
        return values

    @cached_property
    def is_numbers(self) -> bool:
        """Whether there is no nominal column and no missing cell."""
        return not self.levels and not np.isnan(self.values.min())

    @cached_property
    def _labels(self) -> pd.Categorical:
        return pd.Categorical(self.y)

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The labels, sorted."""
        return np.asarray(self._labels.categories.to_numpy())

    @cached_property
    def codes(self) -> Rows:
        """Each row's position among the classes."""
        return np.asarray(self._labels.codes, np.min_scalar_type(len(self.classes)))

    @cached_property
    def group_numbers(self) -> Rows | None:
        """Each row's group, numbered from 0 by first appearance."""
        if self.groups is None:
            return None
        is_packed = isinstance(self.groups.dtype, pd.CategoricalDtype)
        return (
            np.asarray(self.groups.cat.codes, int)
            if is_packed
            else by_first_appearance(self.groups)
        )

    def position_of(self, positive: str | None) -> int | None:
        """Return the position of the class with this name or, failing that, of the usual one."""
        # Files spell true in many ways, and its class is always "true".
        named = pd.Index(map(str, self.classes)).get_indexer([positive, str(positive).lower()])
        found = [int(at) for at in named if at >= 0 and positive is not None]
        return found[0] if found else usual_positive(np.bincount(self.codes).tolist())

    def packed(self) -> "Dataset":
        """Return the data set in the form that methods are fitted on, which is cheap to send.

        Labels and groups become categoricals, so any part of it keeps the whole's numbering.
        """
        X, groups = self.X, self.groups
        if not self.levels:
            # One array then serves as both X and values, and workers share it through a file.
            X = pd.DataFrame(self.values, columns=X.columns, copy=False)
        if groups is not None:
            groups = groups.astype(pd.CategoricalDtype(groups.unique().tolist()))
        y = self.y.astype("category")
        return replace(self, X=X, y=y, groups=groups, given=None, dates=None)

    def take(self, rows: Rows) -> "Dataset":
        """Return the data set of these rows alone, without splits."""

        def part(values: Any) -> Any:
            return None if values is None else values.take(rows).reset_index(drop=True)

        return replace(
            self,
            X=part(self.X),
            y=part(self.y),
            groups=part(self.groups),
            raw=part(self.raw),
            dates=part(self.dates),
            given=(part(self.given[0]), part(self.given[1])) if self.given else None,
            splits=(),
        )

    def with_features(self, X: pd.DataFrame) -> "Dataset":
        """Return the data set with these float and categorical columns in place of its own."""
        return replace(self, X=X, reading=None)

    def fingerprint(self) -> str:
        """Return a hash of the data, by which a run folder recognises it later."""
        groups = self.group_numbers
        layout = [list(self.X), self.levels, self.classes.tolist(), groups is not None]
        layout += [[name, type(kind).__name__] for name, kind in self.text_and_dates.items()]
        digest = hashlib.sha256(json.dumps(layout).encode())
        for start in range(0, len(self.values), 2**14):
            block = self.values[start : start + 2**14]
            # NaN has many bit patterns, and zero has two.
            digest.update(np.where(np.isnan(block), np.inf, block + 0.0).astype("<f8").tobytes())
        for whole_numbers in [self.codes] if groups is None else [self.codes, groups]:
            digest.update(np.asarray(whole_numbers, dtype="<i8").tobytes())
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        # The cached arrays would double what is sent to a worker.
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def reading_for_a_model(self, *, text_is_a_category: bool = False) -> Reading:
        """Return what a model that is trained on these rows keeps, in order to read new ones.

        A model should not carry its training texts to its users. It keeps them only if it takes
        each text for a category, because new rows then need the same codes.
        """
        kinds = {name: kind.trained_on(self.X[name]) for name, kind in self.kinds.items()}
        if not text_is_a_category:
            kinds |= {n: replace(k, levels=()) for n, k in kinds.items() if isinstance(k, Text)}
        return replace(self.reading or Reading(tuple(kinds), ""), kinds=kinds, path=None)
