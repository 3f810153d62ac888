"""HTTP requests with time-outs and retries, which do not ask a host again once it is down."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError, ProtocolError, ReadTimeoutError

from rsclf.data import limits
from rsclf.errors import RsclfError, UnavailableError
from rsclf.support.text import printable

log = logging.getLogger(__name__)

T = TypeVar("T")

TIMEOUT = (4.0, 30.0)  # seconds to connect, and between two packets
RETRY = Retry(
    total=2, backoff_factor=1, status_forcelist=(408, 429, 500, 502, 503, 504), retry_after_max=30
)
MAX_STALLS = 2  # files in a row that are waited for in vain before their host is given up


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


class Network:
    """The requests of one run. It remembers which hosts are down, and does not try them again."""

    def __init__(self) -> None:
        self._down: dict[str, str] = {}
        self._reached: set[str] = set()
        self._stalls = Counter[str]()

    def require(self, url: str) -> None:
        """Raise UnavailableError if the URL's host has been given up."""
        if (host := host_of(url)) in self._down:
            raise UnavailableError(f"{host} {self._down[host]}")

    def get(self, url: str, receive: Callable[[requests.Response], T]) -> T:
        """Return ``receive(response)``. Retry if the transfer breaks or the server is busy."""
        self.require(url)
        host, retry = host_of(url), RETRY
        stalls_before = self._stalls.pop(host, 0)
        # Our own loop, because Retry on a session would not see a failure in the body.
        while True:
            reply, has_waited = None, False
            try:
                with self._request(url) as response:
                    if retry.is_retry("GET", response.status_code):
                        raise BusyError(f"HTTP {response.status_code}")
                    return receive(response)
            except BusyError as error:
                failure, reply = f"is busy ({error})", response.raw
                has_waited = "Retry-After" in response.headers
            except requests.RequestException as error:
                failure = _explained(error)
                if isinstance(error, requests.Timeout) or _wraps(error, ReadTimeoutError):
                    failure, has_waited, retry = "stopped answering", True, retry.new(total=0)
            try:
                retry = retry.increment()
            except MaxRetryError:
                self._stalls[host] = stalls_before + 1 if has_waited else 0
                if self._stalls[host] >= MAX_STALLS:
                    self._down[host] = failure
                raise UnavailableError(f"{host} {failure}") from None
            log.info("%s %s. Trying again.", host, failure)
            try:
                retry.sleep(reply)
            except InvalidHeader:
                retry.sleep()

    def _request(self, url: str) -> requests.Response:
        """Return a response whose body is yet to come. A host that was never reached is down."""
        host = host_of(url)
        try:
            response = requests.get(url, timeout=TIMEOUT, stream=True)
        except (OSError, ValueError) as error:
            answered = isinstance(error, requests.ReadTimeout | requests.TooManyRedirects)
            if host in self._reached or answered or _wraps(error, ProtocolError):
                raise
            self._down[host] = _explained(error)
            raise UnavailableError(f"{host} {self._down[host]}") from None
        self._reached.add(host)
        return response
