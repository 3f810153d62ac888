"""Getting files that have a known checksum, from a mirror, the cache or the network.

A checksum is written ``algorithm:digest``, and is checked every time its file is used.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import platformdirs

from rsclf.data.registry.entries import SourceFile
from rsclf.errors import InputError, UnavailableError
from rsclf.support.atomic import atomic_file
from rsclf.support.text import printable, quoted

if TYPE_CHECKING:
    from rsclf.data.network import Network

log = logging.getLogger(__name__)


class SourcesFailedError(UnavailableError):
    """Every source of some data has failed. The message gives each different cause once."""

    def __init__(self, failures: Iterable[Exception | str]) -> None:
        self.causes: list[str] = []
        for failure in failures:
            nested = failure.causes if isinstance(failure, SourcesFailedError) else [str(failure)]
            self.causes += [cause for cause in nested if cause not in self.causes]
        super().__init__("; ".join(self.causes))


def cache_folder() -> Path:
    """Return the folder in which downloads are kept."""
    return Path(os.environ.get("RSCLF_CACHE") or platformdirs.user_cache_dir("rsclf")).expanduser()


def checked_url(url: str, what: str) -> str:
    """Return an HTTP address without its last slash. ``what`` names it if it is refused."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    except ValueError:
        pass
    raise InputError(f"{what} is {quoted(url)}, which is not an http:// or https:// address.")


class Downloads:
    """The downloads of one run.

    ``mirror`` is a folder or URL that replaces the sources of the registry's files.
    """

    def __init__(self, offline: bool, mirror: str | None) -> None:
        self.offline = offline
        self.mirror = mirror
        self.cache = cache_folder()

    @cached_property
    def network(self) -> "Network":
        """The only way to make a request, so that --offline is enforced in one place."""
        if self.offline:
            raise UnavailableError("not cached, and --offline is set")
        from rsclf.data.network import Network  # requests is slow to import

        return Network()

    def registry_file(self, file: SourceFile) -> Path:
        """Return a registry file's local path."""
        checksum = f"sha256:{file.sha256}"
        if self.mirror is None:
            return self.fetch(file.urls, checksum, file.path)
        if "://" in self.mirror:
            url = f"{checked_url(self.mirror, 'The mirror')}/{quote(file.path)}"
            return self.fetch([url], checksum, file.path)
        folder = Path(self.mirror).expanduser()
        if not folder.is_dir():
            raise InputError(
                f"The mirror {printable(folder)} is not a folder.\n"
                "Check --mirror and RSCLF_MIRROR. `rsclf datasets fetch --to DIR` makes a mirror."
            )
        path = folder / file.path
        if not path.is_file():
            raise UnavailableError(f"the mirror has no {printable(file.path)}")
        if not has_checksum(path, checksum):
            raise UnavailableError(f"the mirror's {printable(file.path)} has the wrong checksum")
        return path

    def cache_path(self, checksum: str) -> Path:
        return self.cache / "files" / checksum.replace(":", "-")

    def fetch(self, urls: Sequence[str], checksum: str, name: str) -> Path:
        """Return the cached file, after downloading it from the first URL that delivers."""
        path, failures = self.cache_path(checksum), []
        if path.is_file():
            if has_checksum(path, checksum):
                return path
            log.warning("The cached copy of %s is damaged, and is thrown away.", printable(name))
            with suppress(OSError):
                path.unlink()
        for url in urls:
            try:
                self.network.require(checked_url(url, f"The source of {printable(name)}"))
                self._download(url, checksum, PurePosixPath(name).name)
                return path
            except UnavailableError as error:
                failures.append(error)
        raise SourcesFailedError(failures)

    def _download(self, url: str, checksum: str, name: str) -> None:
        from rsclf.data.network import chunks_of, host_of

        log.info("Downloading %s from %s", printable(name), host_of(url))
        path = self.cache_path(checksum)
        try:
            self.network.get(url, lambda response: _save(chunks_of(response), path, checksum))
        except _WrongChecksumError:
            cause = f"{host_of(url)} sent a file with the wrong checksum"
            log.warning("%s: %s. It is not used.", printable(url), cause)
            raise UnavailableError(cause) from None
        except PermissionError:
            # Windows cannot replace an open file. Another run may have got there first.
            if not (path.is_file() and has_checksum(path, checksum)):
                raise


class _WrongChecksumError(Exception):
    """A download is not the expected file."""


def has_checksum(path: Path, checksum: str) -> bool:
    """Return whether a file's content has this checksum."""
    algorithm, _, expected = checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected


def _save(chunks: Iterable[bytes], path: Path, checksum: str) -> None:
    """Write a file, unless its content turns out to have another checksum."""
    algorithm, _, expected = checksum.partition(":")
    digest = hashlib.new(algorithm)
    with atomic_file(path) as file:
        for chunk in chunks:
            file.write(chunk)
            digest.update(chunk)
        if digest.hexdigest() != expected:
            raise _WrongChecksumError
