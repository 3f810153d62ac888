"""A table saved in any dialect reads back equal, and a damaged one never crashes the reader."""

import csv
import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rsclf.errors import RsclfError

NUMBERS = st.floats(allow_infinity=False, allow_nan=False) | st.integers(-999, 999).map(float)
# A letter at each end keeps a word from being a number, a gap or padding.
WORDS = st.text("ab é,;|\t\"'#%{}\\?", max_size=5).map("w{}z".format)
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def tables(draw, words=True):
    n_rows = draw(st.integers(3, 12))

    def column(cells, dtype):
        others = st.lists(cells | st.none(), min_size=n_rows - 1, max_size=n_rows - 1)
        return pd.Series([draw(cells), *draw(others)], dtype=dtype)

    # 0.25 shows the decimal mark, which 1.234 alone would leave in doubt.
    frame = pd.DataFrame({"x1": np.arange(n_rows) + 0.25})
    for position in range(2, draw(st.integers(2, 6))):
        is_word = words and draw(st.booleans())
        frame[f"x{position}"] = column(WORDS, "str") if is_word else column(NUMBERS, "float64")
    return frame.assign(label=[f"k{i % 2}" for i in range(n_rows)])


def delimited(draw, frame):
    sep = draw(st.sampled_from(",;|\t"))
    text = frame.to_csv(
        sep=sep,
        decimal=draw(st.sampled_from(".,")),
        index=draw(st.booleans()),
        na_rep=draw(st.sampled_from(["", "NA", "?"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    )
    title = draw(st.sampled_from(["", "Survey\n\n", "# made by hand\n"]))
    return (title + text).encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def arff(draw, frame):
    def spelt(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return "?" if pd.isna(cell) else repr(cell)

    lines = ["@relation r"]
    for name, column in frame.items():
        levels = "{" + ",".join(map(spelt, column.dropna().unique())) + "}"
        kind = "real" if column.dtype == float else draw(st.sampled_from([levels, "string"]))
        lines.append(f"@attribute {name} {kind}")
    lines.append("@data")
    for row in frame.to_numpy().tolist():
        pairs = ",".join(f"{i} {spelt(cell)}" for i, cell in enumerate(row) if cell != 0)
        dense = draw(st.sampled_from([",", ", ", "\t"])).join(map(spelt, row))
        ending = draw(st.sampled_from(["", ", {1}", " % it's fine"]))
        lines.append(draw(st.sampled_from([dense, f"{{{pairs}}}"])) + ending)
    return "\n".join(lines).encode()


def libsvm(draw, frame):
    first = draw(st.sampled_from([0, 1]))
    lines = [
        " ".join([label, *(f"{i}:{cell!r}" for i, cell in enumerate(cells, first))])
        for *cells, label in frame.to_numpy().tolist()
    ]
    return "\n".join(lines).encode()


def parquet(draw, frame):
    return frame.to_parquet()


def xlsx(draw, frame):
    content = io.BytesIO()
    frame.to_excel(content, index=False, startrow=draw(st.integers(0, 2)))
    return content.getvalue()


@st.composite
def saved(draw, save):
    frame = draw(tables(words=save is not libsvm))
    if save is xlsx:  # a sheet is written with 16 digits
        frame = frame.map(lambda cell: float(f"{cell:.12g}") if isinstance(cell, float) else cell)
    content = save(draw, frame)
    return frame, gzip.compress(content, mtime=0) if draw(st.booleans()) else content


DIALECTS = [delimited, arff, libsvm, parquet, xlsx]


@pytest.mark.parametrize("save", DIALECTS)
@reusing_fixtures
@given(data=st.data())
def test_a_table_reads_back_equal(read, save, data):
    frame, content = data.draw(saved(save))
    dataset = read(content)
    found = dataset.X.astype(dict.fromkeys(dataset.nominal, "str")).assign(label=dataset.y)
    pd.testing.assert_frame_equal(found, frame, check_exact=True)


@pytest.mark.parametrize("save", DIALECTS)
@reusing_fixtures
@given(data=st.data())
def test_a_damaged_table_is_read_or_refused(read, save, data):
    _, content = data.draw(saved(save))
    for _ in range(data.draw(st.integers(1, 3))):
        start = len(content) * data.draw(st.integers(0, 1000)) // 1000
        length = data.draw(st.integers(0, 20))
        junk = data.draw(st.binary(max_size=3) | st.text("\n\"',{}:#@% 9").map(str.encode))
        content = content[:start] + junk + content[start + length :]
    with suppress(RsclfError):
        dataset = read(content)
        assert len(dataset.X) == len(dataset.y) > 1
