"""Toh (2006): what its numbers, tables and figures add to the report of a run that repeats it."""

from collections.abc import Iterator

from rsclf.analysis.findings import Findings
from rsclf.report.outline import Additions
from rsclf.runs.run import Run
from rsclf.studies.toh2006 import comparison, ripley, scaling_space
from rsclf.studies.toh2006.claims import judge
from rsclf.studies.toh2006.claims.rules import Evidence
from rsclf.studies.toh2006.published import CITATION
from rsclf.studies.toh2006.reproduction import Reproduction
from rsclf.support.text import listed

# The catalogue names of the methods that the paper compares: its own, and two general ones.
_OWN_METHODS = {
    *("rm-invsig", "rm-invsig-s", "rm2", "rm", "fp-invsig-3", "fp-invsig-l", "glm", "glm-s"),
    *("fm", "fm-reg", "fm-reg-s", "fm-reg-bagging"),
}
_METHODS = {*_OWN_METHODS, "svm-poly", "rvm-poly"}


def study(findings: Findings) -> Additions:
    """Return the paper's sections for this run: nothing, if it repeats no part of the paper."""
    run = findings.run
    if _OWN_METHODS.isdisjoint(method.use for method in run.methods.values()):
        return Additions(methods=list(_inferences(run)))
    reproduction = Reproduction(findings.accuracy)
    gains = list(scaling_space.conclusions(findings))
    agreement = comparison.agreement_table(reproduction)
    has_its_data = any(data.paper or ripley.is_ripleys(data) for data in run.datasets.values())
    verdicts = judge(Evidence(findings, reproduction))
    is_repeated = bool(reproduction.pairs) or ripley.error_sweep(findings) is not None
    claims = {"The paper's claims": verdicts.blocks() if is_repeated else []}
    # The claims open the report only if all methods are the paper's. A reader who has added
    # another method wants to know first how that one fares.
    opens = bool(verdicts.judged) and all(method.use in _METHODS for method in run.methods.values())
    return Additions(
        opening=claims if opens else {},
        sections={
            **({} if opens else claims),
            "Scaling space": scaling_space.blocks(findings),
            "Beside the paper": comparison.blocks(reproduction),
        },
        replacements=ripley.sweep_blocks(findings) | ripley.surface_blocks(run),
        conclusions=[*comparison.conclusions(reproduction), *gains],
        methods=list(_inferences(run)),
        credits=[f"The paper: {CITATION}"] if has_its_data else [],
        terminal_tables=[agreement] if agreement else [],
        terminal_remarks=[
            *gains,
            *verdicts.sentences("Of the paper's claims that this run can judge"),
        ],
    )


def _inferences(run: Run) -> Iterator[str]:
    """Yield sentences for the methods paragraph, on what the papers left to be inferred."""
    ran = [result for result in run.results.values() if result.status == "ok"]
    coded = {result.dataset for result in ran if result.preprocessing == "paper"}
    exceptions = [
        f"{name} was not scaled" if divisor == 1 else f"{name} was divided by {divisor:g}"
        for name, data in run.datasets.items()
        if name in coded and data.paper and (divisor := data.paper.divisor)
    ]
    if exceptions:
        yield f"As an exception to that scaling, {listed(exceptions)}."
    if coded:
        yield "The paper's coding and scaling were inferred from Table 4 of Toh (2006)."
