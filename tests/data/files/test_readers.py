import csv
import gzip
import io
import re
from contextlib import suppress
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rsclf.data import limits
from rsclf.data.files.readers import data_file
from rsclf.errors import InputError

CLEAN = """\
age,income,city,label
31,1200.5,Zürich,stay
45,,New York,left
27,-0.25,,stay
52,3000,Oslo,None
38,0.1,Oslo,left
"""
X = pd.DataFrame(
    {
        "age": [31.0, 45, 27, 52, 38],
        "income": [1200.5, np.nan, -0.25, 3000, 0.1],
        "city": pd.Categorical(["Zürich", "New York", None, "Oslo", "Oslo"]),
    }
)
Y = pd.Series(["stay", "left", "stay", "None", "left"], name="label")
FRAME = X.assign(label=Y)
HEADER, _, BODY = CLEAN.partition("\n")
SPACED = FRAME.to_csv(sep=" ", index=False, na_rep="?")
ARFF = """\
% A comment
@RELATION people
@attribute age integer
@Attribute\t'income'\tREAL
@attribute city{Zürich, 'New York', Oslo}
@attribute label {stay,left,None} % the class

@DATA
"""


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CELLS = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("3000", '"3,000"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("3000", "3.000"),
    "money": CLEAN.replace("1200.5", '"$1,200.50"').replace("-0.25", "($0.25)"),
    "unicode minus": CLEAN.replace("-", "−"),
    "spaces": SPACED,
    "spaces and decimal commas": SPACED.replace(".", ","),
    "no-break spaces": SPACED.replace(" ", "\u00a0", 3),
    "aligning tabs": SPACED.replace(" ", "\t").replace("New\t", "New ").replace("31\t", "31\t\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "title": "Customers, as of May\n\n" + CLEAN,
    "padded title": "Customers,,,\nExported,today,,\n" + CLEAN,
    "title as wide as the table": "Our four best customers\n\n" + SPACED,
    "title with commas": "Customers, north, May, 2024\n" + CLEAN,
    "title that is a year": "2024,,,\n" + CLEAN,
    "numbers above the header": ",1,2,3\n" + CLEAN,
    "headings above the header": "Person,,,Outcome\n" + CLEAN,
    "comments": "# made by hand\n" + CLEAN.replace("\n27", "\n# checked\n27"),
    "commented header": "# " + SPACED,
    "footer": CLEAN + "\nSource: our survey\n",
    "padded": CLEAN.replace(",", " ,  "),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "single quotes": re.sub(r"([^,\n]+)", r"'\1'", CLEAN),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "pandas index, saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "R write.csv": FRAME.set_axis(list("12345")).to_csv(na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
    "R write.table": FRAME.set_axis(list("abcde")).to_csv(sep=" ", na_rep="NA", index_label=False),
    **{f"missing as {na}": FRAME.to_csv(index=False, na_rep=na) for na in ("?", "N/A", "NULL")},
    "json array": FRAME.to_json(orient="records", indent=1, force_ascii=False).encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": FRAME.to_parquet(),
    "parquet with an index": FRAME.set_axis([9, 4, 7, 1, 2]).to_parquet(),
    "parquet, nullable": FRAME.convert_dtypes().to_parquet(),
    "parquet, gzipped": gzip.compress(FRAME.to_parquet()),
    "xlsx": workbook(data=CELLS),
    "xlsx, untidy": workbook(notes=[["hi"]], data=[["Title"], [], *([None, *r] for r in CELLS)]),
    "xlsx, gzipped": gzip.compress(workbook(data=CELLS)),
}
ARFFS = {
    "dense": FRAME.to_csv(index=False, header=False, na_rep="?").replace("New York", "'New York'"),
    "sparse": "{0 31, 1 1200.5}\n{0 45,1 ?,2 'New York',3 left}\n% c\n{0 27, 1 -0.25, 2 ?}\n"
    "{0 52, 1 3000, 2 Oslo, 3 None}\n38, 0.1, Oslo, left % dense again\n",
}


@pytest.mark.parametrize("way", SAME)
def test_every_way_of_saving_gives_the_same_data(read, way):
    dataset = read(SAME[way])
    pd.testing.assert_frame_equal(dataset.X, X, check_exact=True)
    pd.testing.assert_series_equal(dataset.y, Y)


@pytest.mark.parametrize("body", ARFFS)
def test_arff_gives_the_same_data(read, body):
    dataset = read(gzip.compress((ARFF + ARFFS[body]).encode()), "people.arff.gz")
    assert dataset.name == "people"
    pd.testing.assert_frame_equal(dataset.X, X, check_exact=True)
    pd.testing.assert_series_equal(dataset.y, Y)


def test_arff_declarations_decide_the_types(read):
    header = "@relation r\n@attribute a {1,2}\n@attribute b string\n@attribute c {x,y}\n@data\n"
    assert read(header + "1,7,x\n2,8,y\n").nominal == ["a", "b"]


def test_libsvm_fills_in_zeros(read):
    dataset = read("# c\n+1 1:0.5 3:2 # d\n-1\n\n-1 qid:1 2:1e-3\n")
    assert dataset.X.to_numpy().tolist() == [[0.5, 0, 2], [0, 0, 0], [0, 0.001, 0]]
    assert dataset.y.tolist() == [1, -1, -1]


def test_parquet_decimals_are_numbers_and_lists_are_left_out(read):
    frame = pd.DataFrame({"a": [Decimal("1.234"), None], "b": [[1], [2]], "c": [True, False]})
    dataset = read(frame.to_parquet())
    assert (list(dataset.X), dataset.X.a[0], dataset.y.tolist()) == (
        ["a"],
        1.234,
        ["true", "false"],
    )


def test_a_sheet_can_be_chosen_and_its_numbers_are_never_thousands(read, refusal):
    content = workbook(big=CELLS, small=[["a", "b", "y"], [1.234, "0,5", 0], [2.5, "1,5", 1]])
    assert 'Read the largest sheet, "big"' in read(content).notes[0]
    for options in ({}, {"decimal": ","}):
        small = read(content, sheet="small", **options)
        assert small.X.to_numpy().tolist() == [[1.234, 0.5], [2.5, 1.5]]
    assert '"big" and "small"' in refusal(content, sheet="other")


@pytest.mark.parametrize(
    ("first", "others", "names"),
    [
        ("1,2,a", "3,4,a\n5,6,b\n", ["x1", "x2"]),
        ("1,?,0", "3,4,0\n5,6,1\n", ["x1", "x2"]),
        ("#1,2,a", "#3,4,a\n#5,6,b\n", ["x1", "x2"]),
        ("u,v,a", "u,w,a\nt,v,b\n", ["x1", "x2"]),
        ("u,id0,k0", "u,id1,k1\nt,id2,k2\n", ["u", "id0"]),
        ("p,q,r", "u,w,a\nt,v,b\n", ["p", "q"]),
        ("0,1,2", "3.5,4,0\n5.5,6,1\n", ["0", "1"]),
        ("400,410,420,kind", "3,4,1,a\n5,6,1,b\n", ["400", "410", "420"]),
        ("2020,2019,class", "3,4,0\n5,6,1\n", ["2020", "2019"]),
        ("a,a,,y", "3,4,1,0\n5,6,1,1\n", ["a", "a_2", "x3"]),
        ("#,b,y", "3,4,0\n5,6,1\n", ["#", "b"]),
    ],
)
def test_the_header_is_detected(read, first, others, names):
    dataset = read(f"{first}\n{others * 6}")
    assert list(dataset.X) == names
    assert len(dataset.y) == 12 + (names[0] == "x1")


def test_a_first_row_of_words_is_data_if_its_label_recurs(read):
    content = "".join(f"name{i},text{i},{'ab'[i % 2]}\n" for i in range(12))
    assert len(read(content).y) == 12


def test_a_padded_title_is_skipped_above_a_table_of_words(read):
    dataset = read("Colours,2024,\ncolour,size,y\nred,S,u\nblue,M,v\nred,M,v\n")
    assert (list(dataset.X), len(dataset.y)) == (["colour", "size"], 3)


def test_a_doubtful_header_is_settled_by_an_option(read, refusal):
    content = "7,3,c\n" + "1,2,a\n3,4,b\n" * 6
    assert "--header or --no-header" in refusal(content)
    assert (len(read(content, header=True).y), len(read(content, no_header=True).y)) == (12, 13)


def test_separator_and_encoding_can_be_named(read):
    dataset = read("幅:y\n1:甲\n2:乙\n".encode("shift-jis"), sep=":", encoding="shift-jis")
    assert (list(dataset.X), dataset.y.tolist()) == (["幅"], ["甲", "乙"])


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("gbk", "好评 差评"), ("gbk", "男 女"), ("cp1251", "да нет"), ("euc-kr", "좋음 나쁨")],
)
def test_another_script_is_not_read_as_windows_1252(read, refusal, encoding, labels):
    content = "a,y\n1,{}\n2,{}\n".format(*labels.split()).encode(encoding)
    assert "--encoding" in refusal(content)
    assert read(content, encoding=encoding).y.tolist() == labels.split()


