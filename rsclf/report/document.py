"""A report as tables, figures and text, from which every format is rendered.

All its strings are plain text, never markup.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from string import ascii_lowercase
from typing import Literal, NamedTuple

from rsclf.report.canvas import Draw
from rsclf.support.text import decimal, listed

# By an entry's mark: 1 is significantly better than the control, and -1 significantly worse.
MARKS = {1: "▲", -1: "▼", 0: ""}
MARK_MEANINGS = {1: "significantly better", -1: "significantly worse", 0: ""}
# In a column shorter than this, every mark stays where it is.
_FEWEST_ROWS_FOR_A_RULE = 4

# Which scores are bold: only the best, or also those that are statistically tied with it.
Bold = Literal["best", "tied"]


@dataclass(frozen=True)
class Note:
    """A footnote. A CSV file has no footnotes, so it shows the short ``tag``."""

    tag: str
    text: str


@dataclass(frozen=True)
class Entry:
    """What one place in a table holds: text, or a number with its ``value``."""

    text: str = ""
    value: float | None = None
    deviation: float | None = None
    bold: bool = False
    mark: int = 0
    notes: tuple[Note, ...] = ()
    # Shown only among the remarks of a CSV file.
    remark: str = ""
    # For a score: what writes its value with some number of decimals.
    score_format: Callable[[float, int], str] | None = None

    @property
    def std(self) -> str:
        """The standard deviation, if there is one, with as many decimals as the number."""
        digits = len(self.text.partition(".")[2])
        return "" if self.deviation is None else decimal(self.deviation, digits)

    @property
    def shown(self) -> str:
        """The text, with the standard deviation if there is one."""
        return f"{self.text} ± {self.std}" if self.std else self.text

    def with_digits(self, digits: int) -> "Entry":
        """Return a score with this many decimals, or any other entry as it is."""
        if self.score_format is None or self.value is None:
            return self
        return replace(self, text=self.score_format(self.value, digits))


@dataclass(frozen=True)
class Column:
    """A table's column. Neighbours with the same ``group`` share a heading above their titles."""

    title: str
    group: str = ""
    is_text: bool = False

    @property
    def full_title(self) -> str:
        return f"{self.group} {self.title}".strip()


Row = Sequence[Entry]


@dataclass(frozen=True)
class Slider:
    """A control that moves through thresholds, which HTML shows with a table of some of them.

    ``titles`` name a step's entries after the threshold, and ``classes`` names the positive class
    and the rest. ``start`` is the step shown at first.
    """

    class Step(NamedTuple):
        """A threshold followed by its figures, and its confusion matrix, row by row."""

        row: Row
        counts: tuple[int, int, int, int]

    titles: Sequence[str]
    steps: Sequence[Step]
    start: int
    classes: tuple[str, str]
    caption: str

    def texts(self) -> list[list[str]]:
        """Return everything that each step shows."""
        return [
            [*(entry.text or "n/a" for entry in step.row), *(f"{n:,}" for n in step.counts)]
            for step in self.steps
        ]

    def with_digits(self, digits: int) -> "Slider":
        """Return the slider with this many decimals in its scores."""
        steps = [s._replace(row=[e.with_digits(digits) for e in s.row]) for s in self.steps]
        return replace(self, steps=steps)


