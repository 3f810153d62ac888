"""Making a Dataset of a table by its schema, and making it again with other roles."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.dataset import Dataset
from rsclf.data.files.columns import ColumnTyper, Typed
from rsclf.data.files.labels import labelled_rows, labels_of, spellings_of_truth
from rsclf.data.files.numbers import BLANK, MISSING
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import Date, Kind, Nominal, Numeric, Text
from rsclf.data.looks import look_of_cells, looks_of_features
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.roles import Look, StoredSchema
from rsclf.support.split import Split
from rsclf.support.text import counted, listed, quoted


def assemble(
    name: str,
    table: RawTable,
    schema: Schema,
    decimal: str | None = None,
    splits: Sequence[Split] = (),
) -> Dataset:
    """Return the data set, without the rows that have no label, and with its schema complete.

    ``splits`` number the rows of the table, including those that are dropped.
    """
    limits.check_shape(table.source, *table.frame.shape)
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows of data.")
    if not (labelled := labelled_rows(table, schema)).all():
        table = _without_unlabelled(table, labelled, schema.target)
        splits = tuple(split.among(labelled) for split in splits)
    y, about_labels = labels_of(table, schema)

    typer = ColumnTyper(table, schema, decimal)
    wanted = schema.named("feature")
    X, schema = _features(typer, wanted)
    if X.empty and (dates := [name for name in wanted if isinstance(schema.kinds[name], Date)]):
        # There is nothing else to learn from.
        schema = replace(schema.with_role("feature", dates), declared=schema.declared.union(dates))
        typer = ColumnTyper(table, schema, decimal)
        X, schema = _features(typer, dates)
    _require_features(schema, table)
    marks = {*typer.marks.values(), *(table.evident_mark or "")}
    schema = replace(
        schema,
        looks_like=schema.looks_like if schema.is_stored else _looks(schema, X, table),
        has_header=table.has_header,
        sep=table.sep,
        decimal=marks.pop() if len(marks) == 1 else decimal,
        first_index=table.first_index,
        label_spellings=spellings_of_truth(table.frame[schema.target], y),
    )
    return Dataset(
        name,
        X,
        y,
        groups=groups_in(table, schema),
        time=_time(typer, schema, X),
        splits=splits,
        source=table.source,
        schema=schema,
        table=_compacted(table, schema),
    ).with_notices([*table.notices, *about_labels, *typer.notices])


def with_roles(
    dataset: Dataset,
    *,
    features: Collection[str] = (),
    ids: Collection[str] = (),
    left_out: Collection[str] = (),
    groups: str | None = None,
    group_pattern: str | None = None,
    time: str | None = None,
) -> Dataset:
    """Return the data set with some columns in other roles. Its stored schema gives it again.

    A column in ``features`` that looks like text or dates is read as that. The column of
    ``groups`` or ``time`` stops being a feature, unless ``features`` names it too.
    """
    schema = dataset.schema.with_role("id", ids).with_role("left-out", left_out)
    if groups is not None:
        schema = replace(schema, groups=groups, group_pattern=group_pattern)
        schema = schema.with_role("group", {groups} - {schema.target})
    if time is not None:
        schema = replace(schema, time=time).with_role("time", [time])
    kinds = dict(schema.kinds)
    for name in features:
        kind = {"text": Text, "dates": Date}.get(schema.looks_like.get(name, ""))
        if kind and not isinstance(kinds.get(name), kind):
            kinds[name] = kind()
    return _with_schema(dataset, replace(schema.with_role("feature", features), kinds=kinds))


def times_in(dataset: Dataset, name: str) -> pd.Series:
    """Return what ``Dataset.time`` would be with this column as the time, or raise InputError."""
    typer = ColumnTyper(dataset.table_of([name]), dataset.schema, dataset.schema.decimal)
    return _time(typer, replace(dataset.schema, time=name), dataset.X)


def as_stored(dataset: Dataset, stored: StoredSchema) -> Dataset:
    """Return the data set as a run had it, whatever has been decided about it since."""
    return _with_schema(dataset, dataset.schema.as_stored(stored))


def _with_schema(dataset: Dataset, schema: Schema) -> Dataset:
    """Return the data set under another schema. Only the columns that change are read."""
    old, wanted = dataset.schema, schema.named("feature")
    same = {name for name in wanted if name in dataset.X and schema.kinds[name] is old.kinds[name]}
    new = [name for name in wanted if name not in same]
    others = [*new, *(name for name in dataset.X if name not in same), schema.groups, schema.time]
    table = dataset.table_of(filter(None, others))
    typer = ColumnTyper(table, schema, schema.decimal)
    added, schema = _features(typer, new)
    _require_features(schema, table)
    X = pd.concat([dataset.X.drop(columns=dataset.X.columns.difference(list(same))), added], axis=1)
    X = _in_order(X, schema.named("feature"))
    has_same_groups = (schema.groups, schema.group_pattern) == (old.groups, old.group_pattern)
    # Numbers that only X held need a place once they are no longer features.
    leaving = table.frame.drop(columns=dataset.table.frame.columns, errors="ignore")
    kept = pd.concat([dataset.table.frame, leaving], axis=1)
    # What was said of a column may not hold in its new role.
    changed = {*new, *(name for name, role in schema.roles.items() if role != old.roles[name])}
    notices = [one for one in dataset.notices if not (one.is_warning and one.subject in changed)]
    return replace(
        dataset,
        X=X,
        groups=dataset.groups if has_same_groups else groups_in(table, schema),
        time=dataset.time if schema.time == old.time else _time(typer, schema, X),
        schema=schema,
        table=replace(dataset.table, frame=kept),
    ).with_notices([*notices, *typer.notices])


def _without_unlabelled(table: RawTable, labelled: NDArray[np.bool_], target: str) -> RawTable:
    if not labelled.any():
        raise InputError(
            f"{table.source}: the target {quoted(target)} is empty.\n"
            "Name the column of labels with --target."
        )
    text = (
        f"Dropped {counted(int((~labelled).sum()), 'row')} with no label "
        f"(first at {table.unit} {table.frame.index[labelled.argmin()]})."
    )
    if words := sorted(set(as_text(table.frame[target][~labelled])).difference(BLANK)):
        text += f" If {quoted(words[0])} is a class, {table.remedy('--nominal', target)}."
    notice = Notice(NoticeKind.ROWS_LEFT_OUT, text)
    return replace(table, frame=table.frame[labelled], notices=[*table.notices, notice])


def _features(typer: ColumnTyper, names: list[str]) -> tuple[pd.DataFrame, Schema]:
    """Return these columns typed, and the schema with their kinds.

    A column that is empty, or that turns out to hold dates, is left out.
    """
    table, schema = typer.table, typer.schema
    # Columns that are already numbers stay in one block, which costs nothing for each column.
    dtypes, numeric = table.frame.dtypes.to_dict(), Numeric()
    kinds: dict[str, Kind] = {
        name: numeric
        for name in names
        if isinstance(dtypes[name], np.dtypes.Float64DType)
        and type(schema.kinds.get(name, numeric)) is Numeric
    }
    ready = table.frame[list(kinds)]
    for name in ready.columns[np.isinf(ready).any()]:
        typer.finite(ready[name], ready[name].to_numpy())
    typed, dates = dict[str, Typed](), list[str]()
    for name in [name for name in names if name not in kinds]:
        kinds[name], values = typer.typed(table.frame[name])
        if values is None:
            dates.append(name)
        else:
            typed[name] = values
    empty = {*ready.columns[ready.isna().all()], *(n for n in typed if _is_empty(typed[n]))}
    if empty:
        shown = listed(quoted(name) for name in names if name in empty)
        text = f"Left out {counted(len(empty), 'empty column')}: {shown}."
        typer.notices.append(Notice(NoticeKind.COLUMN_LEFT_OUT, text))
    schema = replace(schema, kinds=schema.kinds | kinds).with_role("left-out", [*empty, *dates])
    others = pd.DataFrame(typed, pd.RangeIndex(len(ready)), copy=False)
    X = pd.concat([ready.reset_index(drop=True), others], axis=1)
    return _in_order(X, [name for name in names if schema.roles[name] == "feature"]), schema


def _in_order(X: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    X.columns = X.columns.astype("str")
    return X if X.columns.tolist() == names else X[names]


def _is_empty(values: Typed) -> bool:
    if isinstance(values, pd.Categorical):
        return len(values.categories) == 0
    return bool(np.isnan(values).all())


def _require_features(schema: Schema, table: RawTable) -> None:
    if "feature" not in schema.roles.values():
        raise InputError(
            f"{table.source} has no feature: its other columns are empty, or have another role."
        )


def _compacted(table: RawTable, schema: Schema) -> RawTable:
    dtypes, unchanged, repetitive = table.frame.dtypes.to_dict(), [], []
    for name, kind in schema.features.items():
        if type(kind) is Numeric and isinstance(dtypes[name], np.dtypes.Float64DType):
            unchanged.append(name)
        elif isinstance(dtypes[name], pd.StringDtype) and name not in schema.looks_like:
            repetitive.append(name)
    return table.compacted(unchanged, repetitive)


def _looks(schema: Schema, X: pd.DataFrame, table: RawTable) -> dict[str, Look]:
    """Return the look of each column that has one, apart from the target."""
    stated: dict[str, Look] = {
        name: "text" if isinstance(kind, Text) else "dates"
        for name, kind in schema.kinds.items()
        if isinstance(kind, Text | Date)
    }
    unread = (name for name, role in schema.roles.items() if role not in ("feature", "target"))
    found = {name: look_of_cells(table.frame[name]) for name in unread if name not in stated}
    looks = looks_of_features(X.drop(columns=list(stated), errors="ignore"))
    return looks | {name: look for name, look in found.items() if look} | stated


def groups_in(table: RawTable, schema: Schema) -> pd.Series | None:
    """Return each row's group. A row with none is a group alone, unless the user named these."""
    if schema.groups is None:
        return None
    text = as_text(table.frame[schema.groups])
    if schema.groups not in schema.declared:
        if schema.group_pattern:
            text = text.str.extract(schema.group_pattern, expand=True)[0].fillna(text)
        text = text.rename(schema.groups).reset_index(drop=True)
        is_gap = text.str.lower().isin(MISSING)
        return text.mask(is_gap, "(row " + text.index[is_gap].to_series().astype("str") + ")")
    if (blank := text.isin(BLANK)).any():
        raise InputError(
            f"{table.place(blank.idxmax())}: column {quoted(schema.groups)} gives this row no "
            "group.\nFill the cell, or remove the row."
        )
    return text.reset_index(drop=True)


def _time(typer: ColumnTyper, schema: Schema, X: pd.DataFrame) -> pd.Series | None:
    """Return each row's time: its seconds since 1970, or its number in a column of numbers."""
    if (name := schema.time) is None:
        return None
    if name in X and not isinstance(schema.kinds[name], Nominal):
        return X[name]
    return pd.Series(typer.times(typer.table.frame[name]), name=name)
