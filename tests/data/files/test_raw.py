import io
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from rsclf.data.dataset import Dataset
from rsclf.data.files.matching import RowReader
from rsclf.data.files.raw import own_labels, raw_frame
from rsclf.data.in_memory import normalised
from rsclf.data.options import FileOptions
from rsclf.model.steps import RawColumns

TABLE = """\
id,n,x,flag,word,when,y
1,4,0.5,True,p,2021-01-05,True
2,5,1.0,False,q,2021-01-06,
3,6,,True,7,2021-02-01,False
4,7,2.0,True,p,2021-03-01,True
"""


def by_pandas(text):
    frame = pd.read_csv(io.StringIO(text))
    return frame.iloc[[0, 2, 3], 1:-1].reset_index(drop=True)


@pytest.mark.parametrize("text", [TABLE, TABLE.replace(",,True", ",3.5,True").replace(",", ", ")])
def test_the_frame_is_what_pandas_reads(read, text):
    dataset = read(text, drop="id")
    for each in (dataset, normalised(dataset)):
        pd.testing.assert_frame_equal(raw_frame(each), by_pandas(text))
        assert own_labels(each) == {"true": True, "false": False}


@pytest.mark.parametrize(
    "content",
    [
        "Our table\n\n" + TABLE.replace("\n3,", "\n# checked\n3,"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("\n", ",\n").replace("y,", "y"),
        pd.read_csv(io.StringIO(TABLE)).to_parquet(),
    ],
    ids=range(4),
)
def test_an_untidy_file_gives_the_tidy_ones_frame(read, content):
    pd.testing.assert_frame_equal(raw_frame(read(content, drop="id")), by_pandas(TABLE))


def test_a_data_set_that_was_changed_gives_its_new_columns(read):
    dataset = read(TABLE, drop="id")
    changed = normalised(replace(dataset, X=dataset.X[["n", "word"]]))
    assert raw_frame(changed).dtypes.astype(str).to_dict() == {"n": "float64", "word": "str"}


def test_a_hand_built_data_set_gives_its_own_frame_and_labels():
    frame = pd.read_csv(io.StringIO(TABLE)).iloc[:, 1:-1]
    dataset = normalised(Dataset("d", frame, ["1", None, "2", "1"]))
    pd.testing.assert_frame_equal(raw_frame(dataset), by_pandas(TABLE))
    assert own_labels(dataset) == {1: "1", 2: "2"}


def test_new_rows_get_the_training_frames_types(read):
    dataset = read(TABLE, drop="id")
    Path("new.csv").write_text("when;word;flag;x;n\n2022-01-01;7;False;1,5;3\n")
    like = raw_frame(dataset)
    step = RawColumns(list(like), ["word", "when"], dataset.schema_for_a_model())
    ((_, X),) = step.read_file(Path("new.csv"), FileOptions(), RowReader(step.schema))
    assert X.dtypes.equals(like.dtypes)
    assert X.iloc[0].tolist() == [3, 1.5, False, "7", "2022-01-01"]
