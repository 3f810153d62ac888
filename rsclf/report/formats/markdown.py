"""GitHub-flavoured Markdown that also reads as plain text: no HTML, and few escapes."""

import re

from rich.cells import cell_len

from rsclf.report.document import MARKS, Block, Bullets, Document, Paragraph, Table
from rsclf.support.text import printable

# An underscore inside a word is no markup, and nor are brackets that nothing makes a link.
_SPECIAL = re.compile(r"[\\`*|$~#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:])|&(?=#?\w+;)")
_TAG = re.compile(r"<(?! )")
# At the start of a line these would open a list, a rule, a quotation or a check box.
_OPENER = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=>\[]))")


def escape(text: str) -> str:
    return _TAG.sub("&lt;", _SPECIAL.sub(r"\\\g<0>", printable(text)))


def _line(text: str) -> str:
    return _OPENER.sub(r"\g<0>\\", escape(text).strip())


def render(document: Document) -> str:
    parts = [f"# {escape(document.title)}", _line(document.subtitle)]
    for section in document.sections:
        parts += [f"## {escape(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return _line(block.text)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_line(item)}" for item in block.items)
    title = escape(block.title)
    if not isinstance(block, Table):
        return f"### {title}\n\n![{block.name}](figures/{block.name}.png)\n\n{_line(block.caption)}"
    if block.is_appendix:
        return f"{title}: [tables/{block.name}.md](tables/{block.name}.md)."
    return render_table(block).rstrip()


def render_table(table: Table) -> str:
    columns = [_column(table, at) for at in range(len(table.columns))]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    notes = [f"({letter}) {escape(note.text)}" for note, letter in table.letters.items()]
    parts = [f"### {escape(table.title)}", _line(table.caption), grid, *notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def _column(table: Table, at: int) -> list[str]:
    """The title, the rule and each row, all of one width."""
    column, titles = table.columns[at], [table.columns[at].title]
    if any(other.group for other in table.columns):
        # Markdown has no spanning header: a group is named once, and the titles go in a first row.
        opens_group = at == 0 or table.columns[at - 1].group != column.group
        titles.insert(0, column.group if opens_group else "")
    texts = [*map(escape, titles), *_entries(table, at)]
    width = max(3, *map(cell_len, texts))
    gaps = [" " * (width - cell_len(text)) for text in texts]
    if column.is_text:
        rule, lines = ":".ljust(width, "-"), map(str.__add__, texts, gaps)
    else:
        rule, lines = ":".rjust(width, "-"), map(str.__add__, gaps, texts)
    first, *rest = lines
    return [first, rule, *rest]


def _entries(table: Table, at: int) -> list[str]:
    """What follows a number is padded to one width, so that the digits stay in line."""
    starts, ends = [], []
    for entry in (row[at] for row in table.all_rows):
        stars = "**" if entry.bold else ""
        letters = f"({table.letters_of(entry)})" if entry.notes else ""
        after = [f"± {entry.std}" if entry.std else "", MARKS[entry.mark], letters]
        starts.append(stars + escape(entry.text))
        ends.append(stars + "".join(f" {part}" for part in after if part))
    room = 0 if table.columns[at].is_text else max(map(len, ends), default=0)
    return [start + end.ljust(room) for start, end in zip(starts, ends, strict=True)]
