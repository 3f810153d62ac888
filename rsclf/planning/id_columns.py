"""Leaving out the columns that look like ids or free text, as ``drop_ids`` asks."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from rsclf.data.checks import id_columns
from rsclf.data.dataset import Dataset
from rsclf.data.files.table import column_names
from rsclf.errors import InputError, suggest
from rsclf.notices import Notice, NoticeKind
from rsclf.planning.config import Config
from rsclf.support.text import quoted, shell_word


def columns_to_keep(config: Config, datasets: Sequence[Dataset]) -> set[str]:
    """Return the columns that --keep or --nominal names. The user means both as features."""
    known = {name for dataset in datasets for name in dataset.X}

    def names(given: Iterable[str]) -> list[str]:
        parts = [part for item in given for part in ([item] if item in known else item.split(","))]
        tidy = [" ".join(part.split()) for part in parts if part.strip()]
        return [
            name for part in tidy for name in ([part] if part in known else _at(part, datasets))
        ]

    for name in names(config.keep):
        if name not in known:
            raise InputError(
                f"There is no feature {quoted(name)}, which --keep names.{suggest(name, known)}\n"
                "`rsclf datasets show FILE` lists the columns."
            )
    return set(names([*config.keep, *config.nominal]))


def _at(position: str, datasets: Sequence[Dataset]) -> list[str]:
    """Return each file's column at this position, from 1, or else the text itself."""
    headers = [dataset.reading.columns for dataset in datasets if dataset.reading]
    found = [name for names in headers for at, name in enumerate(names, 1) if str(at) == position]
    return found or [position]


def without_ids(dataset: Dataset, keep: set[str]) -> tuple[Dataset, list[str]]:
    """Return the data set without its id-like columns, and the names of those columns."""
    found = [] if dataset.paper else id_columns(dataset)
    ids = [name for name in found if name not in keep]
    if not ids or len(ids) == dataset.X.shape[1]:
        return dataset, []
    left_out = [
        Notice(
            NoticeKind.COLUMN_LEFT_OUT,
            f"Left out {quoted(name)}, which looks like an id or free text. "
            f"To keep it, pass {_option_to_keep(dataset, name)}.",
            name,
        )
        for name in ids
    ]
    others = [one for one in dataset.notices if not (one.is_warning and one.subject in ids)]
    return without_columns(dataset, ids).with_notices([*others, *left_out]), ids


def without_columns(dataset: Dataset, names: Collection[str]) -> Dataset:
    """Return the data set without these columns, in its features and in the user's own frame."""
    given = dataset.given
    if given is not None and (frame := given[0]) is not None:
        given = frame.loc[:, [name not in names for name in column_names(frame.columns)]], given[1]
    present = [name for name in names if name in dataset.X]
    X = dataset.X.drop(columns=present)
    return replace(dataset, X=X, given=given, ids_left_out=tuple(present))


def _option_to_keep(dataset: Dataset, name: str) -> str:
    return f"keep={quoted(name)}" if dataset.given else f"--keep {shell_word(name)}"
