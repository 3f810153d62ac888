"""Reading new rows, from a file or a data frame, as a model's training rows were read."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rsclf.data.files.number_reader import NumberReader, OddCellError
from rsclf.data.files.readers import read_tables
from rsclf.data.files.readers.data_file import DataFile, on_disk
from rsclf.data.files.readers.libsvm import with_indices
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable, column_names, repeated_names
from rsclf.data.options import FileOptions
from rsclf.data.schema import Schema
from rsclf.errors import InputError, suggest
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, listed, printable, quoted, shell_word

_EXAMPLES = 3
# What "nearly all rows" means for a surprise that a few rows may show by chance.
_USUAL_SHARE, _ENOUGH_ROWS = 0.9, 10
# An empty column gets a warning if training's share of gaps gives it less than this chance.
_UNLIKELY = 0.05
# With less than this chance, in enough rows, it is an error.
_ALL_BUT_IMPOSSIBLE = 1e-6
# Cells that cannot be read are gaps: one, or this share of a column, in this many spellings.
_ODD_SHARE, _ODD_SPELLINGS = 0.05, 50


def new_rows_file(path: Path, options: FileOptions, schema: Schema, names: list[str]) -> DataFile:
    """Return a file of new rows that has these columns, in Unicode or in training's encoding."""
    file = DataFile(on_disk(path), printable(path), options, True, frozenset(names))
    if schema.encoding and options.encoding is None and not _is_unicode(file):
        return replace(file, options=options.model_copy(update={"encoding": schema.encoding}))
    return file


def _is_unicode(file: DataFile) -> bool:
    try:
        # UTF-16 that is taken for UTF-8 is full of zero bytes.
        has_zeros = b"\0" in file.start(1000)
        return file.encoding != "cp1252" and not (file.encoding == "utf-8" and has_zeros)
    except Exception:  # reading it will say what is wrong with it
        return True


def named_tables(
    file: DataFile, schema: Schema, wanted: list[str], *, in_blocks: bool
) -> Iterator[RawTable]:
    """Yield a file's rows, whole or in blocks, with the ``wanted`` columns under those names."""
    options, has_rows = file.options, False
    for table in read_tables(file, in_blocks=in_blocks):
        if table.frame.empty:
            continue
        has_rows = True
        if table.first_index is not None and schema.first_index is not None:
            width = len(schema.layout) - (schema.target in schema.layout)
            yield with_indices(table, schema.first_index, width)
            continue
        if options.header and not schema.has_header and not set(wanted) <= set(table.frame):
            table = replace(table, has_header=False)  # its names are not ours, so positions count
        by_position = options.no_header or not schema.has_header
        yield _with_training_names(table, wanted, schema, by_position)
    if not has_rows:
        raise InputError(f"{file.source} has no rows of data.")


def frame_as_table(X: Any, schema: Schema) -> RawTable:
    """Return a data frame with its columns found by name, or an array with them by position."""
    frame, wanted = pd.DataFrame(X), list(schema.features)
    header = frame.columns.tolist()
    names, repeated = column_names(header), repeated_names(header)
    has_names = types.is_string_dtype(frame.columns) or set(wanted) <= set(names)
    frame = frame if names == header else frame.set_axis(names, axis=1)
    table = RawTable(
        "X", frame, "row", has_names, takes_options=False, is_frame=True, repeated=repeated
    )
    return _with_training_names(table, wanted, schema, by_position=True)


def refuse_repeated(table: RawTable, wanted: Collection[str]) -> None:
    """Raise InputError if the table has two columns with one of the wanted names."""
    for name in table.repeated:
        if name in wanted:
            raise InputError(
                f"{table.source} has more than one column named {quoted(name)}, so it is unclear "
                "which to use.\nRemove or rename the others."
            )


