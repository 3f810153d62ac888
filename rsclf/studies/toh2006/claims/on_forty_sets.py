"""The claims that rest on the paper's 40 data sets.

A claim is judged only if the run has all the data sets that it is about. Each claim's rule is given
in words at the end of this file.
"""

from fractions import Fraction
from functools import partial
from math import log10

import scipy

from rsclf.analysis.significance import LEVEL, wilcoxon
from rsclf.studies.toh2006 import published
from rsclf.studies.toh2006.claims import rules
from rsclf.studies.toh2006.claims.rules import MARGIN, Evidence, ahead, comparable, summary
from rsclf.studies.toh2006.published import N_DATASETS, PLAIN, SCALED
from rsclf.studies.toh2006.scaling_space import nested_gains
from rsclf.studies.verdicts import CannotJudge, Claim, Estimate, Grade, Judgement
from rsclf.support.text import p_value, signed

# The paper's mean gain from scaling space, in points, from Table 4's last row.
_GAIN = 0.55
_FEWEST_ROWS_PER_FEATURE, _MOST_ROWS_PER_FEATURE = 6, 900
_RETUNED = "RM-InvSig re-tuned"
_INCOMPLETE = "The run lacks results of the paper config"


def _gaps(evidence: Evidence, method: str, other: str) -> list[Fraction]:
    """Return one method's lead over another on each of the 40 data sets, in points."""
    gaps = evidence.reproduction.gaps(method, other)
    if len(gaps) < N_DATASETS:
        raise CannotJudge(_INCOMPLETE)
    return [100 * gap.ours for gap in gaps]


def _gain(evidence: Evidence) -> Judgement:
    gaps = _gaps(evidence, SCALED, PLAIN)
    return ahead(gaps, _GAIN), f"{summary(gaps)}; at most {signed(max(gaps), 1)}"


def _nested_gain(parameters: set[str], evidence: Evidence) -> Judgement:
    findings = evidence.findings
    for gain, _ in nested_gains(findings) if findings.scores.metric == "accuracy" else []:
        results = [findings.run.results[dataset, gain.method] for dataset in gain.by_dataset]
        sought = ("rm-invsig-s", "paper", parameters)
        is_sought = all(
            (result.use, result.preprocessing, set(result.grid)) == sought for result in results
        )
        if is_sought and len(results) == N_DATASETS:
            gaps = [100 * gap for gap in gain.by_dataset.values()]
            return ahead(gaps, _GAIN), summary(gaps)
    raise CannotJudge("The run lacks results of the nested config")


def _against_rm2(evidence: Evidence) -> Judgement:
    gaps = _gaps(evidence, SCALED, "RM2")
    return comparable(gaps), summary(gaps)


def _fewer_parameters(evidence: Evidence) -> Judgement:
    reproduction = evidence.reproduction
    in_table5 = {number for number, method in published.results() if method == _RETUNED}
    found = reproduction.gaps(_RETUNED, "RM2")
    counts = [
        [reproduction.pairs[method][gap.dataset.name].parameters for method in (_RETUNED, "RM2")]
        for gap in found
    ]
    if len(found) < len(in_table5):
        raise CannotJudge(_INCOMPLETE)
    gaps = [
        100 * gap.ours
        for gap, (ours, rm2) in zip(found, counts, strict=True)
        if ours and rm2 and ours < rm2
    ]
    if len(gaps) < 2:
        return Grade.FAILS, f"Fewer on {len(gaps)} of {len(found)}"
    return (
        comparable(gaps),
        f"Mean {Estimate.of(gaps)} on the {len(gaps)} of {len(found)} with fewer",
    )


def _sigmoid(evidence: Evidence) -> Judgement:
    gaps = _gaps(evidence, PLAIN, "RM2")
    return ahead(gaps), summary(gaps)


def _kernel_ridge(evidence: Evidence) -> Judgement:
    cubic, full = (_gaps(evidence, SCALED, f"FP-InvSig-{degree}") for degree in "3l")
    grade = min(comparable(cubic), comparable(full))
    return grade, f"Degree 3: {summary(cubic)}. Degree l: {summary(full)}"


def _glm(evidence: Evidence) -> Judgement:
    plain, scaled, helped = (_gaps(evidence, method, "GLM") for method in (PLAIN, SCALED, "GLM-S"))
    gain = Estimate.of(helped)
    no_help = Grade.of(
        holds=gain.high < _GAIN,
        leans_its_way=gain.mean < _GAIN,
        is_refuted=ahead(helped) is Grade.HOLDS,
    )
    return min(ahead(plain), ahead(scaled), no_help), (
        f"{PLAIN}: {summary(plain)}. {SCALED}: {Estimate.of(scaled)}. GLM-S: {gain}"
    )


def _literature(evidence: Evidence) -> Judgement:
    known = {name for record in published.datasets().values() for name in record.surveys}
    grades, parts = [], []
    for survey in (survey for survey in published.surveys() if survey.name in known):
        ours = evidence.reproduction.in_survey(survey)
        if f"{SCALED}-ave" not in ours:
            raise CannotJudge(_INCOMPLETE)
        best = max(v for name, v in survey.accuracies.items() if not name.startswith(PLAIN))
        low, mean, high = (100 * (ours[f"{SCALED}-{s}"][0] - best) for s in ("min", "ave", "max"))
        is_near = mean >= -MARGIN
        grades.append(Grade.of(holds=is_near, leans_its_way=is_near, is_refuted=high < -MARGIN))
        parts.append(f"{signed(mean, 1)} ({signed(low, 1)} to {signed(high, 1)})")
    return min(grades), f"Against the best: {' and '.join(parts)}; the ranges are over our repeats"


