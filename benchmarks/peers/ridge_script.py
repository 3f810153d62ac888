"""Table 4 as a plain script: scikit-learn's Ridge, fitted for each fold. Writes a CSV of means.

Its arguments are that file, and optionally the data sets and the number of repeats.
It has rsclf read the files, and nothing else. It draws its own folds, of the same sizes.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedStratifiedKFold

from rsclf import load_dataset
from rsclf.planning.config import find_config, read_config


def terms(X, order):
    z = 1 + np.exp(-X)
    total = z.sum(axis=1, keepdims=True)
    powers = [z**k for k in range(1, order + 1)]
    return np.hstack([np.ones((len(z), 1)), *powers, *(z * total**k for k in range(1, order))])


def accuracy(X, y, splits, order, factors):
    Y = np.eye(y.max() + 1)[y]
    # Made once, and not for each fold, which is the quicker way to write it.
    copies, P = [terms(factor * X, order) for factor in factors], terms(X, order)
    right = []
    for train, test in splits:
        model = Ridge(alpha=1e-4, fit_intercept=False)
        model.fit(np.vstack([copy[train] for copy in copies]), np.tile(Y[train], (len(copies), 1)))
        right.append(model.predict(P[test]).argmax(axis=1) == y[test])
    return np.concatenate(right).mean()


def main(out, datasets="", repeats=10):
    warnings.simplefilter("ignore")
    rows = []
    names = [spec.reference for spec in read_config(find_config("paper")).datasets]
    for data in map(load_dataset, datasets.split(",") if datasets else names):
        coded = data.X.apply(lambda c: c.cat.codes + 1 if c.dtype == "category" else c)
        X = coded.to_numpy(float)
        X = X / (data.paper.divisor or np.where(X.any(axis=0), np.abs(X).max(axis=0), 1))
        y, rho = pd.factorize(data.y)[0], data.paper.rho
        if data.splits:
            splits = [(split.train, split.test) for split in data.splits]
        else:
            folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=int(repeats), random_state=0)
            splits = list(folds.split(X, y))
        for method, factors in [("rm-invsig", [1]), ("rm-invsig-s", [1 - rho, 1, 1 + rho])]:
            rows.append((data.name, method, accuracy(X, y, splits, data.paper.order, factors)))
    pd.DataFrame(rows, columns=["dataset", "method", "accuracy"]).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
