import hashlib
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import yaml

from rsclf.data import network
from rsclf.data.downloads import cache_folder
from rsclf.data.load import Loader
from rsclf.data.options import SourceOptions
from rsclf.errors import UnavailableError
from tests.data.web_server import CUT_SHORT, HANG, dead_host, serve_files

CONTENT = b"a,y\n1,u\n2,v\n"


@pytest.fixture
def site():
    with serve_files({"/a.csv": CONTENT, "/lab/a.csv": CONTENT}) as site:
        yield site


@pytest.fixture
def loader(tmp_path):
    """Make a loader whose registry maps each keyword to its URLs."""

    def loader(*, mirror=None, offline=False, **urls):
        file = {"path": "lab/a.csv", "sha256": hashlib.sha256(CONTENT).hexdigest()}
        entries = {name: {"files": [file | {"urls": each}]} for name, each in urls.items()}
        (tmp_path / "sets.yaml").write_text(yaml.safe_dump({"datasets": entries}))
        return Loader(SourceOptions(tmp_path / "sets.yaml", mirror, offline))

    return loader


def cached_files():
    return [path for path in cache_folder().rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_then_works_offline(site, loader, capfd):
    with pytest.raises(UnavailableError, match="--offline"):
        loader(a=f"{site.url}/a.csv", offline=True).load("a")
    for offline in (False, False, True):
        assert loader(a=f"{site.url}/a.csv", offline=offline).load("a").y.tolist() == ["u", "v"]
    assert site.requests == ["/a.csv"]
    assert capfd.readouterr() == ("", "")


def test_a_damaged_cached_file_is_fetched_again(site, loader):
    sets = loader(a=f"{site.url}/a.csv")
    sets.load("a")
    (path,) = cached_files()
    path.write_bytes(CONTENT.replace(b"1", b"7"))
    assert sets.load("a").X.a.tolist() == [1, 2]
    assert path.read_bytes() == CONTENT


def test_a_passing_fault_is_retried(site, loader):
    site.script["/a.csv"] = [(503, b""), CUT_SHORT]
    assert len(loader(a=f"{site.url}/a.csv").load("a").y) == 2
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([b"a,y\n9,u\n2,v\n"], "wrong checksum"),
        ([(404, b"")], "HTTP 404"),
        ([(503, b"")] * 3, "is busy"),
        ([CUT_SHORT] * 3, "broke off"),
        ([HANG], "stopped answering"),
    ],
)
def test_a_failed_source_leaves_nothing_and_falls_through(
    site, loader, monkeypatch, replies, cause
):
    monkeypatch.setattr(network, "TIMEOUT", (5, 0.5 if HANG in replies else 5))
    with serve_files({"/a.csv": CONTENT}) as bad:
        bad.script["/a.csv"] = replies * 2
        with pytest.raises(UnavailableError, match=cause):
            loader(a=f"{bad.url}/a.csv").load("a")
        assert cached_files() == []
        assert loader(a=[f"{bad.url}/a.csv", f"{site.url}/a.csv"]).load("a").X.a[0] == 1


@pytest.mark.parametrize("silent", [False, True])
def test_a_dead_host_does_not_block_the_others(site, loader, monkeypatch, silent):
    monkeypatch.setattr(network, "TIMEOUT", (0.3, 5))
    with dead_host(silent=silent) as dead:
        sets = loader(a=f"{dead.replace('http', 'https')}/a.csv", b=f"{site.url}/a.csv")
        with pytest.raises(UnavailableError, match="fetch --to DIR"):
            sets.load("a")
        assert len(sets.load("b").y) == 2


