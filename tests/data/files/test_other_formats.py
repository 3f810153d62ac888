"""Stata, SAS, SPSS, Feather, JSON and SQLite, and files that are unusual or not tables at all."""

import gzip
import io
import pickle
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from rsclf import load_dataset
from rsclf.data.files.readers import read_table
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.options import FileOptions
from rsclf.errors import InputError

CASES = Path(__file__).with_name("cases")
FRAME = pd.DataFrame(
    {
        "x": [0.0, 1.125, np.nan, -0.1] * 5,
        "plan": ["basic", "plus", None, "a long name of a plan", "plus"] * 4,
        "y": ["no", "yes"] * 10,
    }
)


def write_ods(frame, path):
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string">'
            f"<text:p>{cell}</text:p></table:table-cell>"
            for cell in line.split(",")
        )
        + "</table:table-row>"
        for line in frame.to_csv(index=False).splitlines()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="a">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")


WRITERS = {
    "Stata 114": partial(pd.DataFrame.to_stata, write_index=False),
    "Stata 118": partial(pd.DataFrame.to_stata, write_index=False, version=118),
    "SAS 5": partial(pyreadstat.write_xport, file_format_version=5),
    "SAS 8": pyreadstat.write_xport,
    "SPSS": pyreadstat.write_sav,
    "SPSS compressed": partial(pyreadstat.write_sav, compress=True),
    "Feather": pd.DataFrame.to_feather,
    "JSON Lines": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "JSON": partial(pd.DataFrame.to_json, orient="records"),
    "ods": write_ods,
}


@pytest.fixture
def saved(tmp_path):
    def saved(write, frame=FRAME, **options):
        write(frame, tmp_path / "saved", **options)
        return (tmp_path / "saved").read_bytes()

    return saved


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_csv_files_data(read, saved, name):
    expected, content = read(FRAME.to_csv(index=False)), saved(WRITERS[name])
    for dataset in (read(content), read(gzip.compress(content))):
        pd.testing.assert_frame_equal(dataset.X, expected.X, check_exact=True)
        pd.testing.assert_series_equal(dataset.y, expected.y)


@pytest.mark.parametrize("name", ["Stata 114", "Stata 118", "SPSS", "Feather"])
def test_a_cut_file_is_refused_as_its_own_format(refusal, saved, name):
    content = saved(WRITERS[name])
    assert f"cannot be read as {name.split()[0]}" in refusal(content[: -len(content) // 4])


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_make_a_category_only_if_every_value_has_one(read, refusal, saved, write):
    frame = pd.DataFrame({"age": [99, *range(20, 39)], "sex": [1, 2] * 10, "y": [0] * 9 + [1] * 11})
    labels = {"sex": {1: "f", 2: "m"}, "y": {0: "no", 1: "yes"}, "age": {98: "unknown"}}
    dataset = read(saved(write, frame, variable_value_labels=labels))
    assert (dataset.X.iloc[1].tolist(), set(dataset.y)) == ([20, "m"], {"no", "yes"})
    assert dataset.nominal == ["sex"]
    labels["age"] = {99: "refused"}
    message = refusal(saved(write, frame, variable_value_labels=labels))
    assert 'row 1: column "age" holds "refused"' in message


def test_json_lines_may_omit_keys_mix_types_and_nest(read):
    dataset = read(
        '{"a": 1.125, "tags": [1], "y": "u"}\n\n{"y": "v", "a": "n/a"}\n'
        '{"y": "u"}\n{"a": 2, "y": "v"}'
    )
    np.testing.assert_array_equal(dataset.X, [[1.125], [np.nan], [np.nan], [2]])
    assert 'Left out column "tags", which holds lists or records.' in dataset.notes


def test_json_lines_keep_long_ids_exact_among_new_rows(tmp_path):
    path = tmp_path / "new.jsonl"
    path.write_text('{"id": 1234567890123456789, "a": 1}\n{"a": 2}')
    table = read_table(DataFile(path, "new", FileOptions(), known=frozenset("a")))
    assert str(table.frame["id"][1]) == "1234567890123456789"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": 1, "y": 0}\n{"a": 2, "y"', "line 2: "),
        (FRAME.to_json(indent=2), "one object on each line"),
        (FRAME.to_json(), "every value is a list or a record"),
        ("// exported\n" + FRAME.to_json(orient="records", lines=True), 'line 1: "// exported"'),
        (FRAME.to_csv().replace("basic", "bas\0ic", 1), "line 2 holds a NUL"),
        ("-- dump\n/*!40101 SET a=1 */;\nDROP TABLE t;\nINSERT INTO t VALUES\n(1, 'u');", "is SQL"),
        ("BEGIN TRANSACTION;\nCREATE TABLE t(a, y);\nINSERT INTO t VALUES(1,'u');\n", "is SQL"),
        (b"SQLite format 3\0" + b"\1" * 200, "cannot be read as SQLite"),
        (FRAME.to_html(), "a web page"),
        (pickle.dumps(FRAME), "not in a format that rsclf reads"),
        (b"%PDF-1.7\n%\x81\x8d", "a PDF document"),
        ((CASES / "lfs-pointer.tsv.gz").read_bytes(), "a Git LFS pointer"),
        ((CASES / "expands_12GB.parquet").read_bytes(), "more than 8 GB"),
    ],
    ids=range(13),
)
def test_a_refusal_names_the_true_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_a_workbook_whose_cells_share_one_long_text_is_refused(refusal):
    content = io.BytesIO()
    rows = (f'<row r="{n}"><c r="A{n}" t="s"><v>1</v></c></row>' for n in range(1, 2000))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si/><si><t>{'a' * 2**20}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", "".join(rows))
    assert "more than 1 GB" in refusal(content.getvalue())


