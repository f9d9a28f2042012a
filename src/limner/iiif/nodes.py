"""Reading JSON-LD, in which IIIF 2 and 3 spell the same things in several ways."""

from typing import Any

Node = dict[str, Any]

# What a document of the wrong shape raises when it is read as if it had the right one.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


def as_list(value: Any) -> list[Any]:
    """JSON-LD lets one value stand for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def id_of(node: Node | str) -> str | None:
    name = node if isinstance(node, str) else node.get("id", node.get("@id"))
    return name.strip() if isinstance(name, str) else None


def kind_of(node: Node) -> str:
    """The type without its prefix, so that `sc:Manifest` and `Manifest` are one."""
    kinds = as_list(node.get("type", node.get("@type")))
    return str(kinds[0]).rpartition(":")[2].lower() if kinds else ""


def api_version(service: Node) -> int:
    """The Image API version of an `info.json`, or of a manifest's mention of a service."""
    marks = " ".join(str(service.get(key)) for key in ("@context", "type", "@type", "profile"))
    if any(mark in marks for mark in ("ImageService1", "/image/1/", "/iiif/image-api/")):
        return 1
    if "ImageService2" in marks or "/image/2/" in marks:
        return 2
    return 3 if "/image/3/" in marks or "ImageService3" in marks or "type" in service else 2
