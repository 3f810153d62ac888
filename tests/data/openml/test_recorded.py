"""A further check, on replies that were recorded from OpenML. It is skipped without them."""

import pandas as pd
import pytest

from rsclf.data.downloads import Downloads
from rsclf.data.load import Loader, load_dataset
from rsclf.data.options import SourceOptions
from rsclf.errors import UnavailableError
from tests.data.openml.replies import assert_splits_are_those_of, data_set


@pytest.fixture
def replies(openml_replies):
    files = (path for path in openml_replies.rglob("*") if path.is_file())
    return {f"/{path.relative_to(openml_replies).as_posix()}": path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("reference", "shape", "n_nominal"),
    [("iris", (150, 4), 0), (62, (101, 16), 15), (292, (85, 14), 0)],
)
def test_data_sets_load(site, reference, shape, n_nominal):
    dataset = load_dataset(f"openml:{reference}")
    assert (dataset.X.shape, len(dataset.nominal)) == (shape, n_nominal)


@pytest.mark.parametrize(("root", "task"), [("", 59), ("/test-server", 19), ("/test-server", 119)])
def test_a_task_has_the_official_splits(site, replies, monkeypatch, root, task):
    monkeypatch.setenv("RSCLF_OPENML_SERVER", f"{site.url}{root}/api/v1/xml")
    splits_file = replies[f"{root}/api_splits/get/{task}/Task_{task}_splits.arff"]
    assert_splits_are_those_of(load_dataset(f"openml-task:{task}"), splits_file)


def test_openmls_own_parquet_file_gives_the_arff_files_data(site):
    site.script["/data/v1/download/16826755/Titanic.arff"] = [(500, b"")] * 3
    from_parquet, from_arff = load_dataset("openml:40945"), load_dataset("openml:40945")
    assert from_arff.X.age.isna().sum() == 263
    pd.testing.assert_series_equal(from_parquet.y, from_arff.y)
    pd.testing.assert_frame_equal(from_parquet.X[["age", "sex"]], from_arff.X[["age", "sex"]])


RECORDED = {
    "abalone": ("data/v1/download/3620/abalone.arff", "Class_number_of_rings"),
    "breast-cancer-wisconsin": ("data/v1/download/52350/breast-w.arff", "Class"),
    "contraceptive": ("data/v1/download/23/cmc.arff", "Contraceptive_method_used"),
    "credit-approval": ("data/v1/download/29/credit-approval.arff", "class"),
    "pima": ("test-server/data/v1/download/20/diabetes.arff", "class"),
    "vehicle": ("data/v1/download/54/vehicle.arff", "Class"),
    "votes": ("data/v1/download/56/vote.arff", "Class"),
    "zoo": None,
}


def lose_upstream(monkeypatch):
    def unavailable(*_):
        raise UnavailableError("upstream is down")

    monkeypatch.setattr(Downloads, "registry_file", unavailable)


@pytest.mark.parametrize("name", RECORDED)
def test_openmls_copy_stands_in_for_the_files(site, replies, mirror, monkeypatch, name):
    original, loader = load_dataset(name, mirror=mirror), Loader(SourceOptions())
    lose_upstream(monkeypatch)
    if RECORDED[name]:
        path, target = RECORDED[name]
        data_id = loader.registry[name].entry.openml.id
        replies |= data_set(data_id, name, replies[f"/{path}"], target)
    copy = loader.load(name)
    pd.testing.assert_frame_equal(copy.X, original.X, check_exact=True)
    pd.testing.assert_series_equal(copy.y, original.y)
    assert copy.source.startswith("openml:")
