"""Reading ARFF, Weka's format: dense, sparse, or in KEEL's variant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsclf.data import limits
from rsclf.data.files.numbers import plain_numbers
from rsclf.data.files.readers.blocks import Block, frame_from_blocks
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.spellings import SpeltColumn
from rsclf.data.files.table import RawTable, column_names, find_columns
from rsclf.errors import InputError
from rsclf.support.text import listed, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*"
    rf"(?:\{{((?:{_QUOTED}|[^}}'\"]|\b')*)\}}|(numeric|real|integer|string|date|relational)\b)",
    re.IGNORECASE,
)
_KEEL_ROLE = re.compile(r"@(input|output)s?\s+([^%]*)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WEIGHT = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NOT_PLAIN = re.compile(r"""['"{%]""")
_KEEL_NULL = re.compile(r"(?<![^,])\s*<null>\s*(?![^,])")


def _tokens(comment_marks: str) -> re.Pattern[str]:
    """Return the pattern that finds a row's values, braces and comment.

    Spaces and commas both separate values. Two commas with nothing between them hold an empty one.
    """
    return re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}{comment_marks}]+|(?<![^,])\s*(?=,)""")


@dataclass(frozen=True)
class _Attribute:
    """A column, as its @attribute line declares it. Only a nominal one has ``levels``."""

    name: str
    kind: str
    levels: list[str] = field(default_factory=list)

    @property
    def omitted(self) -> str:
        """The value of a cell that a sparse row leaves out."""
        return self.levels[0] if self.levels else "0" if self.kind == "numeric" else ""


def read_arff(file: DataFile) -> RawTable:
    """Return the table in an ARFF file, with the types that it declares."""
    attributes, roles, n_header_lines = _read_header(file)
    names = column_names(each.name for each in attributes)
    numeric = [position for position, each in enumerate(attributes) if each.kind == "numeric"]
    rows = _DataRows(file, attributes, n_header_lines)
    frame = frame_from_blocks(rows.blocks, names, numeric, file.source, ".")
    table = RawTable(file.source, frame, sep=",", declares_types=True)
    declared = dict(zip(names, attributes, strict=True))
    text = frame.select_dtypes("string")
    typed = {name: _declared(column, declared[name], table) for name, column in text.items()}
    parts = [frame.drop(columns=text.columns), pd.DataFrame(typed, frame.index, copy=False)]
    table.frame = pd.concat(parts, axis=1)[names]
    table.dates = {name for name, each in declared.items() if each.kind == "date"}
    inputs = find_columns(names, roles["input"], "@inputs", file.source)
    outputs = find_columns(names, roles["output"], "@outputs", file.source)
    if inputs and not outputs and len(inputs) == len(names) - 1:
        outputs = [name for name in names if name not in inputs]
    table.target = outputs[-1] if outputs else None
    table.not_features = set(names) - set(inputs) if inputs else set(outputs)
    weights = pd.Series(rows.weights, dtype="float64").reindex(frame.index, fill_value=1)
    if weights.nunique() > 1 and not file.known:
        # As a column, the weights are something that --drop can name.
        name = column_names([*names, "row-weight"])[-1]
        table.frame = table.frame.assign(**{name: weights})
        if name not in find_columns([*names, name], file.options.drop, "--drop", file.source):
            raise InputError(
                f"{table.place(min(rows.weights))} gives its row a weight, and rsclf counts all "
                f"rows alike.\nRepeat each row as often as its weight says. To go on without the "
                f"weights, pass --drop {name}."
            )
    return table


def _declared(column: pd.Series, attribute: _Attribute, table: RawTable) -> object:
    """Return the column's values with the type that its attribute declares."""
    if attribute.kind == "date":
        return column.array
    cells = SpeltColumn(column)
    if attribute.kind == "numeric":
        wrong = (each for each in cells.filled if plain_numbers(pa.array([each]), ".") is None)
        expected = "it is declared numeric"
    else:
        allowed = {*attribute.levels, "", "?"}
        wrong = (each for each in cells.spellings if attribute.levels and each not in allowed)
        expected = f"its levels are {listed(map(quoted, attribute.levels))}"
    if first := next(wrong, None):
        raise InputError(
            f"{table.place(cells.first_place(first))}: column {quoted(column.name)} holds "
            f"{quoted(first)}, but {expected}.\nFix the cell or its @attribute line."
        )
    return cells.nominal(() if "?" in attribute.levels else ("?",))


