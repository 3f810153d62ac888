"""Table cells that several sections share."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from rsclf.analysis.scores import Tally
from rsclf.flags import MEANINGS
from rsclf.report import words
from rsclf.report.document import Cell, Column, Note
from rsclf.runs.metrics import Spread
from rsclf.runs.records import CellRecord

DATASET = Column("Data set", is_text=True)
METHOD = Column("Method", is_text=True)


def number(value: Fraction | float | None, digits: int = 4) -> Cell:
    return Cell() if value is None else Cell(words.decimal(value, digits), float(value))


def whole(value: int | None) -> Cell:
    return number(value, 0)


def percent(value: Fraction | float | None, digits: int = 1) -> Cell:
    return number(None if value is None else 100 * value, digits)


def difference(value: Fraction | float | None, digits: int = 4) -> Cell:
    return Cell() if value is None else Cell(words.signed(value, digits), float(value))


def p_value(p: float | None) -> Cell:
    return Cell() if p is None else Cell(words.p_value(p), p)


def flag_notes(cells: Iterable[CellRecord]) -> tuple[Note, ...]:
    flags = dict.fromkeys(flag for cell in cells for flag in cell.flags)
    return tuple(Note(flag, MEANINGS.get(flag, flag)) for flag in flags)


def outcome(record: CellRecord | None, spread: Spread | None) -> Cell:
    """A score with its flags, or the word for why there is none, or blank if it was not run."""
    if record is None:
        return Cell()
    if spread is None:
        return Cell(record.status)
    return replace(number(spread.mean), notes=flag_notes([record]))


def seconds(value: float) -> Cell:
    return Cell(words.seconds(value), value)


def tally(counts: Tally) -> list[Cell]:
    return [whole(counts.wins), whole(counts.ties), whole(counts.losses)]