@pytest.mark.parametrize("labels", ["ação não", "€€ €€€", "Größe Ärger", "hyvää päivää", "à é"])
def test_western_text_is(read, labels):
    content = "a,y\n1,{}\n2,{}\n".format(*labels.split()).encode("cp1252")
    assert read(content).y.tolist() == labels.split()


@pytest.mark.parametrize(("style", "as_csv"), [("0%", "%"), ("0.0%;[Red]-0.0%", "%"), ('0"%"', "")])
def test_a_workbooks_percentages_are_those_of_its_csv(read, style, as_csv):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [
        [],
        [None, "a", "b", "y"],
        [None, 0.07, 1, "u"],
        [None, 1, 2, "v"],
        [None, 0.01234, 3, "u"],
    ]:
        book.active.append(row)
    book.active["B3"].number_format = book.active["B4"].number_format = style
    book.save(content)
    cells = ["7%", "100%", "1.2340%"] if as_csv else ["0.07", "1", "0.01234"]
    found, expected = read(content.getvalue()), read("a,b,y\n{},1,u\n{},2,v\n{},3,u".format(*cells))
    assert found.X.equals(expected.X)
    assert found.kinds == expected.kinds


def with_damaged_sheet(content):
    start = content.index(b"sheet2.xml") + len("sheet2.xml")
    return content[:start] + b"\xff" * 8 + content[start + 8 :]


