"""A polite and wary HTTP client."""

import email.utils
import functools
import hashlib
import json
import os
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import certifi
import httpx
import truststore

from limner import __version__
from limner.errors import LimnerError, UsageError
from limner.iiif import addresses
from limner.jobs import CONNECTIONS, HttpPolicy

MAX_IMAGE_BYTES = 512 << 20
MAX_DOCUMENT_BYTES = 128 << 20
MAX_REDIRECTS = 5
# The pause before each new try, in seconds, where the server names none.
BACKOFF = (0.5, 2.0, 6.0)
MAX_PAUSE = 300.0
# A whole download may take this many time-outs, so that a trickle cannot hold a run for ever.
TIMEOUTS_PER_DOWNLOAD = 20

_BUSY = frozenset({408, 429, 500, 502, 503, 504})
_IMAGE = "image/*, */*;q=0.1"
_JSON = "application/ld+json, application/json;q=0.9, */*;q=0.1"

# Given a response and the start of its body, whether the rest can be left unread.
_Enough = Callable[[httpx.Response, bytes], bool]


class FetchError(LimnerError):
    """A URL cannot be fetched, or may not be."""


class Unavailable(FetchError):
    """The server is busy or out of reach, which says nothing of what it holds."""


class _TryAgain(Unavailable):
    def __init__(self, reason: str, pause: float | None = None) -> None:
        super().__init__(reason)
        self.pause = pause


class Edition(NamedTuple):
    """What tells one state of a resource from another: a digest, and the server's own marks."""

    url: str
    digest: str
    etag: str
    modified: str


@dataclass(frozen=True)
class Reply:
    """A server's answer, from `url` after any redirects; `access` is what its URLs may reach."""

    body: bytes
    url: str
    access: tuple[str, ...]
    asked: str
    headers: httpx.Headers

    @property
    def edition(self) -> Edition:
        digest = hashlib.sha256(self.body).hexdigest()[:32]
        etag = self.headers.get("ETag", "")
        return Edition(self.asked, digest, etag * etag.isascii(), _modified(self.headers))


class _Request(NamedTuple):
    """What stays the same through a fetch's redirects and new tries."""

    policy: HttpPolicy
    headers: dict[str, str]
    limit: int
    is_enough: _Enough | None = None


@dataclass
class _Server:
    """Each host has its own connections, since several names may share an address."""

    client: httpx.Client
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(CONNECTIONS))
    busy_until: float = 0.0


def own_access(url: str) -> tuple[str, ...]:
    """The access of a URL that the user typed: its own server, wherever that is."""
    target = _parse(url)
    return (addresses.server_name(target.host, _port(target)),)


def fetch_image(url: str, access: Sequence[str], policy: HttpPolicy) -> Reply:
    return _fetch(url, access, _Request(policy, {"Accept": _IMAGE}, MAX_IMAGE_BYTES))


def is_current(edition: Edition, access: Sequence[str], policy: HttpPolicy) -> bool:
    """Whether an image is as it was. It is downloaded only if the server's marks do not tell."""
    headers = {"Accept": _IMAGE} | ({"If-None-Match": edition.etag} if edition.etag else {})
    is_marked_the_same = False

    def is_enough(response: httpx.Response, start: bytes) -> bool:
        nonlocal is_marked_the_same
        if edition.etag:
            is_marked_the_same = response.headers.get("ETag") == edition.etag
        elif edition.modified:
            is_marked_the_same = _modified(response.headers) == edition.modified
        return is_marked_the_same

    reply = _fetch(edition.url, access, _Request(policy, headers, MAX_IMAGE_BYTES, is_enough))
    # "304 Not Modified" has no body.
    return not reply.body or is_marked_the_same or reply.edition.digest == edition.digest


def _modified(headers: httpx.Headers) -> str:
    """The time of change and the length, unless a second change could have had the same time."""
    changed, now = (_seconds(headers.get(name, "")) for name in ("Last-Modified", "Date"))
    is_settled = changed is not None and now is not None and now - changed > 2
    return f"{changed} {headers.get('Content-Length', '')}" if is_settled else ""


def fetch_json(url: str, access: Sequence[str], policy: HttpPolicy) -> tuple[Any, Reply]:
    """The JSON object at a URL, or None if something else is there, which is left unread."""
    asked = _Request(policy, {"Accept": _JSON}, MAX_DOCUMENT_BYTES, lambda _, b: _is_not_json(b))
    reply = _fetch(url, access, asked)
    try:
        return None if _is_not_json(reply.body) else json.loads(reply.body), reply
    except (ValueError, RecursionError) as error:
        raise FetchError(f"{url}: not valid JSON ({error})") from error


def _is_not_json(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] not in (b"", b"{")


