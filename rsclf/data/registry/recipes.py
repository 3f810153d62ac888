"""Preparing a registry entry's table as its recipe says."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import assemble
from rsclf.data.files.labels import labelled_rows
from rsclf.data.files.numbers import BLANK
from rsclf.data.files.readers.libsvm import aligned
from rsclf.data.files.spellings import SpeltColumn, as_text
from rsclf.data.files.table import RawTable, find_column
from rsclf.data.kinds import Nominal
from rsclf.data.registry.builtin import SEED
from rsclf.data.registry.entries import Bins, Expected, FixedSplit, Recipe, RegistryEntry
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.support.split import Split
from rsclf.support.text import listed, quoted


def stack_tables(tables: list[RawTable]) -> RawTable:
    """Return one table with the rows of several files, in order."""
    if len(tables) == 1:
        return tables[0]
    tables = aligned(tables)
    first = tables[0]
    for table in tables:
        if not table.frame.columns.equals(first.frame.columns):
            raise InputError(
                f"{table.source} has other columns than {first.source}.\n"
                "The files of one data set need the same columns, in the same order."
            )
    frames = [
        table.frame.add_suffix(f" of file {i}", axis="index") for i, table in enumerate(tables, 1)
    ]
    source = listed((table.source for table in tables), 3)
    return replace(first, source=source, frame=pd.concat(frames))


def number_columns(table: RawTable, schema: Schema) -> tuple[RawTable, Schema]:
    """Name the features x1, x2, ... and the target "class", whichever columns they were in."""
    names = {name: f"x{at}" for at, name in enumerate(schema.named("feature"), 1)}
    names[schema.target] = "class"
    groups = names.setdefault(schema.groups, "group") if schema.groups else None
    time = names.setdefault(schema.time, "time") if schema.time else None
    renamed = Schema(
        {new: schema.roles[old] for old, new in names.items()},
        {new: schema.kinds[old] for old, new in names.items() if old in schema.kinds},
        declared=frozenset(new for old, new in names.items() if old in schema.declared),
        date_formats={names.get(old, old): form for old, form in schema.date_formats.items()},
        groups=groups,
        time=time,
    )
    return replace(table, frame=table.frame[list(names)].rename(columns=names)), renamed


def prepare(name: str, entry: RegistryEntry, table: RawTable, schema: Schema) -> Dataset:
    """Return the data set that an entry's recipe and split make of its table."""
    recipe = entry.recipe
    frame = _prepare_rows(table.frame.copy(deep=False), recipe, schema, name)
    if recipe.indicators:
        features = schema.named("feature")
        codes = _from_indicators(frame[features], recipe.indicators, table.source)
        frame = pd.concat([codes, frame.drop(columns=features)], axis=1)
        roles = {name: "feature" if name in codes else schema.roles[name] for name in frame}
        schema = replace(schema, roles=roles)
    if recipe.bins:
        frame[schema.target] = _binned(as_text(frame[schema.target]), recipe.bins, table)
    if recipe.merge_classes:
        frame[schema.target] = as_text(frame[schema.target]).replace(recipe.merge_classes)
    table = replace(table, frame=frame)
    ordered = _ordered_columns(table, recipe, schema, name)
    splits = (_fixed_split(entry.split, len(frame), name),) if entry.split else ()
    kinds = schema.kinds | dict.fromkeys(ordered, Nominal())
    # An entry that lists its classes has declared them.
    declared = schema.declared.union(ordered, [schema.target] if entry.expect else [])
    schema = replace(schema, kinds=kinds, declared=declared)
    dataset = assemble(name, table, schema, entry.read.decimal, splits)
    labelled = labelled_rows(table, schema)
    for column, values in ordered.items():
        dataset.X[column] = values[labelled]
    return dataset


def _feature(wanted: str, schema: Schema, name: str) -> str:
    return find_column(schema.named("feature"), wanted, "its recipe", f"Data set {quoted(name)}")


def _prepare_rows(frame: pd.DataFrame, recipe: Recipe, schema: Schema, name: str) -> pd.DataFrame:
    """Apply the steps that come first: untyping, dropping rows and expanding wildcards."""
    if recipe.ignore_declared_types:
        frame = frame.apply(as_text)
    if recipe.drop_incomplete:
        frame = frame[~frame[schema.named("feature")].apply(as_text).isin(BLANK).any(axis=1)]
    for wanted, values in recipe.wildcards.items():
        column = _feature(wanted, schema, name)
        frame[column] = [values if cell == "*" else cell for cell in as_text(frame[column])]
        frame = frame.explode(column)
    return frame


