"""Notices: what the user should know about a data set, and about how it was read and split.

Code decides what to do with a notice by its kind and its subject. The text is only for people.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum


class NoticeKind(StrEnum):
    """What a notice is about. The values are stored in ``run.json``."""

    # Notes say what rsclf chose or did.
    READING = "reading"  # a choice made in reading a file, such as its target or its header
    COLUMN_LEFT_OUT = "column-left-out"
    ROWS_LEFT_OUT = "rows-left-out"
    LEVELS_LEFT_OUT = "levels-left-out"
    TEXT_OR_DATES = "text-or-dates"  # a column is used as text, or as dates
    AUDIT = "audit"  # how the rows are split, and why
    NOTE = "note"  # any other, such as one given to Dataset or stored by an older release

    # Warnings say what could make the results mislead.
    DOUBTFUL_READING = "doubtful-reading"  # a choice made in reading that may well be wrong
    DATES_LEFT_OUT = "dates-left-out"
    ID_COLUMN = "id-column"
    SIMILAR_LEVELS = "similar-levels"
    CLASSES = "classes"  # a class is rare, or looks like a misspelling or a missing label
    IMBALANCE = "imbalance"  # one class is so common that accuracy says little
    SPLITS = "splits"  # the splits cannot support what is measured on them
    SOURCE = "source"  # the data's publisher doubts it, or it could not be verified
    WARNING = "warning"  # any other


_NOTES = {
    NoticeKind.READING,
    NoticeKind.COLUMN_LEFT_OUT,
    NoticeKind.ROWS_LEFT_OUT,
    NoticeKind.LEVELS_LEFT_OUT,
    NoticeKind.TEXT_OR_DATES,
    NoticeKind.AUDIT,
    NoticeKind.NOTE,
}


@dataclass(frozen=True)
class Notice:
    """One note or warning. ``subject`` is the column that it is about, if there is just one.

    ``text`` is stored with a run and shown in its report, so it quotes no cell. ``with_cells`` says
    the same with examples, and is only for the user's own terminal.
    """

    kind: NoticeKind
    text: str
    subject: str | None = None
    with_cells: str = field(default="", compare=False, metadata={"exclude": True})

    @property
    def in_full(self) -> str:
        return self.with_cells or self.text

    @property
    def is_warning(self) -> bool:
        return self.kind not in _NOTES


def note_texts(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Return the text of each notice that is not a warning."""
    return tuple(notice.text for notice in notices if not notice.is_warning)


def warning_texts(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Return the text of each warning."""
    return tuple(notice.text for notice in notices if notice.is_warning)


def log_notices(log: logging.Logger, source: str, notices: Iterable[Notice]) -> None:
    """Log the notes and then the warnings, each after the name of its data set or file."""
    for notice in sorted(notices, key=lambda notice: notice.is_warning):
        level = logging.WARNING if notice.is_warning else logging.INFO
        log.log(level, "%s: %s", source, notice.in_full)