BROKEN = {
    "empty": ("\n\n", "data.csv is empty"),
    "header only": (HEADER, "has no rows"),
    "one column": ("a:b\n1:2x\n3:y\nz\n", "--sep"),
    "short row": (CLEAN + "1,2,x\n" + BODY, "line 7 has 3 cells, but the table has 4"),
    "long row": (CLEAN + "1,2,Oslo, Norway,stay\n", "line 7 has 5 cells"),
    "cut off": (CLEAN + "31", "line 7 has 1 cell,"),
    "words amid the rows": (CLEAN + "Part two\n" + BODY, "line 7 has 1 cell,"),
    "short header": ("a,b,c\n" + BODY * 2, "line 1 has 3 cells"),
    "open quote": (CLEAN + '1,2,x,"stay\n' + BODY, "line 7: a quote is never closed"),
    "binary": (b"\x89PNG\0\0\0\r" + bytes(range(1, 120)), "not in a format"),
    "half a json array": (FRAME.to_json(orient="records")[:-9], "cannot be read as JSON"),
    "json rows": (FRAME.to_json(orient="values"), "item 1 is not an object"),
    "units below the header": (HEADER + "\nyears,€,-,-\n" + BODY, 'line 2: column "age"'),
    "unknown encoding": (CLEAN.encode() + b"\x81\x8d", "--encoding"),
    "half a gzip": (SAME["gzip"][:-12], "cannot be read"),
    "half a parquet": (SAME["parquet"][:-12], "cannot be read as Parquet"),
    "half a workbook": (SAME["xlsx"][:900], "cannot be read as a workbook"),
    "damaged workbook": (with_damaged_sheet(SAME["xlsx"]), "cannot be read as a workbook"),
    "damaged parquet": (SAME["parquet"].replace(b"Oslo", b"\xffslo"), "cannot be read as Parquet"),
    "arff level": (ARFF + "1,2,Rome,stay\n", 'line 9: column "city" holds "Rome"'),
    "arff number": (ARFF + "1,2,Oslo,stay\n3O,2,Oslo,left", 'line 10: column "age" holds "3O"'),
    "arff row": (ARFF + "1,2,Oslo\n", "line 9: "),
    "arff index": (ARFF + "{9 1}\n", "line 9: "),
    "arff type": (ARFF.replace("integer", "relational"), "line 3: cannot read"),
    "arff without data": (ARFF.replace("@DATA", ""), "no @data"),
    "libsvm value": ("1 1:2\n0 1:3\n1 1:x\n", "line 3 is not a LIBSVM row"),
    "libsvm labels": ("1 1:2\n0,1 1:3\n", "exactly one label"),
    "libsvm width": ("1 1:2\n0 2000000000:3\n", "the limit is 100,000"),
    "columns": ("1," * 100_001 + "a\n", "the limit is 100,000"),
}


