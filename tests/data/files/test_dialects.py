"""Files as people and other tools really write them."""

import bz2
import gzip
import io
import lzma
import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xopen

from rsclf.data import limits
from rsclf.data.files.raw import raw_frame
from rsclf.data.files.readers import data_file
from rsclf.data.load import load_dataset
from rsclf.errors import InputError

CASES = Path(__file__).with_name("cases")
TABLE = "a,b,y\n1.5,p,u\n2.5,q,v\n3.5,p,u\n"


def case(name, **options):
    return load_dataset(CASES / name, **options)


def rows_of(dataset):
    frame = dataset.X.assign(y=dataset.y).astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


def said(dataset):
    return "\n".join([*dataset.notes, *dataset.warnings])


def test_a_bar_inside_a_cell_is_not_the_separator():
    dataset = case("pipe-in-cell.csv")
    assert (list(dataset.X), len(dataset.y)) == (["age", "genotype"], 40)
    assert rows_of(dataset)[0] == [25, "0|1", "no"]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("inner", ",;|\t ")
@pytest.mark.parametrize("sep", ",;|\t")
def test_nor_is_any_other(read, sep, inner, quote, header):
    quote = '"' if inner == sep else quote
    rows = [[20 + i, f"k{i % 2}{inner}m{i % 3}", "uv"[i % 2]] for i in range(30)]
    lines = [f"{age}{sep}{quote}{kind}{quote}{sep}{y}\n" for age, kind, y in rows]
    assert rows_of(read("".join([f"age{sep}kind{sep}y\n"] * header + lines))) == rows


def test_a_space_after_each_comma_is_no_decimal_comma():
    dataset = case("comma-space.csv", target="y")
    assert (list(dataset.X), rows_of(dataset)[0]) == (["a", "b"], [77, 78, 1])


def test_rows_that_start_with_a_hash_are_data_if_they_fit():
    dataset = case("hash-first-cell.csv")
    assert (len(dataset.y), rows_of(dataset)[2]) == (40, ["# 1", 3.36, "yes"])
    assert 'Read 29 lines starting with "#" as data' in said(dataset)


@pytest.mark.parametrize("comment", ["# checked", "# one, two, three", "# 9.5,p,u", "#,see,above"])
def test_comments_are_skipped_even_with_a_cell_for_each_column(read, comment):
    dataset = read(TABLE.replace("2.5", f"{comment}\n2.5"))
    assert rows_of(dataset) == rows_of(read(TABLE))
    assert "Skipped 1 line of remarks (first at line 3)" in said(dataset)


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ('4,"p,u', '6,"q,v'),
        ('4,",u', '6,",v'),
        ('4,"p,u', '6,q,"v'),
        ('4,"p,u', '6,"q, r",v'),
    ],
)
def test_stray_quotes_are_refused_with_both_lines(refusal, first, last):
    message = refusal(f"{TABLE}{first}\n5,p,u\n{last}\n7,p,u\n")
    assert "line 5: a quote opens a cell that runs on to line 7" in message


def test_stray_quotes_among_words_are_told_from_a_cell_by_the_labels(read, refusal):
    assert "line 5: a quote opens" in refusal('a,y\np,u\nq,v\np,u\n",u\nq,v\n",v\n')
    assert read('a,y\np,u\nq,v\np,u\n"well, yes\nfine",v\n').X.a[3] == "well, yes\nfine"


@pytest.mark.parametrize("block", [2**22, 40])
@pytest.mark.parametrize("odd", ['"poor lid', '"Great", he said', '"', 'a 5" lid', '"a" or "b"'])
def test_in_unquoted_tsv_a_quote_is_text(monkeypatch, read, odd, block):
    monkeypatch.setattr(data_file, "BLOCK", block)
    rows = [[odd if i in (12, 15) else f"fine {i % 3}", "uv"[i % 2]] for i in range(20)]
    assert rows_of(read("note\ty\n" + "".join(f"{note}\t{y}\n" for note, y in rows))) == rows


