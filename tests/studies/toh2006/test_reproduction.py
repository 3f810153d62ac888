from fractions import Fraction

import pytest

from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Tally, average
from rsclf.studies.toh2006 import published
from rsclf.studies.toh2006.reproduction import Reproduction
from tests.report.scenarios import paper_run

IRIS, WINE, SMOKING = 17, 24, 25


def printed(method, numbers=range(1, 41)):
    return [published.results()[number, method].spread for number in numbers]


@pytest.mark.parametrize(
    ("method", "last_row"),
    [
        ("RM-InvSig", 0.8391),
        ("RM-InvSig-S", 0.8446),
        ("FP-InvSig-3", 0.8038),
        ("FP-InvSig-l", 0.7566),
    ],
)
def test_the_stored_rows_give_the_papers_own_averages(method, last_row):
    spreads = [spread for spread in printed(method) if spread]
    assert float(average(spreads).mean) == pytest.approx(last_row, abs=1e-4)


@pytest.mark.parametrize("survey", published.surveys()[:2], ids=lambda survey: survey.name)
def test_the_inferred_lists_give_the_printed_table_8(survey):
    numbers = [n for n, record in published.datasets().items() if survey.name in record.surveys]
    assert len(numbers) == survey.n_datasets
    for method in ("RM-InvSig", "RM-InvSig-S"):
        spread = average(printed(method, numbers))
        for suffix, value in ("min", spread.min), ("ave", spread.mean), ("max", spread.max):
            # Half a unit in the third decimal, plus the rounding of Table 4 to four.
            assert abs(value - survey.accuracies[f"{method}-{suffix}"]) <= 0.00055


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"params": {"order": 3, "alpha": 1e-4, "rho": None, "scaling": None}}, ["RM-InvSig"]),
        ({"params": {"order": 4}}, []),
        ({"params": {"alpha": 0.1}}, []),
        ({"params": {"rho": 0}}, []),
        ({"params": {"scaling": "minmax"}}, []),
        ({"params": {"class_weight": "balanced"}}, []),
        ({"preprocessing": "train"}, []),
        ({"grid": {"alpha": [1e-4]}}, []),
        ({"use": "mylab:Net"}, []),
    ],
)
def test_only_the_papers_method_at_its_settings_is_compared(tmp_path, fields, expected):
    methods = {"rm-invsig": {"params": {"order": "paper"}}}
    run = paper_run(tmp_path, [IRIS], methods=methods, cells={("set17", "rm-invsig"): fields})
    assert list(Reproduction(Findings(run).accuracy).pairs) == expected


def test_a_method_is_known_by_its_settings_not_its_label(tmp_path):
    methods = {
        "glm": {"use": "rm-invsig-s", "params": {"order": 3, "rho": 0.1}},
        "again": {"use": "rm-invsig", "params": {"order": "paper-retuned"}},
    }
    cells = {("set17", "again"): {"params": {"order": 2}, "terms": 13}}
    pairs = Reproduction(
        Findings(paper_run(tmp_path, [IRIS], methods=methods, cells=cells)).accuracy
    ).pairs
    assert list(pairs) == ["RM-InvSig-S", "RM-InvSig re-tuned"]
    assert pairs["RM-InvSig-S"]["set17"].difference == Fraction("0.9") - Fraction("0.9840")
    assert pairs["RM-InvSig re-tuned"]["set17"].parameters == 13


def test_averages_and_counts_cover_only_what_both_sides_have(tmp_path):
    def wrong(number, label):
        return "failed" if (number, label) == (WINE, "glm") else 5 if label == "rm-invsig-s" else 10

    run = paper_run(tmp_path, [IRIS, WINE, SMOKING], wrong, metric="macro-f1")
    reproduction = Reproduction(Findings(run).accuracy)
    glm = reproduction.agreement("GLM")
    assert glm.datasets == ["set17", "set25"]
    assert glm.ours.mean == Fraction("0.85")
    assert glm.theirs.mean == (Fraction("0.9633") + Fraction("0.6920")) / 2
    # The printed hold-out cell of Table 6 has another protocol, and wine was not computed.
    assert reproduction.agreement("FP-InvSig-3").datasets == ["set17", "set24"]
    assert reproduction.agreement("FP-InvSig-l").datasets == ["set17"]
    assert reproduction.tallies("RM-InvSig", "GLM")[0] == Tally(0, 2, 0)
    assert reproduction.tallies("RM-InvSig-S", "FP-InvSig-l") == (Tally(3, 0, 0), Tally(1, 0, 0))
    assert [record.name for record in reproduction.other_protocol] == ["set17", "set24"]


def test_table_8_needs_every_data_set_of_a_study(tmp_path):
    survey = published.surveys()[1]
    numbers = [n for n, record in published.datasets().items() if survey.name in record.surveys]

    def wrong(number, label):
        return "failed" if (number, label) == (SMOKING, "rm-invsig") else 0

    found = Reproduction(Findings(paper_run(tmp_path, numbers, wrong)).accuracy).in_survey(survey)
    assert set(found) == {"RM-InvSig-S-min", "RM-InvSig-S-ave", "RM-InvSig-S-max"}
    assert found["RM-InvSig-S-ave"] == (1, Fraction("0.195"))
