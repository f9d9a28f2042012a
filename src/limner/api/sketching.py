"""Turning photos into sketches."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from limner.api.pictures import PictureReader
from limner.face import Face
from limner.files import StrPath
from limner.images import ImageSource, name_of
from limner.notebook import shown
from limner.transfer.sketches import SketchStyle, check_style, synthesise
from limner.transfer.stages import Progress, silent

if TYPE_CHECKING:
    from limner.detection.edge_forest import EdgeForest

_log = logging.getLogger("limner")


def sketch(
    image: ImageSource,
    *,
    style: SketchStyle = "pencil",
    faces: Sequence[Face] | None = None,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
    forest: "StrPath | EdgeForest | None" = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """A sketch of a photo and every face in it: uint8 greys, at the photo's size.

    The result is RGB, or RGBA if the photo is partly transparent. A photo with no face is drawn
    too, with a warning on the `limner` logger.

    Args:
        image: a path, the bytes of a file, a PIL image or an array.
        style: "pencil" for a drawing; "paper" for the composite of Yang, Zou and Patras (2014),
            with its visible rectangles; "edges" for the edge map alone; "tonal" for the edge map
            with the photo's own dark lines and tones.
        faces: the photo's faces; by default those of its landmark file, else those detected.
        redetect, model, min_score: how faces are found, as for `detect`.
        forest: an edge forest from `limner train edges`, to find the contours.
        progress: called with the share of the work that is done. Raise in it to cancel.
    """
    check_style(style)
    trees = load_forest(forest)
    photo, shape = PictureReader(redetect, model, min_score).read(image, faces)
    if faces is None and not photo.faces:
        _log.warning("no face found in %s: it is drawn from its edges alone", name_of(image))
    own = [Face(points) for points in photo.faces]
    grey = synthesise(
        photo.rgb, own, style=style, shape=shape, forest=trees, progress=progress or silent
    )
    return shown(photo.with_its_alpha(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)))


def load_forest(forest: "StrPath | EdgeForest | None") -> "EdgeForest | None":
    """The forest that a path names. Without one, its slow import is spared."""
    if forest is None:
        return None
    from limner.detection.edge_forest import EdgeForest

    return forest if isinstance(forest, EdgeForest) else EdgeForest.load(forest)