def _rows_per_feature(evidence: Evidence) -> Judgement:
    gaps = _gaps(evidence, SCALED, PLAIN)
    inside: list[bool] = []
    outside: list[bool] = []
    for gap, record in zip(gaps, evidence.reproduction.datasets.values(), strict=True):
        ratio = record.rows / record.features
        is_inside = _FEWEST_ROWS_PER_FEATURE <= ratio <= _MOST_ROWS_PER_FEATURE
        (inside if is_inside else outside).append(gap >= MARGIN)
    if not inside or not outside:
        raise CannotJudge("The data sets all lie on one side of the range")
    counts = [[side.count(True), side.count(False)] for side in (inside, outside)]
    p = float(scipy.stats.fisher_exact(counts).pvalue)
    is_rarer_outside = sum(outside) / len(outside) < sum(inside) / len(inside)
    grade = Grade.of(
        holds=p <= LEVEL,
        leans_its_way=is_rarer_outside,
        is_refuted=p <= LEVEL and not is_rarer_outside,
    )
    return grade, (
        f"On {sum(inside)} of {len(inside)} sets inside, and {sum(outside)} of {len(outside)} "
        f"outside, p = {p_value(p)}"
    )


def _conditioning(evidence: Evidence) -> Judgement:
    _gaps(evidence, SCALED, PLAIN)
    reproduction, digits = evidence.reproduction, []
    for name, record in reproduction.datasets.items():
        if record.paper and record.paper.rho > 0:
            plain, scaled = (reproduction.pairs[m][name].result.condition for m in (PLAIN, SCALED))
            if plain is None or scaled is None:
                raise CannotJudge("The run has no condition numbers, which a new run would record")
            digits.append(Fraction(log10(plain / scaled)))
    if len(digits) < 2:
        raise CannotJudge("Too few data sets have a ρ above 0")
    found = Estimate.of(digits)
    return ahead(digits), (
        f"The condition number is {10**-found.mean:.2f} times as large ({10**-found.high:.2f} to "
        f"{10**-found.low:.2f}), smaller on {sum(d > 0 for d in digits)} of {len(digits)}, "
        f"p = {p_value(wilcoxon(digits)[0])}"
    )


GAIN = Claim(
    "the gain from scaling space",
    "6.3 (i)",
    "Scaling space makes the reciprocal-sigmoid model more accurate",
    f"+{_GAIN}, ahead on 29; at most +4.3",
    rules.AHEAD_BY,
    _gain,
)

# The paper says that it chose its settings on training rows, so the gain should survive this.
NESTED = [
    Claim(
        f"the gain with {what} tuned",
        GAIN.section,
        f"It still does with {what} chosen inside each training fold",
        f"Mean +{_GAIN}, with fixed settings",
        rules.AHEAD_BY,
        partial(_nested_gain, parameters),
    )
    for what, parameters in [("ρ", {"rho"}), ("the order and ρ", {"order", "rho"})]
]

OTHERS = [
    Claim(
        "the gap to RM2",
        "6.3 (ii)",
        "RM-InvSig-S is comparable to RM2, and may be slightly worse in some cases",
        "Mean -0.84, ahead on 15",
        rules.COMPARABLE,
        _against_rm2,
    ),
    Claim(
        "fewer parameters",
        "6.3 (ii)",
        "Re-tuned, RM-InvSig often matches RM2 with fewer parameters",
        "Fewer on 10 of 14",
        f"Over Table 5's sets on which it has fewer parameters. {rules.COMPARABLE}",
        _fewer_parameters,
    ),
    Claim(
        "the reciprocal sigmoid",
        "Abstract",
        "The reciprocal sigmoid is a reason for the accuracy",
        "No figure",
        f"RM-InvSig against RM2, which differs only in having no sigmoid. {rules.AHEAD}",
        _sigmoid,
    ),
    Claim(
        "kernel ridge",
        "6.4",
        "RM-InvSig-S is comparable to kernel ridge regression of degrees 3 and l, or better",
        "Ahead on 27 and on 36",
        f"For each degree: {rules.COMPARABLE}",
        _kernel_ridge,
    ),
    Claim(
        "the GLM",
        "6.3 (iv)",
        "Both models beat the GLM, which gains nothing from scaling space",
        "Ahead on 30. GLM-S: -0.05",
        f"For each model: {rules.AHEAD} The last part fails if GLM-S is significantly ahead of the "
        f"GLM, and holds if its interval stays below the paper's gain of {_GAIN}.",
        _glm,
    ),
    Claim(
        "the literature",
        "6.3 (v)",
        "RM-InvSig-S is comparable to the best published classifiers",
        "Against the best: -0.7 and 0.0",
        "On the two lists of Table 8 that could be recovered, against the best that the paper "
        f"quotes. Holds if our mean is at most {MARGIN} point behind. Fails if even our best "
        "repeats are further behind.",
        _literature,
    ),
    Claim(
        "rows per feature",
        "6.3 (vi)",
        "Scaling space gains notably where there are 6 to 900 rows per feature",
        "A plot",
        f"A gain of {MARGIN} point is notable. Holds if such gains are significantly commoner "
        "inside the range, by Fisher's exact test. Fails if they are significantly rarer.",
        _rows_per_feature,
    ),
    Claim(
        "the conditioning",
        "1, 7",
        "Scaling space improves the numerical conditioning",
        "No figure",
        "The logarithm of the condition number of the triangular factor, with scaling space and "
        f"without, on the sets whose ρ is above 0. {rules.AHEAD}",
        _conditioning,
    ),
]