def test_a_slow_host_is_not_a_dead_one(site, loader, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", (0.3, 5))
    site.delay = 0.5
    assert len(loader(a=f"{site.url}/a.csv").load("a").y) == 2


@pytest.mark.parametrize("replies", [[(500, b"")] * 3, [(429, b"")] * 3, [HANG]])
def test_a_files_failure_costs_only_that_file(site, loader, monkeypatch, replies):
    monkeypatch.setattr(network, "TIMEOUT", (5, 0.5 if HANG in replies else 5))
    site.script["/bad.csv"] = list(replies)
    sets = loader(bad=f"{site.url}/bad.csv", good=f"{site.url}/a.csv")
    with pytest.raises(UnavailableError):
        sets.load("bad")
    assert len(sets.load("good").y) == 2


def test_a_host_that_is_silent_for_file_after_file_is_given_up(site, loader, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", (5, 0.2))
    site.script = {f"/{name}": [HANG] for name in "abc"}
    sets = loader(**{name: f"{site.url}/{name}" for name in "abc"})
    for name in "abc":
        with pytest.raises(UnavailableError, match="stopped answering"):
            sets.load(name)
    assert site.requests == ["/a", "/b"]


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and waits.append(seconds))
    return waits


def test_retry_after_is_honoured(site, loader, waits):
    site.script["/a.csv"] = [(429, b"", ("Retry-After", "7")), (503, b"", ("Retry-After", "soon"))]
    assert len(loader(a=f"{site.url}/a.csv").load("a").y) == 2
    assert waits == [7]


def test_a_host_that_asks_for_wait_after_wait_is_given_up(site, loader, waits):
    site.script = {f"/{name}": [(429, b"", ("Retry-After", "900"))] * 3 for name in "abc"}
    sets = loader(**{name: f"{site.url}/{name}" for name in "abc"})
    for name in "abc":
        with pytest.raises(UnavailableError, match="is busy"):
            sets.load(name)
    assert (waits, set(site.requests)) == ([30] * 4, {"/a", "/b"})


def test_a_mirror_folder_needs_no_network_library(mirror):
    code = "import sys, rsclf; rsclf.load_dataset('zoo', mirror=sys.argv[1]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, mirror], text=True)
    assert not {"requests", "openml", "bs4", "pyarrow.parquet", "sklearn"} & set(printed.split())


def test_with_no_network_each_host_is_tried_once(monkeypatch):
    tried = []

    def refuse(url, **_):
        tried.append(url)
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", refuse)
    sets, loaded = Loader(SourceOptions()), []
    for name in sets.registry:
        try:
            loaded.append(sets.load(name))
        except UnavailableError as error:
            assert "cannot be reached" in str(error)
    assert len(loaded) == 8
    assert len(tried) == len(set(tried)) == 5


def test_a_redirect_loop_is_named(site, loader):
    site.script["/a.csv"] = [(302, b"", ("Location", "/a.csv"))] * 100
    with pytest.raises(UnavailableError, match="redirects in a loop"):
        loader(a=f"{site.url}/a.csv").load("a")


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("REQUESTS_CA_BUNDLE", "missing.pem", "CA certificate bundle, invalid path: missing.pem"),
        ("REQUESTS_CA_BUNDLE", __file__, "see REQUESTS_CA_BUNDLE"),
        ("https_proxy", "socks5://me:secret@DEAD", "SOCKS|refused"),  # PySocks may be installed
        ("https_proxy", "http://me:secret@DEAD", "through the proxy .*refused"),
        ("https_proxy", "http://me:secret@[DEAD", "cannot be asked"),
    ],
)
def test_a_wrong_setting_is_named(site, loader, monkeypatch, variable, value, cause):
    with dead_host(silent=False) as dead:
        monkeypatch.setenv(variable, value.replace("DEAD", dead.removeprefix("http://")))
        if variable == "https_proxy":
            monkeypatch.delenv("no_proxy")
            monkeypatch.delenv("NO_PROXY", raising=False)
        with pytest.raises(UnavailableError, match=cause) as error:
            loader(a=f"{site.url.replace('http', 'https')}/a.csv").load("a")
    assert "secret" not in str(error.value)


def test_a_mirror_url_replaces_the_sources(site, loader):
    assert len(loader(a=f"{site.url}/a.csv", mirror=site.url + "/").load("a").y) == 2
    assert site.requests == ["/lab/a.csv"]


def test_loaders_can_share_a_cold_cache(site, loader):
    loaders = [loader(a=f"{site.url}/a.csv") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda sets: len(sets.load("a").y), loaders)) == [2] * 4
    assert len(cached_files()) == 1