def _with_training_names(
    table: RawTable, wanted: list[str], schema: Schema, by_position: bool
) -> RawTable:
    """Return the table with the wanted columns under their training names, or raise InputError."""
    if by_position and not table.has_header:
        return replace(table, frame=_named_by_position(table, wanted, schema))
    header = table.frame.columns.tolist()
    names = _in_training_case(header, wanted) if table.has_header else []
    # A name that the training file repeated too was told apart by its position, and is again.
    refuse_repeated(table, [n for n in wanted if table.repeated.get(n) not in schema.roles])
    present = set(names)
    if absent := [name for name in wanted if name not in present]:
        others = present.difference(wanted)
        fix = "Add or rename it" if names else "Add a header, or pass --no-header"
        raise InputError(
            f"{table.source} has no column {listed(map(quoted, absent))}, which the model was "
            f"trained on.{printable(suggest(absent[0], others))}\n{fix}."
        )
    return table if names == header else replace(table, frame=table.frame.set_axis(names, axis=1))


def _in_training_case(names: list[str], wanted: list[str]) -> list[str]:
    """Return the names with "AGE" renamed to a wanted "age", unless the table has both."""
    absent = {name.casefold(): name for name in set(wanted).difference(names)}
    uses = Counter(name.casefold() for name in {*names, *wanted})
    extras = [name for name in set(names).difference(wanted) if uses[name.casefold()] == 2]
    renamed = {name: absent.get(name.casefold(), name) for name in extras}
    return [renamed.get(name, name) for name in names]


def _named_by_position(table: RawTable, wanted: list[str], schema: Schema) -> pd.DataFrame:
    """Name the columns as the training file's, with or without its target, or as its features."""
    unlabelled = [name for name in schema.layout if name != schema.target]
    layouts = {len(names): names for names in (wanted, unlabelled, list(schema.layout))}
    frame = table.frame
    if frame.shape[1] - 1 in layouts and frame.shape[1] not in layouts:
        ends_with_separator = not any(SpeltColumn(frame.iloc[:, -1]).spellings)
        frame = frame.iloc[:, :-1] if ends_with_separator else frame
    if frame.shape[1] not in layouts:
        raise InputError(
            f"{table.source} has {counted(frame.shape[1], 'column')} and no names for them, but "
            f"the model was trained on {counted(len(wanted), 'feature')}.\n"
            f"Give these in order, or name them in a header: {listed(map(quoted, wanted))}."
        )
    return frame.set_axis(layouts[frame.shape[1]], axis=1)


@dataclass
class _Tally:
    """How many of a column's rows showed one surprise, and the first few of their values."""

    only_if_usual: bool
    fix: str
    n_rows: int = 0
    examples: list[str] = field(default_factory=list)


