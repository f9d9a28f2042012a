"""IIIF Presentation 2 and 3: from collections and manifests to the images on their canvases."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urljoin

from limner.errors import FormatError
from limner.jobs import Job, Placement, Rect

Node = dict[str, Any]

_FRAGMENT = re.compile(r"xywh=(?:(percent:)|pixel:)?(-?[\d.]+(?:,-?[\d.]+){3})")
_IMAGE_API = re.compile(r"ImageService[23]|iiif\.io/api/image/[23]|level[012]$")
# What a document of the wrong shape raises when it is read as if it had the right one.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class Listing(NamedTuple):
    """What one document holds: images, and the URLs of further documents with their access."""

    jobs: list[Job]
    links: list[str]
    access: Sequence[str] = ()


def read_document(document: Any, url: str, access: Sequence[str]) -> Listing:
    """List a collection, a manifest, a canvas or an image's `info.json`, which came from `url`."""
    listing = Listing([], [], access)
    try:
        if _kind(document) == "collection":
            listing.links.extend(urljoin(url, link) for link in _members(document))
        elif _kind(document) in ("manifest", "canvas"):
            manifest = _id(document) or url
            for canvas in _canvases(document):
                listing.jobs.extend(_jobs(canvas, manifest, url, access))
        elif "iiif.io/api/image" in f"{document.get('protocol')} {document.get('@context')}":
            size = _length(document["width"]), _length(document["height"])
            service = _web_address(url, _id(document) or "").rstrip("/")
            painting = Placement("", "", *size, (0, 0, *size), service)
            listing.jobs.append(Job(service, remote=True, access=access, painting=painting))
        else:
            raise ValueError("it is no manifest, collection or info.json")
    except MALFORMED as error:
        raise FormatError(f"{url}: not a IIIF document ({_reason(error)})") from error
    return listing