def test_a_real_cell_of_several_lines_is_kept(read):
    dataset = read('y,n,text\nu,1,"Dear all,\nwell, yes, fine"\nv,2,b\nu,3,c\n', target="y")
    assert dataset.X.text[0] == "Dear all,\nwell, yes, fine"


@pytest.mark.parametrize("block", [2**22, 100])
def test_points_that_may_mark_thousands_are_a_stop(monkeypatch, read, refusal, block):
    monkeypatch.setattr(data_file, "BLOCK", block)
    assert case("dot-thousands.tsv", decimal=".").X.a[:2].tolist() == [911, 2.062]
    assert case("dot-thousands.tsv", decimal=",").X.a[1] == 2062
    assert "--decimal" in refusal("a,y\n" + "5,u\n7,v\n" * 50 + "2.062,u\n")
    assert "--decimal" not in said(read("a,b,y\n911,0.5,u\n2.062,1,v\n"))


def test_rows_may_omit_their_last_cells(refusal):
    dataset = case("ragged-trailing.csv", target="y")
    expected = pd.read_csv(CASES / "ragged-trailing.csv")
    pd.testing.assert_frame_equal(dataset.X.astype({"note": "str"}), expected.drop(columns="y"))
    assert "The last cells are omitted" in said(dataset)


@pytest.mark.parametrize(
    ("rows", "target"),
    [
        ("u,1\n", "y"),  # alone, so the file may be cut off
        ("u,p\nv,q\n", "y"),  # an earlier cell is the omitted one
        ("u,1\nv,2\n", "b"),
    ],
)
def test_other_short_rows_are_refused(refusal, rows, target):
    content = "y,a,b\n" + "u,1,p\nv,2,q\n" * 3 + rows
    assert "line 8 has 2 cells" in refusal(content, target=target)


def test_doubtful_labels_and_levels_get_a_warning(read):
    assert 'If "." is a class' in said(case("dot-missing-label.csv"))
    assert 'column "b", the levels "YES", "Yes" and "yes" look' in said(case("case-levels.csv"))
    for one, other in [("1", "01"), ("0.5", "0.50")]:
        assert "look like one" in said(read("a,y\n" + f"1,{one}\n2,{other}\n3,7\n" * 2))
    for fair in ("+\n2,-", "none\n2,mild"):
        assert "read as a class" not in said(read(f"a,y\n1,{fair}\n"))


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def zstd(content):
    return xopen.zstd.compress(content)


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd,
    "zip": lambda content: zipped(**{"d/t.csv": content, "__MACOSX/._t.csv": "", "README": ""}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files(read, refusal, monkeypatch, suffix):
    pack, plain = PACKERS[suffix], rows_of(read(TABLE))
    dataset = read(pack(TABLE.encode()), f"t.csv.{suffix}")
    assert (dataset.name, rows_of(dataset)) == ("t", plain)
    assert rows_of(read(pack(pd.read_csv(io.StringIO(TABLE)).to_parquet()))) == plain
    assert "cannot be read" in refusal(pack(TABLE.encode())[:-9])
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 1000)
    assert "100 times its size, the limit" in refusal(pack(b"0,0\n" * 10**5))


def test_a_zip_of_several_tables_is_refused(refusal):
    assert '"a.csv" and "b.csv"' in refusal(zipped(**{"a.csv": TABLE, "b.csv": TABLE}))