class RowReader:
    """Types new rows, block after block, and keeps count of what is surprising in them."""

    def __init__(self, schema: Schema, options: FileOptions | None = None) -> None:
        self._kinds, self._n_rows = schema.features, 0
        decimal = options.decimal if options else None
        no_table = RawTable("", pd.DataFrame())
        self._numbers = NumberReader(no_table, decimal, schema.decimal, schema.sep)
        self._filled, self._n_odd = Counter[str](), Counter[str]()
        self._first_odd: dict[str, str] = {}
        self._tallies: dict[str, dict[str, _Tally]] = {name: {} for name in schema.features}
        self._n_empty_rows, self._first_empty_row = 0, ""

    @property
    def source(self) -> str:
        return self._numbers.table.source

    def typed(self, table: RawTable) -> pd.DataFrame:
        """Return the training columns of a table, each as its kind holds it."""
        self._numbers.table, columns = table, {}
        self._n_rows += len(table.frame)
        has_a_value = np.zeros(len(table.frame), bool)
        for name in self._kinds:
            columns[name] = self._read(table.frame[name])
            self._count_surprises(name, columns[name])
            is_filled = pd.notna(columns[name])
            self._filled[name] += int(is_filled.sum())
            has_a_value |= is_filled
        if columns and not has_a_value.all():
            empty = table.frame.index[~has_a_value].tolist()
            self._n_empty_rows += len(empty)
            self._first_empty_row = self._first_empty_row or f"{table.unit} {printable(empty[0])}"
        return pd.DataFrame(columns, pd.RangeIndex(len(table.frame)), copy=False)

    def _read(self, column: pd.Series) -> Any:
        """Return a column's values. A few cells that cannot be read become gaps."""
        name, errors = column.name, list[OddCellError]()
        while True:
            try:
                return self._kinds[name].read(column, self._numbers)
            except OddCellError as error:
                errors.append(error)
                self._n_odd[name] += int(error.rows.sum())
                most = max(_ODD_SHARE * self._n_rows, 1 if self._n_rows > 2 else 0)
                if self._n_odd[name] > most or len(errors) > _ODD_SPELLINGS:
                    raise errors[0] from None
                cause = str(error).partition("\n")[0].removeprefix(f"{self.source}, ")
                self._first_odd.setdefault(name, cause)
                column = column.mask(error.rows)

    def _count_surprises(self, name: str, values: Any) -> None:
        unit = self._numbers.units.get(name, "")
        for rows, description, only_if_usual, fix in self._kinds[name].surprises(values, unit):
            tally = self._tallies[name].setdefault(description, _Tally(only_if_usual, fix))
            tally.n_rows += int(rows.sum())
            if rows.any() and len(tally.examples) <= _EXAMPLES:
                firsts = list(pd.unique(values[rows])[: _EXAMPLES + 1])
                shown = map(self._kinds[name].spell, firsts)
                tally.examples = list(dict.fromkeys([*tally.examples, *shown]))

    def refuse_unlike_columns(self) -> None:
        """Raise InputError if a whole column of the rows so far is empty, or in another unit."""
        if self._n_rows < _ENOUGH_ROWS:
            return
        for name in self._empty_columns(_ALL_BUT_IMPOSSIBLE):
            raise InputError(
                f"{self.source}: column {quoted(name)} is empty in every row, unlike in training."
                f"\nFill it in. For a model that does without it, compare again with --drop "
                f"{shell_word(name)}."
            )
        for name, tallies in self._tallies.items():
            for description, tally in tallies.items():
                if tally.fix and self._is_usual(name, tally):
                    raise InputError(
                        f"{self.source}: column {quoted(name)} {description}. It has "
                        f"{listed(tally.examples[:_EXAMPLES])}.\n{tally.fix}"
                    )

    def _is_usual(self, name: str, tally: _Tally) -> bool:
        return tally.n_rows >= max(_ENOUGH_ROWS, _USUAL_SHARE * self._filled[name])

    def notices(self) -> list[Notice]:
        """Return the notes and warnings about all the rows so far."""
        # Each block repeats a notice about a column, with its own example.
        about_columns = {
            (each.kind, each.subject): each for each in reversed(self._numbers.notices)
        }
        found = [*self._numbers.table.notices, *reversed(about_columns.values())]
        for name, cause in self._first_odd.items():
            text = f"Read {counted(self._n_odd[name], 'cell')} as missing. The first is at {cause}"
            found.append(Notice(NoticeKind.DOUBTFUL_READING, text, name))
        if self._n_empty_rows:
            rows = f"{counted(self._n_empty_rows, 'row')} (first at {self._first_empty_row})"
            found.append(
                Notice(NoticeKind.DOUBTFUL_READING, f"Every feature is missing in {rows}.")
            )
        if self._n_empty_rows < self._n_rows and (
            empty := list(map(quoted, self._empty_columns(_UNLIKELY)))
        ):
            subject = f"Column {empty[0]} is" if len(empty) == 1 else f"Columns {listed(empty)} are"
            text = f"{subject} empty in every row, unlike in training, so the answers may be poor."
            found.append(Notice(NoticeKind.DOUBTFUL_READING, text))
        return [*found, *filter(None, map(self._first_surprise, self._kinds))]

    def _empty_columns(self, least_chance: float) -> Iterator[str]:
        for name, kind in self._kinds.items():
            chance = 1.0 if kind.gap_share is None else kind.gap_share**self._n_rows
            if not self._filled[name] and chance < least_chance:
                yield name

    def _first_surprise(self, name: str) -> Notice | None:
        for description, tally in self._tallies[name].items():
            if self._is_usual(name, tally) if tally.only_if_usual else tally.n_rows:
                examples = tally.examples[:_EXAMPLES] + ["others"] * (
                    len(tally.examples) > _EXAMPLES
                )
                text = (
                    f"In {tally.n_rows:,} of {counted(self._n_rows, 'row')}, column {quoted(name)} "
                    f"{description}: {listed(examples)}."
                )
                return Notice(NoticeKind.DOUBTFUL_READING, text, name)
        return None
