"""Which column of a table is the target, and which are its features."""

import re
from dataclasses import replace

import pandas as pd

from rsclf.data.files.spellings import as_text
from rsclf.data.files.table import RawTable, date_formats, find_column, find_columns
from rsclf.data.kinds import Date, Kind, Nominal, Text
from rsclf.data.options import FileOptions
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import listed, quoted


def assign_roles(table: RawTable, options: FileOptions) -> Schema:
    """Return the schema as far as the options and the file give it, and note what was chosen.

    The default target is the last column that is left.
    """
    names, source = table.frame.columns.tolist(), table.source
    dropped = find_columns(names, options.drop, "--drop", source)
    nominal = find_columns(names, options.nominal, "--nominal", source)
    groups = find_column(names, options.groups, "--groups", source) if options.groups else None
    time = find_column(names, options.time, "--time", source) if options.time else None
    text = find_columns(names, options.text, "--text", source)
    dates = find_columns(names, options.dates, "--dates", source)
    not_targets = {time: "--time", groups: "--groups"} | dict.fromkeys(dropped, "--drop")
    formats = date_formats(names, options.date_format, source)
    dates += [name for name in formats if name and name not in not_targets]
    target = _stated_target(table, options, not_targets)
    _refuse_two_roles(table, text, dates, nominal, dropped, target)
    claimed = {target, *not_targets, *nominal, *text, *dates}
    left_out = [*dropped, *_unnamed_extras(table, claimed)]
    schema = Schema(dict.fromkeys(names, "feature"), date_formats=formats, groups=groups, time=time)
    schema = schema.with_role("left-out", left_out).with_role("time", [time] if time else [])
    # The groups or the time are a feature too if the user says so, as when each day is a group.
    schema = schema.with_role("group", [groups] if groups else [])
    if target is None:
        target = _last_column(table, [n for n in schema.named("feature") if n not in text + dates])
    schema = schema.with_role("feature", text + dates).with_role(
        "target", [target] if target else []
    )
    if ignored := [name for name in schema.named("feature") if name in table.not_features]:
        note = f"Left out {listed(map(quoted, ignored))}, as {table.source} says to."
        table.notices.append(Notice(NoticeKind.COLUMN_LEFT_OUT, note))
        schema = schema.with_role("left-out", ignored)
    if target is None or not schema.named("feature"):
        raise InputError(
            f"{source} needs a column of labels and at least one of features.\n"
            + ("Drop fewer columns." if options.drop else "If it has them, check --sep.")
        )
    kinds: dict[str, Kind] = dict.fromkeys(nominal, Nominal())
    kinds |= dict.fromkeys(text, Text()) | dict.fromkeys(dates, Date())
    declared = frozenset([*kinds, *left_out, *ignored, *([groups] if groups else [])])
    kinds |= {name: Date() for name in formats if name}
    return replace(schema, kinds=kinds, declared=declared, encoding=options.encoding)


def _last_column(table: RawTable, candidates: list[str]) -> str | None:
    if not candidates:
        return None
    target = candidates[-1]
    which = "last column" if target == table.frame.columns[-1] else "last column that is left"
    note = f"The target is {quoted(target)}, the {which}. --target names another."
    table.notices.append(Notice(NoticeKind.READING, note, target))
    return target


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
    table: RawTable, options: FileOptions, not_targets: dict[str | None, str]
) -> str | None:
    """Return the target that --target names, or else the one that the file declares.

    ``not_targets`` holds the option that gives each of some columns another role.
    """
    if not options.target:
        return None if table.target in not_targets else table.target
    target = find_column(list(table.frame), options.target, "--target", table.source)
    if option := not_targets.get(target):
        raise InputError(
            f"{table.source}: {option} names the target, {quoted(target)}.\nChange one."
        )
    return target


def _unnamed_extras(table: RawTable, claimed: set[str | None]) -> set[str]:
    """Return the columns with no name that are empty or a row index, and note each index."""
    extras = set()
    for position, name in enumerate(table.frame, 1):
        unnamed = name in table.unnamed or re.fullmatch(r"Unnamed: \d+(\.\d+)?", name)
        if unnamed and name not in claimed:
            text = as_text(table.frame[name])
            if (text == "").all():
                extras.add(name)
            elif position <= 3 and _is_row_index(text):
                extras.add(name)
                table.notices.append(
                    Notice(
                        NoticeKind.COLUMN_LEFT_OUT,
                        f"Left out column {position}, a row index with no name.",
                        name,
                    )
                )
    return extras


def _is_row_index(text: pd.Series) -> bool:
    """Return whether a column looks like the index that pandas or R writes beside the data."""
    # Frames that were concatenated repeat their index.
    whole = text.str.fullmatch(r"\d{1,15}")
    if whole.all():
        return bool(text.is_unique or (text.astype("int64").diff() == 1).mean() > 0.8)
    return bool(text.is_unique and not text.str.fullmatch(r"-?\d*[.,]\d+").any())
