"""Table 6's cross-validated cells of over 1,000 rows, against scikit-learn's KernelRidge.

KernelRidge is timed on the first folds, and its time scaled up to all of them.
"""

import warnings

import numpy as np
from common import (
    cells,
    classes_of,
    differences,
    matmul_rate,
    paper_inputs,
    run_ours,
    show,
    start,
    targets,
    timed,
)
from sklearn.kernel_ridge import KernelRidge

from rsclf.evaluation.notes import flags_of
from rsclf.numerics.arrays import EPSILON
from rsclf.numerics.expansions import reciprocal_sigmoid
from rsclf.numerics.kernel_ridge import fit_at_low_rank


def with_kernel_ridge(cell, n_folds, floored):
    X, codes, splits = paper_inputs(cell)
    model, phi, Y = cell.method.estimator, reciprocal_sigmoid(X), targets(codes)
    degree = model._degree(X.shape[1])
    # Weights give it our round-off floor. Without one it falls back to a far slower solver.
    floor = len(X) * EPSILON * (1 + (phi**2).sum(axis=1)) ** degree
    weights = np.minimum(1.0, model.alpha / floor)
    predictions = []
    for train, test in splits[:n_folds]:
        peer = KernelRidge(alpha=model.alpha, kernel="poly", degree=degree, gamma=1, coef0=1)
        peer.fit(phi[train], Y[train], sample_weight=weights[train] if floored else None)
        predictions.append(classes_of(peer.predict(phi[test])))
    return predictions


def path_of(cell, floored):
    model, (X, codes, _) = cell.method.estimator, paper_inputs(cell)
    if model._explicit_terms(*X.shape):
        return "explicit"
    if fit := fit_at_low_rank(model._kernel_problem(X, targets(codes), None)):
        return f"rank {fit.ridge.n_terms}"
    return "floored kernel" if floored else "kernel"


def main():
    options = start(__doc__, peer_folds=1, above_rows=1000)
    warnings.simplefilter("ignore")
    rate, rows = matmul_rate(), []
    for cell in cells("paper", "fp-invsig-3,fp-invsig-l", options.datasets):
        record = cell.record
        if record.rows <= options.above_rows:
            continue
        (result, ours), seconds = timed(run_ours, cell)
        floored = "ridge-floor" in flags_of(result, cell.method)
        n_folds = options.peer_folds * (1 if record.rows > 4000 else 5)
        theirs, peer_seconds = timed(with_kernel_ridge, cell, n_folds, floored)
        peer_seconds *= len(ours) / len(theirs)
        path = path_of(cell, floored)
        # n³ for the inverse, and a Cholesky factorisation of each fold's block.
        flops = record.rows**3 + sum(len(fold) ** 3 / 3 for fold in ours)
        # A floored kernel may be inverted in float32, which the float64 rate does not bound.
        share = flops / seconds / rate if path == "kernel" else None
        rows.append(
            {
                "cell": cell.title,
                "rows": record.rows,
                "path": path,
                "ours s": seconds,
                "KernelRidge s": peer_seconds,
                "ratio": peer_seconds / seconds,
                "differ": f"{differences(ours, theirs)} of {sum(map(len, theirs))}",
                "share of matmul rate": share,
            }
        )
    show(rows)
    total = sum(row["KernelRidge s"] for row in rows) / sum(row["ours s"] for row in rows)
    print(f"KernelRidge: {total:.0f} times our time in total. Matmul: {rate / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