def _fetch(url: str, access: Sequence[str], asked: _Request) -> Reply:
    target = _parse(url)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            response, body, access = _ask_patiently(target, access, asked)
            if not response.has_redirect_location:
                return Reply(body, str(target), access, url, response.headers)
            target = _parse(str(target.join(response.headers["Location"])))
        raise FetchError(f"more than {MAX_REDIRECTS} redirects")
    except (Unavailable, httpx.ProxyError) as error:
        raise Unavailable(f"{url}: {error}") from error
    except (FetchError, httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise FetchError(f"{url}: {error}") from error


def _parse(url: str) -> httpx.URL:
    try:
        target = httpx.URL(url)
        if target.scheme in ("http", "https") and target.host and 0 < _port(target) < 65536:
            return target
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise FetchError(f"{url:.300} is not an http or https address")


def _port(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _ask_patiently(
    url: httpx.URL, access: Sequence[str], asked: _Request
) -> tuple[httpx.Response, bytes, tuple[str, ...]]:
    """The response, its body, and the access that it carries."""
    server = _server(url.host, _port(url))
    for backoff in (*BACKOFF, None):
        pause = server.busy_until - time.monotonic()
        if pause > MAX_PAUSE:
            raise Unavailable(f"the server asks for a pause of {pause:.0f} s: run again later")
        time.sleep(max(pause, 0))
        try:
            with server.slots:
                response, granted = _send(server, url, access, asked)
                with closing(response):
                    return response, _read(response, asked), granted
        except httpx.TimeoutException:
            failure = _TryAgain(f"no answer within {asked.policy.timeout:g} s")
            if backoff != BACKOFF[0]:
                break
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            if "certificate" in str(error).lower():
                raise Unavailable(
                    f"this computer does not trust the server's certificate: {error}"
                ) from error
            failure = _TryAgain(str(error) or "the connection was lost")
        except _TryAgain as error:
            failure = error
        pause = (backoff or 0) if failure.pause is None else failure.pause
        server.busy_until = max(server.busy_until, time.monotonic() + pause)
    raise failure


def _send(
    server: _Server, url: httpx.URL, access: Sequence[str], asked: _Request
) -> tuple[httpx.Response, tuple[str, ...]]:
    host, port, policy = url.host, _port(url), asked.policy
    name, proxy = addresses.server_name(host, port), _proxy(url)
    try:
        found = addresses.resolve(url.raw_host.decode(), port)
        may_reach = all(addresses.may_reach(host, one, port, access) for one in found)
    except OSError as error:
        if proxy is None:
            raise Unavailable(f"cannot find the host {host}") from error
        # On many networks, only the proxy can look up names.
        found, may_reach = [], name in access or not addresses.is_local_name(host)
    allowed = {host, name, f"{host}:{port}"} & {given.lower() for given in policy.allow_hosts}
    if not allowed and not may_reach:
        raise FetchError(f"{name} is a private address; to allow it, pass --allow-host {name}")
    headers = {**asked.headers, "Host": url.netloc.decode()}
    if proxy and all(map(addresses.is_public, found)):
        request = proxy.build_request("GET", url, headers=headers, timeout=policy.timeout)
        is_local = not found and addresses.is_local_name(host)
        return proxy.send(request, stream=True), (name,) * is_local
    for address in found:
        # The request goes to the very address that was checked: a second look-up could differ.
        request = server.client.build_request(
            "GET",
            url.copy_with(host=str(address)),
            headers=headers,
            timeout=policy.timeout,
            extensions={"sni_hostname": url.raw_host.decode()},
        )
        try:
            response = server.client.send(request, stream=True)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            failure = error
            continue
        if addresses.is_public(address):
            return response, ()
        return response, (name, addresses.server_name(address, port))
    raise failure


def _read(response: httpx.Response, asked: _Request) -> bytes:
    policy, _, limit, is_enough = asked
    if response.has_redirect_location or response.status_code == httpx.codes.NOT_MODIFIED:
        return b""
    if not response.is_success:
        code = response.status_code
        status = f"the server answered {code} {httpx.codes.get_reason_phrase(code)}"
        if code in _BUSY:
            raise _TryAgain(status, _retry_after(response.headers.get("Retry-After", "")))
        raise FetchError(status)
    # Layers of compression could swell one piece past any limit.
    if "," in response.headers.get("Content-Encoding", ""):
        raise FetchError("the answer is compressed more than once")
    stated = response.headers.get("Content-Length", "")
    deadline = time.monotonic() + TIMEOUTS_PER_DOWNLOAD * policy.timeout
    pieces: list[bytes] = []
    length = 0
    for piece in response.iter_bytes():
        if is_enough and not pieces and is_enough(response, piece):
            return piece
        pieces.append(piece)
        length += len(piece)
        if max(length, int(stated) if stated.isdecimal() else 0) > limit:
            raise FetchError(f"larger than the limit of {limit >> 20} MB")
        if time.monotonic() > deadline:
            raise FetchError("the download is too slow")
    return b"".join(pieces)


def _retry_after(header: str) -> float | None:
    """The seconds that a `Retry-After` header asks for: it holds a number or a date."""
    if header.isdecimal():
        return float(header)
    date = _seconds(header)
    return None if date is None else max(date - time.time(), 0)


def _seconds(header: str) -> int | None:
    """The time that an HTTP date names, in seconds since 1970."""
    date = email.utils.parsedate_tz(header)
    return email.utils.mktime_tz(date) if date and 1 <= date[0] <= 9999 else None


@functools.lru_cache(maxsize=64)
def _server(host: str, port: int) -> _Server:
    return _Server(_client(None))


def _proxy(url: httpx.URL) -> httpx.Client | None:
    proxy = urllib.request.getproxies().get(url.scheme)
    if not proxy or urllib.request.proxy_bypass(url.host):
        return None
    try:
        return _proxy_client(proxy if "://" in proxy else f"http://{proxy}")
    except (ValueError, ImportError) as error:
        raise Unavailable(f"{url.scheme}_proxy must name an HTTP proxy") from error


def _client(proxy: str | None) -> httpx.Client:
    headers = {"User-Agent": f"limner/{__version__}", "Accept-Encoding": "gzip"}
    return httpx.Client(headers=headers, proxy=proxy, trust_env=False, verify=_certificates())


_proxy_client = functools.cache(_client)


@functools.cache
def _certificates() -> ssl.SSLContext:
    """The system's certificates, with Mozilla's and those that the environment names."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = (os.environ.get(name) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"))
    for path in {certifi.where(), *filter(None, named)}:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise UsageError(f"{path}: these certificates cannot be read ({error})") from error
    return context
