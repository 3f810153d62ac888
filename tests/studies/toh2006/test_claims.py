from fractions import Fraction

import pytest
from scipy import stats

from rsclf.analysis.findings import Findings
from rsclf.report.formats import markdown
from rsclf.report.outline import compose
from rsclf.studies import all_studies
from rsclf.studies.toh2006 import published, ripley
from rsclf.studies.toh2006.claims import judge
from rsclf.studies.toh2006.claims.rules import Evidence, ahead, comparable
from rsclf.studies.toh2006.reproduction import Reproduction
from rsclf.studies.verdicts import Estimate, Grade
from rsclf.support.paper_settings import PaperSettings
from tests.report.scenarios import PAPER_PARAMS
from tests.report.synthetic import make_run

METHODS = {label: {"params": params} for label, params in PAPER_PARAMS.items()} | {
    "retuned": {"use": "rm-invsig", "params": {"order": "paper-retuned"}},
    "rho": {"use": "rm-invsig-s", "params": {"order": "paper"}, "grid": {"rho": [0, 0.1]}},
    "both": {"use": "rm-invsig-s", "grid": {"order": [1, 2], "rho": [0, 0.1]}},
    "order": {"use": "rm-invsig", "grid": {"order": [1, 2]}},
}
# Wrong rows in 100. On the first 20 sets, which have 25 rows per feature, scaling space gains 2.
AS_CLAIMED = {"rm-invsig": 8, "rm2": 9, "retuned": 9, "order": 8, "rho": 7, "both": 7}
AS_CLAIMED |= dict.fromkeys(["fp-invsig-3", "fp-invsig-l", "glm", "glm-s"], 20)


def forty_sets(folder, scaled=(6, 8), conditions=(100, 10), numbers=range(1, 41), **wrong):
    datasets = {
        f"set{n}": {
            "paper": PaperSettings(number=n, order=3, rho=0.1, retuned_order=2),
            "features": 4 if n <= 20 else 50,
            "repeats": 1,
            "folds": 2,
        }
        for n in numbers
    }
    errors = {f"set{n}": AS_CLAIMED | {"rm-invsig-s": scaled[n > 20]} | wrong for n in numbers}
    fields = {
        "rm-invsig": {"condition": conditions[0]},
        "rm-invsig-s": {"condition": conditions[1]},
        "rm2": {"terms": 21},
        "retuned": {"terms": 13},
    }
    return make_run(
        folder,
        errors,
        datasets=datasets,
        methods={label: {"preprocessing": "paper", **m} for label, m in METHODS.items()},
        cells={(name, label): one for name in datasets for label, one in fields.items()},
        significance=False,
    )


def ripleys(folder, seconds=(), **wrong):
    """Each family's wrong rows among 50 test rows, on four draws."""
    plain, scaled = [8, 12, 8, 12], [6, 7, 6, 7]
    families = dict.fromkeys(["fm-reg", "rm-invsig", "fm-reg-bagging", "svm-poly"], plain)
    families |= {"rvm-poly": plain, "fm-reg-s": scaled, "rm-invsig-s": scaled} | wrong
    times = {"rm-invsig-s": 1.2, "rvm-poly": 5} | dict(seconds)
    errors, methods, cells = {}, {}, {}
    for use, counts in families.items():
        for order in range(1, 11):
            label = f"{use}[order={order}]"
            errors[label] = counts
            swept = {"order": order}
            methods[label] = {"use": use, "family": use, "swept": swept, "preprocessing": "none"}
            params = {"rho": 0.2} if use.endswith("-s") else {}
            cells["data", label] = {"params": params, "seconds": times.get(use, 1)}
    record = {"split_kind": "subsample", "folds": 1, "repeats": 4, "mean_train_rows": 100}
    return make_run(
        folder,
        {"data": errors},
        datasets={"data": record | {"fingerprint": ripley.FINGERPRINT}},
        methods=methods,
        cells=cells,
        control=None,
        significance=False,
    )


def grades(run):
    findings = Findings(run)
    verdicts = judge(Evidence(findings, Reproduction(findings.accuracy)))
    return {claim.name: str(grade) for claim, (grade, _) in verdicts.judged.items()}


def test_results_as_claimed_hold(tmp_path):
    assert list(grades(forty_sets(tmp_path)).values()) == ["holds"] * 11


