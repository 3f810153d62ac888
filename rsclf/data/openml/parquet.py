"""OpenML's Parquet file, which stands in when its ARFF file cannot be had."""

from xml.etree import ElementTree

from pandas.api import types

from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.streams import DataFile
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.openml.client import OpenMLClient, RefusalError, field
from rsclf.data.options import FileOptions
from rsclf.errors import InputError, UnavailableError
from rsclf.notices import Notice, NoticeKind


def parquet_table(
    client: OpenMLClient, url: str, data_id: int, no_arff: UnavailableError
) -> RawTable:
    """It has no published checksum, so it is checked against the columns that OpenML describes."""
    try:
        path = client.unchecked_file(url)
    except UnavailableError as error:
        raise UnavailableError("; ".join(dict.fromkeys([str(no_arff), str(error)]))) from None
    kinds = _described_kinds(client, data_id)
    target = field(client.reply(f"data/{data_id}"), "default_target_attribute")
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
            f"Its ARFF file cannot be had ({no_arff}), so its Parquet file is used. That has no "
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
