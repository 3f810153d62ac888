"""The adapter between rsclf and the ``openml`` package, which finds and describes data sets.

The package's requests have no time-out and retry for minutes. Its cache is never checked, and is
unsafe to share. So its requests go through our ``Network``, and it gets an empty, temporary cache.
"""

import gzip
import hashlib
import logging
import os
import re
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from xml.etree import ElementTree

from rsclf.data.downloads import Downloads, checked_url
from rsclf.errors import InputError, RsclfError, UnavailableError
from rsclf.support.atomic import write_atomically
from rsclf.support.text import printable, quoted

if TYPE_CHECKING:
    import requests

T = TypeVar("T")

DEFAULT_SERVER = "https://www.openml.org/api/v1/xml"
_DATABASE_BUSY = "107"
_client_lock = threading.RLock()  # the package's settings are global


class RefusalError(InputError):
    """OpenML answered with an error, such as that a data set is unknown or private."""


def reply_field(reply: bytes, name: str) -> str | None:
    """Return the text of a top-level element of an XML reply, or None if it has none."""
    return ElementTree.fromstring(reply).findtext("{*}" + name)


class OpenMLClient:
    """Requests to one OpenML server, with our time-outs and our cache."""

    def __init__(self, downloads: Downloads) -> None:
        self.downloads = downloads
        self.server = os.environ.get("RSCLF_OPENML_SERVER") or DEFAULT_SERVER
        self._replies: dict[str, bytes] = {}

    def call(self, function: Callable[[Any], T], first_endpoint: str | None = None) -> T:
        """Return ``function(openml)``, with the package adapted while it runs.

        ``first_endpoint`` is requested first, so that a failure comes before the slow import.
        """
        if first_endpoint:
            self.reply(first_endpoint)
        with _client_lock, _adapted_client(self.reply) as openml:
            try:
                return function(openml)
            except (RsclfError, OSError):
                raise
            except Exception as error:  # it meets an odd reply with KeyError, TypeError and more
                cause = f"OpenML's reply cannot be understood ({printable(repr(error))[:200]})"
                raise UnavailableError(cause) from error

    def reply(self, endpoint: str) -> bytes:
        """Return the API's reply for an endpoint such as ``data/61``.

        The server is asked on each run, because a description can change. If it cannot be reached,
        its last reply is taken from the cache.
        """
        url = f"{checked_url(self.server, 'RSCLF_OPENML_SERVER')}/{endpoint}"
        if url not in self._replies:
            try:
                self._replies[url] = self.downloads.network.get(url, _api_reply)
                self._store(url, self._replies[url])
            except UnavailableError:
                if (stored := self._stored(url)) is None:
                    raise
                self._replies[url] = stored
        return self._replies[url]

    def file_without_checksum(self, url: str) -> Path:
        """Return the cached file, downloading it if need be. The caller must check its content."""
        if self._stored(url) is None:
            from rsclf.data.network import chunks_of

            network = self.downloads.network
            address = checked_url(url, "OpenML's address for a file")
            self._store(url, network.get(address, lambda response: b"".join(chunks_of(response))))
        return self._cache_path(url)

    def _store(self, url: str, content: bytes) -> None:
        try:
            write_atomically(
                self._cache_path(url), gzip.compress(content, compresslevel=1, mtime=0)
            )
        except PermissionError:
            # Windows cannot replace a file while another run reads it.
            if self._stored(url) is None:
                raise

    def _stored(self, url: str) -> bytes | None:
        """Return a cached reply, or None if it is absent or fails gzip's own checksum."""
        with suppress(OSError, EOFError, zlib.error):
            return gzip.decompress(self._cache_path(url).read_bytes()) or None
        return None

    def _cache_path(self, url: str) -> Path:
        return self.downloads.cache / "openml" / f"{hashlib.sha256(url.encode()).hexdigest()}.gz"


@contextmanager
def _adapted_client(reply: Callable[[str], bytes]) -> Iterator[Any]:
    """Yield ``openml`` with ``reply`` as its transport, and with an empty cache.

    The package has no public way to do either and then undo it. These two private names are the
    only ones that rsclf uses, and the reason why pyproject.toml pins the package's version.
    """
    import openml

    calls, config, root = openml._api_calls, openml.config, logging.getLogger()
    before = calls._perform_api_call, config._root_cache_directory
    # A root logger with no handler gets one from the client's first logging.info().
    root.addHandler(placeholder := logging.NullHandler())
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            warnings.catch_warnings(action="ignore"),
        ):
            calls._perform_api_call = lambda path, *_, **__: reply(path).decode(errors="replace")
            config._root_cache_directory = Path(folder)
            yield openml
    finally:
        calls._perform_api_call, config._root_cache_directory = before
        root.removeHandler(placeholder)


def _api_reply(response: "requests.Response") -> bytes:
    """Return the body of a successful API reply, or raise the error that it stands for."""
    from rsclf.data.network import BusyError, host_of

    host, root = host_of(response.url), ""
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(response.content).tag
    if not re.match(r"\{https?://(www\.)?openml\.org", root):
        raise UnavailableError(f"{host} sent no OpenML reply (HTTP {response.status_code})")
    if response.status_code == 200:
        return response.content
    if reply_field(response.content, "code") == _DATABASE_BUSY:
        raise BusyError("its database is overloaded")
    raise RefusalError(f"OpenML answers {quoted(reply_field(response.content, 'message'), 200)}")
