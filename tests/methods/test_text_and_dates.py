"""Text and dates as features: what is learnt, that nothing leaks, and that the shortcuts agree."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import rsclf
from rsclf.evaluation.predictor import predict_splits
from rsclf.evaluation.task import Task
from rsclf.evaluation.tuning import tune
from rsclf.methods import text_scores
from rsclf.methods.answers import predict
from rsclf.methods.expansion import Expander, expand_training_rows
from rsclf.methods.method import Method
from rsclf.methods.spec import MethodSpec
from rsclf.methods.text_scores import learn_text
from rsclf.support.folds import divide

CUES = ["refund", "thanks", "invoice"]


def noise_words(random, n_rows, n_words=5):
    words = ["".join(random.choice(list("abcdefghijklmnop"), 5)) for _ in range(150)]
    return [" ".join(random.choice(words, n_words)) for _ in range(n_rows)]


def messages(n_rows=120, n_classes=2, seed=0):
    """Return a table whose text mostly tells its class, with gaps and some text that recurs."""
    random = np.random.default_rng(seed)
    y = random.integers(n_classes, size=n_rows)
    said = np.where(random.random(n_rows) < 0.9, y, random.integers(n_classes, size=n_rows))
    text = [f"{CUES[c]} {rest}" for c, rest in zip(said, noise_words(random, n_rows), strict=True)]
    text[::7] = [CUES[c] for c in said[::7]]
    text[3::20] = [None] * len(text[3::20])
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(9000, size=n_rows), "h")
    return pd.DataFrame({"note": text, "when": when, "size": random.normal(size=n_rows), "y": y})


def problem_of(frame, **options):
    problem = rsclf.load_dataset(frame, target="y", **options).packed()
    return replace(problem, splits=divide(problem.codes, 3))


def setup_of(name, **spec):
    return Method(name, name, name, MethodSpec(**spec)).checked()


def scores_of(frame, methods, **options):
    options = {"folds": 3, "repeats": 1, "metric": "roc-auc", "format": "csv", "jobs": 1, **options}
    run = rsclf.run_benchmark(datasets=frame, methods=methods, target="y", **options)
    assert set(run.summary["status"]) == {"ok"}
    return run.metrics.query("metric == 'roc-auc'").set_index("method")["mean"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_equal_those_of_scikit_learns_tf_idf_and_ridge(n_classes):
    frame = messages(n_classes=n_classes)
    train, test = frame[:90], frame[90:]
    tf_idf = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2, sublinear_tf=True)
    X, labels = tf_idf.fit_transform(train["note"].fillna("")).toarray(), train["y"].to_numpy()
    targets = np.eye(n_classes)[labels][:, int(n_classes == 2) :]

    def plain(rows, new):
        ridge = Ridge(3).fit(X[rows], targets[rows] - targets[rows].mean(axis=0))
        return ridge.predict(new).reshape(len(new), -1)

    column = pd.Categorical(frame["note"])
    scorer, held_out = learn_text(column[:90], labels, None, False)
    expected = plain(slice(None), tf_idf.transform(test["note"].fillna("")).toarray())
    # The first shares the count of the whole column, and the second is counted afresh.
    for new in (column[90:], pd.Categorical(test["note"])):
        np.testing.assert_allclose(scorer.scores(new), expected, atol=1e-3)
    for split in divide(labels, 5):
        np.testing.assert_allclose(
            held_out[split.test], plain(split.train, X[split.test]), atol=1e-3
        )


@pytest.mark.parametrize("name", ["glm", "rm-invsig-tuned"])
@pytest.mark.parametrize("options", [{"text": "note", "dates": "when"}, {"dates": "when"}])
def test_shortcut_equals_plain_fits(name, options):
    frame = messages(n_classes=3)
    problem = problem_of(frame if "text" in options else frame.drop(columns="note"), **options)
    setup = setup_of(name)
    candidates, table = setup.candidates[:2], setup.table(problem)
    checked = 0
    for split, positions, found in predict_splits(setup, problem, problem.splits, candidates):
        for place, position in enumerate(positions):
            fitted = setup.fit(problem, table, split.train, candidates[position])
            labels, seen = pd.Index(problem.classes), problem.codes[split.train]
            plain = predict(fitted, table.take(split.test), labels, seen)
            np.testing.assert_allclose(found.scores[place], plain.scores[0], atol=1e-6)
            checked += 1
    assert checked == 3 * len(candidates)


def test_test_rows_reach_neither_the_features_nor_the_tuning():
    frame = messages()
    problem = problem_of(frame, text="note", dates="when")
    test, train = problem.splits[0].test, problem.splits[0].train
    changed = frame.copy()
    changed.loc[test, "note"] = frame.loc[train[: len(test)], "note"].to_numpy()
    changed.loc[test, "y"] = 1 - frame.loc[test, "y"]
    other = replace(problem_of(changed, text="note", dates="when"), splits=problem.splits)
    features = [expand_training_rows(one, one.X, train)[1] for one in (problem, other)]
    pd.testing.assert_frame_equal(*features)
    task = Task(setup_of("rm-invsig", grid={"order": [1, 2]}), range(3), (0, 1))
    first, second = (tune(one, task).predictions[0].inner_score for one in (problem, other))
    assert first == second


@pytest.mark.parametrize("kind", ["noise", "unique"])
def test_text_that_says_nothing_scores_as_chance(kind):
    random, n_rows = np.random.default_rng(1), 600
    text = noise_words(random, n_rows) if kind == "noise" else random.permutation(n_rows) * 7919
    frame = pd.DataFrame({"note": text, "y": random.integers(2, size=n_rows)})
    scores = scores_of(frame, "logistic,adaptive-kernel,rm-invsig", text="note")
    # Three standard errors of the AUC of guessing.
    assert (abs(scores - 0.5) < 3 / np.sqrt(3 * n_rows)).all(), scores


def test_noise_does_not_drown_a_useful_column():
    random = np.random.default_rng(2)
    y = random.integers(2, size=300)
    frame = pd.DataFrame(
        {"note": noise_words(random, 300), "x": y + random.normal(size=300), "y": y}
    )
    with_noise = scores_of(frame, "logistic", text="note")
    assert with_noise["logistic"] > scores_of(frame, "logistic", drop="note")["logistic"] - 0.02


def test_inner_folds_keep_a_group_whole():
    random = np.random.default_rng(3)
    groups = np.repeat(np.arange(100), 4)
    labels = random.integers(2, size=100)[groups]
    signatures = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 9)) for _ in range(100)]
    column = pd.Categorical(np.array(signatures)[groups])
    apart, together = (learn_text(column, labels, one, False)[1] for one in (None, groups))
    assert roc_auc_score(labels, apart[:, 0]) > 0.95
    assert roc_auc_score(labels, together[:, 0]) < 0.68


def test_inner_folds_never_score_a_row_with_later_labels():
    frame = messages()
    column, labels = pd.Categorical(frame["note"]), frame["y"].to_numpy()
    flipped = np.concatenate([labels[:80], 1 - labels[80:]])
    before, after = (learn_text(column, one, None, True)[1] for one in (labels, flipped))
    np.testing.assert_array_equal(before[:100], after[:100])
    assert not before[:20].any()
    assert before[20:100].any()
    assert (before[100:] != after[100:]).any()


def test_text_of_a_single_group_scores_nothing_and_says_so():
    frame = messages()
    column = pd.Categorical(frame["note"])
    for _ in ("learnt", "remembered"):
        with pytest.warns(UserWarning, match="too few groups"):
            scorer, held_out = learn_text(column, frame["y"].to_numpy(), np.zeros(120, int), True)
        assert held_out.shape == (120, 1)
        assert not held_out.any()
        assert not scorer.scores(column).any()


def test_groups_and_time_order_reach_the_inner_folds():
    frame = messages().assign(who=np.arange(120) // 4)
    problem = replace(problem_of(frame, text="note", groups="who"), in_time_order=True)
    table = problem.X
    _, expanded = expand_training_rows(problem, table, np.arange(120))
    labels = pd.factorize(problem.codes)[0]
    _, expected = learn_text(table["note"].array, labels, problem.groups, True)
    np.testing.assert_array_equal(expanded.filter(like="score"), expected)


def test_every_kind_of_method_learns_from_text():
    methods = "logistic,random-forest,rm-invsig-tuned,adaptive-kernel,lightgbm,blend"
    options = {"text": "note", "drop": "when", "splits": "holdout"}
    assert (scores_of(messages(200), methods, **options) > 0.85).all()


@pytest.mark.parametrize("part", ["day_of_week", "month", "hour"])
def test_a_linear_model_learns_from_the_calendar(part):
    frame = messages(400)[["when"]]
    frame["y"] = getattr(frame["when"].dt, part) % 3 == 0
    assert scores_of(frame, "logistic", dates="when")["logistic"] > 0.99


@pytest.mark.parametrize(
    ("cues", "letters"),
    [
        (["好", "差"], "的一是在不了有和人这中大为上个国我以要他"),
        ([" ХОРОШО ", " плохо "], "абвгдежзик "),
        (["😀", "😡"], "abcdefgh"),
    ],
)
def test_any_script_is_learnt(cues, letters):
    random = np.random.default_rng(4)
    labels = random.integers(2, size=200)
    text = [cues[c].join("".join(random.choice(list(letters), 6)) for _ in "ab") for c in labels]
    _, held_out = learn_text(pd.Categorical(text), labels, None, False)
    assert roc_auc_score(labels, held_out[:, 0]) > 0.95


@pytest.mark.parametrize(("one_hot", "as_value"), [(True, str), (False, float)])
def test_features_of_text_and_dates(one_hot, as_value):
    X = pd.DataFrame(
        {
            "note": pd.Categorical(["same"] * 5 + ["once", None]),
            "when": [-1.0, 1709209800.0, *[np.nan] * 5],
            "when_days": 1.0,
        }
    )
    step = Expander(["note"], {"when": True}, one_hot)
    found = step.fit_transform(X, list("abababa"))
    assert found["note_text"].tolist()[4:6] == [step.aliases_["note"].get("same"), "(rare)"]
    assert found.iloc[:2, -3:].to_numpy().ravel().tolist() == [
        *map(as_value, [12, 3, 23, 2, 4, 12])
    ]
    assert found.iloc[6].isna().tolist() == [False, False, True, True, True, True, True]
    assert found.columns.is_unique
    assert step.get_feature_names_out().tolist() == found.columns.tolist()


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        ([None] * 4, "abab"),
        (["x", "y", "z", "w"], "abca"),
        (["same"] * 2, "ab"),
        (["a b"] * 4, "aaaa"),
    ],
)
def test_text_with_nothing_to_learn_scores_zero(texts, labels):
    def frame(cells):
        return pd.DataFrame({"note": pd.Categorical(pd.array(cells, "str"))})

    step = Expander(["note"], {})
    training = step.fit_transform(frame(texts), list(labels))
    for found in (training, step.transform(frame([None])), step.transform(frame(["new", "same"]))):
        assert found.columns.equals(training.columns)
        np.testing.assert_allclose(found.filter(like="score"), 0, atol=1e-12)


def test_text_is_counted_once_and_learnt_once_for_each_fold(monkeypatch):
    calls = []
    count, learn = text_scores._Counts.of, text_scores._learn
    monkeypatch.setattr(text_scores._Counts, "of", lambda *a: calls.append("count") or count(*a))
    monkeypatch.setattr(text_scores, "_learn", lambda *a: calls.append("learn") or learn(*a))
    problem = problem_of(messages(seed=5), text="note")
    for name in ("glm", "logistic"):
        list(predict_splits(setup_of(name), problem, problem.splits))
    assert calls == ["count", "learn", "learn", "learn"]