@pytest.mark.parametrize(
    ("name", "columns", "target"),
    [
        ("keel-no-outputs.dat", ["a", "c"], "Class"),
        ("keel-spaced-level.dat", ["a", "c"], "y"),
        ("struct-and-dotted.parquet", ["a", "s.b"], "y"),
        ("time-of-day.parquet", ["a", "b", "c"], "y"),
    ],
)
def test_unusual_files_load(name, columns, target):
    dataset = load_dataset(CASES / name)
    assert (list(dataset.X), dataset.y.name) == (columns, target)


def test_a_keel_level_keeps_its_space_beside_a_gap(read):
    dataset = read((CASES / "keel-spaced-level.dat").read_text().replace("0.00,", "<null>,"))
    assert (np.isnan(dataset.X.a[0]), dataset.X.c[0]) == (True, "x x")


def test_codes_that_a_names_file_declares_are_categories():
    assert load_dataset(CASES / "coded.data").nominal == ["x1"]


def test_a_table_of_sql_statements_is_a_table(read):
    assert len(read("query,y\n" + "INSERT INTO t;,u\nCREATE TABLE t;,v\n" * 3).y) == 6


def test_sqlite_gives_its_only_table_or_the_named_one(read):
    with closing(sqlite3.connect("odd #name.db")) as base:
        base.execute("PRAGMA journal_mode = WAL")
        FRAME.to_sql('the "rows"', base, index=False)
        assert load_dataset("odd #name.db").X.equals(read(FRAME.to_csv(index=False)).X)
        FRAME.head(4).to_sql("few", base, index=False)
    with pytest.raises(InputError, match=r'--sheet: .* and "few"'):
        load_dataset("odd #name.db")
    assert len(load_dataset("odd #name.db", sheet="few").y) == 4


@pytest.mark.parametrize(
    ("write", "display", "number", "meant"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 23466, "2024-03-31"),
        (pyreadstat.write_dta, "%tcCCYY_HH:MM", 23466.5 * 86_400_000, "2024-03-31 12:00"),
        (pyreadstat.write_dta, "%tm", 770, "2024-03-01"),
        (pyreadstat.write_dta, "%-tq", 257, "2024-04-01"),
        (pyreadstat.write_xport, "MONYY7.", 23466, "2024-03-31"),
        (pyreadstat.write_xport, "DATEAMPM22.", 23466.5 * 86_400, "2024-03-31 12:00"),
        (pyreadstat.write_xport, "DATE9.", 23466, "2024-03-31"),
        (pyreadstat.write_sav, "MOYR8", 161_241 * 86_400, "2024-03-31"),
    ],
)
def test_a_declared_format_makes_a_number_a_date(read, saved, write, display, number, meant):
    frame = pd.DataFrame({"d": [number, np.nan], "y": ["u", "v"]})
    dataset = read(saved(write, frame, variable_format={"d": display}), dates="d")
    np.testing.assert_array_equal(dataset.X.d, [pd.Timestamp(meant).timestamp(), np.nan])


def test_stata_takes_pythons_names_of_encodings(read, saved):
    content = saved(WRITERS["Stata 114"], FRAME.replace("no", "né"))
    assert set(read(content, encoding="latin-1").y) == {"né", "yes"}


