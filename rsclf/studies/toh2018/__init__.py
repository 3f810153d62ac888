"""Toh, Lin, Sun and Li (2018): the report's sections on the stretchy classifier."""

from rsclf.analysis.findings import Findings
from rsclf.report.outline import Additions
from rsclf.studies.toh2018 import paths
from rsclf.studies.toh2018.claims import CLAIMS
from rsclf.studies.verdicts import MEANINGS, Verdicts

_CITATION = "K.-A. Toh, Z. Lin, L. Sun and Z. Li, Neural Networks 97 (2018)."
_RECONSTRUCTION = (
    "The stretchy classifier is a reconstruction of that of Toh, Lin, Sun and Li (2018), and may "
    "differ from theirs."
)
_CAPTION = (
    "The claims in the abstract of Toh, Lin, Sun and Li (2018), in our words. Every verdict is "
    "about our reconstruction of their classifier, which may differ from theirs. The first three "
    f"come from a seeded simulation with known coefficients, and the last from this run. {MEANINGS}"
)


def study(findings: Findings) -> Additions:
    """Return the verdicts and the figure, if the run sweeps k for the closed form."""
    if not any(method.use in paths.STRETCHY for method in findings.run.methods.values()):
        return Additions()
    found = paths.find_paths(findings)
    if not any(path.solver == "closed-form" for path in found):
        return Additions(methods=[_RECONSTRUCTION])
    verdicts = Verdicts(CLAIMS, found, _CAPTION, prefix="stretchy-")
    summary = verdicts.sentences("Of the stretchy paper's claims, as judged on our reconstruction")
    each = [f"{claim.text}: {grade!s}." for claim, (grade, _) in verdicts.judged.items()]
    return Additions(
        opening={
            "The stretchy classifier's claims": verdicts.blocks(),
            "Accuracy and sparseness": paths.blocks(found),
        },
        conclusions=summary,
        methods=[_RECONSTRUCTION],
        credits=[f"The stretchy classifier: {_CITATION}"],
        terminal_remarks=[" ".join([*summary, *each])],
    )
