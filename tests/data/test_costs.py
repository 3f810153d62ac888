import pandas as pd
import pytest

from rsclf.data.costs import read_costs, read_rule
from rsclf.errors import InputError

CHURN = ((0, 20), (1200.5, 20))


def matrix_in(tmp_path, text, classes=("no", "yes")):
    (tmp_path / "costs.csv").write_text(text, encoding="utf-8")
    return read_costs("costs.csv", tmp_path).matrix("churn", classes, 1)


@pytest.mark.parametrize(
    "given",
    [
        "miss=1200.5,false-alarm=20,hit=20",
        " Hit = 20, false_alarm=2e1, miss=1200.5,",
        {"miss": 1200.5, "false-alarm": 20, "hit": 20},
    ],
)
def test_pairs_in_any_order_and_spelling(given):
    assert read_costs(given).matrix("churn", ["no", "yes"], 1) == CHURN


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("miss=200", "does not give false-alarm"),
        ("mis=200,false-alarm=20", 'Did you mean "miss"'),
        ("miss=1,200,false-alarm=20", "without commas"),
        ("miss=lots,false-alarm=20", 'miss is "lots"'),
        ("miss=nan,false-alarm=20", 'miss is "nan"'),
        ("miss=1e300,false-alarm=20", "not a number up to"),
        ("miss=2,miss=3,false-alarm=20", "gives miss twice"),
        ("miss=-200,false-alarm=-20", "a loss as a positive number"),
        ("miss=20,false-alarm=20,hit=20", "a miss must cost more than a hit"),
        ("costs.csv", "neither a file nor costs"),
        ("", "neither a file nor costs"),
    ],
)
def test_bad_pairs(given, message):
    with pytest.raises(InputError, match=message):
        read_costs(given)


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (",no,yes\nno,0,20\nyes,1200.5,20\n", ("no", "yes")),
        ("no,yes\nno,0,20\nyes,1200.5,20\n", ("no", "yes")),
        ("\ufefftrue;Yes;No\r\nyes;20;1.200,50\r\nno;20;0\r\n", ("no", "yes")),
        ('true,no,yes\nno,$0,$20\nyes,"$1,200.50",$20\n', ("no", "yes")),
        ("true,0,1\n0,0,20\n1.0,1200.5,20\n", ("0", "1")),
        ("true,false,true\nFALSE,0,20\nTRUE,1200.5,20\n", ("false", "true")),
        (",NA,None,x\nNA,0,20,1\nNone,1200.5,20,1\nx,1,1,0\n", ("NA", "None")),
    ],
)
def test_a_file_is_matched_to_the_classes_by_name(tmp_path, text, classes):
    assert matrix_in(tmp_path, text, classes) == CHURN


def test_a_workbook_serves_too(tmp_path):
    pd.DataFrame(CHURN, ["no", "yes"], ["no", "yes"]).to_excel(tmp_path / "costs.xlsx")
    assert read_costs("costs.xlsx", tmp_path).matrix("churn", ["no", "yes"], 1) == CHURN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",no,yes\nno,0,20\n", 'no row for the class "yes"'),
        (",no,maybe\nno,0,20\nyes,200,0\n", 'no column for the class "yes"'),
        (",no,yes\nno,,20\nyes,200,0\n", 'line 2: column "no" holds ""'),
        (",no,yes\nno,0,20\nyes,2OO,0\n", 'line 3: column "no" holds "2OO"'),
        (",no,yes\nno,0,inf\nyes,200,0\n", 'holds "inf"'),
        (",no,yes\nno,0,20\nyes,200,0\nno,0,5\n", 'the class "no" twice'),
        (",no,yes,yes\nno,0,20,1\nyes,200,0,1\n", 'the class "yes" twice'),
        (";no;yes\nno;0;20\nyes;1.200;0\n", "decimals or for thousands"),
        (",no,yes\nno,0,-20\nyes,-200,0\n", "If these are gains"),
        (",no,yes\nno,0,20\nyes,10,20\n", 'ever cheaper than "no"'),
        (",no,yes\n", "no row"),
    ],
)
def test_a_bad_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        matrix_in(tmp_path, text)


def test_only_one_rule_may_be_asked_for():
    with pytest.raises(InputError, match="--threshold and --recall each decide"):
        read_rule(threshold=0.0, recall=0.9)
    assert read_rule(threshold=0.0).option == "--threshold"
    assert read_rule().option is None
