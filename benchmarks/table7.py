"""Table 7's cells, against scikit-learn's Newton solver and glum.

The peers are timed on the first folds, and their time scaled up to all of them. Only fits that
converge to a unique optimum can be expected to agree, so differences are counted apart for the
cells that reached the iteration cap.
"""

import warnings

import numpy as np
from common import (
    cells,
    classes_of,
    differences,
    paper_inputs,
    run_ours,
    show,
    start,
    targets,
    timed,
)
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from rsclf.evaluation.notes import flags_of

# The peers stop on the gradient. Their default leaves them further from the optimum than we stop,
# which is in their favour.
MAX_STEPS = 20


def scikit_learn(X, positive):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", max_iter=MAX_STEPS)
    return model.fit(X, positive)


def glum(X, positive):
    model = GeneralizedLinearRegressor(
        family="binomial", alpha=0, solver="irls-ls", max_iter=MAX_STEPS
    )
    return model.fit(X, positive.astype(float))


def with_peer(fit, cell, n_folds):
    X, codes, splits = paper_inputs(cell)
    rho = cell.method.estimator.rho
    factors = [1, 1 - rho, 1 + rho] if rho else [1]
    predictions = []
    for train, test in splits[:n_folds]:
        stacked = np.vstack([factor * X[train] for factor in factors])
        sides = np.tile(targets(codes)[train] > 0, (len(factors), 1))
        try:
            models = [fit(stacked, positive) for positive in sides.T]
        except (ValueError, np.linalg.LinAlgError):
            return None
        scores = [X[test] @ np.ravel(model.coef_) + model.intercept_ for model in models]
        predictions.append(classes_of(np.column_stack(scores)))
    return predictions


def main():
    options = start(__doc__, peer_folds=10)
    threadpool_limits(limits=1)
    warnings.simplefilter("ignore")
    rows = []
    for cell in cells("paper", "glm,glm-s", options.datasets, cross_validated=False):
        (result, ours), seconds = timed(run_ours, cell)
        row = {
            "cell": cell.title,
            "capped": "iteration-cap" in flags_of(result, cell.method),
            "ours s": seconds,
        }
        for fit in (scikit_learn, glum):
            theirs, taken = timed(with_peer, fit, cell, options.peer_folds)
            row[f"{fit.__name__} s"] = theirs and taken * len(ours) / len(theirs)
            row[f"{fit.__name__} differs"] = theirs and differences(ours, theirs)
        row["compared"] = sum(map(len, ours[: options.peer_folds]))
        row["faster peer s"] = min(filter(None, [row["scikit_learn s"], row["glum s"]]))
        rows.append({**row, "ratio": row["faster peer s"] / seconds})
    show(rows)
    ours, peers = (sum(row[key] for row in rows) for key in ("ours s", "faster peer s"))
    print(f"The faster peer: {peers:.1f} s against our {ours:.1f} s, {peers / ours:.1f} times")
    print(f"glum failed on {sum(row['glum s'] is None for row in rows)} of {len(rows)} cells")
    for capped in (False, True):
        some = [row for row in rows if row["capped"] == capped]
        differ = sum(row["scikit_learn differs"] or 0 for row in some)
        compared = sum(row["compared"] for row in some)
        print(f"Capped={capped}: {differ} of {compared} predictions differ from scikit-learn's")


if __name__ == "__main__":
    main()
