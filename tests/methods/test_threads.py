from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

import rsclf


def test_a_librarys_model_is_refitted_on_one_blas_thread(monkeypatch):
    options = {"repeats": 1, "folds": 2, "format": "csv", "out": "run"}
    run, seen = rsclf.run_benchmark(datasets="iris", methods="logistic", **options), set()
    fit = LogisticRegression.fit

    def watched(self, X, y):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return fit(self, X, y)

    monkeypatch.setattr(LogisticRegression, "fit", watched)
    with threadpool_limits(2, "blas"):
        run.save("model.rsclf", method="logistic")
    assert seen == {1}
