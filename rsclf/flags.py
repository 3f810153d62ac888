"""The kinds of trouble that a result can carry. The values are part of the stored format."""

from enum import StrEnum


class Flag(StrEnum):
    """A kind of trouble in a result. ``MEANINGS`` explains each to the user."""

    ILL_CONDITIONED = "ill-conditioned"
    RANK_DEFICIENT = "rank-deficient"
    RIDGE_FLOOR = "ridge-floor"
    ROUND_OFF = "round-off"
    ITERATION_CAP = "iteration-cap"
    UNLIKE_PAPER = "unlike-paper"
    GRID_EDGE = "grid-edge"
    CANDIDATES_LEFT_OUT = "candidates-left-out"


MEANINGS: dict[str, str] = {
    Flag.ILL_CONDITIONED: (
        "The fit is numerically unstable (ill-conditioned), so round-off can change some "
        "predictions."
    ),
    Flag.RANK_DEFICIENT: (
        "Many models fit the data equally well, so the one with the smallest coefficients was used."
    ),
    Flag.RIDGE_FLOOR: (
        "The ridge penalty was too small to survive round-off, so it was raised. The score depends "
        "on the raised value, and another solver can change about a tenth of the predictions."
    ),
    Flag.ROUND_OFF: (
        "The ridge penalty is barely above round-off, so a few predictions can differ between "
        "processors."
    ),
    Flag.ITERATION_CAP: "Some fits ran out of iterations before they converged.",
    Flag.UNLIKE_PAPER: "The data or the split differs from the paper's.",
    Flag.GRID_EDGE: "Tuning chose the largest value offered, so a larger one may do better.",
    Flag.CANDIDATES_LEFT_OUT: "Tuning left out settings that failed or were numerically unstable.",
}
