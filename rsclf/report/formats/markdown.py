"""GitHub-flavoured Markdown that also reads as plain text: no HTML, and few escapes."""

import re

from tabulate import tabulate

from rsclf.report.document import MARKS, Block, Bullets, Document, Paragraph, Table
from rsclf.support.text import printable

# An underscore inside a word is no markup, and nor are brackets that nothing makes a link.
_SPECIAL = re.compile(r"[\\`*|$~#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:])|&(?=#?\w+;)")
_TAG = re.compile(r"<(?! )")
# At the start of a line these would open a list, a rule, a quotation or a check box.
_OPENER = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=>\[]))")


def escape(text: str) -> str:
    """Return text that Markdown shows as it is."""
    return _TAG.sub("&lt;", _SPECIAL.sub(r"\\\g<0>", printable(text)))


def _line(text: str) -> str:
    """Escape text that starts a line, where more characters have a meaning."""
    return _OPENER.sub(r"\g<0>\\", escape(text).strip())


def render(document: Document) -> str:
    """Return the whole report."""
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
    """Return a table with its title, its caption and its footnotes."""
    titles = [escape(column.title) for column in table.columns]
    rows = [titles, *zip(*(_entries(table, at) for at in range(len(titles))), strict=True)]
    if any(column.group for column in table.columns):
        # Markdown has no spanning header: a group is named once, and the titles go in a first row.
        groups = {members[0]: escape(group) for group, members in table.spans()}
        rows.insert(0, [groups.get(at, "") for at in range(len(titles))])
    grid = tabulate(
        rows[1:],
        rows[0],
        "pipe",
        colalign=["left" if column.is_text else "right" for column in table.columns],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    notes = [f"({letter}) {escape(note.text)}" for note, letter in table.letters.items()]
    parts = [f"### {escape(table.title)}", _line(table.caption), grid, *notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entries(table: Table, at: int) -> list[str]:
    """Return one column's entries, padded after the numbers so that their digits line up."""
    starts, ends = [], []
    for entry in (row[at] for row in table.all_rows):
        stars = "**" if entry.bold else ""
        letters = f"({table.letters_of(entry)})" if entry.notes else ""
        after = [f"± {entry.std}" if entry.std else "", MARKS[entry.mark], letters]
        starts.append(stars + escape(entry.text))
        ends.append(stars + "".join(f" {part}" for part in after if part))
    room = 0 if table.columns[at].is_text else max(map(len, ends), default=0)
    return [start + end.ljust(room) for start, end in zip(starts, ends, strict=True)]
