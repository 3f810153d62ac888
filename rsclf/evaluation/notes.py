"""The flags, notes and warnings that go with a result."""

from collections.abc import Mapping

from rsclf.evaluation.inner_scores import FALLBACK
from rsclf.evaluation.task import Outcome
from rsclf.flags import Flag
from rsclf.methods.method import Method
from rsclf.metrics import METRICS
from rsclf.runs.fingerprints import plain

_MAX_NOTES = 5


def flags_of(outcome: Outcome, method: Method) -> list[str]:
    """Return a result's flags: those of its fits, and those of its tuning."""
    flags = set().union(*(one.flags for one in outcome.predictions.values()))
    raised = [
        (Flag.GRID_EDGE, _edge_notes(outcome, method)),
        (Flag.CANDIDATES_LEFT_OUT, outcome.left_out),
        (Flag.ITERATION_CAP, outcome.capped),
    ]
    return sorted(map(str, flags | {flag for flag, cause in raised if cause}))


def notes_of(outcome: Outcome, method: Method) -> list[str]:
    """Return the notes on a result's tuning that are stored, but not printed during the run."""
    routine = {at: why for at, why in outcome.left_out.items() if why == Flag.ILL_CONDITIONED}
    notes = [*_edge_notes(outcome, method), *left_out_notes(routine, method)]
    if any(one.inner_score.is_fallback for one in outcome.predictions.values()):
        notes.append(
            f"It was tuned for {FALLBACK.title}, because {METRICS[method.metric].title} cannot be "
            "computed for it on the inner folds."
        )
    return notes


def warnings_of(outcome: Outcome, method: Method) -> list[str]:
    """Return the notes that are also printed while the run goes on."""
    failed = {at: why for at, why in outcome.left_out.items() if why != Flag.ILL_CONDITIONED}
    return [*left_out_notes(failed, method), *outcome.warnings[:_MAX_NOTES]]


def _edge_notes(outcome: Outcome, method: Method) -> list[str]:
    """Return a note for each parameter whose largest value was chosen in some fold."""
    notes = []
    # Draws need not include the largest value, and seldom land on the end of a range.
    for name, values in method.grid.items() if method.trials is None else ():
        numbers = {v for v in values if isinstance(v, int | float) and not isinstance(v, bool)}
        # None often means "no limit", which lies beyond the largest number. For ρ it means "off".
        if len(numbers) > 1 and (name == "rho" or None not in values):
            count = sum(one.params[name] == max(numbers) for one in outcome.predictions.values())
            if count:
                notes.append(
                    f"Tuning chose the largest {name} offered, {max(numbers):g}, in {count} of "
                    f"{len(outcome.predictions)} folds."
                )
    return notes


def left_out_notes(left_out: Mapping[int, str], method: Method) -> list[str]:
    """Return a note for each reason that candidates were left out of the tuning."""
    by_reason: dict[str, list[int]] = {}
    for candidate, reason in left_out.items():
        by_reason.setdefault(reason, []).append(candidate)
    notes = []
    for reason, members in list(by_reason.items())[:_MAX_NOTES]:
        first = ", ".join(f"{n}={v}" for n, v in plain(method.candidates[members[0]]).items())
        notes.append(
            f"Tuning left out {len(members)} of {len(method.candidates)} settings. The first was "
            f"{first}: {reason}"
        )
    return notes
