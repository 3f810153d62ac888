"""The four claims of the paper's abstract, each with the rule that judges our reconstruction."""

from collections.abc import Iterable

from rsclf.studies.toh2018 import simulation
from rsclf.studies.toh2018.paths import SparsityPath
from rsclf.studies.toh2018.simulation import DRAWS, KS, PROBLEMS, TALL, WIDE
from rsclf.studies.verdicts import CannotJudge, Claim, Grade, Judgement
from rsclf.support.text import listed

_LARGE_BIAS = 0.05
# A model is sparse if at most this share of the coefficients that matter at k = 2 still do.
_SPARSE = 0.5
_SLIGHT_LOSS = 0.01

_AT_EACH_K = f"at k = {listed(map(str, KS))}"
_SIMULATED = (
    "Simulated with known coefficients, {} rows, {} terms and "
    f"{DRAWS:,} draws of noise, {_AT_EACH_K}. A bias is significant if some coefficient's mean "
    "error is, by a t-test with Bonferroni's correction. It is large if the mean error is over "
    f"{_LARGE_BIAS:.0%} of the coefficients' length."
)


def _span(values: Iterable[float], form: str) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in (ordered[0], ordered[-1])))


def _least_norm(paths: list[SparsityPath]) -> Judgement:
    over_least, over_plain = zip(*map(simulation.norm_ratios, KS), strict=True)
    return Grade.CANNOT_BE_JUDGED, (
        f"Our closed form's norm is {_span((r.mean for r in over_least), '.2f')} times the least, "
        f"and {_span((r.mean for r in over_plain), '.2f')} times the plain pseudoinverse's"
    )


def _biases(shape: tuple[int, int]) -> tuple[list[bool], list[bool], str]:
    """Return whether the bias is significant at each k, whether it is large too, and its size."""
    biases = [simulation.bias(shape, k) for k in KS]
    significant = [bias.is_significant for bias in biases]
    large = [bias.is_significant and bias.size > _LARGE_BIAS for bias in biases]
    figures = (
        f"mean error is {_span((b.size for b in biases), '.1%')} of the coefficients' length, "
        f"where chance gives {_span((b.by_chance for b in biases), '.1%')}. It is significant at "
        f"{sum(significant)} of {len(KS)} values of k"
    )
    return significant, large, figures


def _left_is_unbiased(paths: list[SparsityPath]) -> Judgement:
    significant, large, figures = _biases(TALL)
    grade = Grade.of(
        holds=not any(significant), leans_its_way=not any(large), is_refuted=any(large)
    )
    return grade, f"Our left form's {figures}"


def _right_is_biased(paths: list[SparsityPath]) -> Judgement:
    significant, large, figures = _biases(WIDE)
    # No simulation can show that a bias is exactly zero.
    grade = Grade.of(holds=all(large), leans_its_way=any(significant), is_refuted=False)
    return grade, f"Our right form's {figures}"


def _sparse_sets(paths: list[SparsityPath], solver: str) -> tuple[set[str], set[str], set[str]]:
    """Return the data sets that can be judged, those with a sparse k, and those where it is free.

    Only data sets with more terms than training rows count, since the right form serves those.
    """
    judged, sparse, at_no_cost = set(), set(), set()
    for path in paths:
        steps = {float(step.value): step for step in path.steps} if path.solver == solver else {}
        lower = [step for k, step in steps.items() if k < 2]
        if path.is_wide and lower and (ridge := steps.get(2)):
            judged.add(path.dataset)
            for step in lower:
                if step.active <= _SPARSE * ridge.active:
                    sparse.add(path.dataset)
                    if step.accuracy >= ridge.accuracy - _SLIGHT_LOSS:
                        at_no_cost.add(path.dataset)
    return judged, sparse, at_no_cost


def _right_can_be_sparse(paths: list[SparsityPath]) -> Judgement:
    judged, sparse, at_no_cost = _sparse_sets(paths, "closed-form")
    if not judged:
        raise CannotJudge(
            "The run lacks stretchy at k = 2 and below, on data with more terms than training rows"
        )
    figures = (
        f"Our right form is sparse on {len(sparse)} of {len(judged)} data sets, and keeps its "
        f"accuracy on {len(at_no_cost)}"
    )
    exact_judged, exact_sparse, exact_at_no_cost = _sparse_sets(paths, "exact")
    if exact_judged:
        figures += (
            f". The exact solver is sparse on {len(exact_sparse)} of {len(exact_judged)}, and "
            f"keeps its accuracy on {len(exact_at_no_cost)}"
        )
    # The abstract promises no accuracy, and its conditions may not be met here.
    holds = len(sparse) > len(judged) / 2
    return Grade.of(holds=holds, leans_its_way=bool(sparse), is_refuted=False), figures


CLAIMS = [
    Claim(
        "the least norm",
        "Abstract",
        "The estimate finds the least k-norm under an error constraint",
        "A conjecture",
        f"Simulated on {PROBLEMS} problems of {WIDE[0]} rows and {WIDE[1]} terms, {_AT_EACH_K}. "
        "Our constraint is to fit every ±1 label exactly. The formula and the constraint are both "
        "our reconstruction, so the result tests that, and not the paper.",
        _least_norm,
    ),
    Claim(
        "the unbiased left form",
        "Abstract",
        "The left form, for more rows than terms, is unbiased",
        "An analysis",
        f"{_SIMULATED.format(*TALL)} Holds if no bias is significant. Fails if one is also large.",
        _left_is_unbiased,
    ),
    Claim(
        "the biased right form",
        "Abstract",
        "The right form, for more terms than rows, is biased",
        "An analysis",
        f"{_SIMULATED.format(*WIDE)} Holds if every bias is significant and large. It is not "
        "supported if none is significant.",
        _right_is_biased,
    ),
    Claim(
        "the sparse right form",
        "Abstract",
        "The right form can be sparse",
        "Under mild conditions",
        f"It is sparse on a data set if, at some k below 2, at most {_SPARSE:.0%} as many "
        "coefficients matter as at k = 2 with the same ridge. It keeps its accuracy if such a k "
        f"loses at most {_SLIGHT_LOSS * 100:g} point. Holds if it is sparse on most data sets, "
        "since the abstract promises no accuracy. It is not supported if it is sparse on none.",
        _right_can_be_sparse,
    ),
]
