import numpy as np
import pytest

from rsclf.data.load import Loader, load_dataset
from rsclf.data.options import SourceOptions
from rsclf.errors import InputError
from rsclf.support.roles import StoredSchema

nan = np.nan


def with_feature(cells, sep=","):
    return f"a{sep}y\n" + "".join(f'"{cell}"{sep}{i % 2}\n' for i, cell in enumerate(cells))


def with_labels(cells):
    return "a,y\n" + "".join(f"{i / 2},{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "sep", "values"),
    [
        (["1", "-", "None", ".", "nan", "+2e3"], ",", [1, nan, nan, nan, nan, 2000]),
        (["12%", "7.5 %"], ",", [12, 7.5]),
        (["1 234,5", "2'000"], ";", [1234.5, 2000]),
        (["1,234", "999"], ",", [1234, 999]),
        (["1,23,456", "1,000"], "\t", [123456, 1000]),
        (["1.234", "9.999"], "\t", [1.234, 9.999]),
        (["1,234", "0,5"], "\t", [1.234, 0.5]),
    ],
)
def test_numbers_as_people_write_them(read, cells, sep, values):
    np.testing.assert_array_equal(read(with_feature(cells, sep)).X.a, values)


@pytest.mark.parametrize(("cell", "other"), [("1.234", ","), ("1,234", ".")])
def test_a_doubtful_mark_is_settled_by_an_option_or_another_column(read, refusal, cell, other):
    content = with_feature([cell, "5"], ";")
    assert "--decimal" in refusal(content)
    assert read(content, decimal=cell[1]).X.a[0] == 1.234
    assert read(content, decimal=other).X.a[0] == 1234
    assert read(f"a;b;y\n{cell};0{other}5;u\n5;1;v\n").X.a[0] == 1234


def test_a_stray_word_is_an_error_that_an_option_overrides(read, refusal):
    content = with_feature([*range(30), "3O"])
    assert refusal(content) == (
        'data.csv, line 32: column "a" holds "3O", but its other 30 values are numbers.\n'
        "Fix the cell, or pass --nominal a."
    )
    assert read(content, nominal="a").nominal == ["a"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "-inf"], 'line 3: column "a" holds an infinite value'),
        (["1", "1e999"], "infinite"),
        (["1.5", "2.5", "3,5"], 'line 4: column "a" holds "3,5", whose decimal mark'),
        (["5%", "0.5"], "in another unit"),
        (["$5", "€5"], "in another unit"),
        ([*range(40), *["unknown"] * 10], "40 of its 50 values are numbers"),
        ([*range(40), *["unknown"] * 60], "40 of its 100 values are numbers"),
        (["1.812", "722"], "for thousands, pass --decimal ,"),
        ([0, 1] * 20 + ["l"], "its other 40 values"),
    ],
)
def test_a_column_that_cannot_be_trusted_is_refused(refusal, cells, message):
    assert message in refusal(with_feature(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"] * 5,
        [*range(40), *(f"PC {i}" for i in range(15))],
        [*range(21), "<1", ">20"],
        [*range(400), *(f"V{i}" for i in range(15))],
    ],
)
def test_codes_of_which_some_are_numbers_are_nominal_with_a_note(read, cells):
    dataset = read(with_feature(cells))
    assert dataset.X.a.tolist() == [str(cell) for cell in cells]
    assert "is read as nominal" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("cells", "options", "levels"),
    [
        (["b", "None", "NA", "-", "a"], {}, ["-", "None", "a", "b"]),
        (["EU", "NA", ""], {"nominal": "a"}, ["EU", "NA"]),
        (["1.0", "1", "NA", "01"], {"nominal": 1}, ["01", "1"]),
        (["TRUE", "False", "true"], {}, ["false", "true"]),
    ],
)
def test_levels(read, cells, options, levels):
    assert list(read(with_feature(cells), **options).X.a.cat.categories) == levels


