"""A verdict on each of the paper's claims that a run can judge."""

from rsclf.studies.toh2006.claims import on_forty_sets, on_ripley
from rsclf.studies.toh2006.claims.rules import Evidence
from rsclf.studies.toh2006.tables import protocol_remark
from rsclf.studies.verdicts import MEANINGS, Verdicts

_CLAIMS = [on_forty_sets.GAIN, *on_forty_sets.NESTED, *on_forty_sets.OTHERS, *on_ripley.CLAIMS]
_CAPTION = (
    f"The claims of Toh (2006), in our words. {MEANINGS} Differences are in points of accuracy, "
    "and ± gives a mean's 95% t-interval."
)
_ABOUT_P = (
    " p is not corrected for the number of claims. Wilcoxon's test goes by ranks, so it can "
    "disagree with an interval that a few data sets make wide."
)


def judge(evidence: Evidence) -> Verdicts[Evidence]:
    """Return the verdicts on the paper's claims."""
    caption = _CAPTION
    if evidence.reproduction.pairs:
        caption += _ABOUT_P + protocol_remark(evidence.reproduction)
    return Verdicts(_CLAIMS, evidence, caption)
