"""Loading OpenML's data sets, tasks and suites.

The ARFF files go through our own reader. The ``openml`` package's reader checks the md5 of
re-encoded text, narrows whole numbers to uint8, and fails on sparse data.
"""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
from pandas.api import types

from rsclf.data.dataset import Dataset
from rsclf.data.downloads import SourcesFailedError
from rsclf.data.files.assembly import assemble
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.openml.client import OpenMLClient, RefusalError, reply_field
from rsclf.data.options import FileOptions
from rsclf.data.schema import Schema
from rsclf.errors import InputError, UnavailableError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.split import Split
from rsclf.support.text import listed, printable, quoted

_CLASSIFICATION = "1"


@dataclass(frozen=True)
class OpenMLTable:
    """A data set's table and its schema, with the package's ``record`` of it."""

    record: Any
    status: str | None
    table: RawTable
    schema: Schema


def suite_tasks(client: OpenMLClient, suite: str) -> list[int]:
    """Return the ids of the tasks in a suite, which is given by its id or alias."""
    alias = quote(suite, safe="")
    tasks = client.call(lambda openml: openml.study.get_suite(alias).tasks, f"study/{alias}")
    if not tasks:
        raise InputError(f"The OpenML suite {quoted(suite)} has no tasks.")
    return list(tasks)


def load_data(client: OpenMLClient, id_or_name: str) -> Dataset:
    """Return a data set with its default target."""
    if id_or_name.isdecimal():
        data_id = int(id_or_name)
    else:
        name = quote(id_or_name, safe="")
        data_id = client.call(lambda openml: int(_description(openml, name).id))
    return _dataset(load_table(client, data_id), f"openml:{data_id}")


def load_task(client: OpenMLClient, task_id: int) -> Dataset:
    """Return a task's data set, with the task's target and official splits."""
    reference, reply = f"openml-task:{task_id}", client.reply(f"task/{task_id}")
    if reply_field(reply, "task_type_id") != _CLASSIFICATION:
        raise InputError(
            f"{reference} is of the type {quoted(reply_field(reply, 'task_type'))}.\n"
            "Choose a task of supervised classification."
        )
    # Not by the package's get_task, which downloads data by itself, with the user's API key.
    task = ElementTree.fromstring(reply)
    data_id = task.findtext(".//{*}data_set_id", "").strip()
    procedure = task.find(".//{*}estimation_procedure")
    if not data_id.isdecimal() or procedure is None:
        raise UnavailableError("OpenML's description of it names no data set or no splits")
    described = load_table(client, int(data_id), task.findtext(".//{*}target_feature"))
    splits = _splits(client, procedure, len(described.table.frame))
    return _dataset(described, reference, splits)


def _description(openml: Any, id_or_name: int | str) -> Any:
    """Return the package's record of a data set, without letting it download any file."""
    return openml.datasets.get_dataset(
        id_or_name, download_data=False, download_qualities=False, download_features_meta_data=False
    )


def load_table(client: OpenMLClient, data_id: int, target: str | None = None) -> OpenMLTable:
    """Download a data set's table. ``target`` replaces its default target."""
    source, endpoint = f"openml:{data_id}", f"data/{data_id}"
    record = client.call(lambda openml: _description(openml, data_id), endpoint)
    try:
        table = _arff_table(client, record, source)
    except UnavailableError as error:
        if not (url := reply_field(client.reply(endpoint), "parquet_url")):
            raise
        table = _parquet_table(client, url.strip(), data_id, error)
    table = replace(table, takes_options=False)
    target = target or record.default_target_attribute or ""
    if not target or column_names([target])[0] not in table.frame:
        raise InputError(
            f"{source} has no single column of labels (its target is {quoted(target)}).\n"
            f"Use one of its tasks, or download {printable(record.url)} and pass --target."
        )
    target = column_names([target])[0]
    marked = [record.row_id_attribute or "", *(record.ignore_attribute or [])]
    # Some descriptions pack several names into one field, as "a","b".
    marked += [part.strip('" ') for names in marked for part in names.split(",")]
    if ignored := [name for name in table.frame if name != target and name in marked]:
        note = f"Left out {listed(map(quoted, ignored))}, as OpenML says to."
        table.notices.append(Notice(NoticeKind.COLUMN_LEFT_OUT, note))
    schema = Schema(dict.fromkeys(table.frame, "feature"), declared=frozenset(ignored))
    schema = schema.with_role("left-out", ignored).with_role("target", [target])
    return OpenMLTable(record, reply_field(client.reply(endpoint), "status"), table, schema)


def _arff_table(client: OpenMLClient, record: Any, source: str) -> RawTable:
    if not record.url or not re.fullmatch("[0-9a-f]{32}", record.md5_checksum or ""):
        raise UnavailableError("OpenML lists no ARFF file with a checksum for it")
    path = client.downloads.fetch([record.url], f"md5:{record.md5_checksum}", source)
    return read_table(DataFile(path, source, FileOptions()))