@dataclass(frozen=True)
class Table:
    """A table with its title and caption.

    ``name`` is the stem of its files. The first ``n_keys`` columns say what a row is about, and are
    repeated if the table has to be cut into parts.
    """

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    caption: str = ""
    n_keys: int = 1
    # What a CSV file says of a bold entry.
    bold_means: str = "best"
    # What ▲ and ▼ compare with.
    control: str | None = None
    # Too long to read through: it is written to tables/, and the report only points to it.
    is_appendix: bool = False
    # Of no interest in this run: it is written to tables/ for scripts, and the report omits it.
    is_file_only: bool = False
    slider: Slider | None = None

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows, *self.footer]

    @cached_property
    def letters(self) -> dict[Note, str]:
        """Each footnote's letter, in the order of their first use."""
        notes = dict.fromkeys(
            note for row in self.all_rows for entry in row for note in entry.notes
        )
        return {note: ascii_lowercase[at % 26] * (at // 26 + 1) for at, note in enumerate(notes)}

    @property
    def marked_columns(self) -> set[int]:
        """The positions of the columns that need room for marks."""
        return {at for row in self.all_rows for at, c in enumerate(row) if c.mark or c.notes}

    @cached_property
    def std_columns(self) -> dict[int, str]:
        """One standard deviation from each column that has any, to show how much room they take."""
        return {at: entry.std for row in self.all_rows for at, entry in enumerate(row) if entry.std}

    def letters_of(self, entry: Entry) -> str:
        """Return the letters of an entry's footnotes, separated by commas."""
        return ",".join(sorted(self.letters[note] for note in entry.notes))

    def spans(self, positions: Sequence[int] | None = None) -> list[tuple[str, list[int]]]:
        """Return each run of neighbouring columns in one group, with the group's title."""
        chosen = range(len(self.columns)) if positions is None else positions
        return [(g, list(run)) for g, run in groupby(chosen, lambda at: self.columns[at].group)]

    def split(self, widths: Sequence[float], limit: float) -> list[list[int]]:
        """Return the columns in parts no wider than ``limit``. Each part repeats the keys."""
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

    def with_digits(self, digits: int) -> "Table":
        """Return the table with this many decimals in its scores."""
        rows, footer = (
            [[entry.with_digits(digits) for entry in row] for row in part]
            for part in (self.rows, self.footer)
        )
        slider = self.slider.with_digits(digits) if self.slider else None
        return replace(self, rows=rows, footer=footer, slider=slider)

    def with_common_marks_in_caption(self) -> "Table":
        """Return the table with each mark that most of a column has said once, in the caption.

        The column's other entries get a footnote, which says that they are exceptions.
        """
        rows = [list(row) for row in self.rows]
        titles_of = defaultdict(list)
        for at, column in enumerate(self.columns):
            filled = [
                r for r in rows if (r[at].text if column.is_text else r[at].value is not None)
            ]
            title = f"{column.title} ({column.group})" if column.group else column.title
            counts = Counter(note for row in filled for note in self._marks_of(row[at]))
            for note, count in counts.items():
                if len(filled) >= _FEWEST_ROWS_FOR_A_RULE and 2 * count > len(filled):
                    titles_of[note, count == len(filled)].append(title)
                    for row in filled:
                        row[at] = self._without(row[at], note)
        rules = [_rule(note, titles, is_all) for (note, is_all), titles in titles_of.items()]
        return replace(self, rows=rows, caption=" ".join([self.caption, *rules]).strip())

    def _marks_of(self, entry: Entry) -> list[Note]:
        """Return an entry's footnotes, and its ▲ or ▼ as one more."""
        meaning = MARK_MEANINGS[entry.mark]
        mark = Note(meaning, f"{meaning} than {self.control}")
        return [mark, *entry.notes] if entry.mark else list(entry.notes)

    def _without(self, entry: Entry, note: Note) -> Entry:
        """Return the entry without this mark or, if it never had it, marked as an exception."""
        if note in entry.notes:
            return replace(entry, notes=tuple(other for other in entry.notes if other != note))
        if note in self._marks_of(entry):
            return replace(entry, mark=0)
        text = f'The caption\'s remark "{note.tag}" does not apply here.'
        if note.tag in MARK_MEANINGS.values():
            text = f"Not {note.text}."
        return replace(entry, notes=(*entry.notes, Note("exception", text)))


def _rule(note: Note, titles: list[str], is_all: bool) -> str:
    """Return a caption's sentence for a mark that most or all of these columns' entries have."""
    rows = f"Every result under {listed(titles, None)}"
    exceptions = "" if is_all else ", unless a footnote says otherwise"
    if note.tag in MARK_MEANINGS.values():
        return f"{rows} is {note.text}{exceptions}."
    return f'{rows} has the remark "{note.tag}"{exceptions}: {note.text}'


@dataclass(frozen=True)
class Figure:
    """A figure, which is drawn only if a format needs it. ``name`` is the stem of its files."""

    name: str
    title: str
    caption: str
    draw: Draw


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of text."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]


Block = Paragraph | Bullets | Table | Figure


@dataclass(frozen=True)
class Section:
    """A part of the report, under one heading."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """A whole report."""

    title: str
    subtitle: str
    sections: Sequence[Section]

    def with_tables(self, change: Callable[[Table], Table]) -> "Document":
        """Return the document with each table changed."""
        sections = [
            Section(one.title, [change(b) if isinstance(b, Table) else b for b in one.blocks])
            for one in self.sections
        ]
        return replace(self, sections=sections)

    def for_reading(self) -> "Document":
        """Return what a person reads: no table that is only a file, and no mark said many times."""
        sections = [
            Section(one.title, blocks)
            for one in self.with_tables(Table.with_common_marks_in_caption).sections
            if (blocks := [b for b in one.blocks if not (isinstance(b, Table) and b.is_file_only)])
        ]
        return replace(self, sections=sections)

    def _blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self._blocks() if isinstance(block, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self._blocks() if isinstance(block, Figure)]
