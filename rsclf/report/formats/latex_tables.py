"""Tables in booktabs, sized and cut to fit an A4 page."""

import re
from collections.abc import Sequence

from rsclf.report.document import Cell, Row, Table
from rsclf.report.formats.latex_text import CHARACTER_MACRO, escape, length

_MARKS = {1: r"\uparrow", -1: r"\downarrow", 0: ""}

# In points: the line, the gap between columns, and a digit of each font size.
_LINE, _GAP = 505, 6
_DIGIT = {r"\small": 4.7, r"\footnotesize": 4.3, r"\scriptsize": 4.0}
_SMALLEST = (r"\fontsize{6}{7.5}\selectfont", 3.6)
_LONGEST_TEXT, _LONGEST_TITLE = 42, 16
_LINES_ON_A_PAGE = 56


def render_inline(table: Table, heading: str) -> str:
    """Each part stays on one page if it can, and the first stays with the heading."""
    size, parts = _layout(table)
    style = rf"{size}\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}"
    n_lines = 2 * len(table.letters) + sum(
        1 + max(length(cell.text) for cell in row) // _LONGEST_TEXT for row in table.all_rows
    )
    is_long = n_lines > _LINES_ON_A_PAGE
    blocks = []
    for part in parts:
        lines = [heading, escape(table.caption), r"\par\medskip"] if part is parts[0] else []
        lines += [f"{{{style}", *_tabular(table, part, is_long)]
        lines += [*(_notes(table) if part is parts[-1] else []), "}"]
        if not is_long:
            lines = [r"\begin{minipage}[t]{\linewidth}", *lines, r"\end{minipage}\bigskip"]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def render_fragment(table: Table) -> str:
    """Floats to \\input into a paper."""
    size, parts = _layout(table)
    lines = [r"% Needs \usepackage{array,booktabs}", CHARACTER_MACRO]
    for part in parts:
        ending = f". {table.caption}" if part is parts[0] else ", continued."
        lines += [
            r"\begin{table*}",
            rf"\caption{{{escape(table.title + ending)}}}\smallskip",
            rf"\centering{size}\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}",
            *_tabular(table, part, is_long=False),
            r"\raggedright",
            *_notes(table),
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table, part: Sequence[int], is_long: bool) -> list[str]:
    name, place = ("longtable", "[l]") if is_long else ("tabular", "")
    return [
        rf"\begin{{{name}}}{place}{{{_column_types(table, part)}}}",
        *_head(table, part),
        *([r"\endhead"] if is_long else []),
        *_body(table, part),
        rf"\end{{{name}}}\par\smallskip",
    ]


def _natural_width(table: Table, at: int) -> float:
    std = length(f" ±{table.std_columns[at]}") if at in table.std_columns else 0
    return (
        std
        + _suffix_width(table, at)
        + max(length(row[at].text) * (1.15 if row[at].bold else 1) for row in table.all_rows)
    )


def _suffix_width(table: Table, at: int) -> float:
    cells = [row[at] for row in table.all_rows if row[at].mark or row[at].notes]
    return max((abs(c.mark) + 0.8 * len(table.letters_of(c)) for c in cells), default=0)


def _widths(table: Table) -> list[float]:
    widths = [
        max(
            min(_natural_width(table, at), _LONGEST_TEXT),
            min(length(column.title), _LONGEST_TITLE),
        )
        for at, column in enumerate(table.columns)
    ]
    for group, members in table.spans():
        lacking = min(length(group), 2 * _LONGEST_TITLE) - sum(widths[at] for at in members)
        widths[members[-1]] += max(0, lacking)
    return widths


def _layout(table: Table) -> tuple[str, list[list[int]]]:
    """The largest font that needs the fewest parts, and each part's columns."""
    widths = _widths(table)
    layouts = [
        (size, table.split([width * digit + _GAP for width in widths], _LINE))
        for size, digit in [*_DIGIT.items(), _SMALLEST]
    ]
    if len(layouts[-1][1]) > 1 or table.std_columns:
        layouts.pop()  # The smallest font is hard to read: it is only for keeping a table whole.
    return min(layouts, key=lambda layout: len(layout[1]))


def _column_types(table: Table, part: Sequence[int]) -> str:
    types = [
        rf">{{\raggedright\arraybackslash}}p{{{_LONGEST_TEXT / 2}em}}"
        if _natural_width(table, at) > _LONGEST_TEXT
        else "l"
        if table.columns[at].is_text
        else "r"
        for at in part
    ]
    return "@{}" + "".join(types) + "@{}"


def _title(text: str, limit: float) -> str:
    if length(text) <= limit:
        return escape(text)
    return rf"\parbox[b]{{{limit / 2:.1f}em}}{{\centering {escape(text, 12)}}}"


def _head(table: Table, part: Sequence[int]) -> list[str]:
    lines = [r"\toprule"]
    spans, widths = table.spans(part), _widths(table)
    if any(group for group, _ in spans):
        titles, rules = [], []
        for group, members in spans:
            title = _title(group, sum(widths[at] for at in members) + 1)
            titles.append(rf"\multicolumn{{{len(members)}}}{{c}}{{{title}}}")
            first = part.index(members[0]) + 1
            rules += [rf"\cmidrule(lr){{{first}-{first + len(members) - 1}}}"] if group else []
        lines += [" & ".join(titles) + r" \\", "".join(rules)]
    names = [_title(table.columns[at].title, max(widths[at], _LONGEST_TITLE)) for at in part]
    return [*lines, " & ".join(names) + r" \\", r"\midrule"]


def _body(table: Table, part: Sequence[int]) -> list[str]:
    room = {at: _suffix_width(table, at) for at in part}

    def lines(rows: Sequence[Row]) -> list[str]:
        return [
            " & ".join(_cell(table, row[at], at, room[at]) for at in part) + r" \\"
            for row in rows
            if any(row[at].text for at in part[table.n_keys :])
        ]

    footer = [r"\midrule", *lines(table.footer)] if table.footer else []
    return [*lines(table.rows), *footer, r"\bottomrule"]


def _cell(table: Table, cell: Cell, column: int, room: float) -> str:
    text = escape(cell.text)
    if cell.value is not None:
        text = re.sub("^-", "$-$", text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if column in table.std_columns:
        std = rf"{{\scriptsize\,$\pm${cell.std or table.std_columns[column]}}}"
        text += std if cell.std else rf"\phantom{std}"
    letters = rf"^{{\mathrm{{{table.letters_of(cell)}}}}}" if cell.notes else ""
    suffix = f"${{{_MARKS[cell.mark]}}}{letters}$" if cell.mark or letters else ""
    if cell.value is None or not room:
        return text + suffix
    # The same room after every number in the column keeps the digits in line.
    return rf"{text}\makebox[{room / 2:.1f}em][l]{{{suffix}}}"


def _notes(table: Table) -> list[str]:
    return [
        rf"$^{{\mathrm{{{letter}}}}}$ {escape(note.text)}\par"
        for note, letter in table.letters.items()
    ]
