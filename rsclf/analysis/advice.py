"""The one rule that picks the method to use on a data set."""

from rsclf.analysis.findings import Findings
from rsclf.errors import InputError
from rsclf.runs.run import StoredRun
from rsclf.support.text import printable


def method_to_fit(run: StoredRun, dataset: str) -> str:
    """Return the method that is fitted for use when the user names none."""
    order = Findings(run).scores.best_first(dataset)
    if not order:
        raise InputError(
            f"No method in {run.path} has a value for {run.manifest.metric} on "
            f"{printable(dataset)}.\nName one with -m."
        )
    return order[0]
