"""A labelled table, with its raw values and where it came from."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState
from numpy.typing import NDArray

from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Date, Kind, Nominal, Text, kinds_of
from rsclf.data.privacy import are_shareable
from rsclf.data.schema import Schema
from rsclf.decisions import CostMatrix
from rsclf.metrics import rarer_of_two
from rsclf.notices import Notice
from rsclf.numerics.arrays import Array
from rsclf.support.folds import Moments, by_first_appearance
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.split import Rows, Split

_YES = {"yes", "y", "true", "t", "1", "positive", "pos", "+", "+ve"}
_NO = {"no", "n", "false", "f", "0", "-1", "negative", "neg", "-", "-ve"}
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NO_SCHEMA = Schema({})


def _no_table() -> RawTable:
    return RawTable("", pd.DataFrame())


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
    time
        For each row, the number that orders it in time. A date is its seconds since 1970.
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
    time: pd.Series | None = field(default=None, repr=False, kw_only=True)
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
    notices: tuple[Notice, ...] = field(default=(), repr=False, kw_only=True)
    # Set by loading: every column's role and kind, and the labelled rows as they were read. Get a
    # column of the table with ``cells``.
    schema: Schema = field(default=_NO_SCHEMA, repr=False, kw_only=True)
    table: RawTable = field(default_factory=_no_table, repr=False, kw_only=True)

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading chose or did, such as which column is the target."""
        return tuple(notice.in_full for notice in self.notices if not notice.is_warning)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may make a comparison mislead."""
        return tuple(notice.in_full for notice in self.notices if notice.is_warning)

    def with_notices(self, notices: Iterable[Notice]) -> "Dataset":
        """Return a copy that has these notices in place of its own, with the warnings last."""
        unique = sorted(dict.fromkeys(notices), key=lambda notice: notice.is_warning)
        return replace(self, notices=tuple(unique))

    def cells(self, name: str) -> pd.Series:
        """Return any column of the schema as it was read, whatever its role."""
        if name not in self.table.frame:
            return self.X[name]
        return self.table.column(name).reset_index(drop=True)

    def table_of(self, names: Iterable[str]) -> RawTable:
        """Return a table of these columns as they were read, with each row's place in the file."""
        table, wanted = self.table, list(dict.fromkeys(names))
        kept = {name: table.column(name).array for name in wanted if name in table.frame}
        numbers = self.X[[name for name in wanted if name not in kept]]
        frame = pd.concat([numbers, pd.DataFrame(kept, numbers.index, copy=False)], axis=1)
        return replace(table, frame=frame[wanted].set_axis(table.frame.index), notices=[])

    @property
    def nominal(self) -> list[str]:
        """The names of the nominal columns."""
        return [
            name for name, dtype in self.X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)
        ]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each column, by its name."""
        return kinds_of(self.X, self.schema.kinds)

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
        """Return the position of the class with this name or, failing that, of the usual one.

        Of yes and no, or 1 and 0, that is the first. Of two other classes, it is the rarer.
        """
        names = list(map(str, self.classes))
        folded = [name.casefold() for name in names]
        if positive in names:
            return names.index(positive)
        if positive is not None and folded.count(positive.casefold()) == 1:
            return folded.index(positive.casefold())
        # The numbers of the paper's classes are only codes.
        says_yes = [name in _YES for name in folded]
        if len(names) == 2 and any(says_yes) and _NO.intersection(folded) and not self.paper:
            return says_yes.index(True)
        return rarer_of_two(np.bincount(self.codes).tolist())

    def row_hashes(
        self, columns: Iterable[int], shuffle: RandomState | None = None
    ) -> NDArray[np.uint64]:
        """Return a hash of each row's values in these columns, which may each be shuffled first."""
        hashes = np.zeros(len(self.y), np.uint64)
        for at in columns:
            column = self.values[:, at] + 0.0  # -0 is 0
            cells = pd.util.hash_array(np.where(np.isnan(column), np.inf, column))
            hashes = hashes * _ODD + (cells if shuffle is None else shuffle.permutation(cells))
        return hashes

    def moments_by(self, times: Array) -> Moments:
        """Return the rows that have a time, oldest first. The order of the file plays no part."""
        ties = self.row_hashes(range(self.X.shape[1])) + self.codes
        rows = np.lexsort((ties, times))[: np.count_nonzero(~np.isnan(times))]
        return Moments(rows, times[rows])

    def rows_to_fit(self) -> Rows:
        """Return all the rows: oldest first if they have times, after any that lack one."""
        if self.time is None:
            return np.arange(len(self.y))
        return self.moments_by(self.time.fillna(-np.inf).to_numpy(np.float64)).rows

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
        return replace(self, X=X, y=y, groups=groups, table=_no_table())

    def take(self, rows: Rows) -> "Dataset":
        """Return the data set of these rows alone, without splits."""

        def part(values: Any) -> Any:
            return None if values is None else values.take(rows).reset_index(drop=True)

        cells = self.table.frame
        return replace(
            self,
            X=part(self.X),
            y=part(self.y),
            groups=part(self.groups),
            raw=part(self.raw),
            time=part(self.time),
            table=replace(self.table, frame=cells.take(rows)) if len(cells) else self.table,
            splits=(),
        )

    def with_features(self, X: pd.DataFrame) -> "Dataset":
        """Return the data set with these float and categorical columns in place of its own."""
        return replace(self, X=X, schema=_NO_SCHEMA)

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
        if self.time is not None:
            digest.update((self.time.fillna(np.inf).to_numpy("<f8") + 0.0).tobytes())
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        # The cached arrays would double what is sent to a worker.
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def with_private_levels_hidden(self) -> "Dataset":
        """Return the data set with an alias for each level that could point to one person."""
        X, kinds = self.X.copy(deep=False), dict(self.schema.kinds)
        for name, kind in self.kinds.items():
            if isinstance(kind, Nominal) and not isinstance(kind, Text):
                codes = X[name].array.codes
                kinds[name] = hidden = kind.hiding(
                    ~are_shareable(name, kind.levels, codes, self.group_numbers)
                )
                X[name] = X[name].cat.rename_categories(list(hidden.levels))
        return replace(self, X=X, schema=replace(self.schema, kinds=kinds))

    def schema_for_a_model(self, *, text_is_a_category: bool = False) -> Schema:
        """Return what a model that is trained on these rows keeps, in order to read new ones.

        A model should not carry its training texts to its users. It keeps them only if it takes
        each text for a category, because new rows then need the same codes.
        """
        kinds = {name: kind.trained_on(self.X[name]) for name, kind in self.kinds.items()}
        if not text_is_a_category:
            kinds |= {n: replace(k, levels=()) for n, k in kinds.items() if isinstance(k, Text)}
        return replace(self.schema, kinds=kinds)