def test_a_hidden_sheet_is_not_the_default():
    dataset = case("hidden-sheet.xlsx")
    assert len(dataset.y) == 40
    assert "visible sheet" in dataset.notes[0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_reads_as_its_file(read, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = gzip.compress(TABLE.encode())
    threading.Thread(target=pipe.write_bytes, args=(content,), daemon=True).start()
    dataset = load_dataset(pipe)
    assert rows_of(dataset) == rows_of(read(TABLE))
    assert raw_frame(dataset).b.tolist() == ["p", "q", "p"]


@pytest.mark.parametrize(("name", "files"), [("narrow", "tr te"), ("shifted", "tr0 te0")])
def test_libsvm_files_of_one_set_share_their_indices(name, files):
    from sklearn.datasets import load_svmlight_files

    train, _, test, _ = load_svmlight_files([CASES / f"{each}.svm" for each in files.split()])
    dataset = load_dataset(name, registry=CASES / "libsvm.yaml")
    assert dataset.X.shape == (60, {"narrow": 3, "shifted": 4}[name])
    np.testing.assert_array_equal(dataset.X, np.vstack([train.toarray(), test.toarray()]))


@pytest.mark.parametrize("name", ["trailing-comma", "attribute-comment"])
def test_wekas_arff(name):
    dataset = case(f"{name}.arff")
    assert rows_of(dataset) == [[1, 2, "p"], [2, 3, "q"], [3, 1, "p"], [4, 4, "q"]]


def test_unequal_weights_stop_until_they_are_dropped(read):
    with pytest.raises(InputError, match=r"(?s)line 6 gives its row a weight.*--drop row-weight"):
        case("weights.arff")
    assert rows_of(case("weights.arff", drop="row-weight")) == rows_of(case("trailing-comma.arff"))
    assert len(read(ARFF.replace("v\n", "v,{3}\n") + "1,p,u,{3.0}").y) == 2


ARFF = "@relation r\n@attribute a real\n@attribute b {p 'q, r'}\n@attribute y {u,v}\n@data\n2,p,v\n"


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("1\t'q, r' u", [1, "q, r", "u"]),
        ('1 , "q, r",u% it\'s {odd}', [1, "q, r", "u"]),
        ("{0 1}, {1}", [1, "p", "u"]),
        ("{}", [0, "p", "u"]),
        (",,'u'", [None, None, "u"]),
    ],
)
def test_arff_rows(read, line, row):
    assert rows_of(read(ARFF + line))[1] == row


def test_a_per_cent_sign_in_a_declared_level_starts_no_comment(read):
    content = "@relation r\n@attribute a {5%,9%}\n@attribute y {u,v}\n@data\n5%,u\n9%,v % so\n"
    assert rows_of(read(content)) == [["5%", "u"], ["9%", "v"]]


def test_declared_dates_are_left_out():
    dataset = case("dates.arff")
    assert list(dataset.X) == ["a"]
    assert '"day", which holds dates' in dataset.warnings[1]
    assert case("dates.arff", nominal="month").nominal == ["month"]


def test_relational_attributes_are_refused_as_such():
    with pytest.raises(InputError, match=r"line 2.*relational attributes are not supported"):
        case("relational.arff")


def test_keel(read):
    assert rows_of(case("keel-null.dat"))[1] == [2.5, None, "q"]
    content = (CASES / "keel-null.dat").read_text()
    dataset = read(content.replace("a, b", "c").replace("@outputs c", "@output b") + "5, 4, p\n")
    assert (list(dataset.X), dataset.y.tolist()) == (["c"], [2, 1, 4, 4])
    assert 'Left out "a"' in said(dataset)


def test_c45_comments():
    dataset = case("c45-comments.data")
    assert (dataset.X.shape, set(dataset.y)) == ((24, 3), {"low", "high"})


def test_labels_keep_their_spelling_in_a_large_file_whose_last_column_is_dropped(monkeypatch, read):
    monkeypatch.setattr(data_file, "BLOCK", 50)
    assert set(read("a,y,z\n" + "1.5,01,p\n2.5,1,q\n" * 20, drop="z").y) == {"01", "1"}


def test_a_wide_file_reads_as_its_columns_do_alone(read):
    kinds = [["1", "2"], ["0.5", "NA"], ["$5", "$6"], ["p", "q"], ["1.234", "1,000"], ["", ""]]
    frame = pd.DataFrame({f"c{i}": kinds[i % 6] for i in range(120)}).assign(y=["u", "v"])
    wide = read(frame.to_csv(index=False), header=True).X
    narrow = read(frame.iloc[:, -7:].to_csv(index=False), header=True).X
    pd.testing.assert_frame_equal(wide.iloc[:, -5:], narrow)
