"""Making a Dataset of a table whose columns have their roles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data import limits
from rsclf.data.dataset import Dataset, Reading
from rsclf.data.files.columns import ColumnTyper, Typed
from rsclf.data.files.labels import as_labels, has_label, spellings_of_truth
from rsclf.data.files.numbers import BLANK
from rsclf.data.files.roles import Roles
from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable
from rsclf.data.kinds import kinds_of
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.split import Split
from rsclf.support.text import counted, listed, quoted


def assemble(
    name: str,
    table: RawTable,
    roles: Roles,
    decimal: str | None = None,
    splits: Sequence[Split] = (),
) -> Dataset:
    """Return the data set, with each feature typed and without the rows that have no label.

    ``splits`` number the rows of the table, including those that are dropped.
    """
    limits.check_shape(table.source, *table.frame.shape)
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows of data.")
    table = replace(table, notices=[*table.notices, *roles.notices])
    if not (labelled := has_label(table.frame[roles.target])).all():
        table = _without_unlabelled(table, labelled, roles.target)
        splits = tuple(split.among(labelled) for split in splits)
    target = table.frame[roles.target]
    declared = roles.target in roles.nominal or isinstance(target.dtype, pd.CategoricalDtype)
    y = as_labels(target, table, declared=declared)

    typer = ColumnTyper(table, decimal)
    X = _features(typer, roles)
    marks = {*typer.marks.values(), *(table.evident_mark or "")}
    reading = Reading(
        tuple(X),
        roles.target,
        table.has_header,
        table.sep,
        marks.pop() if len(marks) == 1 else decimal,
        table.first_index,
        kinds=kinds_of(X, typer.kinds()),
        label_spellings=spellings_of_truth(target, y),
    )
    return Dataset(
        name,
        X,
        y,
        groups=None if roles.groups is None else _groups(table, roles.groups),
        splits=splits,
        source=table.source,
        reading=reading,
        dates=table.frame[typer.dates].reset_index(drop=True) if typer.dates else None,
    ).with_notices([*table.notices, *typer.notices])


def _without_unlabelled(table: RawTable, labelled: NDArray[np.bool_], target: str) -> RawTable:
    if not labelled.any():
        raise InputError(
            f"{table.source}: the target {quoted(target)} is empty.\n"
            "Name the column of labels with --target."
        )
    notice = Notice(
        NoticeKind.ROWS_LEFT_OUT,
        f"Dropped {counted(int((~labelled).sum()), 'row')} with no label "
        f"(first at {table.unit} {table.frame.index[labelled.argmin()]}).",
    )
    return replace(table, frame=table.frame[labelled], notices=[*table.notices, notice])


def _features(typer: ColumnTyper, roles: Roles) -> pd.DataFrame:
    """Return the typed features, without the columns that are empty or hold dates."""
    table, nominal = typer.table, set(roles.nominal)
    # Columns that are already numbers stay in one block, which costs nothing for each column.
    dtypes = table.frame.dtypes.to_dict()
    floats = {name for name in dtypes if isinstance(dtypes[name], np.dtypes.Float64DType)}
    floats = floats.difference(nominal, roles.text, roles.dates)
    ready = table.frame[[name for name in roles.features if name in floats]]
    for name in ready.columns[np.isinf(ready).any()]:
        typer.finite(ready[name], ready[name].to_numpy())
    empty, typed = set(ready.columns[ready.isna().all()]), dict[str, Typed]()
    for name in roles.features:
        if name in floats:
            continue
        if name in roles.text:
            typed[name] = typer.as_text(table.frame[name])
        elif name in roles.dates:
            typed[name] = typer.as_dates(table.frame[name])
        elif (values := typer.typed(table.frame[name], nominal=name in nominal)) is not None:
            typed[name] = values
    empty.update(name for name, values in typed.items() if _is_empty(values))
    left_out = empty.union(typer.dates)
    kept = [name for name in roles.features if name not in left_out]
    if not kept:
        fix = f"\nTo use them, {table.remedy('--dates', typer.dates[0])}." if typer.dates else ""
        raise InputError(
            f"{table.source} has no feature: its columns are empty or hold dates.{fix}"
        )
    if names := [quoted(name) for name in roles.features if name in empty]:
        typer.notices.append(
            Notice(
                NoticeKind.COLUMN_LEFT_OUT,
                f"Left out {counted(len(names), 'empty column')}: {listed(names)}.",
            )
        )
    others = pd.DataFrame(typed, pd.RangeIndex(len(ready)), copy=False)
    X = pd.concat([ready.reset_index(drop=True), others], axis=1)
    X.columns = X.columns.astype("str")
    return X if X.columns.tolist() == kept else X[kept]


def _is_empty(values: Typed) -> bool:
    if isinstance(values, pd.Categorical):
        return len(values.categories) == 0
    return bool(np.isnan(values).all())


def _groups(table: RawTable, column: str) -> pd.Series:
    text = as_text(table.frame[column])
    if (blank := text.isin(BLANK)).any():
        raise InputError(
            f"{table.place(blank.idxmax())}: column {quoted(column)} gives this row no group.\n"
            "Fill the cell, or remove the row."
        )
    return text.reset_index(drop=True)
