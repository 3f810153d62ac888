"""The document that every format renders. All its strings are plain text, never markup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from string import ascii_lowercase

from rsclf.report.canvas import Draw

MARKS = {1: "▲", -1: "▼", 0: ""}


@dataclass(frozen=True)
class Note:
    """A footnote. A CSV file, which has none, gives the ``tag``."""

    tag: str
    text: str


@dataclass(frozen=True)
class Entry:
    """One place in a table. With a ``value`` it is a number. ``mark`` is a key of MARKS."""

    text: str = ""
    value: float | None = None
    std: str = ""
    bold: bool = False
    mark: int = 0
    notes: tuple[Note, ...] = ()

    @property
    def shown(self) -> str:
        return f"{self.text} ± {self.std}" if self.std else self.text


@dataclass(frozen=True)
class Column:
    title: str
    group: str = ""
    is_text: bool = False

    @property
    def full_title(self) -> str:
        return f"{self.group} {self.title}".strip()


Row = Sequence[Entry]


@dataclass(frozen=True)
class Table:
    """``name`` is the stem of its files. The first ``n_keys`` columns say what a row is."""

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    caption: str = ""
    n_keys: int = 1
    bold_means: str = "best"
    # Too long to read through: it is written to tables/, and the report only points to it.
    is_appendix: bool = False

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows, *self.footer]

    @cached_property
    def letters(self) -> dict[Note, str]:
        notes = dict.fromkeys(
            note for row in self.all_rows for entry in row for note in entry.notes
        )
        return {note: ascii_lowercase[at % 26] * (at // 26 + 1) for at, note in enumerate(notes)}

    @property
    def marked_columns(self) -> set[int]:
        return {at for row in self.all_rows for at, c in enumerate(row) if c.mark or c.notes}

    @cached_property
    def std_columns(self) -> dict[int, str]:
        """A sample from each column that has deviations: a number with none leaves that room."""
        return {at: entry.std for row in self.all_rows for at, entry in enumerate(row) if entry.std}

    def letters_of(self, entry: Entry) -> str:
        return ",".join(sorted(self.letters[note] for note in entry.notes))

    def spans(self, positions: Sequence[int] | None = None) -> list[tuple[str, list[int]]]:
        """Neighbouring columns of the same group, by its title."""
        chosen = range(len(self.columns)) if positions is None else positions
        return [(g, list(run)) for g, run in groupby(chosen, lambda at: self.columns[at].group)]

    def split(self, widths: Sequence[float], limit: float) -> list[list[int]]:
        """Share the columns among parts no wider than ``limit``. Each part repeats the keys."""
        keys = list(range(self.n_keys))
        room = limit - sum(widths[: self.n_keys])
        parts: list[list[int]] = [[]]
        for group, members in self.spans(range(self.n_keys, len(self.columns))):
            stays_whole = group and sum(widths[at] for at in members) <= room
            for unit in [members] if stays_whole else [[at] for at in members]:
                if parts[-1] and sum(widths[at] for at in parts[-1] + unit) > room:
                    parts.append([])
                parts[-1] += unit
        return [keys + part for part in parts]


@dataclass(frozen=True)
class Figure:
    """``name`` is the stem of its files."""

    name: str
    title: str
    caption: str
    draw: Draw


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = Paragraph | Bullets | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def _blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self._blocks() if isinstance(block, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self._blocks() if isinstance(block, Figure)]