def _read_header(file: DataFile) -> tuple[list[_Attribute], dict[str, list[str]], int]:
    """Return the attributes, KEEL's inputs and outputs, and the line of @data."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {"input": [], "output": []}
    for number, line in file.lines():
        if line.lower().startswith("@data") and attributes:
            return attributes, roles, number
        if line.lower().startswith("@attribute"):
            attributes.append(_attribute(line, f"{file.source}, line {number}"))
            limits.check_shape(file.source, 0, len(attributes))
        elif role := _KEEL_ROLE.match(line):
            roles[role[1].lower()] += [_unquoted(name.strip()) for name in role[2].split(",")]
    raise InputError(f"{file.source} looks like ARFF, but has no @data line after its attributes.")


def _attribute(line: str, place: str) -> _Attribute:
    """Parse an @attribute line."""
    match = _ATTRIBUTE.match(line)
    if match is None:
        raise InputError(
            f"{place}: cannot read {quoted(line)}.\n"
            "An attribute has a name, then numeric, string, date or {its, levels}."
        )
    name, kind = _unquoted(match[1]), (match[3] or "nominal").lower()
    if kind == "relational":
        raise InputError(
            f"{place}: cannot read {quoted(name)}, as relational attributes are not supported.\n"
            "Flatten each bag to one row first, or remove the attribute."
        )
    # KEEL's levels may hold spaces, so spaces separate levels only where no comma does.
    declared = match[2] or ""
    bare = r"[^\s,][^,]*" if "," in re.sub(_QUOTED, "", declared) else r"[^\s,]+"
    levels = [_unquoted(each) for each in re.findall(f"{_QUOTED}|{bare}", declared)]
    return _Attribute(name, "numeric" if kind in ("real", "integer") else kind, levels)


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return "" if token == "<null>" else token.strip()  # KEEL's missing value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1]).strip()


class _DataRows:
    """The rows below @data. ``weights`` collects those that are given, by line."""

    def __init__(self, file: DataFile, attributes: list[_Attribute], n_header_lines: int) -> None:
        self.file, self.n_header_lines = file, n_header_lines
        self.omitted = [each.omitted for each in attributes]
        self.weights: dict[int, float] = {}
        # Weka starts a comment at any %, but files from other tools hold values such as 50%.
        in_values = any(each.kind == "string" or "%" in "".join(each.levels) for each in attributes)
        self.tokens = _tokens("" if in_values else "%")

    def blocks(self) -> Iterator[Block]:
        below = islice(self.file.lines(), self.n_header_lines, None)
        rows = ((number, line) for number, line in below if line[:1] not in ("", "%"))
        while block := list(islice(rows, max(1, 2**20 // len(self.omitted)))):
            joined = pa.array([self._joined(*row) for row in block], pa.large_string())
            cells = pc.split_pattern(joined, "\0").cast(pa.list_(pa.string()))
            if (misfits := np.diff(cells.offsets.to_numpy()) != len(self.omitted)).any():
                number, line = block[misfits.argmax()]
                raise InputError(
                    f"{self.file.source}, line {number}: {quoted(line)} is not a row of "
                    f"{len(self.omitted)} values.\nFix the line, and put quotes around a value "
                    "that holds a space or a comma."
                )
            yield np.array([number for number, _ in block]), cells

    def _joined(self, number: int, line: str) -> str:
        """Return the row's values with NUL between them, for Arrow to split."""
        if line.count(",") == len(self.omitted) - 1 and not _NOT_PLAIN.search(line):
            return (_KEEL_NULL.sub("", line) if "<" in line else line).replace(",", "\0")
        tokens = [token for token in self.tokens.findall(line) if not token.startswith("%")]
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"] and _WEIGHT.fullmatch(tokens[-2]):
            self.weights[number] = float(tokens[-2])
            del tokens[-3:]
        values = [_unquoted(token) if token[:1] in "'\"<" else token for token in tokens]
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            return "\0".join(self._filled_in(values[1:-1]))
        if line.endswith(",") and len(values) < len(self.omitted):
            values.append("")
        return "\0".join(values)

    def _filled_in(self, pairs: list[str]) -> list[str]:
        """Return all the values of a sparse row, or one too many if it is malformed."""
        values = list(self.omitted)
        try:
            for index, value in zip(pairs[::2], pairs[1::2], strict=True):
                values[int(index) if index.isdecimal() else len(values)] = value
        except (ValueError, IndexError):
            values.append("")
        return values
