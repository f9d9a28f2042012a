"""What the process that leads a run and its workers tell each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from limner.jobs import HttpPolicy

if TYPE_CHECKING:
    from limner.geometry.alignment import Template

RunFormat = Literal["jsonl", "csv", "pts", "ljson", "coco", "dlib", "iiif"]
Engine = Literal["local", "ray"]
Fit = Literal["E", "EC", "ECT", "ECpTp:jaw", "ECpTp:out"]


class Settings(NamedTuple):
    """All that a worker needs to know.

    Attributes:
        draw, crops: the folders for overlays and for aligned faces.
        template: how crops are aligned; None for a square round the face's box.
        force: replace results and landmark files that limner did not write.
        fingerprint: of the detector that the run began with; a worker with another one stops.
    """

    model: str = "accurate"
    fit: str | None = None
    max_faces: int | None = None
    min_score: float = 0.5
    draw: str | None = None
    crops: str | None = None
    crop_size: int | None = None
    template: "Template | None" = None
    force: bool = False
    timeout: float = HttpPolicy().timeout
    allow_hosts: Sequence[str] = ()
    fingerprint: str | None = None

    @property
    def policy(self) -> HttpPolicy:
        return HttpPolicy(self.timeout, self.allow_hosts)

    @property
    def picture_folders(self) -> list[Path]:
        return [Path(folder) for folder in (self.draw, self.crops) if folder]


class Outcome(NamedTuple):
    """What came of one job.

    Attributes:
        lines: a JSON line for each page, each with its newline.
        problems: messages for the user. A job that has any is done again by the next run.
        pictures: the overlays and crops written.
        served: what tells whether a remote image has changed on its server since.
        reused: it comes from an earlier run.
    """

    lines: str
    faces: int = 0
    problems: Sequence[str] = ()
    pictures: Sequence[str] = ()
    served: str = ""
    reused: bool = False
