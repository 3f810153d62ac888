"""LaTeX that compiles under pdfLaTeX: the whole report, and a table to put in a paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from rsclf.report.document import Block, Bullets, Document, Entry, Paragraph, Row, Table
from rsclf.support.text import printable

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=16mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\setlength{\emergencystretch}{4em}
\setcounter{secnumdepth}{0}
\raggedbottom
\frenchspacing"""


_MARKS = {1: r"\uparrow", -1: r"\downarrow", 0: ""}
# Widths in characters. They only decide where to cut and wrap: LaTeX shrinks each part to fit.
_REPORT_LINE, _PAPER_LINE = 150, 115
_LONGEST_TEXT, _LONGEST_TITLE = 42, 16
_LINES_ON_A_PAGE = 52
_FITTED = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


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
_BREAK = "\0"

# Prints any other character: as itself under XeLaTeX or LuaLaTeX if the font has it, and
# otherwise as its code.
CHARACTER_MACRO = (
    r"\providecommand{\rsclfchar}[1]{\ifnum\ifdefined\Umathchar\iffontchar\font"
    r'"#1 1\else0\fi\else0\fi=1 \char"#1 \else{\tiny[U+#1]}\allowbreak\fi}'
)


def render(document: Document) -> str:
    """Return the whole report, as a complete document."""
    parts = [
        _PREAMBLE,
        CHARACTER_MACRO,
        r"\begin{document}",
        rf"{{\LARGE\bfseries {escape(document.title)}\par}}",
        escape(document.subtitle),
    ]
    for section in document.sections:
        parts += [rf"\section{{{escape(section.title)}}}", *map(_block, section.blocks)]
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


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
            rf"\begin{{minipage}}[t]{{\linewidth}}\subsection{{{title}}}"
            "\n"
            r"{\centering\includegraphics[width=0.9\linewidth,height=0.8\textheight,"
            rf"keepaspectratio]{{figures/{block.name}}}\par}}"
            f"\n{{\\small {escape(block.caption)}\\par}}\\end{{minipage}}\\bigskip"
        )
    if block.is_appendix:
        return rf"{title}: \texttt{{tables/{block.name}.csv}}."
    return render_inline(block, rf"\subsection{{{title}}}")


def render_inline(table: Table, heading: str) -> str:
    """Return a table for the report. No part crosses a page, or leaves its heading behind."""
    parts = list(_parts(table, _REPORT_LINE))
    parts[0] = "\n".join([heading, escape(table.caption), r"\par\medskip", parts[0]])
    parts[-1] += _notes(table)
    return "\n\n".join(
        rf"\begin{{minipage}}[t]{{\linewidth}}{part}\end{{minipage}}\bigskip" for part in parts
    )


def render_fragment(table: Table) -> str:
    """Return a table as floats that a paper can include. The first has the label tab:NAME."""
    lines = [r"% Needs \usepackage{array,booktabs}. With graphicx, it shrinks to fit the line."]
    lines.append(CHARACTER_MACRO)
    for number, part in enumerate(_parts(table, _PAPER_LINE)):
        ending = ", continued." if number else f". {table.caption}"
        label = "" if number else rf"\label{{tab:{table.name}}}"
        lines += [
            r"\begin{table*}\providecommand{\resizebox}[3]{#3}",
            rf"\caption{{{escape(table.title + ending)}}}{label}\smallskip\centering",
            rf"{part}\raggedright{_notes(table)}\end{{table*}}",
        ]
    return "\n".join(lines) + "\n"


def _parts(table: Table, line_width: int) -> Iterator[str]:
    """Yield the table as booktabs tabulars, cut so that each can be read on an A4 page."""
    longest = [
        max(len(entry.shown) for entry in entries) for entries in zip(*table.all_rows, strict=True)
    ]
    widths = [
        2 + max(min(length, _LONGEST_TEXT), min(len(column.title), _LONGEST_TITLE))
        for length, column in zip(longest, table.columns, strict=True)
    ]
    for part in table.split(widths, line_width):
        types = "".join(_column_type(table, at, longest[at]) for at in part)
        for body in _pages(table, part):
            lines = [
                rf"{{\small\setlength{{\tabcolsep}}{{3pt}}{_FITTED}{{%",
                rf"\begin{{tabular}}{{@{{}}{types}@{{}}}}\toprule",
                *_head(table, part),
                *body,
                r"\bottomrule\end{tabular}}\par}\smallskip",
            ]
            yield "\n".join(lines) + "\n"