def _ordered_columns(
    table: RawTable, recipe: Recipe, schema: Schema, name: str
) -> dict[str, pd.Categorical]:
    """Return the features whose levels the recipe puts in order."""
    orders = dict.fromkeys(schema.named("feature"), recipe.all_levels) if recipe.all_levels else {}
    orders |= {_feature(wanted, schema, name): order for wanted, order in recipe.levels.items()}
    return {each: _in_order(SpeltColumn(table.frame[each]), orders[each], table) for each in orders}


def _in_order(cells: SpeltColumn, order: str | tuple[str, ...], table: RawTable) -> pd.Categorical:
    """Return a column as a categorical whose levels have the given order."""
    present = [each for each in dict.fromkeys(cells.spellings) if each not in BLANK]
    levels = present if order == "first-seen" else list(order)
    position = {level: code for code, level in enumerate(levels)}
    if wrong := next((each for each in present if each not in position), None):
        raise InputError(
            f"{table.place(cells.first_place(wrong))}: column {quoted(cells.name)} holds "
            f"{quoted(wrong)}, which the recipe does not list.\nAdd it to the levels."
        )
    codes = np.array([position.get(each or "?", -1) for each in cells.spellings])
    return pd.Categorical.from_codes(codes[cells.codes], pd.Index(levels, dtype="str"))


def _from_indicators(indicators: pd.DataFrame, size: int, source: str) -> pd.DataFrame:
    """Turn each run of ``size`` indicators into the position of its 1, or else size + 1."""
    values = indicators.apply(pd.to_numeric, errors="coerce").to_numpy()
    if values.shape[1] % size == 0 and np.isin(values, (0, 1)).all():
        runs = values.reshape(len(values), -1, size)
        if runs.sum(axis=2).max() <= 1:
            codes = np.where(runs.any(axis=2), runs.argmax(axis=2), size) + 1
            names = [f"x{position + 1}" for position in range(codes.shape[1])]
            return pd.DataFrame(codes, index=indicators.index, columns=names)
    raise InputError(
        f"{source}: the features are not runs of {size} indicators.\nCheck the recipe."
    )


def _binned(text: pd.Series, bins: Bins, table: RawTable) -> pd.Series:
    values = pd.to_numeric(text, errors="coerce")
    if len(wrong := text[values.isna() & ~text.isin(BLANK)]):
        raise InputError(
            f"{table.place(wrong.index[0])}: the recipe cuts the target into bins, but "
            f"{quoted(wrong.iloc[0])} is not a number.\nFix the cell."
        )
    return pd.cut(values, [-np.inf, *bins.edges, np.inf], right=False, labels=bins.labels)


def _fixed_split(split: FixedSplit, n_rows: int, name: str) -> Split:
    if split.train >= n_rows:
        raise InputError(
            f"Data set {quoted(name)} has {n_rows:,} rows, so its split leaves none to test.\n"
            "Lower split.train."
        )
    rows = np.random.RandomState(SEED).permutation(n_rows) if split.drawn else np.arange(n_rows)
    return Split.of(0, 0, n_rows, np.sort(rows[: split.train]), np.sort(rows[split.train :]))


def check_expected(dataset: Dataset, expected: Expected) -> None:
    """Raise unless the data set has the rows, features and classes that its entry expects."""
    classes = {str(label): int(size) for label, size in dataset.y.value_counts(sort=False).items()}
    found = {"rows": len(dataset.y), "features": dataset.X.shape[1], "classes": classes}
    for key, value in found.items():
        if value != getattr(expected, key):
            raise InputError(
                f"Data set {quoted(dataset.name)}: the registry expects {key} to be "
                f"{getattr(expected, key)}, but {dataset.source} gives {value}.\n"
                "Check the files and the recipe, or correct expect."
            )


def content_checksum(dataset: Dataset) -> str:
    """Return a digest of the values and classes in row order. Names do not affect it."""
    digest = hashlib.sha256(repr(dataset.X.shape).encode())
    for name, column in dataset.X.items():
        values = column.cat.codes if name in dataset.nominal else column
        digest.update((values.to_numpy("float64") + 0.0).astype("<f8").tobytes())  # -0 is 0
    digest.update(pd.factorize(dataset.y)[0].astype("<i8").tobytes())
    return digest.hexdigest()
