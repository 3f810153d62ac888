from pathlib import Path

import pandas as pd
import pytest

import rsclf
from tests.helpers import write_table

QUICK = {"repeats": 1, "folds": 3, "format": "csv", "jobs": 1}


@pytest.fixture
def frame(tmp_path):
    table = pd.read_csv(write_table(tmp_path / "churn.csv", n_rows=90))
    return table.assign(customer=[f"c{at}" for at in table.index])


def test_a_frame_gives_what_its_file_gives(frame):
    frame.to_csv("churn.csv", index=False)
    shuffled_index = frame.set_axis(frame.index[::-1])
    sources = [
        (shuffled_index, "left"),
        ("churn.csv", "left"),
        (frame.drop(columns="left"), frame.left),
    ]
    runs = [rsclf.compare(*source, methods="majority,logistic", **QUICK) for source in sources]
    boards = [run.leaderboard.filter(regex="^(?!dataset|.*seconds)") for run in runs]
    assert boards[0].equals(boards[1])
    assert boards[0].equals(boards[2])
    assert boards[0].method.tolist() == ["logistic", "majority"]
    assert boards[0].recommended.tolist() == [True, False]
    assert boards[0]["roc-auc"].tolist() == runs[0].summary["mean"].tolist()
    assert runs[0].refit().predict(frame).tolist() == runs[1].refit().predict(frame).tolist()


def test_two_calls_keep_their_own_results_and_share_the_work(frame, caplog):
    first = rsclf.compare(frame, "left", methods={"m": "glm", "guess": "majority"}, **QUICK)
    own = first.predictions("data", "m")
    with pytest.raises(rsclf.RsclfError, match="no method"):
        rsclf.compare(frame, "left", methods="gml")
    caplog.set_level("INFO", "rsclf")
    second = rsclf.compare(frame, "left", methods={"m": "rm2", "guess": "majority"}, **QUICK)
    assert (first.path, second.path) == (
        Path("results/compare-data"),
        Path("results/compare-data-2"),
    )
    assert first.predictions("data", "m").equals(own)
    assert "Reusing 1 of 2" in caplog.text


def test_a_frame_takes_the_options_of_a_file(frame):
    first = frame.columns[0]
    loaded = rsclf.load_dataset(frame, target="left", groups="customer", drop=first)
    assert list(loaded.X) == [name for name in frame if name not in ("left", "customer", first)]
    assert loaded.groups.nunique() == 90
    with pytest.raises(rsclf.RsclfError, match='Did you mean "left"'):
        rsclf.compare(frame, "lefd")
    with pytest.raises(rsclf.RsclfError, match="cannot load a ndarray"):
        rsclf.load_dataset(frame.to_numpy())


def test_a_real_kernel_shows_progress_and_then_the_results(frame):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    frame.rename(columns={"customer": "<i>customer"}).to_csv("churn.csv", index=False)
    code = (
        "import pandas, rsclf\n"
        f"rsclf.compare(pandas.read_csv('churn.csv'), 'left', methods='majority,glm', **{QUICK})"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    seen = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *others):
            seen.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *others)

    Client(notebook, timeout=300).execute()
    assert any("<progress" in shown for shown in seen)
    outputs = [one.get("data", {}).get("text/html", "") for one in notebook.cells[0].outputs]
    assert "<progress" not in "".join(outputs)
    for part in ("Leaderboard on data", "Use glm", "data:image/png", "&lt;i&gt;customer"):
        assert part in outputs[-1]


def test_a_frames_text_and_dates_are_used_when_named(frame):
    frame["note"] = [f"row {at} said {left} thanks" for at, left in enumerate(frame.left)]
    frame["day"] = pd.date_range("2024-01-01", periods=90).strftime("%Y-%m-%d")
    frame.to_csv("churn.csv", index=False)
    options = {"methods": "logistic", "text": "note", "dates": "day", **QUICK}
    runs = [rsclf.compare(source, "left", **options) for source in (frame, "churn.csv")]
    assert runs[0].summary["mean"].equals(runs[1].summary["mean"])
    models = [run.refit() for run in runs]
    assert models[0].predict_proba(frame) == pytest.approx(models[1].predict_proba(frame))
