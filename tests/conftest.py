import ipaddress
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from rsclf.cli import main

pytest_plugins = ["tests.programs"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Resolved now, because tests change directory and start with these variables unset.
_FOLDERS = {
    name: Path(os.environ[name]).resolve() if os.environ.get(name) else None
    for name in ("RSCLF_MIRROR", "RSCLF_OPENML_REPLIES", "RSCLF_TABLES")
}


def pytest_addoption(parser):
    parser.addoption(
        "--refresh-docs", action="store_true", help="Rewrite the output that the manual shows."
    )


def _folder_or_skip(variable):
    folder = _FOLDERS[variable]
    if folder is not None and folder.is_dir():
        return folder
    if os.environ.get("RSCLF_REQUIRE_DATA"):
        pytest.fail(f"RSCLF_REQUIRE_DATA is set, but {variable} names no folder")
    pytest.skip(f"{variable} names no folder")


@pytest.fixture(scope="session")
def mirror():
    return _folder_or_skip("RSCLF_MIRROR")


@pytest.fixture(scope="session")
def openml_replies():
    return _folder_or_skip("RSCLF_OPENML_REPLIES")


@pytest.fixture(scope="session")
def real_tables():
    return _folder_or_skip("RSCLF_TABLES")


def _refuse_unless_loopback(host):
    try:
        allowed = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        allowed = False
    if not allowed:
        pytest.fail(f"a test tried to reach {host}")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, tmp_path_factory):
    """Give each test an empty folder and cache, no mirror, and no network beyond loopback."""
    monkeypatch.chdir(tmp_path)
    for name in [*_FOLDERS, "RSCLF_OPENML_SERVER"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RSCLF_CACHE", str(tmp_path_factory.mktemp("cache")))
    # Child processes escape the patches below, so their requests go to a closed loopback port.
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1,localhost")
    resolve, connect = socket.getaddrinfo, socket.socket.connect

    def guarded_resolve(host, *args, **kwargs):
        _refuse_unless_loopback(host)
        return resolve(host, *args, **kwargs)

    def guarded_connect(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            _refuse_unless_loopback(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_resolve)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)


@pytest.fixture
def cli():
    """Run `rsclf ARGS...` in this process."""

    def run(*args):
        return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)

    return run


@pytest.fixture
def mylab(tmp_path, monkeypatch):
    """Put a user's module in the current folder, and return the folder that ``Gated`` watches."""
    shutil.copy(Path(__file__).with_name("models.py"), tmp_path / "mylab.py")
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "gate").mkdir()
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))
    yield tmp_path / "gate"
    sys.modules.pop("mylab", None)


@pytest.fixture
def no_report(monkeypatch):
    """Skip the figures, which take most of a small run's time."""
    monkeypatch.setattr("rsclf.api.write_report", lambda *args, **options: [])


@pytest.fixture
def soon_wide(monkeypatch):
    """Let problems that are small enough to test take the path for very many terms."""
    monkeypatch.setattr("rsclf.numerics.ridge_problem._MIN_WIDE_TERMS", 200)
