"""IIIF Presentation 2 and 3: from collections and manifests to the images on their canvases."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urljoin

from limner.errors import FormatError
from limner.iiif.css import css_rotation
from limner.iiif.describing import labels_of, painting_of
from limner.iiif.image_api import ImageService
from limner.iiif.nodes import MALFORMED, Node, as_list, id_of, kind_of
from limner.jobs import Job, Placement, Rect

_FRAGMENT = re.compile(r"xywh=(?:(percent:)|pixel:)?(-?[\d.]+(?:,-?[\d.]+){3})")
_IMAGE_API = re.compile(r"ImageService[123]|iiif\.io/api/image|/iiif/image-api/|level[012]$")
_ROTATION = re.compile(r"!?\d{1,3}(?:\.\d+)?")
# What follows a service's address in a request for its whole image, unturned; and in any request.
_WHOLE_IMAGE = re.compile(r"/(?:full|0,0,\d+,\d+)/[^/]+/0/[^/]+")
_ANY_IMAGE = re.compile(r"/[^/]+/[^/]+/!?[\d.]+/[^/]+")


class Listing(NamedTuple):
    """What one document holds: images, and the URLs of further documents with their access."""

    jobs: list[Job]
    links: list[str]
    access: Sequence[str] = ()


class _Shown(NamedTuple):
    """The image that a body shows, with the region, rotation and CSS classes that it gives it."""

    image: Node
    region: str = "full"
    rotation: str = "0"
    classes: Sequence[str] = ()


def read_document(document: Any, url: str, access: Sequence[str]) -> Listing:
    """List a collection, a manifest, a canvas or an image's `info.json`, which came from `url`."""
    listing = Listing([], [], access)
    try:
        if kind_of(document) == "collection":
            listing.links.extend(urljoin(url, link) for link in _members(document))
        elif kind_of(document) in ("manifest", "canvas"):
            manifest = {"id": id_of(document) or url, **labels_of(document, metadata=False)}
            for canvas in _canvases(document):
                listing.jobs.extend(_jobs(canvas, manifest, url, access))
        elif _IMAGE_API.search(
            str([document.get(key) for key in ("protocol", "@context", "profile")])
        ):
            listing.jobs.append(_service_job(document, url, access))
        else:
            raise ValueError("it is no manifest, collection or info.json")
    except MALFORMED as error:
        raise FormatError(f"{url}: not a IIIF document ({_reason(error)})") from error
    return listing


