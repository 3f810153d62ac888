"""How far a low-rank factor takes fp-invsig-3 past the 8n² bytes of its whole kernel matrix.

The table has 120 columns, too many to write their products out. Each mixes the same few causes, as
the readings of neighbouring sensors do. With as many causes as columns, the rank is not low.
The whole matrix is timed too, up to --whole-rows.
"""

import resource
import time

import numpy as np
from common import classes_of, show, start

from rsclf import ReciprocalSigmoidKernelClassifier
from rsclf.numerics.expansions import reciprocal_sigmoid
from rsclf.numerics.kernel_ridge import KernelProblem, Points, factorise

COLUMNS, TEST_ROWS = 120, 2000


def table(n_rows, n_causes):
    random = np.random.RandomState(0)
    causes = random.rand(n_rows, n_causes)
    mixtures = random.dirichlet(np.ones(n_causes), COLUMNS)
    score = (causes[:, 0] - 0.5) * (causes[:, 1] - 0.5) + 0.02 * random.randn(n_rows)
    return causes @ mixtures.T, (score > 0).astype(int)


def with_the_classifier(X, y, queries):
    model = ReciprocalSigmoidKernelClassifier(degree=3, scaling=None).fit(X, y)
    return model.predict(queries)


def with_the_whole_matrix(X, y, queries):
    problem = KernelProblem.of(reciprocal_sigmoid(X), 2.0 * y[:, None] - 1, 3, 1e-4)
    model = factorise(problem, threads=1)[1]
    return classes_of(model.scores(Points.of(reciprocal_sigmoid(queries), 3)))


def measure(fit_and_predict, X, y):
    """Processor seconds, and accuracy on new rows."""
    started = time.process_time()
    predicted = fit_and_predict(X[TEST_ROWS:], y[TEST_ROWS:], X[:TEST_ROWS])
    return time.process_time() - started, 100 * np.mean(predicted == y[:TEST_ROWS])


def main():
    options = start(__doc__, rows="3000,10000,100000,500000", causes=5, whole_rows=10_000)
    rows = []
    for n_rows in sorted(map(int, options.rows.split(","))):
        X, y = table(TEST_ROWS + n_rows, options.causes)
        row = {"rows": n_rows, "8n², GB": 8 * n_rows**2 / 1e9}
        try:
            row["s"], row["% right"] = measure(with_the_classifier, X, y)
        except MemoryError as error:
            print(error)
        # The sizes ascend, so the peak so far is this one's. Linux gives it in kilobytes.
        row["peak GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        rows.append(row)
    for row in (row for row in rows if row["rows"] <= options.whole_rows):
        X, y = table(TEST_ROWS + row["rows"], options.causes)
        row["whole matrix, s"], row["its % right"] = measure(with_the_whole_matrix, X, y)
    show(rows)


if __name__ == "__main__":
    main()
