"""The entries and columns that several sections share."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from rsclf.analysis.scores import Scores, Tally
from rsclf.flags import MEANINGS
from rsclf.metrics import METRICS, Metric, Spread
from rsclf.report.document import Column, Entry, Note
from rsclf.runs.records import CellRecord
from rsclf.runs.run import StoredRun
from rsclf.support import text

DATASET = Column("Data set", is_text=True)
METHOD = Column("Method", is_text=True)
UNBEATEN = "best or not shown worse"
_NOT_FITTED = Note("from a file", "Its predictions came from a file, so it has no fitting time.")


def number(value: Fraction | float | None, digits: int = 4) -> Entry:
    return Entry() if value is None else Entry(text.decimal(value, digits), float(value))


def whole(value: int | None, *, bold: bool = False) -> Entry:
    return replace(number(value, 0), bold=bold)


def percent(value: Fraction | float | None, digits: int = 1) -> Entry:
    return number(None if value is None else 100 * value, digits)


def difference(value: Fraction | float | None, digits: int = 4) -> Entry:
    return Entry() if value is None else Entry(text.signed(value, digits), float(value))


def p_value(p: float | None) -> Entry:
    return Entry() if p is None else Entry(text.p_value(p), p)


def flag_notes(cells: Iterable[CellRecord]) -> tuple[Note, ...]:
    flags = dict.fromkeys(flag for cell in cells for flag in cell.flags)
    return tuple(Note(flag, MEANINGS.get(flag, flag)) for flag in flags)


def outcome(record: CellRecord | None, spread: Spread | None) -> Entry:
    """A score with its flags, or the word for why there is none, or blank if it was not run."""
    if record is None:
        return Entry()
    if spread is None:
        return Entry(record.status)
    return replace(number(spread.mean), notes=flag_notes([record]))


def score(scores: Scores, dataset: str, method: str) -> Entry:
    """The outcome under any metric, including those that a method cannot give."""
    cell, spread = scores.run.cells.get((dataset, method)), scores.spreads.get((dataset, method))
    if cell and cell.status == "ok" and spread is None:
        return no_value(scores.run, cell, METRICS[scores.metric])
    return outcome(cell, spread)


def no_value(run: StoredRun, cell: CellRecord, metric: Metric) -> Entry:
    why = run.why_no_value((cell.dataset, cell.method), metric)
    return Entry("n/a", notes=(Note(why, f"No value, because {why}."),))


def seconds(value: float | None) -> Entry:
    if value is None:
        return Entry("n/a", notes=(_NOT_FITTED,))
    digits = sum(value < limit for limit in (100, 10, 0.1))
    return number(value, digits)


def tally(counts: Tally) -> list[Entry]:
    return [whole(counts.wins), whole(counts.ties), whole(counts.losses)]
