"""A polite and wary HTTP client."""

import email.utils
import functools
import json
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import httpx

from limner.errors import LimnerError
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
_JSON = "application/ld+json, application/json;q=0.9, */*;q=0.1"


class FetchError(LimnerError):
    """A URL cannot be fetched, or may not be."""


class _TryAgain(FetchError):
    def __init__(self, reason: str, pause: float | None = None) -> None:
        super().__init__(reason)
        self.pause = pause


@dataclass(frozen=True)
class Reply:
    """A server's answer; `access` is what the URLs inside it may reach."""

    body: bytes
    url: str
    access: tuple[str, ...]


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


def fetch_image(url: str, access: Sequence[str], policy: HttpPolicy) -> bytes:
    return _fetch(url, access, policy, "image/*, */*;q=0.1", MAX_IMAGE_BYTES, None).body


def fetch_json(url: str, access: Sequence[str], policy: HttpPolicy) -> tuple[Any, Reply]:
    """The JSON object at a URL, or None if something else is there, which is left unread."""
    reply = _fetch(url, access, policy, _JSON, MAX_DOCUMENT_BYTES, _is_not_json)
    try:
        return None if _is_not_json(reply.body) else json.loads(reply.body), reply
    except (ValueError, RecursionError) as error:
        raise FetchError(f"{url}: not valid JSON ({error})") from error


def _is_not_json(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] not in (b"", b"{")


def _fetch(
    url: str,
    access: Sequence[str],
    policy: HttpPolicy,
    accept: str,
    limit: int,
    unwanted: Callable[[bytes], bool] | None,
) -> Reply:
    target = _parse(url)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            read = functools.partial(_read, limit=limit, unwanted=unwanted, policy=policy)
            answer, access = _ask_patiently(target, access, policy, accept, read)
            if isinstance(answer, bytes):
                return Reply(answer, str(target), tuple(access))
            target = _parse(str(target.join(answer)))
        raise FetchError(f"more than {MAX_REDIRECTS} redirects")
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
    url: httpx.URL,
    access: Sequence[str],
    policy: HttpPolicy,
    accept: str,
    read: Callable[[httpx.Response], bytes | str],
) -> tuple[bytes | str, tuple[str, ...]]:
    """The body or the place redirected to, and the access that it carries."""
    server = _server(url.host, _port(url))
    for backoff in (*BACKOFF, None):
        pause = server.busy_until - time.monotonic()
        if pause > MAX_PAUSE:
            raise FetchError(f"the server asks for a pause of {pause:.0f} s: run again later")
        time.sleep(max(pause, 0))
        try:
            with server.slots:
                response, granted = _send(server, url, access, policy, accept)
                with closing(response):
                    return read(response), granted
        except httpx.TimeoutException:
            failure = _TryAgain(f"no answer within {policy.timeout:g} s")
            if backoff != BACKOFF[0]:
                break
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            failure = _TryAgain(str(error) or "the connection was lost")
        except _TryAgain as error:
            failure = error
        pause = (backoff or 0) if failure.pause is None else failure.pause
        server.busy_until = max(server.busy_until, time.monotonic() + pause)
    raise failure


def _send(
    server: _Server, url: httpx.URL, access: Sequence[str], policy: HttpPolicy, accept: str
) -> tuple[httpx.Response, tuple[str, ...]]:
    host, port = url.host, _port(url)
    name = addresses.server_name(host, port)
    try:
        found = addresses.resolve(url.raw_host.decode(), port)
    except OSError as error:
        raise FetchError(f"cannot find the host {host}") from error
    allowed = {host, name, f"{host}:{port}"} & {given.lower() for given in policy.allow_hosts}
    if not allowed and not all(addresses.may_reach(host, one, port, access) for one in found):
        raise FetchError(f"{name} is a private address; to allow it, pass --allow-host {name}")
    headers = {"Accept": accept, "Host": url.netloc.decode()}
    if all(map(addresses.is_public, found)) and (proxy := _proxy(url)):
        request = proxy.build_request("GET", url, headers=headers, timeout=policy.timeout)
        return proxy.send(request, stream=True), ()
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


def _read(
    response: httpx.Response,
    *,
    limit: int,
    unwanted: Callable[[bytes], bool] | None,
    policy: HttpPolicy,
) -> bytes | str:
    if response.has_redirect_location:
        return response.headers["Location"]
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
        if unwanted and not pieces and unwanted(piece):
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
    date = email.utils.parsedate_tz(header)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None


@functools.lru_cache(maxsize=64)
def _server(host: str, port: int) -> _Server:
    return _Server(_client(None))


def _proxy(url: httpx.URL) -> httpx.Client | None:
    proxy = urllib.request.getproxies().get(url.scheme)
    return _proxy_client(proxy) if proxy and not urllib.request.proxy_bypass(url.host) else None


def _client(proxy: str | None) -> httpx.Client:
    headers = {"User-Agent": f"limner/{version('limner')}", "Accept-Encoding": "gzip"}
    return httpx.Client(headers=headers, proxy=proxy, trust_env=False, verify=_certificates())


_proxy_client = functools.cache(_client)


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
