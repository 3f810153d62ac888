"""Table 4's cross-validated cells, against scikit-learn's Ridge and against cvmatrix.

The plain way to do ρ = 0 is three copies of the rows. The peers are timed like that, and also with
our shortcut of a third of the ridge.
"""

import warnings

import numpy as np
from common import (
    cells,
    classes_of,
    differences,
    paper_inputs,
    rm2_of_phi,
    run_ours,
    show,
    start,
    targets,
    timed,
)
from scipy.linalg import lapack
from sklearn.linear_model import Ridge

METHODS = "rm-invsig,rm-invsig-s"
ROUNDS = 3


def stacked_problem(cell, fold_rho_zero):
    """With ``fold_rho_zero``, ρ = 0 is a third of the ridge, as in rsclf, and not three copies."""
    X, codes, splits = paper_inputs(cell)
    model = cell.method.estimator
    factors, alpha = [1.0], model.alpha
    if model.rho == 0 and fold_rho_zero:
        alpha /= 3
    elif model.rho is not None:
        factors += [1 - model.rho, 1 + model.rho]
    P = np.vstack([rm2_of_phi(factor * X, model.order) for factor in factors])
    offsets = len(X) * np.arange(len(factors))[:, None]
    return P, np.tile(targets(codes), (len(factors), 1)), alpha, offsets, splits


def with_ridge(cell, fold_rho_zero):
    P, Y, alpha, offsets, splits = stacked_problem(cell, fold_rho_zero)
    predictions = []
    for train, test in splits:
        rows = (offsets + train).ravel()
        model = Ridge(alpha=alpha, fit_intercept=False).fit(P[rows], Y[rows])
        predictions.append(classes_of(model.predict(P[test])))
    return predictions


def with_cvmatrix(cell, fold_rho_zero):
    from cvmatrix.cvmatrix import CVMatrix  # commands.py uses this module without it

    P, Y, alpha, offsets, splits = stacked_problem(cell, fold_rho_zero)
    products = CVMatrix(center_X=False, center_Y=False, scale_X=False, scale_Y=False, copy=False)
    products.fit(P, Y)
    ridge, predictions = alpha * np.eye(P.shape[1]), []
    for _, test in splits:
        (gram, right), _ = products.training_XTX_XTY((offsets + test).ravel())
        _, coefficients, failed = lapack.dposv((gram + ridge).T, right, overwrite_a=True)
        predictions.append(None if failed else classes_of(P[test] @ coefficients))
    return predictions


def compare(cell):
    """Each time is the best of a few rounds, taken in turn so that noise falls on all alike."""
    work = {
        "ours": (run_ours, cell),
        "Ridge": (with_ridge, cell, False),
        "cvmatrix": (with_cvmatrix, cell, False),
    }
    if cell.method.estimator.rho == 0:
        work["Ridge with shortcut"] = (with_ridge, cell, True)
        work["cvmatrix with shortcut"] = (with_cvmatrix, cell, True)
    row, found = {"cell": cell.title}, {}
    for _ in range(ROUNDS):
        for name, call in work.items():
            found[name], seconds = timed(*call)
            row[f"{name} s"] = min(seconds, row.get(f"{name} s", seconds))
    for peer in ("Ridge", "cvmatrix"):
        # At any other ρ the shortcut is the same work.
        row.setdefault(f"{peer} with shortcut s", row[f"{peer} s"])
        row[f"{peer} differs"] = differences(found["ours"][1], found[peer])
    return {**row, "cvmatrix failed folds": sum(one is None for one in found["cvmatrix"])}


def main():
    options = start(__doc__)
    warnings.simplefilter("ignore")
    rows = [compare(cell) for cell in cells("paper", METHODS, options.datasets)]
    total = {key: sum(row[key] for row in rows) for key in list(rows[0])[1:]}
    show([*rows, {"cell": "total", **total}])
    for key in [key for key in total if key.endswith(" s")][1:]:
        faster = sum(row[key] < row["ours s"] for row in rows)
        ratio = total[key] / total["ours s"]
        print(f"{key[:-2]}: {ratio:.2f} times our time; faster on {faster} of {len(rows)} cells")


if __name__ == "__main__":
    main()
