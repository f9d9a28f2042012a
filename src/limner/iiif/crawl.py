"""Following a URL or a IIIF file down to its images."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from limner.errors import FormatError, LimnerError
from limner.iiif import web
from limner.iiif.addresses import OWN_NETWORK
from limner.iiif.presentation import Listing, read_document
from limner.images import IMAGE_SUFFIXES
from limner.jobs import HttpPolicy, Job, Memory

# A server can make up collections without end.
MAX_COLLECTIONS_IN_A_ROW = 1000


def from_url(url: str, policy: HttpPolicy, memory: Memory) -> Iterator[Job]:
    """The jobs behind a URL that the user gave: an image, an image service or a IIIF document."""

    def first() -> Listing:
        access = web.own_access(url)
        image = Listing([Job(url, remote=True, access=access)], [])
        # Such a URL costs no request here. If it is a service's after all, opening finds out.
        path = url.partition("?")[0]
        if path[path.rfind(".") :].lower() in IMAGE_SUFFIXES:
            return image
        return _remembered(memory, url, lambda: _document_or_service(url, access, policy) or image)

    return _crawl(url, first, policy, memory)


def from_file(path: Path, policy: HttpPolicy, memory: Memory) -> Iterator[Job]:
    """The jobs in a IIIF document on the user's own disk."""

    def first() -> Listing:
        try:
            if path.stat().st_size > web.MAX_DOCUMENT_BYTES:
                raise ValueError(f"larger than the limit of {web.MAX_DOCUMENT_BYTES >> 20} MB")
            document = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise FormatError(f"{path}: not a IIIF document ({error})") from error
        return read_document(document, str(path), (OWN_NETWORK,))

    return _crawl(str(path), first, policy, memory)


def _crawl(
    start: str, first: Callable[[], Listing], policy: HttpPolicy, memory: Memory
) -> Iterator[Job]:
    """Depth first. A document that several collections list is read once."""
    waiting: list[tuple[str, Sequence[str]]] = [(start, ())]
    seen = set()
    collections_in_a_row = 0
    while waiting:
        url, access = waiting.pop()
        if url in seen:
            continue
        seen.add(url)
        try:
            linked = partial(_linked, url, access, policy)
            listing = first() if url == start else _remembered(memory, url, linked)
        except LimnerError as error:
            listing = Listing([Job(url, remote=True, error=str(error))], [])
        yield from listing.jobs
        waiting.extend((link, listing.access) for link in reversed(listing.links))
        collections_in_a_row = collections_in_a_row + 1 if listing.links else 0
        if collections_in_a_row > MAX_COLLECTIONS_IN_A_ROW:
            fault = f"{MAX_COLLECTIONS_IN_A_ROW} collections in a row lead to no manifest"
            yield Job(start, remote=True, error=f"{start}: {fault}")
            return


def _listing(url: str, access: Sequence[str], policy: HttpPolicy) -> Listing | None:
    document, reply = web.fetch_json(url, access, policy)
    return None if document is None else read_document(document, reply.url, reply.access)


def _document_or_service(url: str, access: Sequence[str], policy: HttpPolicy) -> Listing | None:
    """A service need not answer at its own address, only at its `info.json`."""
    try:
        return _listing(url, access, policy)
    except web.FetchError as error:
        if not isinstance(error, web.Unavailable) and not url.endswith(".json"):
            with suppress(LimnerError):
                return _linked(f"{url.rstrip('/')}/info.json", access, policy)
        raise


def _linked(url: str, access: Sequence[str], policy: HttpPolicy) -> Listing:
    if (listing := _listing(url, access, policy)) is None:
        raise FormatError(f"{url}: not a IIIF document")
    return listing


def _remembered(memory: Memory, url: str, read: Callable[[], Listing]) -> Listing:
    jobs, links, access = memory(url, read)
    return Listing([Job.from_json(job) for job in jobs], links, access)