def as_list(value: Any) -> list[Any]:
    """JSON-LD lets one value stand for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _reason(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else f"{error!s:.200}"


def _id(node: Node | str) -> str | None:
    name = node if isinstance(node, str) else node.get("id", node.get("@id"))
    return name.strip() if isinstance(name, str) else None


def _kind(node: Node) -> str:
    """The type without its prefix, so that `sc:Manifest` and `Manifest` are one."""
    kinds = as_list(node.get("type", node.get("@type")))
    return str(kinds[0]).rpartition(":")[2].lower() if kinds else ""


def _length(value: Any) -> int:
    if not 0 < (length := int(float(value))) < 1e8:
        raise ValueError(f"{value} is no width or height")
    return length


def _web_address(base: str, reference: str) -> str:
    url = urljoin(base, reference)
    if not reference or not url.lower().startswith(("http://", "https://")):
        raise ValueError(f"{reference!r:.200} is not an http or https address")
    return url


def _children(collection: Node) -> list[Any]:
    listed = collection.get("items") or collection.get("members")
    return as_list(listed) or [
        *as_list(collection.get("collections")),
        *as_list(collection.get("manifests")),
    ]


def _members(collection: Node) -> Iterator[str]:
    for member in _children(collection):
        if isinstance(member, dict) and _kind(member) == "collection" and _children(member):
            yield from _members(member)
        elif link := _id(member):
            yield link
    # Version 2 may split a collection into pages.
    for page in as_list(collection.get("next") or collection.get("first")):
        if link := _id(page):
            yield link


def _canvases(document: Node) -> list[Any]:
    if _kind(document) == "canvas":
        return [document]
    if sequences := as_list(document.get("sequences")):
        # Further sequences put the same canvases in other orders.
        return as_list(sequences[0].get("canvases"))
    return as_list(document["items"])


def _jobs(canvas: Node, manifest: str, url: str, access: Sequence[str]) -> list[Job]:
    """A job for each image on a canvas. A faulty canvas spoils no other."""
    jobs = []
    try:
        for annotation in _annotations(canvas):
            for body in as_list(annotation.get("body", annotation.get("resource"))):
                if shown := _image(body):
                    image, region = shown
                    size = [_length(canvas[side]) for side in ("width", "height")]
                    service = _service(image, url)
                    painting = Placement(
                        _id(canvas) or "", manifest, size[0], size[1],
                        _target(annotation, *size), service, region,
                    )  # fmt: skip
                    address = _address(image, service, url)
                    jobs.append(Job(address, remote=True, access=access, painting=painting))
    except MALFORMED as error:
        name = _id(canvas) if isinstance(canvas, dict) else None
        jobs.append(Job(url, remote=True, error=f"{url}: canvas {name}: {_reason(error)}"))
    return jobs


def _annotations(canvas: Node) -> Iterator[Node]:
    yield from as_list(canvas.get("images"))
    for page in as_list(canvas.get("items")):
        if "items" not in page:
            raise ValueError("its annotation page is not embedded in the manifest")
        for annotation in as_list(page["items"]):
            if "painting" in str(annotation.get("motivation", "painting")):
                yield annotation


def _image(body: Node | str) -> tuple[Node, str] | None:
    """The image that a body shows and its region; None for sound, film and text."""
    if isinstance(body, str):
        return None if body == "rdf:nil" else _image({"id": body})
    if _kind(body) == "choice":
        choices = [*as_list(body.get("default")), *as_list(body.get("items", body.get("item")))]
        return next(filter(None, map(_image, choices)), None)
    if _kind(body) == "specificresource":
        shown = _image(body["source"] if "source" in body else body["full"])
        return shown and (shown[0], _region(body) or shown[1])
    if _kind(body) not in ("image", "stillimage", ""):
        return None
    return body, _region(_id(body) or "") or "full"


def _region(node: Node | str) -> str | None:
    """What a URL's fragment or a resource's selector picks, in the Image API's syntax."""
    if isinstance(node, str):
        found = _FRAGMENT.search(node.partition("#")[2])
        return found and ("pct:" if found[1] else "") + found[2]
    for selector in as_list(node.get("selector")):
        if str(selector.get("rotation", 0)) not in ("0", "360"):
            raise ValueError("images that are rotated onto their canvas are not supported")
        if region := selector.get("region") or _region(f"#{selector.get('value')}"):
            return str(region)
    return _region(_id(node) or "")


def region_rect(region: str, width: float, height: float) -> Rect:
    """The rectangle that an Image API region names in an image of this size."""
    if region == "full":
        return 0, 0, width, height
    if region == "square":
        side = min(width, height)
        return (width - side) // 2, (height - side) // 2, side, side
    x, y, w, h = map(float, region.removeprefix("pct:").split(","))
    if region.startswith("pct:"):
        x, y, w, h = x * width / 100, y * height / 100, w * width / 100, h * height / 100
    if not (w > 0 and h > 0 and -w < x < width and -h < y < height and w + h < 1e9):
        raise ValueError(f"the region {region} is empty or out of bounds")
    return x, y, w, h


def _target(annotation: Node, width: int, height: int) -> Rect:
    targets = as_list(annotation.get("target", annotation.get("on")))
    return region_rect((_region(targets[0]) if targets else None) or "full", width, height)


def _service(image: Node, base: str) -> str | None:
    for service in as_list(image.get("service")):
        keys = ("type", "@type", "@context", "profile")
        marks = [] if isinstance(service, str) else [service.get(key) for key in keys]
        marks = [str(mark) for value in marks for mark in as_list(value)]
        if not marks or any(map(_IMAGE_API.search, marks)):
            return _web_address(base, _id(service) or "").removesuffix("/info.json").rstrip("/")
    return None


def _address(image: Node, service: str | None, base: str) -> str:
    """The name of the image in the results. It is always a URL, so nothing takes it for a file."""
    try:
        return _web_address(base, _id(image) or "").partition("#")[0]
    except ValueError:
        if service is None:
            raise
        return service