def _reason(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else f"{error!s:.200}"


def _length(value: Any) -> int:
    if not 0 < (length := int(float(value))) < 1e8:
        raise ValueError(f"{value} is no width or height")
    return length


def _web_address(base: str, reference: str) -> str:
    url = urljoin(base, reference)
    if not reference or not url.lower().startswith(("http://", "https://")):
        raise ValueError(f"{reference!r:.200} is not an http or https address")
    return url


def _service_address(base: str, reference: str) -> str:
    return _web_address(base, reference).removesuffix("/info.json").rstrip("/")


def _children(collection: Node) -> list[Any]:
    listed = collection.get("items") or collection.get("members")
    return as_list(listed) or [
        *as_list(collection.get("collections")),
        *as_list(collection.get("manifests")),
    ]


def _members(collection: Node) -> Iterator[str]:
    for member in _children(collection):
        if isinstance(member, dict) and kind_of(member) == "collection" and _children(member):
            yield from _members(member)
        elif link := id_of(member):
            yield link
    # Version 2 may split a collection into pages.
    for page in as_list(collection.get("next") or collection.get("first")):
        if link := id_of(page):
            yield link


def _canvases(document: Node) -> list[Any]:
    if kind_of(document) == "canvas":
        return [document]
    if sequences := as_list(document.get("sequences")):
        # Further sequences put the same canvases in other orders.
        return as_list(sequences[0].get("canvases"))
    return as_list(document["items"])


def _service_job(info: Node, url: str, access: Sequence[str]) -> Job:
    """The image that an `info.json` describes, as if it filled a canvas of its own size."""
    size = _length(info["width"]), _length(info["height"])
    is_served = url.lower().startswith("http") and url.endswith("/info.json")
    base = _service_address(url, url if is_served else id_of(info) or "")
    service = ImageService.from_info(base, info)
    placement = Placement("", "", *size, (0, 0, *size), base)
    painting = painting_of(
        service.largest_url, info, info, placement._replace(service=service.base)
    )
    placement = placement._replace(description={"painting": painting})
    return Job(_web_address(url, service.base), remote=True, access=access, placement=placement)


def _jobs(canvas: Node, manifest: Node, url: str, access: Sequence[str]) -> list[Job]:
    """A job for each image on a canvas. A faulty canvas spoils no other."""
    jobs = []
    try:
        for annotation in _annotations(canvas):
            for body in as_list(annotation.get("body", annotation.get("resource"))):
                if shown := _shown(body):
                    address, placement = _placed(shown, annotation, body, canvas, manifest, url)
                    jobs.append(Job(address, remote=True, access=access, placement=placement))
    except MALFORMED as error:
        name = id_of(canvas) if isinstance(canvas, dict) else None
        jobs.append(Job(url, remote=True, error=f"{url}: canvas {name}: {_reason(error)}"))
    return jobs


def _placed(
    shown: _Shown, annotation: Node, body: Node, canvas: Node, manifest: Node, url: str
) -> tuple[str, Placement]:
    """The address of an annotation's image, and how it lies on the canvas."""
    width, height = (_length(canvas[side]) for side in ("width", "height"))
    target = next(iter(as_list(annotation.get("target", annotation.get("on")))), "")
    rect = region_rect(_region(target) or "full", width, height)
    service = _service(shown.image)
    base = None if service is None else _service_address(url, id_of(service) or "")
    address = _address(shown.image, base, url)
    rotation = _styled(shown.rotation, [*shown.classes, *_classes(target)], annotation)
    placement = Placement(
        id_of(canvas) or "", manifest["id"], width, height, rect, base, shown.region, rotation
    )
    if "body" in annotation:  # Presentation 3, which is kept as it is
        kept = {key: value for key, value in annotation.items() if key in ("stylesheet", "target")}
        painting: Node = {**kept, "body": body}
    else:
        painting = painting_of(address, shown.image, service, placement)
    description = {
        "canvas": labels_of(canvas, metadata=True),
        "manifest": manifest,
        "painting": json.loads(json.dumps(painting), parse_constant=str),  # without NaN
    }
    # An image that is a part of its service's, or turned, is not what the service would give.
    request = address.removeprefix(base or "")
    if _ANY_IMAGE.fullmatch(request) and not _WHOLE_IMAGE.fullmatch(request):
        placement = placement._replace(service=None)
    return address, placement._replace(description=description)


def _annotations(canvas: Node) -> Iterator[Node]:
    yield from as_list(canvas.get("images"))
    for page in as_list(canvas.get("items")):
        if "items" not in page:
            raise ValueError("its annotation page is not embedded in the manifest")
        for annotation in as_list(page["items"]):
            if "painting" in str(annotation.get("motivation", "painting")):
                yield annotation


def _shown(body: Node | str) -> _Shown | None:
    """None for sound, film and text."""
    if isinstance(body, str):
        return None if body == "rdf:nil" else _shown({"id": body})
    if kind_of(body) == "choice":
        choices = [*as_list(body.get("default")), *as_list(body.get("items", body.get("item")))]
        return next(filter(None, map(_shown, choices)), None)
    if kind_of(body) == "specificresource":
        source = _shown(body["source"] if "source" in body else body["full"])
        region, classes = _region(body), _classes(body)
        return source and _Shown(source.image, region or source.region, _rotation(body), classes)
    if kind_of(body) not in ("image", "stillimage", ""):
        return None
    return _Shown(body, _region(id_of(body) or "") or "full")


def _region(node: Node | str) -> str | None:
    """What a URL's fragment or a resource's selector picks, in the Image API's syntax."""
    if isinstance(node, str):
        found = _FRAGMENT.search(node.partition("#")[2])
        return found and ("pct:" if found[1] else "") + found[2]
    selectors = as_list(node.get("selector"))
    for selector in selectors:
        if region := selector.get("region") or _region(f"#{selector.get('value')}"):
            return str(region).removeprefix("xywh=")
    if any(kind_of(selector) == "svgselector" for selector in selectors):
        raise ValueError("its image is placed by an SVG outline, which is not read")
    return _region(id_of(node) or "")


def _rotation(resource: Node) -> str:
    rotations = (selector.get("rotation") for selector in as_list(resource.get("selector")))
    if not _ROTATION.fullmatch(rotation := str(next(filter(None, rotations), 0))):
        raise ValueError(f"{rotation:.40} is no rotation")
    return rotation


def _classes(node: Node | str) -> list[str]:
    names = [] if isinstance(node, str) else as_list(node.get("styleClass", node.get("style")))
    return " ".join(names).split()


def _styled(rotation: str, classes: list[str], annotation: Node) -> str:
    """A selector's rotation, or that of the annotation's stylesheet."""
    if not classes or not (sheet := annotation.get("stylesheet")):
        return rotation
    if not (css := isinstance(sheet, dict) and sheet.get("value", sheet.get("chars"))):
        raise ValueError(
            "its stylesheet, which may move its image, is not embedded in the manifest"
        )
    styled = css_rotation(css, classes)
    if "0" not in (styled, rotation):
        raise ValueError("its image is rotated both by a selector and by CSS")
    return rotation if styled == "0" else styled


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


def _service(image: Node) -> Node | None:
    for service in as_list(image.get("service")):
        service = {"@id": service} if isinstance(service, str) else service
        values = (service.get(key) for key in ("type", "@type", "@context", "profile"))
        marks = [str(mark) for value in values for mark in as_list(value)]
        if not marks or any(map(_IMAGE_API.search, marks)):
            return service
    return None


def _address(image: Node, service: str | None, base: str) -> str:
    """The name of the image in the results. It is always a URL, so nothing takes it for a file."""
    try:
        return _web_address(base, id_of(image) or "").partition("#")[0]
    except ValueError:
        if service is None:
            raise
        return service
