"""A labelled table, with its raw values and where it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from rsclf.data.kinds import Kind, Text, kinds_of
from rsclf.notices import Notice, NoticeKind, note_texts, warning_texts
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
    fixed_splits
        The data set's own splits, which win over a config's.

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
    fixed_splits: tuple[Split, ...] | None = field(default=None, repr=False, kw_only=True)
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

    @property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each column, by its name."""
        return kinds_of(self.X, self.reading.kinds if self.reading else {})

    def reading_for_a_model(self, *, text_is_a_category: bool = False) -> Reading:
        """Return what a model that is trained on these rows keeps, in order to read new ones.

        A model should not carry its training texts to its users. It keeps them only if it takes
        each text for a category, because new rows then need the same codes.
        """
        kinds = {name: kind.trained_on(self.X[name]) for name, kind in self.kinds.items()}
        if not text_is_a_category:
            kinds |= {n: replace(k, levels=()) for n, k in kinds.items() if isinstance(k, Text)}
        return replace(self.reading or Reading(tuple(kinds), ""), kinds=kinds, path=None)
