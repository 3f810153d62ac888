"""Data sets that a user builds in memory. They get the types, errors and warnings of a file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rsclf.data import limits
from rsclf.data.checks import with_warnings
from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import assemble
from rsclf.data.files.roles import assign_roles
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.options import FileOptions
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.support.roles import StoredSchema
from rsclf.support.text import counted, printable, quoted, valid_unicode


def from_frame(frame: pd.DataFrame, options: FileOptions) -> Dataset:
    """Return the data set in a frame that holds its labels too, as if it were a file."""
    names = column_names(frame.columns)
    table = RawTable(
        "the data frame",
        frame.reset_index(drop=True).set_axis(pd.Index(names, dtype="str"), axis=1),
        "row",
        takes_options=False,
        own_names=dict(zip(names, frame.columns, strict=True)),
    )
    made = assemble("data", table, assign_roles(table, options), options.decimal)
    return replace(made, source="")


def with_labels(X: Any, y: Any) -> pd.DataFrame:
    """Return X as a frame with y as its last column, so that options can name its columns."""
    table, _ = _as_table(Dataset("data", X, y), "the data")
    return table.frame.rename(columns=table.own_names or {})


def normalised(dataset: Dataset, stored: StoredSchema | None = None) -> Dataset:
    """Return the data set as it would be if its X and y had been read from a file.

    One that was loaded keeps its schema and its other columns, unless its owner has changed it.
    """
    name = valid_unicode(dataset.name)
    table, schema = _as_table(dataset, f"data set {quoted(name)}")
    if dataset.schema.roles:
        # Loading has settled its labels.
        declared = dataset.schema.declared | schema.declared | {schema.target}
        schema = replace(schema, declared=declared)
    elif stored:
        schema = schema.as_stored(stored)
    made = assemble(name, table, schema, splits=dataset.splits)
    if dataset.schema.roles:
        made = _as_loaded(made, dataset)
    tidy = replace(
        dataset,
        name=name,
        X=made.X,
        y=made.y,
        groups=made.groups,
        time=made.time,
        splits=made.splits,
        schema=made.schema,
        table=made.table,
    ).with_notices([*dataset.notices, *made.notices])
    return tidy if dataset.paper else with_warnings(tidy)


def _as_loaded(made: Dataset, loaded: Dataset) -> Dataset:
    """Return a data set that was made of a loaded one's X and y, with what loading knew."""
    schema = loaded.schema
    if _is_unchanged(loaded):
        return replace(made, schema=schema, table=loaded.table, time=loaded.time)
    # Typed columns no longer show that they hold text or dates, or in what unit.
    kinds = {
        name: known
        for name, kind in made.schema.features.items()
        if isinstance(known := schema.kinds.get(name), type(kind))
    }
    schema = replace(
        made.schema,
        kinds=made.schema.kinds | kinds,
        declared=made.schema.declared.union(loaded.text_and_dates),
        decimal=schema.decimal,
        label_spellings=schema.label_spellings,
    )
    return replace(made, schema=schema, table=replace(made.table, own_names=None))


def _is_unchanged(dataset: Dataset) -> bool:
    """Return whether a loaded data set's table still gives its X and y."""
    schema, X = dataset.schema, dataset.X
    if not isinstance(X, pd.DataFrame) or not isinstance(dataset.y, pd.Series):
        return False
    if list(X) != schema.named("feature") or len(X) != len(dataset.table.frame):
        return False
    table = dataset.table_of(schema.roles)
    again = assemble("", table, replace(schema, is_stored=True), schema.decimal)
    return bool(again.X.equals(X) and again.y.equals(dataset.y))


def _as_table(dataset: Dataset, source: str) -> tuple[RawTable, Schema]:
    """Put X, y and the groups side by side, as a file has them."""
    frame = _as_frame(dataset.X, source)
    has_names = isinstance(dataset.X, pd.DataFrame | dict)
    features = column_names(name if has_names else "" for name in frame.columns)
    header, columns = list(features), [column.array for _, column in frame.items()]
    extras = {"y": dataset.y} | ({} if dataset.groups is None else {"groups": dataset.groups})
    for role, values in extras.items():
        _check_aligned(values, role, frame, source, is_indexed=isinstance(dataset.X, pd.DataFrame))
        header.append(getattr(values, "name", None) or role)
        columns.append(pd.DataFrame(values).iloc[:, 0].array)
    if any(split.n_rows != len(frame) for split in dataset.splits):
        raise InputError(f"{source}: its fixed splits are for another number of rows.")
    names = column_names(header)
    rows = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    target, *groups = names[len(features) :]
    schema = Schema(
        dict.fromkeys(features, "feature"),
        declared=frozenset(groups),
        groups=groups[0] if groups else None,
    )
    is_frame = isinstance(dataset.X, pd.DataFrame)
    own_names = dict(zip(features, frame.columns, strict=True)) if is_frame else {}
    table = RawTable(source, rows, "row", takes_options=False, own_names=own_names)
    return table, schema.with_role("target", [target]).with_role("group", groups)


def _as_frame(X: Any, source: str) -> pd.DataFrame:
    """Return X, which may be an array, a sparse matrix or a dictionary, as a data frame."""
    if hasattr(type(X), "toarray"):  # sparse, and about to be made dense
        limits.check_shape(source, X.shape[0], X.shape[-1])
        X = X.toarray()
    try:
        return pd.DataFrame(X)
    except (ValueError, TypeError) as error:
        raise InputError(f"{source}: X is not a table ({printable(error)}).") from None


def _check_aligned(
    values: Any, role: str, X: pd.DataFrame, source: str, *, is_indexed: bool
) -> None:
    """Raise InputError unless y, or the groups, has one value for each row of X, in its order."""
    if np.shape(values) not in ((len(X),), (len(X), 1)):
        raise InputError(
            f"{source}: X has {counted(len(X), 'row')}, but {role} has the shape "
            f"{np.shape(values)}.\nGive one value for each row."
        )
    if not is_indexed or not isinstance(values, pd.Series | pd.DataFrame):
        return
    if values.index.equals(X.index):
        return
    for one, other in [(X.index, values.index), (values.index, X.index)]:
        # The index 0, 1, 2, ... says nothing, beside one that shows no sign of a shuffle.
        is_shuffled = other.dtype.kind in "iu" and not other.is_monotonic_increasing
        if one.equals(pd.RangeIndex(len(X))) and not (is_shuffled and other.is_unique):
            return
    has_same_keys = set(values.index) == set(X.index)
    problem = "the same index in different orders" if has_same_keys else "different indexes"
    raise InputError(
        f"{source}: X and {role} have {problem}, so it is unclear which rows belong together.\n"
        f"To pair them by index, pass {role}.loc[X.index]. To pair them by position, pass "
        f"{role}.to_numpy()."
    )
