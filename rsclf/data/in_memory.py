"""Data sets that a user builds in memory. They get the types, errors and warnings of a file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rsclf.data import limits
from rsclf.data.checks import with_warnings
from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import assemble
from rsclf.data.files.labels import has_label
from rsclf.data.files.roles import Roles, assign_roles
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.options import FileOptions
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import counted, printable, quoted, valid_unicode


def from_frame(frame: pd.DataFrame, options: FileOptions) -> Dataset:
    """Return the data set in a frame that holds its labels too, as if it were a file."""
    table = RawTable("the data frame", frame.reset_index(drop=True), "row", takes_options=False)
    table.frame.columns = pd.Index(column_names(frame.columns), dtype="str")
    roles = assign_roles(table, options)
    made = assemble("data", table, roles, options.decimal)
    _restore_level_order(made, table.frame)
    X = frame.iloc[:, table.frame.columns.get_indexer(roles.features)]
    return replace(made, source="", given=_labelled(X, table.frame[roles.target]))


def normalised(dataset: Dataset) -> Dataset:
    """Return the data set as it would be if its X and y had been read from a file."""
    name = valid_unicode(dataset.name)
    table, roles = _as_table(dataset, f"data set {quoted(name)}")
    made = assemble(name, table, roles, splits=dataset.splits)
    _restore_level_order(made, table.frame)
    tidy = replace(
        dataset,
        name=name,
        X=made.X,
        y=made.y,
        groups=made.groups,
        splits=made.splits,
    ).with_notices([*dataset.notices, *made.notices])
    if dataset.reading is None:
        given = _labelled(dataset.X, table.frame[roles.target])
        tidy = replace(tidy, reading=made.reading, dates=made.dates, given=given)
    return tidy if dataset.paper else with_warnings(tidy)


def _labelled(X: Any, y: pd.Series) -> tuple[pd.DataFrame | None, pd.Series]:
    """Return the rows that have a label, in the user's own types. X is None if it is no frame."""
    labelled = has_label(y)
    own_X = X[labelled].reset_index(drop=True) if isinstance(X, pd.DataFrame) else None
    return own_X, y[labelled].reset_index(drop=True)


def _as_table(dataset: Dataset, source: str) -> tuple[RawTable, Roles]:
    """Put X, y and the groups side by side, as a file has them."""
    frame = _as_frame(dataset.X, source)
    has_names = isinstance(dataset.X, pd.DataFrame | dict)
    features = column_names(name if has_names else "" for name in frame.columns)
    header, columns = list(features), [column.array for _, column in frame.items()]
    extras = {"y": dataset.y} | ({} if dataset.groups is None else {"groups": dataset.groups})
    notices: list[Notice] = []
    for role, values in extras.items():
        notices += _check_aligned(
            values, role, frame, source, is_indexed=isinstance(dataset.X, pd.DataFrame)
        )
        header.append(getattr(values, "name", None) or role)
        columns.append(pd.DataFrame(values).iloc[:, 0].array)
    if any(split.n_rows != len(frame) for split in dataset.splits):
        raise InputError(f"{source}: its fixed splits are for another number of rows.")
    names = column_names(header)
    rows = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    target, *groups = names[len(features) :]
    roles = Roles(target, features, [], groups[0] if groups else None)
    return RawTable(source, rows, "row", takes_options=False, notices=notices), roles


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
) -> list[Notice]:
    """Check that y, or the groups, has one value for each row of X, in its order.

    Raise InputError if it surely does not, and return a warning if it may not.
    """
    if np.shape(values) not in ((len(X),), (len(X), 1)):
        raise InputError(
            f"{source}: X has {counted(len(X), 'row')}, but {role} has the shape "
            f"{np.shape(values)}.\nGive one value for each row."
        )
    if not is_indexed or not isinstance(values, pd.Series | pd.DataFrame):
        return []
    if values.index.equals(X.index) or set(values.index) != set(X.index):
        return []
    problem = f"X and {role} have the same index in different orders"
    default = pd.RangeIndex(len(X))
    if not (values.index.equals(default) or X.index.equals(default)):
        raise InputError(f"{source}: {problem}.\nAlign them, as with {role}.loc[X.index].")
    # The index 0, 1, 2, ... may be left from before a sort, or may have been reset after it.
    text = (
        f"{problem}, and are paired by position. If the index says which row is which, the "
        f"results are wrong: pass {role}.loc[X.index]. If the order is right, reset both indexes."
    )
    return [Notice(NoticeKind.DOUBTFUL_READING, text)]


def _restore_level_order(made: Dataset, given: pd.DataFrame) -> None:
    """Keep the order of a user's categories, from which the paper's preprocessing numbers them."""
    for name in made.nominal:
        if isinstance(given[name].dtype, pd.CategoricalDtype):
            levels = given[name].cat.categories
            if levels.inferred_type == "string" and made.X[name].cat.categories.isin(levels).all():
                made.X[name] = made.X[name].cat.set_categories(levels.astype("str"))
