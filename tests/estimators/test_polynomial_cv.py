import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, ShuffleSplit

from rsclf import ReciprocalSigmoidClassifier, ReciprocalSigmoidClassifierCV
from tests.helpers import blobs


@pytest.mark.parametrize(
    ("shared", "search"),
    [
        ({}, {}),
        ({"scaling": None}, {"cv": 6}),
        ({"scaling": "maxabs", "class_weight": "balanced"}, {"scoring": "f1_macro"}),
        ({"scaling": None}, {"scoring": "roc_auc"}),
        ({}, {"cv": ShuffleSplit(4, train_size=0.5, test_size=0.3, random_state=0)}),
    ],
)
def test_picks_what_grid_search_picks(shared, search):
    X, y = blobs(101, 3, 2, seed=4)
    labels = np.array(["no", "yes"])[y]
    orders, rhos = [1, 2, 4], [0, 0.2, 0.4]
    ours = ReciprocalSigmoidClassifierCV(
        orders=orders, rhos=rhos, alphas=[1e-4, 1.0], **shared, **search
    ).fit(X, labels)
    in_our_order = [{"order": [o], "rho": [r], "alpha": [1e-4, 1.0]} for o in orders for r in rhos]
    plain = GridSearchCV(ReciprocalSigmoidClassifier(**shared), in_our_order, **search)
    plain.fit(X, labels)
    assert {"order": ours.order_, "rho": ours.rho_, "alpha": ours.alpha_} == plain.best_params_
    assert ours.best_score_ == pytest.approx(plain.best_score_)
    np.testing.assert_allclose(ours.decision_function(X), plain.decision_function(X))


def test_a_tie_goes_to_the_lower_order_then_the_lower_rho():
    y = np.arange(40) % 2
    X = y[:, None] + 0.01 * np.random.RandomState(0).rand(40, 2)
    model = ReciprocalSigmoidClassifierCV(orders=[3, 2], rhos=np.array([0.2, 0.1])).fit(X, y)
    assert (model.order_, model.rho_, model.best_score_) == (2, 0.1, 1.0)


def test_ill_conditioned_candidates_are_left_out_with_a_warning():
    X, y = blobs(60, 12)
    X[:, 1:3] = 0
    with pytest.warns(UserWarning, match="1 of 2 candidates"):
        model = ReciprocalSigmoidClassifierCV(orders=[1, 14], rhos=[None]).fit(X, y)
    assert model.order_ == 1
    with pytest.warns(UserWarning, match="Every candidate"):
        assert model.set_params(orders=[14]).fit(X, y).order_ == 14
