"""Drawing faces on their image."""

import numpy as np

from limner.drawing.overlay import draw_faces
from limner.face import FacesLike, as_faces
from limner.formats.record import Record
from limner.images import ImageSource, read_image
from limner.notebook import shown


def draw(image: ImageSource, faces: FacesLike | Record, *, numbered: bool = True) -> np.ndarray:
    """A copy of the image, as RGB pixels, with the faces' points and outlines.

    Colour shows each point's confidence, and a hidden point is a violet ring.

    Args:
        faces: one or more `Face`s, a `Record`, or `(68, 2)` or `(N, 68, 2)` points.
        numbered: where there are several faces, number them from 1, as the tables do.
    """
    faces, page = (faces.faces, faces.page or 0) if isinstance(faces, Record) else (faces, 0)
    return shown(draw_faces(read_image(image, page=page), as_faces(faces), numbered=numbered))