def test_the_opposite_results_fail(tmp_path):
    wrong = {"rm2": 7, "retuned": 12, "rho": 9, "both": 9, "fp-invsig-3": 1, "glm-s": 19}
    found = grades(forty_sets(tmp_path, scaled=(40, 7), conditions=(10, 100), **wrong))
    assert list(found.values()) == ["fails"] * 11


def test_ripleys_claims_follow_the_results(tmp_path):
    assert list(grades(ripleys(tmp_path)).values()) == ["holds"] * 3
    worse = {"rm-invsig-s": [20, 21, 20, 21]}
    assert list(grades(ripleys(tmp_path, {"rm-invsig-s": 9}, **worse)).values()) == ["fails"] * 3
    unclear = {"rm-invsig-s": [9, 10, 9, 10]}
    assert list(grades(ripleys(tmp_path, {"rm-invsig-s": 4}, **unclear)).values()) == ["weaker"] * 3
    level = {"rm-invsig-s": [13, 8, 12, 8]}
    found = grades(ripleys(tmp_path, {"rm-invsig-s": 5}, **level))
    assert list(found.values()) == ["not supported"] * 3


@pytest.mark.parametrize(
    ("gaps", "by", "expected"),
    [
        ([1, 2] * 5, 1.5, Grade.HOLDS),
        ([1, 2] * 5, 3, Grade.WEAKER),
        ([2, -1] * 5, 0, Grade.WEAKER),
        ([1, -1] * 5, 0, Grade.NOT_SUPPORTED),
        ([1, -2] * 5, 0, Grade.NOT_SUPPORTED),
        ([-1, -2] * 5, 0, Grade.FAILS),
        # Significant by its ranks, but in the other direction from the mean.
        ([-1] * 20 + [50], 0, Grade.WEAKER),
    ],
)
def test_a_lead_must_be_significant_and_as_large_as_printed(gaps, by, expected):
    assert ahead(list(map(Fraction, gaps)), by) is expected


@pytest.mark.parametrize(
    ("gaps", "expected"),
    [
        ([5, 6], Grade.HOLDS),
        ([0, -1], Grade.HOLDS),
        ([2, -3], Grade.WEAKER),
        ([1, -4], Grade.NOT_SUPPORTED),
        ([-2, -3], Grade.FAILS),
    ],
)
def test_comparable_means_at_most_a_point_behind(gaps, expected):
    assert comparable(list(map(Fraction, gaps * 5))) is expected


def test_a_run_without_the_papers_methods_does_not_mention_it(tmp_path):
    datasets = {"set": {"paper": PaperSettings(number=1, order=3, rho=0.1, retuned_order=2)}}
    for method, is_mentioned in ("svm-poly", False), ("rm-invsig", True):
        run = make_run(tmp_path / method, {"set": {"knn": 5, method: 9}}, datasets=datasets)
        assert ("Toh" in markdown.render(compose(Findings(run), all_studies))) == is_mentioned


def test_the_interval_is_students():
    values = [0.5, -1.0, 2.0, 4.0]
    estimate, expected = Estimate.of(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_the_quoted_figures_are_those_of_the_printed_tables():
    def means(method):
        return [published.results()[number, method].spread.mean for number in range(1, 41)]

    gaps = [100 * (a - b) for a, b in zip(means("RM-InvSig-S"), means("RM-InvSig"), strict=True)]
    # 0.55 is the difference of two rounded averages.
    assert float(sum(gaps)) / 40 == pytest.approx(0.55, abs=0.01)
    assert round(float(max(gaps)), 1) == 4.3
    assert sum(gap > 0 for gap in gaps) == 29


def test_the_report_opens_with_the_verdicts_and_names_what_it_cannot_judge(tmp_path):
    run = forty_sets(tmp_path, conditions=(None, None), glm="failed")
    first = compose(Findings(run), all_studies).sections[0]
    verdicts, rules, unjudged = first.blocks
    assert (first.title, verdicts.rows[0][1].text) == ("The paper's claims", "holds")
    assert len(verdicts.rows) == len(rules.rows) == 9
    assert [item.split(". ")[0] for item in unjudged.items] == [
        "Not judged: the GLM",
        "Not judged: the conditioning",
        "Not judged: steadier high orders, the lead over the rivals and the added time",
    ]


def test_a_few_data_sets_judge_nothing_and_keep_the_conclusion_first(tmp_path):
    document = compose(Findings(forty_sets(tmp_path, numbers=[1, 30])), all_studies)
    assert document.sections[0].title == "Conclusion"
    assert "claims" not in {table.name for table in document.tables}
    assert "Not judged: the gain from scaling space" in markdown.render(document)
