"""Face parsing."""

from collections.abc import Sequence

import numpy as np

from limner.api.pictures import PictureReader
from limner.detection.regions import resize_labels
from limner.face import Face
from limner.files import StrPath
from limner.images import ImageSource


def parse(
    image: ImageSource,
    *,
    faces: Sequence[Face] | None = None,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> np.ndarray:
    """Which pixels are skin, hair, clothes and so on: `(H, W)` uint8 indices into `REGIONS`.

    Every person whose face is found is labelled. All else is background.

    Args:
        image: a path, the bytes of a file, a PIL image or an array.
        faces: the image's faces; by default those of its landmark file, else those detected.
        redetect, model, min_score: how faces are found, as for `detect`.
    """
    picture, shape = PictureReader(redetect, model, min_score).read(image, faces)
    return resize_labels(picture.labels, shape)
