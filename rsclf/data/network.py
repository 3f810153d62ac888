"""HTTP requests with time-outs and retries, which give up quickly on a host that is down."""

import logging
import re
import socket
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from requests.utils import get_environ_proxies, select_proxy
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError, ProtocolError, ReadTimeoutError
from urllib3.util import parse_url

from rsclf.data import limits
from rsclf.errors import RsclfError, UnavailableError
from rsclf.support.text import printable

log = logging.getLogger(__name__)

T = TypeVar("T")

LOOK_UP_PATIENCE = 15.0  # seconds for a name look-up: a resolver may wait 5 for each dead server
PATIENCE = 4.0  # seconds for a host to accept its first connection
TIMEOUT = (10.0, 30.0)  # seconds to connect, and between two packets
RETRY = Retry(total=2, backoff_factor=1, status_forcelist=(408, 429, 500, 502, 503, 504))
MAX_WAIT = 60.0  # seconds that one host's Retry-After may cost a run
MAX_TIMEOUTS = 2  # files in a row that time out before their host is given up


class BusyError(Exception):
    """The server asks to be tried again."""


def host_of(url: str) -> str:
    """Return a URL's host for a message, without any user name or password."""
    return printable(urlsplit(url).netloc.rpartition("@")[2])


def chunks_of(response: requests.Response) -> Iterator[bytes]:
    """Yield the body of a successful response, up to the limit for a file."""
    if response.status_code != 200:
        raise UnavailableError(f"{host_of(response.url)} answers HTTP {response.status_code}")
    size = 0
    for chunk in response.iter_content(2**20):
        size += len(chunk)
        limits.check_bytes(printable(response.url), size)
        yield chunk


def _wraps(error: Exception, kind: type[Exception]) -> bool:
    """Return whether ``requests`` raised its error for one of this kind from urllib3."""
    return bool(error.args) and isinstance(error.args[0], kind)


def _explained(error: Exception) -> str:
    """Return why a request failed, in words that follow the host's name."""
    root: BaseException = error
    # One of our own errors in the chain is that of an earlier source, which is being handled.
    while (inner := root.__cause__ or root.__context__) and not isinstance(inner, RsclfError):
        root = inner
    # A proxy's address may hold a password.
    detail = printable(re.sub(r"[^\s/'\"]*@", "", getattr(root, "strerror", None) or str(root)))
    if isinstance(error, requests.TooManyRedirects):
        return "redirects in a loop"
    if isinstance(error, requests.exceptions.SSLError):
        return f"has no trusted secure connection ({detail}; see REQUESTS_CA_BUNDLE)"
    if isinstance(error, requests.exceptions.ProxyError):
        return f"cannot be reached through the proxy ({detail})"
    if _wraps(error, ProtocolError):
        return "broke off the transfer"
    if isinstance(error, requests.ConnectionError):
        return f"cannot be reached ({detail})"
    # Such as a missing certificate bundle, or a SOCKS proxy without PySocks.
    return f"cannot be asked for the file ({detail.rstrip('.')})"


