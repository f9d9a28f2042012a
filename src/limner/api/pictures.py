"""Reading an image with its faces, as stylising, sketching and parsing take it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.api.checks import check_score
from limner.collection.faces import find_faces, largest_first
from limner.face import Face
from limner.files import StrPath
from limner.geometry.completion import completed
from limner.images import REDUCED_PIXELS, ImageSource, read_reduced
from limner.transfer.portrait import Picture

_FEWEST = 20  # points


@dataclass(frozen=True)
class PictureReader:
    """How faces are found; the fields are as for `detect`."""

    redetect: bool = False
    model: StrPath = "accurate"
    min_score: float = 0.5

    def __post_init__(self) -> None:
        check_score(self.min_score)

    def faces(self, image: ImageSource) -> list[Face]:
        """Those of the image's landmark file, else those that are detected."""
        found = find_faces(
            image, redetect=self.redetect, model=self.model, min_score=self.min_score
        )
        return found.faces

    def read(
        self,
        image: ImageSource,
        faces: Sequence[Face] | None = None,
        max_pixels: int = REDUCED_PIXELS,
    ) -> tuple[Picture, tuple[int, int]]:
        """The picture, perhaps reduced, and its full `(height, width)`.

        The points that a face lacks are filled in; a face with only a few is left out.
        """
        if hasattr(image, "read"):  # A stream can be read only once.
            image = image.read()
        # Faces come first, so that the detector's copy of a giant image is gone before this one.
        faces = self.faces(image) if faces is None else largest_first(faces)
        view = read_reduced(image, max_pixels=max_pixels, keep_alpha=True)
        pixels = view.pixels
        if pixels.shape[2] == 4 and pixels[..., 3].min() == 255:
            pixels = np.ascontiguousarray(pixels[..., :3])
        known = [face.points for face in faces if np.isfinite(face.points[:, 0]).sum() >= _FEWEST]
        whole = [completed(view.points_from_full(points)) for points in known]
        return Picture(pixels, whole), (view.height, view.width)
