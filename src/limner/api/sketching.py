"""Turning photos into sketches."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np

from limner.api.detection import faces_of
from limner.detection.edge_forest import EdgeForest
from limner.face import Face
from limner.files import StrPath
from limner.images import ImageSource, name_of, read_reduced
from limner.transfer.sketches import check_style, synthesise

_log = logging.getLogger("limner")


def sketch(
    image: ImageSource,
    *,
    style: str = "pencil",
    faces: Sequence[Face] | None = None,
    redetect: bool = False,
    model: StrPath = "accurate",
    forest: StrPath | EdgeForest | None = None,
) -> np.ndarray:
    """A sketch of a photo and every face in it: `(H, W, 3)` uint8 greys, at the photo's size.

    A photo with no face is drawn too, with a warning on the `limner` logger.

    Args:
        image: a path, the bytes of a file, a PIL image or an RGB array.
        style: "pencil" for a drawing; "paper" for the composite of Yang, Zou and Patras (2014),
            with its visible rectangles; "edges" for the edge map alone; "tonal" for the edge map
            with the photo's own dark lines and tones.
        faces: the photo's faces; by default those of its landmark file, else those detected.
        redetect: ignore a landmark file.
        model: the detector, as for `detect`.
        forest: an edge forest from `limner train edges`, in place of the shipped one.
    """
    check_style(style)
    if forest is not None and not isinstance(forest, EdgeForest):
        forest = EdgeForest.load(forest)
    scan = read_reduced(image)
    if faces is None:
        faces = faces_of(image, redetect=redetect, model=model)
        if not faces:
            _log.warning("no face found in %s: it is drawn from its edges alone", name_of(image))
    own = [scan.from_full(face) for face in faces]
    shape = scan.height, scan.width
    grey = synthesise(scan.pixels, own, style=style, shape=shape, forest=forest)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