def _parquet_table(
    client: OpenMLClient, url: str, data_id: int, no_arff: UnavailableError
) -> RawTable:
    """Return the table from OpenML's Parquet file, which stands in for a missing ARFF file.

    It has no published checksum, so it is checked against the columns that OpenML describes.
    """
    try:
        path = client.file_without_checksum(url)
    except UnavailableError as error:
        raise SourcesFailedError([no_arff, error]) from None
    kinds = _described_kinds(client, data_id)
    target = reply_field(client.reply(f"data/{data_id}"), "default_target_attribute")
    try:
        table = read_table(DataFile(path, f"openml:{data_id}", FileOptions()))
    except InputError:
        table = None
    if table is None or not (_has_kinds(table, kinds) if kinds else target in table.frame):
        path.unlink(missing_ok=True)
        raise UnavailableError(f"{no_arff}; its Parquet file does not have the described columns")
    nominal = [name for name, kind in kinds.items() if kind in ("nominal", "string")]
    table.frame = table.frame.astype(dict.fromkeys(nominal, "category"))
    table.dates = [name for name, kind in kinds.items() if kind == "date"]
    checked = "the names and types of its columns" if kinds else "the name of its target"
    table.notices.append(
        Notice(
            NoticeKind.SOURCE,
            f"Its ARFF file cannot be fetched ({no_arff}), so its Parquet file is used. That has "
            "no "
            f"published checksum, and only {checked} could be checked.",
        )
    )
    return table


def _described_kinds(client: OpenMLClient, data_id: int) -> dict[str, str]:
    """Return each column's type, in order, or nothing if OpenML does not list them."""
    try:
        reply = ElementTree.fromstring(client.reply(f"data/features/{data_id}"))
    except (RefusalError, UnavailableError):
        return {}
    features = reply.findall("{*}feature")
    names = column_names(each.findtext("{*}name", "") for each in features)
    kinds = (each.findtext("{*}data_type", "") for each in features)
    return dict(zip(names, kinds, strict=True))


def _has_kinds(table: RawTable, kinds: dict[str, str]) -> bool:
    numeric = [name for name, kind in kinds.items() if kind == "numeric"]
    return list(table.frame) == list(kinds) and all(
        types.is_numeric_dtype(dtype) for dtype in table.frame.dtypes[numeric]
    )


def _dataset(data: OpenMLTable, reference: str, splits: tuple[Split, ...] = ()) -> Dataset:
    record = data.record
    name = f"{printable(record.name)} ({reference})"
    dataset = assemble(name, data.table, data.schema, ".", splits)
    makers = [record.creator] if isinstance(record.creator, str) else record.creator or []
    credit = [*makers, f"OpenML data set {record.id}, {record.name} version {record.version}"]
    notices = list(dataset.notices)
    if data.status not in ("active", None):
        notices.append(
            Notice(
                NoticeKind.SOURCE,
                f"Its status on OpenML is {quoted(data.status)}, which often means a fault in the "
                "data. Look for a newer version.",
            )
        )
    return replace(
        dataset,
        source=reference,
        credit=printable("; ".join(filter(None, credit)) + "."),
        licence=printable(record.licence or ""),
    ).with_notices(notices)


def _splits(client: OpenMLClient, procedure: ElementTree.Element, n_rows: int) -> tuple[Split, ...]:
    """Download a task's splits. A file that is incomplete is not left in the cache."""
    url = procedure.findtext("{*}data_splits_url", "").strip()
    if not url:
        raise UnavailableError("OpenML lists no splits for it")
    path = client.file_without_checksum(url)
    try:
        splits = _read_splits(read_table(DataFile(path, "splits", FileOptions())), n_rows)
        if _are_complete(splits, procedure):
            return splits
    except (ValueError, KeyError):
        pass
    path.unlink(missing_ok=True)
    raise UnavailableError("OpenML sent splits that are incomplete or do not fit the data")


def _read_splits(table: RawTable, n_rows: int) -> tuple[Split, ...]:
    frame = table.frame.astype({"repeat": "int64", "fold": "int64", "rowid": "int64"})
    if not frame["rowid"].between(0, n_rows - 1).all():
        raise ValueError("a row is out of range")
    splits = []
    for (repeat, fold), rows in frame.groupby(["repeat", "fold"]):
        train, test = (np.sort(rows["rowid"][rows["type"] == part]) for part in ("TRAIN", "TEST"))
        if not len(train) or not len(test):
            raise ValueError("a part is empty")
        splits.append(Split.of(int(repeat), int(fold), n_rows, train, test))
    return tuple(splits)


def _are_complete(splits: tuple[Split, ...], procedure: ElementTree.Element) -> bool:
    """Return whether no split or row is missing. There is no checksum to show a cut file."""
    parameters = {each.get("name"): each.text for each in procedure.findall("{*}parameter")}
    repeats, folds = (int(parameters.get(f"number_{key}") or 1) for key in ("repeats", "folds"))
    kind = procedure.findtext("{*}type", "").strip()
    uses_all_rows = kind in ("crossvalidation", "holdout", "leaveoneout")
    return len(splits) >= repeats * folds and all(
        split.listed_train is None or not uses_all_rows for split in splits
    )
