"""The real client, against a loopback server with replies of our own."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import requests
import yaml

from rsclf.data import network
from rsclf.data.downloads import cache_folder
from rsclf.data.load import Loader, load_dataset
from rsclf.data.options import SourceOptions
from rsclf.data.registry.recipes import content_checksum
from rsclf.errors import InputError, UnavailableError
from tests.data.openml.replies import (
    API,
    IRIS,
    IRIS_PARQUET,
    IRIS_SPLITS,
    PETS,
    api_error,
    assert_splits_are_those_of,
    cross_validation,
    data_set,
    iris_replies,
    task,
)
from tests.data.web_server import HANG, dead_host


@pytest.mark.parametrize("reference", ["openml:61", "openml:iris"])
def test_a_data_set_by_id_or_name_also_offline(site, reference):
    for offline in (False, True):
        dataset = load_dataset(reference, offline=offline)
        assert (dataset.name, dataset.X.shape) == ("iris (openml:61)", (150, 4))
        assert "Fisher" in dataset.credit
    assert len(site.requests) == len(set(site.requests))


def test_ignored_columns_are_left_out_and_small_integers_are_floats(site):
    pets = load_dataset("openml:3")
    assert pets.X.dtypes.astype("str").to_dict() == {"legs": "float64", "furry": "category"}


def test_sparse_deactivated_data_loads_with_its_labels_and_a_warning(site):
    dataset = load_dataset("openml:4")
    assert dataset.X.values.tolist() == [[0.5, 0], [0, 3], [2, 1], [0, 0]]
    assert dataset.y.tolist() == [-1, 1, -1, 1]
    assert "deactivated" in dataset.warnings[0]


def test_non_ascii_text_passes_its_checksum(site):
    assert set(load_dataset("openml:3").y) == {"chat", "éléphant"}


@pytest.mark.parametrize("task_id", [59, 31])
def test_a_task_has_the_official_splits(site, replies, task_id):
    splits_file = replies[f"/splits/{task_id}.arff"]
    assert_splits_are_those_of(load_dataset(f"openml-task:{task_id}"), splits_file)


def test_a_suite_becomes_its_tasks(site):
    loader = Loader(SourceOptions())
    tasks = loader.expand("openml-suite:99")
    assert (
        tasks == loader.expand("openml-suite:OpenML-CC18") == ["openml-task:59", "openml-task:30"]
    )
    order = [(split.repeat, split.fold) for split in loader.load(tasks[1]).splits]
    assert order == list(np.ndindex(11, 2))


def test_splits_follow_their_rows_when_one_has_no_label(site, replies):
    whole = load_dataset("openml-task:59")
    replies |= iris_replies(first_label="?")
    fewer = load_dataset("openml-task:59")
    for before, after in zip(whole.splits, fewer.splits, strict=True):
        kept = before.test[before.test != 0]
        np.testing.assert_array_equal(fewer.X.iloc[after.test], whole.X.iloc[kept])


def test_a_damaged_cache_is_never_believed(site):
    whole = load_dataset("openml-task:59")
    for path in cache_folder().glob("*/*"):
        path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UnavailableError):
        load_dataset("openml-task:59", offline=True)
    again = load_dataset("openml-task:59")
    pd.testing.assert_frame_equal(again.X, whole.X)
    assert len(again.splits) == 10


@pytest.mark.parametrize("path", [IRIS, IRIS_SPLITS])
@pytest.mark.parametrize("lines", [0, -12])
def test_a_bad_reply_is_refused_and_not_cached(site, replies, path, lines):
    whole = replies[path].splitlines(keepends=True)
    site.script[path] = [b"".join(whole[:lines]) or b"<html>Sorry</html>"]
    with pytest.raises(UnavailableError, match=r"checksum|incomplete"):
        load_dataset("openml-task:59")
    assert len(load_dataset("openml-task:59").y) == 150


@pytest.fixture
def iris(read, replies):
    dataset = read(replies[IRIS])
    return dataset.X.assign(**{"class": dataset.y})


def test_parquet_is_not_asked_for_while_the_arff_file_can_be_had(site):
    load_dataset("openml:61")
    assert IRIS in site.requests and IRIS_PARQUET not in site.requests


def test_parquet_stands_in_for_an_arff_file_that_cannot_be_had(site, iris):
    site.script |= {IRIS: [(404, b"")], IRIS_PARQUET: [iris.to_parquet()]}
    for offline in (False, True):
        dataset = load_dataset("openml-task:59", offline=offline)
        pd.testing.assert_frame_equal(dataset.X, iris.iloc[:, :-1])
        assert "no published checksum, and only the names and types" in dataset.warnings[0]


def test_with_no_list_of_features_only_the_parquet_files_target_is_checked(site, replies, iris):
    del replies[IRIS], replies[f"{API}data/features/61"]
    site.script[IRIS_PARQUET] = [iris.iloc[:, :-1].to_parquet(), iris.to_parquet()]
    with pytest.raises(UnavailableError, match="not have the described columns"):
        load_dataset("openml:61")
    assert "only the name of its target" in load_dataset("openml:61").warnings[0]


def test_a_parquet_file_unlike_its_description_is_refused_and_not_cached(site, iris):
    wrong = [iris.iloc[:, 1:], iris.astype("str"), iris.rename(columns=str.upper)]
    site.script[IRIS_PARQUET] = [*(frame.to_parquet() for frame in wrong), b"<html>Sorry</html>"]
    site.script[IRIS] = [(404, b"")] * 4
    for _ in range(4):
        with pytest.raises(UnavailableError, match=r"HTTP 404; .* not have the described columns"):
            load_dataset("openml:61")
    assert site.requests.count(IRIS_PARQUET) == 4


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([HANG], "stopped answering"),
        ([(200, b"<html>Log in first</html>")], "no OpenML reply"),
        ([api_error(107, "Database busy")] * 3, "is busy"),
        ([b'<oml:odd xmlns:oml="http://openml.org/openml"/>'], "cannot be understood"),
    ],
)
def test_a_failing_server_is_given_up_on(site, monkeypatch, answers, cause):
    monkeypatch.setattr(network, "TIMEOUT", (5, 0.5 if HANG in answers else 5))
    site.script[f"{API}data/61"] = list(answers)
    with pytest.raises(UnavailableError, match=cause):
        load_dataset("openml:61")
    assert len(site.requests) == len(answers)


def test_a_refused_connection_is_not_retried(monkeypatch):
    asked, get = [], requests.get
    monkeypatch.setattr(requests, "get", lambda url, **how: asked.append(url) or get(url, **how))
    with dead_host(silent=False) as dead:
        monkeypatch.setenv("RSCLF_OPENML_SERVER", dead)
        with pytest.raises(UnavailableError, match="cannot be reached"):
            load_dataset("openml:iris")
    assert len(asked) == 1


def test_what_cannot_be_used_is_explained(site, replies):
    site.script[f"{API}data/8"] = [api_error(112, "No access granted")]
    replies |= task(8, 61, "petalwidth", cross_validation(150, 1, 2), kind=2)
    replies |= data_set(9, "unlabelled", replies[IRIS], "")
    for reference, message in {
        "openml:5": "Unknown dataset",
        "openml:nameless": "No results",
        "openml:8": "No access granted",
        "openml:9": "no single column of labels",
        "openml-task:5": "Unknown task",
        "openml-task:8": "supervised classification",
        "openml-suite:99": "several data sets",
    }.items():
        with pytest.raises(InputError, match=message):
            load_dataset(reference)


def test_the_clients_settings_and_the_root_logger_are_left_alone(site, monkeypatch, capfd):
    import openml

    def state():
        return openml.config.get_config_as_dict(), openml._api_calls._perform_api_call

    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    monkeypatch.setattr(openml.config, "apikey", "a-made-up-key")
    before = state()
    load_dataset("openml-task:59")
    assert (state(), logging.getLogger().handlers) == (before, [])
    assert not any("key" in path for path in site.requests)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("features", ["list a string target", "are not processed yet"])
def test_a_task_needs_no_list_of_features_sends_no_key_and_works_offline(
    site, replies, monkeypatch, features
):
    import openml

    monkeypatch.setattr(openml.config, "apikey", "a-made-up-key")
    arff = PETS.replace("{chat,éléphant}", "string").encode()
    replies |= data_set(3, "pets", arff, "kind", {"name": "string", "kind": "string"})
    if features == "are not processed yet":
        site.script[f"{API}data/features/3"] = [api_error(273, "Dataset not processed yet")] * 3
    assert len(load_dataset("openml-task:31").y) == 30
    assert site.requests == [f"{API}task/31", f"{API}data/3", "/download/3.arff", "/splits/31.arff"]
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it made a request"))
    assert len(load_dataset("openml-task:31", offline=True).y) == 30


def test_parallel_loads_share_a_cold_cache(site):
    with ThreadPoolExecutor(4) as pool:
        loaded = pool.map(load_dataset, ["openml-task:59"] * 8)
        assert [(len(each.y), len(each.splits)) for each in loaded] == [(150, 10)] * 8


def test_a_registry_sets_copy_stands_in_only_if_it_has_the_same_content(
    site, replies, read, tmp_path
):
    original = read(replies[IRIS])
    entry = {
        "files": {"path": "a.csv", "urls": f"{site.url}/gone.csv", "sha256": "f" * 64},
        "openml": {"id": 61, "content": content_checksum(original)},
        "expect": {"rows": 150, "features": 4, "classes": {"s": 50, "ve": 50, "vi": 50}},
    }
    registry = tmp_path / "sets.yaml"
    registry.write_text(yaml.safe_dump({"datasets": {"flowers": entry}}))
    copy = load_dataset("flowers", registry=registry)
    np.testing.assert_array_equal(copy.X, original.X)
    assert (copy.source, copy.y.unique().tolist()) == ("openml:61", ["s", "ve", "vi"])

    replies |= iris_replies(first_label="virginica")
    with pytest.raises(UnavailableError, match="HTTP 404; openml:61 has other content"):
        load_dataset("flowers", registry=registry)
