"""One image to be measured. Jobs are plain tuples, which cross to other processes as JSON."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# x, y, width, height, measured between the edges of pixels.
Rect = Sequence[float]
# Given a key and a way to compute a JSON value, the value: perhaps one kept from an earlier run.
Memory = Callable[[str, Callable[[], Any]], Any]

# The most images that are fetched at once, unless the user says otherwise.
CONNECTIONS = 4


class Placement(NamedTuple):
    """How an image lies on a IIIF canvas.

    Attributes:
        target: the part of the canvas that the image covers.
        service: the base URL of the image's Image API service, if it has one.
        region, rotation: the part of the image that is shown, and its turn, in the Image API's
            syntax.
        description: what the manifest says of the canvas, for `Record.iiif`.
    """

    canvas: str
    manifest: str
    width: int
    height: int
    target: Rect
    service: str | None = None
    region: str = "full"
    rotation: str = "0"
    description: dict[str, Any] | None = None


class Job(NamedTuple):
    """A file, an image URL or an image on a canvas.

    Attributes:
        image: a path or, if `remote`, a URL. What a manifest names is always remote.
        size, stamp: a file's length, and a text that changes when the file does.
        access: the private servers that this job may reach (see `iiif.addresses`).
        error: why the input could not be listed; there is then nothing to read.
        name: the path, without suffix, of what is written for it in an output folder.
    """

    image: str
    size: int = 0
    stamp: str = ""
    remote: bool = False
    access: Sequence[str] = ()
    placement: Placement | None = None
    error: str | None = None
    name: str = ""

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Job":
        job = cls(*fields)
        return job._replace(placement=Placement(*job.placement)) if job.placement else job


class HttpPolicy(NamedTuple):
    """How servers are treated.

    Attributes:
        timeout: the seconds to wait for a server that says nothing.
        allow_hosts: private hosts, as `name` or `name:port`, that any manifest may lead to.
    """

    timeout: float = 30.0
    allow_hosts: Sequence[str] = ()
