"""Table 4's cross-validated cells, against scikit-learn's Ridge and against cvmatrix."""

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
from cvmatrix.cvmatrix import CVMatrix
from scipy.linalg import lapack
from sklearn.linear_model import Ridge


def stacked_problem(cell, fold_rho_zero):
    """With ``fold_rho_zero``, ρ = 0 is a third of the ridge, as in rsclf, and not three copies."""
    X, codes, splits = paper_inputs(cell)
    model = cell.setup.estimator
    factors, alpha = [1.0], model.alpha
    if model.rho == 0 and fold_rho_zero:
        alpha /= 3
    elif model.rho is not None:
        factors += [1 - model.rho, 1 + model.rho]
    P = np.vstack([rm2_of_phi(factor * X, model.order) for factor in factors])
    offsets = len(X) * np.arange(len(factors))[:, None]
    return P, np.tile(targets(codes), (len(factors), 1)), alpha, offsets, splits


def with_ridge(cell, fold_rho_zero=True):
    P, Y, alpha, offsets, splits = stacked_problem(cell, fold_rho_zero)
    predictions = []
    for train, test in splits:
        rows = (offsets + train).ravel()
        model = Ridge(alpha=alpha, fit_intercept=False).fit(P[rows], Y[rows])
        predictions.append(classes_of(model.predict(P[test])))
    return predictions


def with_cvmatrix(cell):
    P, Y, alpha, offsets, splits = stacked_problem(cell, fold_rho_zero=True)
    products = CVMatrix(center_X=False, center_Y=False, scale_X=False, scale_Y=False, copy=False)
    products.fit(P, Y)
    ridge, predictions = alpha * np.eye(P.shape[1]), []
    for _, test in splits:
        (gram, right), _ = products.training_XTX_XTY((offsets + test).ravel())
        _, coefficients, failed = lapack.dposv((gram + ridge).T, right, overwrite_a=True)
        predictions.append(None if failed else classes_of(P[test] @ coefficients))
    return predictions


def best_of(times, work, *args):
    return min((timed(work, *args) for _ in range(times)), key=lambda pair: pair[1])


def main():
    options = start(__doc__)
    warnings.simplefilter("ignore")
    rows = []
    for cell in cells("paper", "rm-invsig,rm-invsig-s", options.datasets):
        (_, ours), seconds = best_of(3, run_ours, cell)
        cvmatrix, cvmatrix_seconds = best_of(3, with_cvmatrix, cell)
        ridge, ridge_seconds = timed(with_ridge, cell)
        tripled = cell.setup.estimator.rho == 0
        rows.append(
            {
                "cell": cell.title,
                "ours s": seconds,
                "Ridge s": ridge_seconds,
                "Ridge, rows tripled s": timed(with_ridge, cell, False)[1]
                if tripled
                else ridge_seconds,
                "cvmatrix s": cvmatrix_seconds,
                "Ridge differs": differences(ours, ridge),
                "cvmatrix differs": differences(ours, cvmatrix),
                "cvmatrix failed folds": sum(one is None for one in cvmatrix),
            }
        )
    total = {key: sum(row[key] for row in rows) for key in list(rows[0])[1:]}
    show([*rows, {"cell": "total", **total}])
    for peer in ("Ridge", "Ridge, rows tripled", "cvmatrix"):
        print(f"{peer}: {total[f'{peer} s'] / total['ours s']:.2f} times our time")
    slower = [row["cell"] for row in rows if row["ours s"] > row["cvmatrix s"]]
    print(f"cvmatrix is faster on {len(slower)} of {len(rows)} cells")


if __name__ == "__main__":
    main()
