from pathlib import Path

import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.pipeline import make_pipeline

from rsclf import (
    AdaptiveKernelClassifier,
    BlendClassifier,
    BoostedTreesClassifier,
    NeuralNetClassifier,
    load_model,
)
from rsclf.estimators import boosted_trees, members
from rsclf.estimators.members import MemberStore
from rsclf.numerics.network import training
from tests.estimators.test_adaptive import customers

COMPACT = ("boosted-trees", "neural-net", "logistic")


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    """The name and the time of each member that a store fits. All the fits are short."""
    monkeypatch.setattr(boosted_trees, "_MOST_ROUNDS", 8)
    monkeypatch.setattr(training, "_USUAL_STEPS", 30)
    made, fit_member = [], members.fit_member

    def recording(member, *rows):
        fitted = fit_member(member, *rows)
        made.append((member.name, fitted.seconds))
        return fitted

    monkeypatch.setattr(members, "fit_member", recording)
    return made


@pytest.mark.parametrize("given", [{}, {"groups": np.arange(120) // 4}, {"in_time_order": True}])
def test_sharing_fits_each_member_once_and_gives_what_fitting_alone_does(given, fits):
    (X, y), store = customers(120), MemberStore()
    models = [
        BoostedTreesClassifier(),
        BlendClassifier(COMPACT),
        BlendClassifier(),
        NeuralNetClassifier(),
        AdaptiveKernelClassifier(),
    ]
    for model in models:
        own = {} if isinstance(model, AdaptiveKernelClassifier) else given
        shared = clone(model).fit(X, y, store=store, **own).predict_proba(X)
        np.testing.assert_array_equal(shared, clone(model).fit(X, y, **own).predict_proba(X))
    assert [name for name, _ in fits] == [*COMPACT, "adaptive-kernel"]
    seconds = dict(fits)
    needed = sum(seconds[name] for model in models for name in model.member_names)
    assert store.saved_seconds == pytest.approx(needed - sum(seconds.values()))


def test_a_store_never_answers_for_other_rows_labels_groups_or_order(fits):
    (X, y), store = customers(60), MemberStore()
    model = NeuralNetClassifier().fit(X, y, store=store)
    model.fit(X[::-1], y, store=store).fit(X, np.roll(y, 1), store=store)
    model.fit(X, y, in_time_order=True, store=store)
    for size in (2, 3):
        model.fit(X, y, groups=np.arange(60) // size, store=store)
    assert len(fits) == 6


def test_a_pipeline_routes_the_store(fits):
    (X, y), store = customers(60), MemberStore()
    with config_context(enable_metadata_routing=True):
        for model in (AdaptiveKernelClassifier(), BlendClassifier(["adaptive-kernel"])):
            make_pipeline(model).fit(X, y, store=store)
    assert len(fits) == 1


def test_the_order_of_the_members_plays_no_part():
    X, y = customers(120)
    forward = BlendClassifier().fit(X, y)
    backward = BlendClassifier(forward.member_names[::-1]).fit(X, y)
    assert tuple(backward.weights_) == backward.members
    assert backward.weights_ == pytest.approx(forward.weights_, abs=1e-4)


@pytest.mark.parametrize("names", [(), "logistic", ["knn"], ["logistic"] * 2, None, [["logistic"]]])
def test_bad_members_are_refused_with_the_good_ones(names):
    with pytest.raises(ValueError, match=r"members must be .*'neural-net'"):
        BlendClassifier(names).fit(*customers(30))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stored_blend_keeps_its_three_members():
    model = load_model(Path(__file__).parents[1] / "model/release_0.3.0/blend.rsclf")
    three = ("adaptive-kernel", "boosted-trees", "logistic")
    assert clone(model.pipeline[-1]).member_names == three