@pytest.mark.parametrize("way", BROKEN)
def test_a_broken_file_is_refused_with_the_cause(refusal, way):
    content, message = BROKEN[way]
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_BYTES", 100, CLEAN),
        ("MAX_BYTES", 1000, gzip.compress((CLEAN + BODY * 99).encode())),
        ("MAX_WORKBOOK_BYTES", 9000, SAME["xlsx"]),
        ("MAX_CELLS", 10, CLEAN),
        ("MAX_CELLS", 10, SAME["parquet"]),
        ("MAX_SHEET_CELLS", 10, SAME["xlsx"]),
        ("MAX_CLASSES", 2, CLEAN),
        ("MAX_LINE_CHARACTERS", 10, "a" * 2**23),
    ],
    ids=range(8),
)
def test_a_limit_is_named(monkeypatch, refusal, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    assert "the limit" in refusal(content)


def long_table(n_rows=400):
    random = np.random.RandomState(0)
    frame = pd.DataFrame({"a": random.randn(n_rows) * 10.0 ** random.randint(-30, 30, n_rows)})
    frame["b"] = np.where(random.rand(n_rows) < 0.1, np.nan, random.randint(9, size=n_rows))
    frame["c"] = random.randint(1000, 9999, n_rows) / 1000
    frame["text"] = random.choice(["p", "q r", "s"], n_rows)
    frame.loc[n_rows // 2 :: 50, "text"] = 'it\'s "odd",\n' * 30 + "end"
    return frame.assign(y=random.choice(["01", "1"], n_rows))


@pytest.mark.parametrize(
    "style", [{}, {"sep": ";", "decimal": ","}, {"quoting": csv.QUOTE_ALL, "na_rep": "NA"}]
)
@pytest.mark.parametrize("block", [300, 2000, 2**22])
def test_a_large_file_is_read_exactly_whatever_the_blocks(monkeypatch, read, block, style):
    monkeypatch.setattr(data_file, "BLOCK", block)
    frame = long_table()
    dataset = read(frame.to_csv(index=False, **style))
    expected = frame.drop(columns="y").astype({"text": "category"})
    pd.testing.assert_frame_equal(dataset.X, expected, check_exact=True)
    assert dataset.y.tolist() == frame.y.tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("block", [40, 44, 48, 52])
def test_the_whole_file_decides_the_encoding(monkeypatch, read, encoding, block):
    monkeypatch.setattr(data_file, "BLOCK", block)
    content = "a,y\n" + "1,u\n" * 20 + "2,ééé\n" * 20
    assert set(read(content.encode(encoding)).y) == {"u", "ééé"}


def test_a_suffix_does_not_make_a_file_compressed(read):
    assert len(read(CLEAN, "data.csv.gz").y) == 5


def test_a_late_stray_word_in_a_large_file_gives_its_line(monkeypatch, refusal):
    monkeypatch.setattr(data_file, "BLOCK", 200)
    content = 'a,t,y\n\n1.5,"two\nlines",u\n' + "2.5,t,v\n" * 300 + "3O,t,u\n"
    assert 'line 305: column "a" holds "3O"' in refusal(content)


PIECES = [*"\n\n\n,,;\t \"'#?{}:.-01ab", "1:2", "NA", "@data\n", "@attribute a real\n", "1,2,a\n"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_is_read_or_refused(read, pieces):
    with suppress(InputError):
        dataset = read("".join(pieces))
        assert len(dataset.X) == len(dataset.y) > 1
        assert {str(dtype) for dtype in dataset.X.dtypes} <= {"float64", "category"}
