"""A verdict on each of the paper's claims that a run can judge."""

from collections import Counter, defaultdict

from rsclf.report.document import Block, Bullets, Column, Entry, Table
from rsclf.studies.toh2006.claims import on_forty_sets, on_ripley
from rsclf.studies.toh2006.claims.rules import CannotJudge, Claim, Evidence, Grade, Judgement
from rsclf.studies.toh2006.tables import protocol_remark
from rsclf.support.text import counted, listed

_CLAIMS = [on_forty_sets.GAIN, *on_forty_sets.NESTED, *on_forty_sets.OTHERS, *on_ripley.CLAIMS]
_VERBS = {
    Grade.HOLDS: ("holds", "hold"),
    Grade.WEAKER: ("is weaker", "are weaker"),
    Grade.FAILS: ("fails", "fail"),
}
_CAPTION = (
    "The claims of Toh (2006), in our words. A claim is weaker if, by its rule, it neither holds "
    "nor fails. Differences are in points of accuracy, and ± gives a mean's 95% t-interval."
)
_ABOUT_P = (
    " p is not corrected for the number of claims. Wilcoxon's test goes by ranks, so it can "
    "disagree with an interval that a few data sets make wide."
)


class Verdicts:
    """The claims that a run can judge, with their grades, and why it cannot judge the others."""

    def __init__(self, evidence: Evidence) -> None:
        self._caption = _CAPTION
        if evidence.reproduction.pairs:
            self._caption += _ABOUT_P + protocol_remark(evidence.reproduction)
        self.judged: dict[Claim, Judgement] = {}
        # The other claims, by what the run lacks.
        self.unjudged: dict[str, list[Claim]] = defaultdict(list)
        for claim in _CLAIMS:
            try:
                self.judged[claim] = claim.judge(evidence)
            except CannotJudge as reason:
                self.unjudged[str(reason)].append(claim)

    def blocks(self) -> list[Block]:
        """Return the tables of verdicts and of their rules, and a list of the claims not judged."""
        gaps = [
            f"Not judged: {listed([claim.name for claim in claims], None)}. {reason}."
            for reason, claims in self.unjudged.items()
        ]
        if not self.judged:
            return [Bullets(gaps)]
        rows = [
            list(map(Entry, (claim.text, grade.name.lower(), claim.section, claim.printed, ours)))
            for claim, (grade, ours) in self.judged.items()
        ]
        columns = _columns("Claim", "Verdict", "Section", "The paper", "Ours")
        verdicts = Table("claims", "Verdicts", columns, rows, caption=self._caption)
        rows = [[Entry(claim.text), Entry(claim.rule)] for claim in self.judged]
        title = "The rule for each verdict"
        rules = Table("claim-rules", title, _columns("Claim", "Rule"), rows, is_appendix=True)
        return [verdicts, rules, Bullets(gaps)] if gaps else [verdicts, rules]

    def sentences(self) -> list[str]:
        """Return the count of each grade as a sentence, if any claim was judged."""
        grades = Counter(grade for grade, _ in self.judged.values())
        counts = [counted(grades[one], *verbs) for one, verbs in _VERBS.items() if grades[one]]
        opening = "Of the paper's claims that this run can judge"
        return [f"{opening}, {listed(counts)}."] if counts else []


def _columns(*titles: str) -> list[Column]:
    return [Column(title, is_text=True) for title in titles]
