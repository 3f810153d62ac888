"""Which column of a table is the target, and which are its features."""

import re
from dataclasses import dataclass, field

import pandas as pd

from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, find_column, find_columns
from rsclf.data.options import FileOptions
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, quoted


@dataclass(frozen=True)
class Roles:
    """What each column is for. ``nominal``, ``text`` and ``dates`` are as the user declared."""

    target: str
    features: list[str]
    nominal: list[str]
    groups: str | None = None
    notices: tuple[Notice, ...] = ()
    text: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)


def assign_roles(table: RawTable, options: FileOptions) -> Roles:
    """Return the roles that the options and the file give. The default target comes last."""
    names, source = table.frame.columns.tolist(), table.source
    dropped = find_columns(names, options.drop, "--drop", source)
    nominal = find_columns(names, options.nominal, "--nominal", source)
    groups = find_column(names, options.groups, "--groups", source) if options.groups else None
    text = find_columns(names, options.text, "--text", source)
    dates = find_columns(names, options.dates, "--dates", source)
    target = _stated_target(table, options, dropped, groups)
    _refuse_two_roles(table, text, dates, nominal, dropped, target)
    extras, notices = _unnamed_extras(table, {target, groups, *nominal, *dropped, *text, *dates})
    # The groups are a feature too if the user says so, as when each day is a group.
    taken = {target, groups, *dropped, *extras}.difference(text, dates)
    features = [name for name in names if name not in taken]
    if target is None and (others := [name for name in features if name not in [*text, *dates]]):
        target = others[-1]
        features.remove(target)
        which = "last column" if target == names[-1] else "last column that is left"
        notices.append(
            Notice(
                NoticeKind.READING,
                f"The target is {quoted(target)}, the {which}. --target names another.",
                target,
            )
        )
    if ignored := [quoted(name) for name in features if name in table.not_features]:
        notices.append(
            Notice(
                NoticeKind.COLUMN_LEFT_OUT,
                f"Left out {listed(ignored)}, as {table.source} says to.",
            )
        )
        features = [name for name in features if name not in table.not_features]
    if target is None or not features:
        raise InputError(
            f"{source} needs a column of labels and at least one of features.\n"
            + ("Drop fewer columns." if options.drop else "If it has them, check --sep.")
        )
    return Roles(target, features, nominal, groups, tuple(notices), text, dates)


def _refuse_two_roles(
    table: RawTable,
    text: list[str],
    dates: list[str],
    nominal: list[str],
    dropped: list[str],
    target: str | None,
) -> None:
    """Raise InputError if a column of text or dates is also given another role."""
    named = {"--text": text, "--dates": dates, "--nominal": nominal, "--drop": dropped}
    for name in [*text, *dates]:
        first, *others = [option for option, columns in named.items() if name in columns]
        if name == target:
            raise InputError(
                f"{table.source}: {first} names the target, {quoted(name)}.\nChange one."
            )
        if others:
            raise InputError(
                f"{table.source}: both {first} and {others[0]} name {quoted(name)}.\nKeep one."
            )


def _stated_target(
    table: RawTable, options: FileOptions, dropped: list[str], groups: str | None
) -> str | None:
    """Return the target that --target names, or else the one that the file declares."""
    if not options.target:
        return None if table.target in (groups, *dropped) else table.target
    target = find_column(list(table.frame), options.target, "--target", table.source)
    if target in (groups, *dropped):
        option = "--drop" if target in dropped else "--groups"
        raise InputError(
            f"{table.source}: {option} names the target, {quoted(target)}.\nChange one."
        )
    return target


def _unnamed_extras(table: RawTable, claimed: set[str | None]) -> tuple[set[str], list[Notice]]:
    """Return the columns with no name that are empty or a row index, and notes on them."""
    extras, notices = set(), []
    for position, name in enumerate(table.frame, 1):
        unnamed = name in table.unnamed or re.fullmatch(r"Unnamed: \d+(\.\d+)?", name)
        if unnamed and name not in claimed:
            text = as_text(table.frame[name])
            if (text == "").all():
                extras.add(name)
            elif position <= 3 and _is_row_index(text):
                extras.add(name)
                notices.append(
                    Notice(
                        NoticeKind.COLUMN_LEFT_OUT,
                        f"Left out column {position}, a row index with no name.",
                        name,
                    )
                )
    return extras, notices


def _is_row_index(text: pd.Series) -> bool:
    """Return whether a column looks like the index that pandas or R writes beside the data."""
    # Frames that were concatenated repeat their index.
    whole = text.str.fullmatch(r"\d{1,15}")
    if whole.all():
        return bool(text.is_unique or (text.astype("int64").diff() == 1).mean() > 0.8)
    return bool(text.is_unique and not text.str.fullmatch(r"-?\d*[.,]\d+").any())
