"""Five baselines as a plain scikit-learn script: on_a_table.py FILE ID_COLUMN SPLITS.

FILE has two classes, and SPLITS is the splits.csv of `rsclf export`.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def pipelines(X):
    numeric = list(X.select_dtypes("number"))
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    code = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = ColumnTransformer([("a", scale, numeric), ("b", code, list(X.drop(columns=numeric)))])
    models = [
        DummyClassifier(),
        LogisticRegression(max_iter=1000),
        KNeighborsClassifier(),
        RandomForestClassifier(random_state=0),
        HistGradientBoostingClassifier(random_state=0),
    ]
    return {type(model).__name__: make_pipeline(prepare, model) for model in models}


def folds(path, n_rows):
    tests = [part.row.to_numpy() for _, part in pd.read_csv(path).groupby(["repeat", "fold"])]
    return [(np.setdiff1d(np.arange(n_rows), test), test) for test in tests]


def main(path, id_column, splits):
    table = pd.read_csv(path, na_values=[" "]).drop(columns=id_column)
    X, y = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1], sort=True)[0]
    options = {"cv": folds(splits, len(y)), "scoring": ["roc_auc", "accuracy"], "n_jobs": -1}
    results = {name: cross_validate(model, X, y, **options) for name, model in pipelines(X).items()}
    print(pd.DataFrame({name: pd.DataFrame(one).mean() for name, one in results.items()}).T)


if __name__ == "__main__":
    main(*sys.argv[1:])
