"""What a museum's manifest says of a canvas, in Presentation 3, for limner's own manifests."""

import re
from contextlib import suppress
from typing import Any

from limner.iiif.nodes import MALFORMED, Node, api_version, as_list, id_of
from limner.jobs import Placement

# Presentation 3 allows no other addresses as `rights`.
_RIGHTS = re.compile(r"https?(://(?:creativecommons|rightsstatements)\.org/.*)")


def labels_of(node: Node, *, metadata: bool) -> Node:
    """The label, credit and rights of a manifest or a canvas. Faulty ones are left out."""
    labels: Node = {}
    if label := _language_map(node.get("label")):
        labels["label"] = label
    credit = node.get("requiredStatement") or {"label": "Credit", "value": node.get("attribution")}
    if pair := _pair(credit):
        labels["requiredStatement"] = pair
    for licence in as_list(node.get("rights", node.get("license"))):
        if rights := _RIGHTS.fullmatch(str(licence)):
            labels["rights"] = f"http{rights[1]}"
    if metadata and (pairs := list(filter(None, map(_pair, as_list(node.get("metadata")))))):
        labels["metadata"] = pairs
    return labels


def _pair(entry: Any) -> Node | None:
    if not isinstance(entry, dict):
        return None
    pair = {key: _language_map(entry.get(key)) for key in ("label", "value")}
    return pair if all(pair.values()) else None


def _language_map(text: Any) -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for entry in as_list(text):
        if not isinstance(entry, dict):
            entry = {"none": entry}
        elif "@value" in entry:
            entry = {str(entry.get("@language") or "none"): entry["@value"]}
        for language, values in entry.items():
            languages.setdefault(language, []).extend(map(str, as_list(values)))
    return languages


def painting_of(address: str, image: Node, service: Node | None, placement: Placement) -> Node:
    """The body and target of a Presentation 3 annotation that lays an image as `placement` does."""
    body: Node = {"id": address, "type": "Image", **labels_of(image, metadata=False)}
    if isinstance(image.get("format"), str):
        body["format"] = image["format"]
    with suppress(*MALFORMED):
        body |= {side: int(image[side]) for side in ("width", "height")}
    if service is not None:
        version = api_version(service)
        at = "@" * (version < 3)
        profile = id_of(next(iter(as_list(service.get("profile"))), "")) or "level0"
        body["service"] = [
            {
                f"{at}id": placement.service,
                f"{at}type": f"ImageService{version}",
                "profile": profile,
            }
        ]
    if (placement.region, placement.rotation) != ("full", "0"):
        selector = {"region": placement.region, "rotation": placement.rotation}
        body = {
            "type": "SpecificResource",
            "source": body,
            "selector": {"type": "ImageApiSelector", **selector},
        }
    if tuple(placement.target) == (0, 0, placement.width, placement.height):
        return {"body": body}
    edges = ",".join(f"{edge:.10g}" for edge in placement.target)
    return {"body": body, "target": f"{placement.canvas}#xywh={edges}"}
