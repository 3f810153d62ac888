"""The score to expect on new rows, and the influences that stand in for scoring each resample."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from rsclf.analysis import expected
from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.influence import influence
from rsclf.analysis.scores import score_of
from rsclf.metrics import METRICS, OutputKind
from rsclf.predictions import Predictions
from rsclf.report.build import write_report
from rsclf.runs.run import Run
from tests.analysis.test_advice import labels, noise, pick, words
from tests.report.synthetic import make_run, report_text, scored_run


def some_rows(n_rows, n_classes):
    random = np.random.RandomState(0)
    true = random.randint(n_classes, size=n_rows)
    # The rounding makes ties.
    odds = (random.randn(n_classes, n_rows) + np.eye(n_classes)[:, true]).round(1)
    costs = tuple(map(tuple, (1 - np.eye(n_classes)) * np.arange(1, n_classes + 1)))
    positive = 0 if n_classes == 2 else None
    record = SimpleNamespace(classes=range(n_classes), positive_position=positive, costs=costs)
    return record, true, Predictions(odds.argmax(0), softmax(odds, 0), OutputKind.PROBABILITIES)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_influences_give_what_scoring_a_resample_gives(metric, n_classes):
    record, true, found = some_rows(2000, n_classes)
    values, whole = influence(metric, record, true, found), score_of(metric, record, true, found)
    resamples = np.random.RandomState(1).randint(2000, size=(20, 2000))
    moves = [score_of(metric, record, true[at], found.of_rows(at)) - whole for at in resamples]
    assert values[resamples].mean(axis=1) == pytest.approx(moves, abs=0.2 * np.std(moves))


@pytest.mark.parametrize(
    ("metric", "reference"),
    [("roc-auc", metrics.roc_auc_score), ("average-precision", metrics.average_precision_score)],
)
def test_an_influence_on_a_ranking_is_the_derivative_by_the_rows_weight(metric, reference):
    record, true, found = some_rows(30, 2)
    whole, *nudged = (
        reference(true == 0, found.scores[0], sample_weight=weights)
        for weights in [np.ones(30), *(1 + 1e-6 * np.eye(30))]
    )
    derivatives = 30 * (np.array(nudged) - whole) / 1e-6
    assert influence(METRICS[metric], record, true, found) == pytest.approx(derivatives, abs=1e-4)


def test_influences_on_many_classes_are_the_jackknifes():
    record, true, found = some_rows(3000, 40)
    assert len(set(zip(true, found.classes, strict=True))) > 1024
    metric, rows = METRICS["macro-f1"], np.arange(3000)
    without = np.array(
        [score_of(metric, record, true[rows != at], found.of_rows(rows != at)) for at in rows[:40]]
    )
    values = influence(metric, record, true, found)[:40]
    assert values - values[0] == pytest.approx(2999 * (without[0] - without))


@pytest.mark.parametrize("n_rows", [expected.MOST_PARTS - 100, 4 * expected.MOST_PARTS])
def test_it_equals_the_plain_bootstrap_of_the_winner(tmp_path, n_rows):
    true = labels(n_rows)
    odds = {name: values + 1.5 * true - 0.75 for name, values in noise(8, n_rows).items()}
    findings = Findings(scored_run(tmp_path, true, odds), metric="accuracy")
    ours = findings.expected("x", tuple(findings.leaders["x"].order))
    is_right, earned = (np.array(list(odds.values())) > 0) == true, []
    for rows in np.random.RandomState(0).randint(n_rows, size=(2000, n_rows)):
        earned.append(np.delete(is_right[is_right[:, rows].sum(axis=1).argmax()], rows).mean())
    plain = np.mean(earned), *np.quantile(earned, [0.025, 0.975])
    assert (ours.score, ours.low, ours.high) == pytest.approx(plain, abs=0.5 * np.std(earned))
    assert ours.score < is_right.mean(axis=1).max() - 0.5 * np.std(earned)


def test_repeats_add_no_certainty_and_need_not_all_be_read(tmp_path, monkeypatch):
    def interval(repeats):
        errors = {"x": {"a": [40] * repeats}}
        run = make_run(tmp_path, errors, datasets={"x": {"rows": 400, "repeats": repeats}})
        # Every repeat gets the same rows wrong, as a stable method would.
        true, splits = run.truth("x")
        said = np.where(np.arange(400) % 10 == 1, 1 - true, true)
        folds = [(split, true[split.test], Predictions(said[split.test])) for split in splits]
        monkeypatch.setattr(run, "fold_predictions", lambda *_, **__: folds)
        found = Findings(run).expected("x", ("a",))
        return found.score, found.low, found.high

    assert interval(4) == pytest.approx(interval(1))
    whole = interval(4)
    monkeypatch.setattr(expected, "ENOUGH_PREDICTIONS", 500)
    assert interval(4) == pytest.approx(whole)


def test_rows_of_a_group_count_as_one(tmp_path):
    groups = np.arange(800) // 10
    true = labels(80)[groups]
    odds = {"a": noise(1, 80)["m0"][groups] + 2 * true}
    apart, together = (
        pick(scored_run(tmp_path, true, odds, groups=given)).expected for given in (None, groups)
    )
    assert together.high - together.low > 2 * (apart.high - apart.low)
    assert "On new groups, expect about" in words(Run(tmp_path))


def test_no_mistake_on_few_rows_is_no_promise(tmp_path):
    found = pick(make_run(tmp_path, {"x": {"a": 0}})).expected
    assert (found.score, found.low, found.high) == pytest.approx((1, 0.97, 1))


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_expects_no_better_than_the_winner_scored(tmp_path, metric):
    errors = {"x": {"a": 5, "b": 6, "c": 7}}
    answers = dict.fromkeys("abc", OutputKind.PROBABILITIES)
    findings = Findings(make_run(tmp_path, errors, answers=answers, metric=metric))
    advice = advise(findings, "x")
    scored, found = float(findings.scores.mean("x", advice.method)), advice.expected
    assert found.low < found.score < found.high
    assert found.low < scored < found.high
    assert METRICS[metric].direction * (scored - found.score) > 0


def test_it_is_shown_everywhere_or_said_to_be_unknown(tmp_path):
    true = labels(200)
    run = scored_run(tmp_path, true, {"a": noise(1, 200)["m0"] + 2 * true})
    found = pick(run).expected
    write_report(Findings(run), formats=["md"])
    for text in words(run), report_text(run), run._repr_html_():
        assert f"about {found.score:.3f} (95% interval {found.low:.3f} to {found.high:.3f})" in text
    (tmp_path / "scores.npz").unlink()
    assert pick(Run(tmp_path)).is_recommended
    assert "is not known, because the run lacks each row's scores" in words(Run(tmp_path))