def test_parquets_old_timestamps_reach_the_year_9999(read):
    days = np.array(["9999-12-31", "2024-03-31"], "datetime64[s]")
    frame = pd.DataFrame({"d": days, "y": ["u", "v"]})
    content = frame.to_parquet(use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(content, dates="d").X.d.tolist() == days.astype(int).tolist()


def test_durations_are_seconds(read):
    frame = pd.DataFrame({"wait": pd.to_timedelta([90, None, 200_000], "s"), "y": list("uvu")})
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]:
        book.active.append(row)
    book.save(content)
    for each in (frame.to_parquet(), content.getvalue()):
        np.testing.assert_array_equal(read(each).X.wait, [90, np.nan, 200_000])


def test_a_question_that_spans_columns_stays_the_header(read, refusal):
    content = "Id,Rank these,,Again?\n,Figs,Response,Response\n" + "7,1,2,u\n9,2,1,v\n" * 10
    assert "--skip-rows 2." in refusal(content)
    assert read(content, skip_rows=2).y.name == "Again?"


def test_further_headings_are_named_with_the_option_that_skips_them():
    with pytest.raises(InputError, match=r"(?s)lines 2 and 3: .*--skip-rows 2,3\."):
        load_dataset(CASES / "survey-three-headers.csv")
    with pytest.raises(InputError, match=r"--skip-rows 2\. If it is data, pass --header"):
        load_dataset(CASES / "survey-words.csv")
    assert len(load_dataset(CASES / "survey-words.csv", header=True).y) == 61
    for name, lines in [("survey-three-headers.csv", "2,3"), ("survey-words.csv", 2)]:
        dataset = load_dataset(CASES / name, skip_rows=lines)
        assert (len(dataset.y), dataset.y.nunique()) == (60, 2)


def test_a_heading_that_spans_lines_is_skipped_whole(read, refusal):
    content = 'a,b,y\n"How\nold?",Height?,Again?\n' + "1,2,u\n3,4,v\n" * 10
    assert "--skip-rows 2,3." in refusal(content)
    assert len(read(content, skip_rows=[2, 3]).y) == 20


def test_a_row_of_units_with_no_label_is_simply_left_out(read):
    assert read("a,b,y\ncm,kg,\n" + "1,2,u\n3,4,v\n" * 10).X.shape == (20, 2)


def test_a_sheets_rows_can_be_skipped(read, refusal):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["a", "b", "y"], ["Age?", "Height?", "Again?"], *[[1, 2, "u"], [3, 4, "v"]] * 10]:
        workbook.active.append(row)
    workbook.save(content)
    assert "row 2: " in refusal(content.getvalue())
    assert read(content.getvalue(), skip_rows=2).X.shape == (20, 2)


def test_skipping_works_across_blocks_and_keeps_the_line_numbers(read, refusal, monkeypatch):
    monkeypatch.setattr("rsclf.data.files.readers.data_file.BLOCK", 64)
    content = "a,y\n" + "".join(f"{line},{line % 2}\n" for line in range(2, 100))
    kept = read(content, skip_rows="70,3").X.a
    assert set(range(2, 100)) - set(kept) == {3, 70}
    assert "line 80:" in refusal(content.replace("\n80,", "\n8O,"), skip_rows="70,3")


def test_skip_rows_is_refused_where_it_has_no_meaning(refusal):
    assert "no lines to skip" in refusal(FRAME.to_parquet(), skip_rows=2)
    assert "Count from 1" in refusal("a,y\n1,2", skip_rows="0")


def test_skip_rows_is_a_flag_and_a_config_key_and_the_run_remembers_it(cli):
    survey = CASES / "survey-words.csv"
    Path("a.yaml").write_text(f"datasets: [{{path: '{survey}', skip_rows: [2]}}]")
    quick = ["-m", "logistic", "--repeats", 1, "--folds", 2, "--format", "csv", "--out"]
    assert cli("bench", "a.yaml", *quick, "a").exit_code == 0
    assert cli("bench", "-d", survey, "--skip-rows", 2, *quick, "b").exit_code == 0
    assert Path("a/folds.csv").read_bytes() == Path("b/folds.csv").read_bytes()
    # New rows are not skipped because the training file's were.
    Path("new.csv").write_text("Q1,Q2\nred,mid\nblue,high\n")
    assert len(cli("predict", "b", "new.csv").stdout.splitlines()) == 3
