"""The claims of section 5, on Ripley's data.

An interval is over the draws of training rows, which all share one set of test rows.
"""

from itertools import product
from statistics import fmean

from rsclf.analysis.sweeps import Curve
from rsclf.studies.toh2006.claims.rules import Evidence
from rsclf.studies.toh2006.ripley import error_sweep
from rsclf.studies.verdicts import CannotJudge, Claim, Estimate, Grade, Judgement

_ORDERS = [str(order) for order in range(1, 11)]
_HIGH_ORDERS = _ORDERS[5:]
_TWINS = [("fm-reg", "fm-reg-s"), ("rm-invsig", "rm-invsig-s")]
_TRAINING_ROWS, _RIDGE, _RHO = 100, 0.1, 0.2
# The paper's 0.5 and 1.5 points are rounded, so these are the least that they can stand for.
_SMALLEST_LEAD, _LARGEST_GAIN = 0.45, 1.45


def _curves(evidence: Evidence, use: str) -> list[Curve]:
    """Return this method's curves that have all ten orders, at the paper's settings."""
    run, sweep = evidence.findings.run, error_sweep(evidence.findings)
    record = run.datasets[sweep.datasets[0]] if sweep else None
    if not sweep or not record or record.mean_train_rows != _TRAINING_ROWS or record.repeats < 2:
        raise CannotJudge("The run lacks results of the ripley config")

    def is_as_printed(curve: Curve) -> bool:
        result = run.results[record.name, curve.first.label]
        rho = _RHO if use.endswith("-s") else None
        settings = (
            result.preprocessing,
            result.params.get("alpha", _RIDGE),
            result.params.get("rho"),
        )
        return settings == ("none", _RIDGE, rho) and set(_ORDERS) <= curve.means.keys()

    curves = [curve for curve in sweep.curves if curve.first.use == use and is_as_printed(curve)]
    if not curves:
        raise CannotJudge(f"The run lacks orders 1 to 10 of {use} at the paper's settings")
    return curves


def _lead(evidence: Evidence, curve: Curve, other: Curve, *orders: str) -> Estimate:
    """Return by how many points the first curve's error is lower, pairing the same draws."""
    ours, theirs = (
        evidence.by_draw[[one.points[order].method for order in orders]].mean(axis=1)
        for one in (curve, other)
    )
    return Estimate.of(list(100 * (ours - theirs)))


def _steadier(evidence: Evidence) -> Judgement:
    """Judge whether scaling space lowers the error, and its spread, at high orders."""
    mean_gains, is_steadier = [], []
    for uses in _TWINS:
        plain, scaled = (_curves(evidence, use)[0] for use in uses)
        gains = {order: _lead(evidence, scaled, plain, order) for order in _ORDERS}
        mean_gains.append(_lead(evidence, scaled, plain, *_HIGH_ORDERS))
        for order in _HIGH_ORDERS:
            varies_less = (scaled.points[order].std or 0) < (plain.points[order].std or 0)
            is_steadier.append(varies_less and gains[order].low > 0)
    # The figure of 1.5 is for the last of the twins, the reciprocal-sigmoid model.
    order = max(gains, key=lambda order: gains[order].mean)
    grade = Grade.of(
        holds=all(is_steadier) and gains[order].high >= _LARGEST_GAIN,
        leans_its_way=all(gain.mean > 0 for gain in mean_gains),
        is_refuted=any(gain.high < 0 for gain in mean_gains),
    )
    return grade, (
        f"At most {gains[order]}, at order {order}. Steadier in {sum(is_steadier)} of "
        f"{len(is_steadier)} cases"
    )


def _below_rivals(evidence: Evidence) -> Judgement:
    """Judge whether both scaling-space models have less error than bagging and the RVM."""
    ours = [_curves(evidence, scaled)[0] for _, scaled in _TWINS]
    grades, parts = [], []
    for title, use in ("Bagging", "fm-reg-bagging"), ("RVMs", "rvm-poly"):
        cases = product(ours, _curves(evidence, use), _ORDERS)
        leads = sorted((_lead(evidence, *case) for case in cases), key=lambda lead: lead.mean)
        enough = [lead.low > 0 and lead.high >= _SMALLEST_LEAD for lead in leads]
        grade = Grade.of(
            holds=all(enough),
            leans_its_way=leads[0].mean > 0,
            is_refuted=any(lead.high < 0 for lead in leads),
        )
        grades.append(grade)
        count = f"{sum(enough)} of {len(leads)} cases"
        parts.append(f"{title}: from {leads[0]} to {leads[-1]}, as claimed in {count}")
    return min(grades), ". ".join(parts)


def _added_time(evidence: Evidence) -> Judgement:
    """Judge whether scaling space adds little time, beside what the RVM adds to the SVM.

    The times are comparable: each draw has its own training rows, so no method could share work
    between fits.
    """

    def milliseconds(use: str) -> list[float]:
        curves, run = _curves(evidence, use), evidence.findings.run
        dataset = evidence.findings.scores.shared([curves[0].first.label])[0]
        totals = [fmean(curve.points[order].seconds or 0 for curve in curves) for order in _ORDERS]
        return [1000 * total / run.datasets[dataset].repeats for total in totals]

    def added(use: str, base: str) -> Estimate:
        return Estimate.of([a - b for a, b in zip(*map(milliseconds, (use, base)), strict=True)])

    ours, rvm = added("rm-invsig-s", "rm-invsig"), added("rvm-poly", "svm-poly")
    grade = Grade.of(
        holds=ours.high < rvm.low / 2,
        leans_its_way=ours.mean < rvm.mean,
        is_refuted=ours.low > rvm.high,
    )
    return grade, (
        f"One draw: {ours} ms on {fmean(milliseconds('rm-invsig')):.2f} ms. "
        f"The RVM: {rvm} ms on the SVM's {fmean(milliseconds('svm-poly')):.2f} ms"
    )


CLAIMS = [
    Claim(
        "steadier high orders",
        "5",
        "Scaling space steadies high orders, and lowers the error",
        "At most +1.5",
        "Holds if, for both models at each order from 6 to 10, the error is clearly lower and "
        "varies less, and the interval of RM-InvSig's largest gain reaches a figure that rounds to "
        "1.5. Fails if either model clearly loses over those orders.",
        _steadier,
    ),
    Claim(
        "the lead over the rivals",
        "5",
        "Both scaling-space models have less error than bagging and the RVM at every order",
        "From +0.5 to +1.5",
        "Holds if each model's lead at each order is clearly above 0, and its interval reaches a "
        "figure that rounds to 0.5. Fails if a model is clearly behind at any order.",
        _below_rivals,
    ),
    Claim(
        "the added time",
        "5",
        "Scaling space adds little time, beside what the RVM adds to the SVM",
        "A plot",
        "Elapsed time to fit, test and score one draw, with an interval over the ten orders. Holds "
        "if scaling space clearly adds under half of what the RVM adds. Fails if it clearly adds "
        "more than the RVM.",
        _added_time,
    ),
]
