"""LaTeX with booktabs. It compiles under pdfLaTeX whatever the names hold."""

import re
import unicodedata
from collections.abc import Sequence

from rsclf.report.document import Block, Bullets, Cell, Document, Paragraph, Row, Table
from rsclf.report.words import visible

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += " - pi rho varsigma sigma tau upsilon phi chi psi omega"
_SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # After \\ or \item these would be arguments.
    **{chr(0x3B1 + at): f"$\\{name}$" for at, name in enumerate(_GREEK.split()) if name != "-"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
    "…": r"\dots{}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
}
# Latin letters that the T1 encoding lacks.
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"
_MARKS = {1: r"\uparrow", -1: r"\downarrow", 0: ""}

# Any other character is itself under XeLaTeX or LuaLaTeX if the font has it, and else its code.
_CHARACTER = (
    r"\providecommand{\rsclfchar}[1]{\ifnum\ifdefined\Umathchar\iffontchar\font"
    r'"#1 1\else0\fi\else0\fi=1 \char"#1 \else{\tiny[U+#1]}\allowbreak\fi}'
)
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=18mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,longtable,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\setlength{\emergencystretch}{4em}
\setcounter{secnumdepth}{0}
\raggedbottom"""

# In points: the line, the gap between columns, and a digit of each font size.
_LINE, _GAP = 490, 6
_DIGIT = {r"\small": 4.7, r"\footnotesize": 4.3, r"\scriptsize": 4.0}
_LONGEST_TEXT, _LONGEST_TITLE = 42, 16


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", visible(text))
    # A very long word may break anywhere.
    text = re.sub(r"\S{25,}", lambda word: "\0".join(re.findall(".{1,6}", word[0])), text)
    return "".join(map(_character, re.sub(r"([-,'])(?=\1)", "\\1\0", text)))


def _character(char: str) -> str:
    if char == "\0":
        return r"\allowbreak{}"
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if char.isascii() or ("À" <= char <= "ž" and char not in _NOT_IN_T1):
        return char
    return f"\\rsclfchar{{{ord(char):04X}}}"


def render(document: Document) -> str:
    parts = [
        _PREAMBLE,
        _CHARACTER,
        r"\begin{document}",
        rf"{{\LARGE\bfseries {escape(document.title)}\par}}",
        escape(document.subtitle),
    ]
    for section in document.sections:
        parts += [rf"\section{{{escape(section.title)}}}", *map(_block, section.blocks)]
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


def render_fragment(table: Table) -> str:
    """Floats to \\input into a paper. They need only booktabs and array."""
    size, parts = _layout(table)
    lines = [r"% Needs \usepackage{array,booktabs}", _CHARACTER]
    for at, part in enumerate(parts):
        caption = f"{table.title}, continued." if at else f"{table.title}. {table.caption}"
        lines += [
            r"\begin{table*}",
            rf"\caption{{{escape(caption)}}}",
            rf"\centering{size}\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}",
            rf"\begin{{tabular}}{{{_column_types(table, part)}}}",
            *_head(table, part),
            *_body(table, part),
            r"\end{tabular}\par\smallskip\raggedright",
            *_notes(table),
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return escape(block.text)
    if isinstance(block, Bullets):
        items = [rf"\item {escape(item)}" for item in block.items]
        return "\n".join([r"\begin{itemize}\setlength{\itemsep}{0pt}", *items, r"\end{itemize}"])
    title = escape(block.title)
    if not isinstance(block, Table):
        # With no suffix LaTeX takes the PDF, or the PNG where that is absent.
        return (
            rf"\begin{{minipage}}{{\linewidth}}\subsection{{{title}}}"
            "\n"
            r"{\centering\includegraphics[width=0.9\linewidth,height=0.8\textheight,"
            rf"keepaspectratio]{{figures/{block.name}}}\par}}"
            f"\n{{\\small {escape(block.caption)}\\par}}\\end{{minipage}}\\bigskip"
        )
    if block.is_appendix:
        return rf"{title}: \texttt{{tables/{block.name}.csv}}."
    size, parts = _layout(block)
    lines = [
        # A longtable may start on the next page, so its heading asks for some room first.
        r"\par\vskip 0pt plus 12\baselineskip\penalty-100\vskip 0pt plus -12\baselineskip",
        rf"\subsection{{{title}}}",
        escape(block.caption),
        "",
        rf"{{{size}\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}\setlength{{\parskip}}{{0pt}}",
    ]
    for part in parts:
        lines += [
            rf"\begin{{longtable}}[l]{{{_column_types(block, part)}}}",
            *_head(block, part),
            r"\endhead",
            *_body(block, part),
            r"\end{longtable}",
        ]
    return "\n".join([*lines, *_notes(block), "}"])


def _length(text: str) -> float:
    """Roughly how many digits wide the text is."""
    widths = {**dict.fromkeys(" .,-()[]ijlft", 0.6), **dict.fromkeys("mw±%+", 1.6)}
    return sum(
        6 if "rsclfchar" in _character(char) else widths.get(char, 1.45 if char.isupper() else 1)
        for char in visible(text)
    )


def _natural_width(table: Table, at: int) -> float:
    return max(
        _length(row[at].shown) * (1.15 if row[at].bold else 1) + _suffix_width(table, at)
        for row in table.all_rows
    )


def _suffix_width(table: Table, at: int) -> float:
    cells = [row[at] for row in table.all_rows if row[at].mark or row[at].notes]
    return max((abs(c.mark) + 0.8 * len(table.letters_of(c)) for c in cells), default=0)


def _widths(table: Table) -> list[float]:
    widths = [
        max(
            min(_natural_width(table, at), _LONGEST_TEXT),
            min(_length(column.title), _LONGEST_TITLE),
        )
        for at, column in enumerate(table.columns)
    ]
    for group, members in table.spans():
        lacking = min(_length(group), 2 * _LONGEST_TITLE) - sum(widths[at] for at in members)
        widths[members[-1]] += max(0, lacking)
    return widths


def _layout(table: Table) -> tuple[str, list[list[int]]]:
    """The largest font that needs the fewest parts, and each part's columns."""
    widths = _widths(table)
    layouts = [
        (size, table.split([width * digit + _GAP for width in widths], _LINE))
        for size, digit in _DIGIT.items()
    ]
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
    if _length(text) <= limit:
        return escape(text)
    return rf"\parbox[b]{{{limit / 2:.1f}em}}{{\centering {escape(text)}}}"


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

    def line(row: Row) -> str:
        return " & ".join(_cell(table, row[at], room[at]) for at in part) + r" \\"

    footer = [r"\midrule", *map(line, table.footer)] if table.footer else []
    return [*map(line, table.rows), *footer, r"\bottomrule"]


def _cell(table: Table, cell: Cell, room: float) -> str:
    text = escape(cell.shown)
    if cell.value is not None:
        text = re.sub("^-", "$-$", text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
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