@pytest.mark.parametrize("date", ["2024-01-31", "31.01.2024", "1/31/24 9:30 PM", "31 Jan 2024"])
def test_dates_and_empty_columns_are_left_out_and_said_so(read, date):
    dataset = read(f"when,void,a,y\n{date},,1,u\n{date},NA,2,v\n")
    assert list(dataset.X) == ["a"]
    assert '"when", which holds dates' in dataset.warnings[0]
    assert 'Left out 1 empty column: "void".' in dataset.notes


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1.0", "1", "+2", "-1"], [1, 1, 2, -1]),
        (["0.000000e+00", "1.000000e+00"], [0, 1]),
        (["01", "1", "1"], ["01", "1", "1"]),
        (["None", "NA", "NA"], ["None", "NA", "NA"]),
        (["0.5", "1.5"] * 2, ["0.5", "1.5"] * 2),
        (["9" * 20, "1"], ["9" * 20, "1"]),
    ],
)
def test_labels_lose_nothing(read, cells, labels):
    assert read(with_labels(cells)).y.tolist() == labels


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["yes", "Yes", "yes", "NO", "no", "no."], ["yes", "yes", "yes", "NO", "NO", "NO"]),
        (["a", "A", "had", "hAd", "a"], ["a", "A", "had", "hAd", "a"]),
        (["co", "CO"], ["co", "CO"]),
        (["u", "NA", "v", "null", "None", "u"], ["u", "v", "None", "u"]),
        (["0", "1", ".", "1"], [0, 1, 1]),
    ],
)
def test_labels_mean_what_their_writer_meant_unless_they_are_declared(read, cells, labels):
    dataset = read(with_labels(cells))
    assert dataset.y.tolist() == labels
    assert ("--nominal y" in " ".join(dataset.notes)) == (labels != cells)
    assert read(with_labels(cells), nominal="y").y.tolist() == cells


def test_an_older_run_reads_its_labels_and_points_as_it_did(tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1.812,yes\n722,Yes\n5,NA\n6,no\n7,no\n")
    dataset = Loader(SourceOptions()).load(str(tmp_path / "t.csv"), stored=StoredSchema())
    assert (dataset.X.a[0], dataset.y.nunique()) == (1.812, 4)


def test_rows_with_no_label_are_dropped_and_counted(read):
    dataset = read(with_labels(["u", "", "v", "?"]) + "Total,\n")
    assert dataset.X.a.tolist() == [0, 1]
    assert "Dropped 3 rows with no label (first at line 3)." in dataset.notes


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["u", "u"], 'a single class, "u"'),
        ([0.1, 2.7, 3.9], "looks continuous"),
        ([*range(100, 150), 100], "looks continuous"),
        (["u", "v", "w"], "different in every row"),
    ],
)
def test_a_target_that_is_no_class_is_refused(refusal, cells, message):
    assert message in refusal(with_labels(cells))


def test_numbers_can_be_declared_classes(read):
    assert read(with_labels([*range(30)] * 2), nominal="y").y.nunique() == 30


WIDE = 'y,"b,c",b,c,who\nu,1,2,3,ann\nv,4,5,6,bo\n'


def test_columns_are_named_by_name_position_or_list(read):
    dataset = read(WIDE, target=1, drop="b,c", nominal="3, c", groups="who")
    assert (list(dataset.X), dataset.nominal) == (["b", "c"], ["b", "c"])
    assert (dataset.y.tolist(), dataset.groups.tolist()) == (["u", "v"], ["ann", "bo"])
    assert 'The target is "who", the last column' in read(WIDE).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "whom"}, 'Did you mean "who"?'),
        ({"drop": 6}, "a position from 1 to 5"),
        ({"target": "y", "drop": "y"}, "--drop names the target"),
        ({"drop": [1, 2, 3, 4]}, "Drop fewer columns"),
        ({"taget": "y"}, 'Did you mean "target"'),
        ({"sep": "ab"}, "is no separator"),
        ({"encoding": "klingon"}, "is not an encoding"),
        ({"sheet": "a"}, "is not a workbook"),
    ],
)
def test_a_wrong_option_is_explained(refusal, options, message):
    assert message in refusal(WIDE, **options)


def test_a_row_needs_its_group(refusal):
    assert "line 3" in refusal(WIDE.replace("bo", ""), target="y", groups="who")


def test_a_wrong_reference_is_explained(read, tmp_path):
    read(WIDE)
    for reference, message in {
        "irs": 'Did you mean "iris"',
        "date.csv": 'Did you mean "data.csv"',
        str(tmp_path): "is a folder",
        "https://127.0.0.1/a.csv": "is a URL",
        "a\0" * 300: "neither",
        "openml-task:iris": "not an OpenML reference",
    }.items():
        with pytest.raises(InputError, match=message):
            load_dataset(reference)
    with pytest.raises(InputError, match="does not take --target"):
        load_dataset("iris", target=1)