def _column_type(table: Table, at: int, longest: int) -> str:
    if longest > _LONGEST_TEXT:
        return rf">{{\raggedright\arraybackslash}}p{{{_LONGEST_TEXT // 2}em}}"
    if table.columns[at].is_text:
        return "l"
    # Marks hang in this room, so that the digits stay in line.
    return r"r<{\hspace{1.2em}}" if at in table.marked_columns else "r"


def _title(text: str, limit: int) -> str:
    if len(text) <= limit:
        return escape(text)
    return rf"\parbox[b]{{{limit // 2}em}}{{\centering {escape(text, 12)}}}"


def _head(table: Table, part: Sequence[int]) -> Iterator[str]:
    """Yield the header's lines: the groups with their rules, and then the titles."""
    spans = table.spans(part)
    if any(group for group, _ in spans):
        yield _line([rf"\multicolumn{{{len(m)}}}{{c}}{{{_title(g, 32)}}}" for g, m in spans])
        for group, members in spans:
            first, last = part.index(members[0]) + 1, part.index(members[-1]) + 1
            yield rf"\cmidrule(lr){{{first}-{last}}}" if group else "%"
    yield _line([_title(table.columns[at].title, _LONGEST_TITLE) for at in part]) + r"\midrule"


def _pages(table: Table, part: Sequence[int]) -> Iterator[list[str]]:
    """Yield the lines of the body, a page at a time. The footer ends the last page."""

    def line(row: Row) -> str:
        return _line([_entry(table, row[at], at) for at in part])

    def is_filled(row: Row) -> bool:
        return any(row[at].text for at in part[table.n_keys :])

    page: list[str] = []
    height = 0
    for row in table.rows:
        if height >= _LINES_ON_A_PAGE:
            yield page
            page, height = [], 0
        if is_filled(row):
            page.append(line(row))
            height += 1 + max(len(row[at].text) for at in part) // _LONGEST_TEXT
    footer = [line(row) for row in table.footer if is_filled(row)]
    yield [*page, r"\midrule", *footer] if footer else page


def _line(texts: Sequence[str]) -> str:
    return " & ".join(texts) + r" \\"


def _entry(table: Table, entry: Entry, column: int) -> str:
    text = escape(entry.text)
    if entry.value is not None:
        text = re.sub("^-", "$-$", text)
    if entry.bold:
        text = rf"\textbf{{{text}}}"
    if column in table.std_columns:
        std = rf"{{\scriptsize\,$\pm${entry.std or table.std_columns[column]}}}"
        text += std if entry.std else rf"\phantom{std}"
    if not entry.mark and not entry.notes:
        return text
    suffix = rf"${{{_MARKS[entry.mark]}}}^{{\mathrm{{{table.letters_of(entry)}}}}}$"
    return text + (suffix if table.columns[column].is_text else rf"\rlap{{{suffix}}}")


def _notes(table: Table) -> str:
    return "".join(
        rf"{{\footnotesize $^{{\mathrm{{{letter}}}}}$ {escape(note.text)}\par}}" + "\n"
        for note, letter in table.letters.items()
    )


def escape(text: str, longest_word: int = 24) -> str:
    """Return any text as LaTeX. A word longer than ``longest_word`` may break anywhere."""
    text = re.sub(r'(^|[\s(])"', r"\1“", unicodedata.normalize("NFC", printable(text)))
    text = re.sub(
        rf"[^\s-]{{{longest_word + 1},}}",
        lambda word: _BREAK.join(re.findall(".{1,4}", word[0])),
        text,
    )
    # "--" and its kin would merge into one glyph.
    return "".join(map(_character, re.sub(r"([-,'])(?=\1)", rf"\1{_BREAK}", text)))


def _character(char: str) -> str:
    if char == _BREAK:
        return r"\allowbreak{}"
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if char.isascii() or ("À" <= char <= "ž" and char not in _NOT_IN_T1):
        return char
    return f"\\rsclfchar{{{ord(char):04X}}}"
