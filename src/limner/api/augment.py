"""Making artistic copies of a labelled folder."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from limner.collection.labelled import read_labelled
from limner.collection.walk import Inputs, find_images
from limner.errors import ImageError, UsageError
from limner.face import Face
from limner.files import StrPath, absolute
from limner.formats.pts import read_pts
from limner.images import image_size, read_image
from limner.notebook import shown
from limner.progress import track
from limner.training.data.copies import (
    Copy,
    CopyRecipe,
    CopyTexture,
    claim_folder,
    frame,
    make_copies,
    plan_copies,
)

MAX_COPIES = 1000


@dataclass(frozen=True)
class Augmented:
    """How a folder of copies stands.

    Attributes:
        copies: those that exist, from this run or an earlier one.
        made: how many of them this run made.
        planned: how many there are when the folder is complete.
        problems: one message for each file or face that was left out.
    """

    recipe: CopyRecipe
    copies: list[Copy]
    made: int
    planned: int
    problems: list[str]

    def __repr__(self) -> str:
        return f"Augmented({len(self.copies)} of {self.planned} copies, made={self.made})"

    def sheet(self, *, faces: int = 6, size: int = 192) -> np.ndarray:
        """A contact sheet: in each row a face, then its copies with their points."""
        from limner.drawing.overlay import draw_faces
        from limner.drawing.sheet import contact_sheet

        rows: dict[Face, list[Copy]] = {}
        for copy in self.copies:
            rows.setdefault(copy.face, []).append(copy)
        if not rows:
            raise UsageError("there is no copy to show")
        chosen = list(rows.values())[:: max(1, len(rows) // faces)][:faces]
        width = min(9, *map(len, chosen))
        cells = []
        for row in chosen:
            cells.append(frame(row[0], self.recipe)[0])
            cells += [
                draw_faces(read_image(copy.path), [read_pts(copy.path.with_suffix(".pts"))])
                for copy in row[:width]
            ]
        return shown(contact_sheet(cells, columns=width + 1, cell=size))


def augment(
    labelled: StrPath,
    output: StrPath,
    *,
    styles: Inputs = (),
    copies: int = 9,
    texture: CopyTexture = "gatys",
    geometry: bool = True,
    crop: bool = True,
    size: int = 256,
    steps: int | None = None,
    seed: int = 0,
    batch: int | None = None,
    weights: StrPath | None = None,
    device: str | None = None,
    minutes: float | None = None,
) -> Augmented:
    """Write `copies` artistic copies of each labelled face, each with its points moved to match.

    Copies that exist are kept, so the same call resumes a run, or adds further copies.

    Args:
        labelled: a folder of images with `.pts` or `.ljson` files, or one file of labels.
        styles: artworks without faces: files, folders or globs. Each copy takes one at random.
        texture: "gatys" (the paper's), "fast" (what training does on the fly) or "none".
        geometry: whether to change each face's proportions too.
        crop: whether a copy shows a square round the face, or the whole image.
        size: a copy's longer side.
        steps, batch: of Gatys' optimisation.
        weights, device: VGG16's safetensors file, and torch's device; by default the Hugging Face
            hub's file, and a GPU if there is one.
        minutes: stop after this long.
    """
    started = time.monotonic()
    recipe = CopyRecipe(texture, geometry, crop, size, steps, seed)
    if not 1 <= copies <= MAX_COPIES or (batch is not None and batch < 1):
        raise UsageError(f"copies must be from 1 to {MAX_COPIES}, and batch at least 1")
    source, output = Path(labelled), Path(output)
    if source.is_dir() and output.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{output} is inside {source}: write the copies elsewhere")

    problems: list[str] = []
    faces = _complete_faces(source, problems)
    artworks = [] if texture == "none" else _readable(find_images(styles, skip=[output]), problems)
    if texture != "none" and not artworks:
        cause = f" ({problems[-1]})" if problems else ""
        raise UsageError(f"texture needs styles: give a folder of artworks without faces{cause}")
    root = absolute(source) if source.is_dir() else os.path.commonpath(i.parent for i in faces)
    plan = plan_copies(faces, Path(root), artworks, output, copies, seed)
    claim_folder(output, recipe, artworks)

    missing = [copy for copy in plan if not copy.path.exists()]
    results = make_copies(missing, recipe, batch=batch, weights=weights, device=device)
    for result in track(results, "Making copies", total=len(missing)):
        if isinstance(result, ImageError):
            problems.append(str(result))
        if minutes is not None and time.monotonic() - started > 60 * minutes:
            break
    existing = [copy for copy in plan if copy.path.exists()]
    made = len(existing) - (len(plan) - len(missing))
    return Augmented(recipe, existing, made, len(plan), list(dict.fromkeys(problems)))


def _complete_faces(source: Path, problems: list[str]) -> dict[Path, list[Face]]:
    """The faces that have all 68 points."""
    complete: dict[Path, list[Face]] = {}
    for image, faces in read_labelled(source):
        for face in faces:
            if np.isfinite(face.points).all() and face.area > 0:
                complete.setdefault(absolute(image), []).append(face)
            else:
                problems.append(f"{image}: a face lacks some of its 68 points")
    if not complete:
        raise UsageError(f"{source} has no face with 68 points, in a .pts or .ljson file")
    return complete


def _readable(images: Iterable[Path], problems: list[str]) -> list[Path]:
    """Those of `images` whose header can be read."""
    readable = []
    for image in images:
        try:
            image_size(image)
            readable.append(image)
        except ImageError as error:
            problems.append(str(error))
    return readable
