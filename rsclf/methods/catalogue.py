"""The catalogue: every method that has a name, with its estimator and its grid."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rsclf.methods.search_space import Space, log, uniform

PAPER = "paper"
PAPER_RETUNED = "paper-retuned"

# What "paper" means on a data set that the paper does not have. 37 of its 40 orders are up to 6.
DEFAULT_GRID: Space = {"order": [1, 2, 3, 4, 5, 6], "rho": [0, 0.1, 0.2, 0.3, 0.4]}


@dataclass(frozen=True)
class CatalogueEntry:
    """A named method: its estimator as ``module:Class``, and its settings."""

    estimator: str
    description: str
    params: dict[str, Any] = field(default_factory=dict)
    # What ``grid: default`` tunes over.
    grid: Space = field(default_factory=dict)
    # The wider space that it draws from under ``trials``.
    space: Space = field(default_factory=dict)
    # Whether it tunes over that grid even when it is not asked to.
    always_tuned: bool = False
    # Whether it is a rival of the paper's methods, and so never gets the paper's preprocessing.
    baseline: bool = False
    # Whether it is a boosting library's, which gets categories and gaps and no one-hot coding.
    native_categories: bool = False
    # Whether a sparse matrix gives it the same model as an array does, up to round-off.
    takes_sparse: bool = False
    # The rows above which ``compare`` runs it only if it is named.
    most_rows_unasked: int | None = None
    # Whether its seed can change its answers.
    is_randomised: bool = False
    # The optional install that it needs.
    extra: str | None = None
    # Changes a new estimator to suit its training table, or its library's version.
    adapt: Callable[[Any, Any, Any], None] | None = None


def _c_as_alpha(model: Any, X: Any, y: Any) -> None:
    """Give logistic regression its penalty as alpha = 1/C, where scikit-learn has deprecated C."""
    if hasattr(model, "alpha") and not isinstance(model.C, str):
        model.set_params(alpha=1 / model.C, C=type(model)().C)


def _name_categories(model: Any, X: Any, y: Any) -> None:
    """Tell CatBoost which columns are categories. It does not go by their type."""
    if hasattr(X, "select_dtypes") and "cat_features" not in model.get_params():
        model.set_params(cat_features=list(X.select_dtypes("category")))


def _stop_early_if_able(model: Any, X: Any, y: Any) -> None:
    """Turn off scikit-learn's automatic early stopping where a class has too few rows to split."""
    if model.early_stopping == "auto" and min(Counter(y).values()) < 2:
        model.set_params(early_stopping=False)


_INVSIG = "rsclf:ReciprocalSigmoidClassifier"
_POLYNOMIAL = "rsclf:PolynomialClassifier"
_KERNEL = "rsclf:ReciprocalSigmoidKernelClassifier"
_GLM = "rsclf:LogisticGLMClassifier"
_STRETCHY = "rsclf:StretchyClassifier"

_ORDERS, _RHOS = {"order": DEFAULT_GRID["order"]}, {"rho": DEFAULT_GRID["rho"]}
_FULL_ORDERS: Space = {"order": [1, 2, 3]}
_RIDGES: Space = {"alpha": [1e-4, 1e-2, 1.0]}
_NORMS: Space = {"k": [1.25, 1.5, 2.0]}
_ANY_RIDGE: Space = {"alpha": log(1e-6, 10)}
_ANY_RHO: Space = {"rho": uniform(0, 0.45)}
_ANY_NORM: Space = {"k": uniform(1.2, 2), "order": [1, 2]}

