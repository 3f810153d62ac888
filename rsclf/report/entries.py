"""Making the entries of a table, and the columns that several sections share.

A value of None gives an empty entry.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction

from rsclf.analysis.scores import Scores, Tally
from rsclf.analysis.within_dataset import Verdict
from rsclf.flags import MEANINGS
from rsclf.metrics import METRICS, Metric, Spread
from rsclf.report.document import Column, Entry, Note
from rsclf.runs.records import Result
from rsclf.runs.run import Run
from rsclf.support import text

DATASET = Column("Data set", is_text=True)
METHOD = Column("Method", is_text=True)
INTERVAL = ("Difference", "low", "high")
# What a CSV file says of a score that is the best, or statistically tied with it.
TIED = "best or not shown worse"
_SCORE_DIGITS = 4
_NOT_FITTED = Note("from a file", "Its predictions came from a file, so it has no fitting time.")


def number(value: Fraction | float | None, digits: int | None = None) -> Entry:
    """Return a number with these decimals. Without them it is a score, and follows --digits."""
    return _formatted(text.decimal, value, digits)


def difference(value: Fraction | float | None, digits: int | None = None) -> Entry:
    """Return a number as ``number`` does, but with its sign."""
    return _formatted(text.signed, value, digits)


def _formatted(
    write: Callable[[Fraction | float, int], str],
    value: Fraction | float | None,
    digits: int | None,
) -> Entry:
    if value is None:
        return Entry()
    if digits is None:
        return Entry(write(value, _SCORE_DIGITS), float(value), score_format=write)
    return Entry(write(value, digits), float(value))


def whole(value: int | None, *, bold: bool = False) -> Entry:
    return replace(number(value, 0), bold=bold)


def percent(value: Fraction | float | None, digits: int = 1) -> Entry:
    return number(None if value is None else 100 * value, digits)


def p_value(p: float | None) -> Entry:
    return Entry() if p is None else Entry(text.p_value(p), p)


def flag_notes(results: Iterable[Result]) -> tuple[Note, ...]:
    """Return a footnote for each flag that any of these results has."""
    flags = dict.fromkeys(flag for result in results for flag in result.flags)
    return tuple(Note(flag, MEANINGS.get(flag, flag)) for flag in flags)


def score_or_status(record: Result | None, spread: Spread | None) -> Entry:
    """Return a result's score with its flags, or else its status. It is empty if it was not run."""
    if record is None:
        return Entry()
    if spread is None:
        return Entry(record.status)
    return replace(number(spread.mean), notes=flag_notes([record]))


def score(scores: Scores, dataset: str, method: str) -> Entry:
    """Return a result's score in the chosen metric, or "n/a" if the method cannot give that."""
    result, spread = (
        scores.run.results.get((dataset, method)),
        scores.spreads.get((dataset, method)),
    )
    if result and result.status == "ok" and spread is None:
        return no_value(scores.run, result, METRICS[scores.metric])
    return score_or_status(result, spread)


def no_value(run: Run, result: Result, metric: Metric) -> Entry:
    """Return "n/a", with a footnote on why the result has no value for this metric."""
    why = run.why_no_value((result.dataset, result.method), metric)
    return Entry("n/a", notes=(Note(why, f"No {metric.title}, because {why}."),))


def seconds(value: float | None) -> Entry:
    """Return a time with about three digits, or "n/a" for predictions that came from a file."""
    if value is None:
        return Entry("n/a", notes=(_NOT_FITTED,))
    digits = sum(value < limit for limit in (100, 10, 0.1))
    return number(value, digits)


def interval(verdict: Verdict) -> list[Entry]:
    """Return the entries under INTERVAL: a difference with its mark, and its interval's ends."""
    ends = (verdict.difference + side * verdict.margin for side in (-1, 1))
    return [replace(difference(verdict.difference), mark=verdict.outcome), *map(difference, ends)]


def tally(counts: Tally) -> list[Entry]:
    """Return the wins, the ties and the losses."""
    return [whole(counts.wins), whole(counts.ties), whole(counts.losses)]
