"""Cutting a face to a standard template."""

import cv2
import numpy as np

from limner.errors import UsageError
from limner.face import FacesLike, as_faces
from limner.geometry.alignment import DEFAULT_SIZES, Template, align_face, template_crop
from limner.images import ImageSource, image_size, read_reduced
from limner.notebook import shown


def align(
    image: ImageSource, face: FacesLike, template: Template = "ffhq", size: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A face, upright in a square, and the `(2, 3)` matrix that takes the image's points there.

    Args:
        face: a `Face`, or its `(68, 2)` points.
        template: "ffhq" shows the whole head, as generators are trained on it; "arcface" the face
            alone, as recognisers take it.
        size: the square's side; by default 1024 for "ffhq", and 112 for "arcface".
    """
    if len(faces := as_faces(face)) != 1:
        raise UsageError(f"align takes one face, such as detect(image)[0], not {len(faces)}")
    crop, size = template_crop(faces[0], template, size), size or DEFAULT_SIZES[template]
    width, height = image_size(image)
    # A giant scan is decoded no larger than twice what the square needs.
    step = max(int(crop.side / (2 * size)), 1)
    view = read_reduced(image, max_pixels=-(-width * height // step**2))
    aligned, _ = align_face(view.pixels, view.from_full(faces[0]), template, size)
    return shown(aligned), cv2.invertAffineTransform(crop.matrix(size))