CATALOGUE = {
    "rm-invsig": CatalogueEntry(
        _INVSIG,
        "Toh's classifier: a short polynomial of 1 + exp(-x), fitted by ridge regression",
        {"order": PAPER},
        grid=_ORDERS,
        space=_ORDERS | _ANY_RIDGE,
    ),
    "rm-invsig-s": CatalogueEntry(
        _INVSIG,
        "rm-invsig, also trained on slightly shrunk and stretched copies of the rows",
        {"order": PAPER, "rho": PAPER},
        grid=DEFAULT_GRID,
        space=_ORDERS | _ANY_RHO | _ANY_RIDGE,
    ),
    # Without scaling space, which triples the rows and gains nothing once the order is tuned.
    "rm-invsig-tuned": CatalogueEntry(
        _INVSIG,
        "Toh's polynomial classifier, with its complexity tuned on the training rows",
        grid={"order": [1, 2, 3], "alpha": [1e-4, 0.1]},
        space=_ORDERS | _ANY_RIDGE,
        always_tuned=True,
    ),
    "rm2": CatalogueEntry(
        _POLYNOMIAL,
        "a short polynomial of the columns (Toh's RM2), fitted by ridge regression",
        {"order": PAPER},
        grid=_ORDERS,
        space=_ORDERS | _ANY_RIDGE,
    ),
    "rm": CatalogueEntry(
        _POLYNOMIAL,
        "a short polynomial of the columns (Toh's RM), fitted by ridge regression",
        {"expansion": "rm", "order": PAPER},
        grid=_ORDERS,
        space=_ORDERS | _ANY_RIDGE,
    ),
    "fp-invsig-3": CatalogueEntry(
        _KERNEL,
        "the full cubic polynomial of 1 + exp(-x), fitted by kernel ridge regression",
        grid=_RIDGES,
        space=_ANY_RIDGE,
    ),
    "fp-invsig-l": CatalogueEntry(
        _KERNEL,
        "fp-invsig-3, but with a degree as high as the number of columns",
        {"degree": "n_features"},
        grid=_RIDGES,
        space=_ANY_RIDGE,
    ),
    "glm": CatalogueEntry(
        _GLM,
        "logistic regression with no penalty, fitted for each class against the rest",
        grid={"max_iter": [2, 5, 20]},
        space={"max_iter": uniform(1, 20)},
    ),
    "glm-s": CatalogueEntry(
        _GLM,
        "glm, also trained on slightly shrunk and stretched copies of the rows",
        {"rho": PAPER},
        grid=_RHOS,
        space={"max_iter": uniform(1, 20)} | _ANY_RHO,
    ),
    "fm": CatalogueEntry(
        _POLYNOMIAL,
        "a polynomial with every product of columns, fitted by least squares",
        {"expansion": "full", "alpha": 0.0},
        grid=_FULL_ORDERS,
        space={"order": [1, 2, 3, 4]},
    ),
    "fm-reg": CatalogueEntry(
        _POLYNOMIAL,
        "a polynomial with every product of columns, fitted by ridge regression",
        {"expansion": "full", "alpha": 0.1},
        grid=_FULL_ORDERS | _RIDGES,
        space=_FULL_ORDERS | _ANY_RIDGE,
    ),
    "fm-reg-s": CatalogueEntry(
        _POLYNOMIAL,
        "fm-reg, also trained on slightly shrunk and stretched copies of the rows",
        {"expansion": "full", "alpha": 0.1, "rho": 0.2},
        grid=_FULL_ORDERS | _RIDGES,
        space=_FULL_ORDERS | _ANY_RHO | _ANY_RIDGE,
    ),
    "fm-reg-bagging": CatalogueEntry(
        "rsclf.estimators.polynomial:BaggedPolynomialClassifier",
        "the average of many fm-reg models, each fitted to a random sample of the rows",
        grid=_FULL_ORDERS,
        space=_FULL_ORDERS | _ANY_RIDGE,
        is_randomised=True,
    ),
    "stretchy": CatalogueEntry(
        _STRETCHY,
        "a polynomial that favours few terms (our reconstruction of Toh et al., 2018)",
        grid=_NORMS | _RIDGES,
        space=_ANY_NORM | _ANY_RIDGE,
    ),
    "stretchy-exact": CatalogueEntry(
        _STRETCHY,
        "stretchy, with its dataset solved exactly and not by the quick formula",
        {"solver": "exact"},
        grid=_NORMS | _RIDGES,
        space=_ANY_NORM | _ANY_RIDGE,
    ),
    "ridge": CatalogueEntry(
        _STRETCHY,
        "least squares that shrinks all its coefficients, and keeps every term",
        {"k": 2.0, "alpha": 1.0},
        grid=_RIDGES,
        space=_ANY_RIDGE,
    ),
    "lasso": CatalogueEntry(
        "rsclf.estimators.stretchy:LassoClassifier",
        "least squares that sets the coefficients of weak terms to exactly zero",
        grid={"alpha": [0.001, 0.01, 0.1]},
        space={"alpha": log(1e-4, 1.0)},
    ),
    "adaptive-kernel": CatalogueEntry(
        "rsclf:AdaptiveKernelClassifier",
        "rsclf's own model: it predicts from similar rows, and learns which columns count",
        baseline=True,
    ),
    "boosted-trees": CatalogueEntry(
        "rsclf:BoostedTreesClassifier",
        "many small decision trees, each correcting the last, stopped before they overfit",
        baseline=True,
    ),
    "neural-net": CatalogueEntry(
        "rsclf:NeuralNetClassifier",
        "the mean of four small neural networks, each stopped before it overfits",
        baseline=True,
    ),
    "blend": CatalogueEntry(
        "rsclf:BlendClassifier",
        "a weighted vote of adaptive-kernel, boosted-trees, neural-net and logistic regression",
        baseline=True,
    ),
    "compact-blend": CatalogueEntry(
        "rsclf:BlendClassifier",
        "blend without adaptive-kernel, so that it holds no training rows",
        params={"members": ["boosted-trees", "neural-net", "logistic"]},
        baseline=True,
    ),
    "random-forest": CatalogueEntry(
        "sklearn.ensemble:RandomForestClassifier",
        "a vote of many decision trees, each grown on a random sample (scikit-learn)",
        grid={"max_features": ["sqrt", 0.5], "min_samples_leaf": [1, 5]},
        space={
            "max_features": uniform(0.05, 1.0),
            "min_samples_leaf": log(1, 20),
            "criterion": ["gini", "entropy"],
        },
        baseline=True,
        is_randomised=True,
    ),
    "svm-rbf": CatalogueEntry(
        "sklearn.svm:SVC",
        "a support vector machine, which draws a smooth boundary (scikit-learn)",
        grid={"C": [0.1, 1, 10, 100], "gamma": ["scale", 0.01]},
        space={"C": log(0.03, 1e3), "gamma": log(1e-4, 3.0)},
        baseline=True,
        most_rows_unasked=3000,
    ),
    "gradient-boosting": CatalogueEntry(
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "many small decision trees, each correcting the last (scikit-learn's defaults)",
        grid={"learning_rate": [0.03, 0.1], "max_leaf_nodes": [7, 31]},
        space={
            "learning_rate": log(0.02, 0.5),
            "max_leaf_nodes": log(3, 64),
            "min_samples_leaf": log(2, 50),
            "l2_regularization": log(1e-3, 10),
            "max_features": uniform(0.3, 1.0),
        },
        baseline=True,
        is_randomised=True,
        adapt=_stop_early_if_able,
    ),
    "knn": CatalogueEntry(
        "sklearn.neighbors:KNeighborsClassifier",
        "a vote of the most similar training rows (scikit-learn)",
        grid={"n_neighbors": [1, 5, 15, 31], "weights": ["uniform", "distance"]},
        space={"n_neighbors": log(1, 50), "weights": ["uniform", "distance"], "p": [1, 2]},
        baseline=True,
    ),
    "logistic": CatalogueEntry(
        "sklearn.linear_model:LogisticRegression",
        "logistic regression: a weighted sum of the columns (scikit-learn, L2 penalty)",
        {"max_iter": 1000},
        grid={"C": [0.01, 0.1, 1, 10, 100]},
        space={"C": log(1e-3, 1e3)},
        baseline=True,
        takes_sparse=True,
        adapt=_c_as_alpha,
    ),
    "majority": CatalogueEntry(
        "sklearn.dummy:DummyClassifier",
        "a baseline that always guesses the commonest class",
        {"strategy": "prior"},
        baseline=True,
        takes_sparse=True,
    ),
    "mlp": CatalogueEntry(
        "sklearn.neural_network:MLPClassifier",
        "a small neural network (scikit-learn)",
        grid={"alpha": [1e-4, 1e-2, 1.0], "learning_rate_init": [1e-3, 1e-2]},
        space={
            "alpha": log(1e-6, 10),
            "learning_rate_init": log(3e-4, 0.1),
            "hidden_layer_sizes": [[30], [100], [300], [100, 100]],
        },
        baseline=True,
        is_randomised=True,
    ),
    "svm-poly": CatalogueEntry(
        "sklearn.svm:SVC",
        "a support vector machine with a polynomial boundary (scikit-learn)",
        {"kernel": "poly", "coef0": 1.0},
        grid={"C": [0.1, 1, 10], "degree": [2, 3]},
        space={"C": log(0.01, 100), "degree": [2, 3, 4], "coef0": uniform(0, 2)},
        baseline=True,
    ),
    "rvm-poly": CatalogueEntry(
        "fastrvm:RVC",
        "a relevance vector machine, a sparse Bayesian relative of svm-poly (fastrvm)",
        {"kernel": "poly", "coef0": 1.0, "fit_intercept": True},
        grid={"degree": [1, 2, 3]},
        space={"degree": [1, 2, 3, 4], "coef0": uniform(0.1, 2)},
        baseline=True,
        extra="rvm",
    ),
    "lightgbm": CatalogueEntry(
        "lightgbm:LGBMClassifier",
        "LightGBM's boosted trees",
        {"verbose": -1},
        grid={
            "learning_rate": [0.03, 0.1],
            "n_estimators": [100, 400],
            "num_leaves": [7, 31],
            "min_child_samples": [5, 20],
        },
        space={
            "learning_rate": log(0.01, 0.3),
            "n_estimators": log(100, 1000),
            "num_leaves": log(4, 128),
            "min_child_samples": log(2, 100),
            "min_data_per_group": log(5, 100),
            "colsample_bytree": uniform(0.3, 1.0),
            "reg_lambda": log(1e-3, 30),
        },
        baseline=True,
        native_categories=True,
        extra="boosting",
        is_randomised=True,
    ),
    "xgboost": CatalogueEntry(
        "xgboost:XGBClassifier",
        "XGBoost's boosted trees",
        {"enable_categorical": True, "verbosity": 0},
        grid={
            "learning_rate": [0.03, 0.1],
            "n_estimators": [100, 400],
            "max_depth": [3, 6],
            "min_child_weight": [1, 5],
        },
        space={
            "learning_rate": log(0.01, 0.3),
            "n_estimators": log(100, 1000),
            "max_depth": uniform(2, 10),
            "min_child_weight": log(0.1, 20),
            "subsample": uniform(0.5, 1.0),
            "colsample_bytree": uniform(0.3, 1.0),
            "reg_lambda": log(1e-3, 30),
        },
        baseline=True,
        native_categories=True,
        extra="boosting",
        is_randomised=True,
    ),
    "catboost": CatalogueEntry(
        "catboost:CatBoostClassifier",
        "CatBoost's boosted trees",
        # It lists only the parameters that it is given, so this is how it gets the run's seed.
        {"logging_level": "Silent", "allow_writing_files": False, "random_state": None},
        grid={"learning_rate": [0.02, 0.06], "depth": [4, 6, 8]},
        space={
            "learning_rate": log(0.01, 0.2),
            "depth": uniform(3, 8),
            "l2_leaf_reg": log(0.5, 30),
            "random_strength": log(0.1, 10),
        },
        baseline=True,
        native_categories=True,
        extra="boosting",
        adapt=_name_categories,
        is_randomised=True,
    ),
}