class _Probe:
    """A first, short request that shows whether a host can be reached.

    It runs in its own thread, because a name look-up cannot be given a time-out. The name is
    looked up first, so that a slow look-up does not use up the time allowed for connecting.
    """

    def __init__(self, url: str) -> None:
        self.started = time.monotonic()
        self.done, self._looked_up = threading.Event(), threading.Event()
        self._deadline = self.started + LOOK_UP_PATIENCE
        self._failure: str | None = "cannot be reached (looking up its name takes too long)"
        threading.Thread(target=self._run, args=(url,), daemon=True).start()

    def failure(self) -> str | None:
        """Wait for the result, and return why the host cannot be reached, or None if it can."""
        for event in (self._looked_up, self.done):
            event.wait(max(0, self._deadline - time.monotonic()))
        return self._failure

    def _run(self, url: str) -> None:
        with suppress(OSError, ValueError):  # the request meets the same error, and reports it
            proxy = select_proxy(url, get_environ_proxies(url))
            socket.getaddrinfo(parse_url(proxy or url).host, None)
        # The request looks the name up again, and may take as long to do so.
        look_up_seconds = time.monotonic() - self.started
        self._deadline = time.monotonic() + look_up_seconds + PATIENCE
        self._failure = "does not answer"
        self._looked_up.set()
        try:
            requests.head(url, timeout=(TIMEOUT[0], PATIENCE / 8)).close()
            self._failure = None
        except requests.ReadTimeout:
            # Before the deadline, it connected and is only slow to reply. After, a handshake hung.
            if time.monotonic() < self._deadline:
                self._failure = None
        except (OSError, ValueError) as error:
            connected = _wraps(error, ProtocolError)
            self._failure = None if connected else _explained(error)
        finally:
            self.done.set()


class Network:
    """The requests of one run. It remembers which hosts are down, and does not try them again."""

    def __init__(self) -> None:
        self._probes: dict[str, _Probe] = {}
        self._timeouts = Counter[str]()
        self._waited = defaultdict[str, float](float)

    def require(self, url: str, next_urls: Iterable[str] = ()) -> None:
        """Raise UnavailableError unless the URL's host can be reached.

        If it is slow to answer, the hosts of ``next_urls`` are probed meanwhile. A network that
        drops every packet then costs one wait, and not one for each host.
        """
        probe = self._probe(url)
        if not probe.done.wait(max(0, probe.started + PATIENCE / 4 - time.monotonic())):
            for other in next_urls:
                self._probe(other)
        if failure := probe.failure():
            raise UnavailableError(f"{host_of(url)} {failure}")
        if self._timeouts[host_of(url)] >= MAX_TIMEOUTS:
            raise UnavailableError(f"{host_of(url)} stopped answering")

    def _probe(self, url: str) -> _Probe:
        host = host_of(url)
        if host not in self._probes:
            self._probes[host] = _Probe(url)
        return self._probes[host]

    def get(self, url: str, receive: Callable[[requests.Response], T]) -> T:
        """Return ``receive(response)``. Retry if the transfer breaks or the server is busy."""
        self.require(url)
        host, retry = host_of(url), RETRY
        timeouts_before = self._timeouts.pop(host, 0)
        # Our own loop, because Retry on a session would not see a failure in the body.
        while True:
            try:
                with requests.get(url, timeout=TIMEOUT, stream=True) as response:
                    if retry.is_retry("GET", response.status_code):
                        raise BusyError(f"HTTP {response.status_code}")
                    return receive(response)
            except BusyError as error:
                failure, asked = f"is busy ({error})", _retry_after(response)
            except requests.RequestException as error:
                if isinstance(error, requests.Timeout) or _wraps(error, ReadTimeoutError):
                    self._timeouts[host] = timeouts_before + 1
                    raise UnavailableError(f"{host} stopped answering") from None
                failure, asked = _explained(error), 0.0
            try:
                retry = retry.increment()
            except MaxRetryError:
                raise UnavailableError(f"{host} {failure}") from None
            self._wait(host, asked, retry.get_backoff_time())

    def _wait(self, host: str, asked: float, backoff: float) -> None:
        """Sleep before a retry, for the ``asked`` seconds of Retry-After if that is longer."""
        if self._waited[host] + asked > MAX_WAIT:
            raise UnavailableError(
                f"{host} is busy, and asks for a wait past the limit of {MAX_WAIT:g} seconds"
            )
        if asked:
            log.info("Waiting %.0f s, as %s asks.", asked, host)
        self._waited[host] += asked
        time.sleep(max(asked, backoff))


def _retry_after(response: requests.Response) -> float:
    try:
        return RETRY.get_retry_after(response.raw) or 0.0
    except (InvalidHeader, ValueError, OverflowError):
        return 0.0
