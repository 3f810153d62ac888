"""Saying what a run will cost, before it starts."""

import logging

from rsclf.execution.workload import Workload
from rsclf.planning.plan import PlannedResult
from rsclf.support.memory import format_bytes
from rsclf.support.text import counted, duration, listed, shell_word

log = logging.getLogger(__name__)

_LONG_SECONDS = 30
# A run that should take longer than this is offered a sample, if some table is large.
_VERY_LONG_SECONDS, _SAMPLE_SIZES = 300, (50_000, 10_000)


def announce(work: Workload) -> None:
    """Before a long run, log how long it should take."""
    if work.wall_seconds >= _LONG_SECONDS:
        log.info("%s", total(work))


def total(work: Workload) -> str:
    """Return a sentence on the time that a run should take, and on its slowest results."""
    if not work.tasks:
        return "There is nothing to compute."
    slowest = sorted(work.tasks, key=work.seconds_of, reverse=True)[:3]
    named = listed(f"{result.title} ({duration(work.seconds_of(result))})" for result in slowest)
    return (
        f"Computing {counted(len(work.tasks), 'result')} should take about "
        f"{duration(work.wall_seconds)} on {counted(work.slots, 'core')}. The slowest: {named}."
        f"{_quicker_way(work)}{_a_sample(work)}"
    )


def _quicker_way(work: Workload) -> str:
    origins = [record.origin for record in work.plan.datasets if record.origin]
    file = next((origin.reference for origin in origins if origin.from_run), None)
    if file is None or work.plan.request.config.leaderboard or work.wall_seconds < _LONG_SECONDS:
        return ""
    return f" For a quick answer on your own table, try `rsclf compare {shell_word(file)}`."


def _a_sample(work: Workload) -> str:
    rows = max((record.rows for record in work.plan.datasets if not record.paper), default=0)
    size = next((size for size in _SAMPLE_SIZES if 2 * size <= rows), None)
    if size is None or work.wall_seconds < _VERY_LONG_SECONDS:
        return ""
    return f" To compare on fewer rows, pass --sample {size}. fit and predict still use them all."


def by_method(work: Workload) -> list[list[str]]:
    """Return a heading and a row for each method, with its estimated time and peak memory."""
    families: dict[str, list[PlannedResult]] = {}
    for result in work.plan.results:
        families.setdefault(result.method.family, []).append(result)
    rows = [["Method", "Results", "To compute", "Time", "Memory"]]
    for family, results in families.items():
        seconds = duration(sum(map(work.seconds_of, results)))
        sizes = [work.footprints[result].bytes for result in results if result in work.footprints]
        to_compute = [result for result in results if result in work.tasks]
        # Someone else's classifier gets a guess from the table's size alone.
        is_guess = any(result.method.is_users_code for result in to_compute)
        time = f"{seconds}?" if is_guess else seconds
        memory = format_bytes(max(sizes, default=0))
        rows.append([family, str(len(results)), str(len(to_compute)), time, memory])
    return rows
