"""Check that `rsclf bench` predicts what a plain fit for each fold predicts, in every cell.

Cells flagged for round-off are passed over. Exits with 1 if any other prediction differs.
"""

import sys

from common import cells, differences, paper_inputs, run_ours, show, start
from sklearn.base import clone

from rsclf.evaluation.notes import flags_of

ROUND_OFF = {"ridge-floor", "round-off", "ill-conditioned"}


def main():
    options = start(__doc__, methods="")
    totals = {}
    for cell in cells("paper", options.methods or None, options.datasets, cross_validated=False):
        label = cell.method.label
        total = totals.setdefault(
            label, {"method": label, "cells": 0, "passed over": 0, "predictions": 0, "differ": 0}
        )
        X, codes, splits = paper_inputs(cell)
        model = clone(cell.method.estimator)
        # One plain fit shows the flag at a fraction of the cost of the whole cell.
        flagged = ROUND_OFF & model.fit(X[splits[0][0]], codes[splits[0][0]])._flags
        if not flagged:
            result, ours = run_ours(cell)
            flagged = ROUND_OFF & set(flags_of(result, cell.method))
        if flagged:
            total["passed over"] += 1
            continue
        plain = [model.fit(X[train], codes[train]).predict(X[test]) for train, test in splits]
        differ = differences(ours, plain)
        if differ:
            print(
                f"{cell.title}: {differ} differ. Flags: {flags_of(result, cell.method)}",
                flush=True,
            )
        total["cells"] += 1
        total["predictions"] += sum(map(len, plain))
        total["differ"] += differ
    show(list(totals.values()))
    if any(total["differ"] for total in totals.values()):
        sys.exit("Some predictions differ.")


if __name__ == "__main__":
    main()
