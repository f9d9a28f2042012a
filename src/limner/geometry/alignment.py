"""Faces cut to the templates that generators (FFHQ) and recognisers (ArcFace) are trained on."""

import math
from typing import Literal

import cv2
import numpy as np

from limner.errors import UsageError
from limner.face import Face
from limner.geometry.completion import completed
from limner.geometry.crop import Crop
from limner.geometry.procrustes import fit_similarity, transform
from limner.geometry.resizing import resize, scaled
from limner.images import View
from limner.markup import five_points

Template = Literal["ffhq", "arcface"]
DEFAULT_SIZES = {"ffhq": 1024, "arcface": 112}
SIZES = range(8, 8193)

# InsightFace's places for `Face.five_points`, in a square of 112 pixels.
_ARCFACE = np.array([
    (38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366),
    (41.5493, 92.3655), (70.7299, 92.2041),
])  # fmt: skip
# FFHQ's padding, in sides of the crop: its margin, its least width, and its blur.
_MARGIN, _LEAST_PADDING, _BLUR = 0.1, 0.3, 0.02


def template_crop(face: Face, template: Template, size: int | None = None) -> Crop:
    """The square of the image that a template shows, at this size or its usual one."""
    if template not in DEFAULT_SIZES:
        raise UsageError(f"template is {' or '.join(DEFAULT_SIZES)}, not {template!r:.40}")
    size = DEFAULT_SIZES[template] if size is None else size
    if not isinstance(size, int | np.integer) or size not in SIZES:
        raise UsageError(f"size must be a whole number from {SIZES[0]} to {SIZES[-1]}, not {size}")
    if not face.area > 0:
        raise UsageError("a face needs points that span an area to be aligned")
    five = five_points(completed(face.points).astype(np.float32)).astype(float)
    crop = _ffhq(five) if template == "ffhq" else _arcface(five, size)
    if not 0 < crop.side < 1e8:
        raise UsageError("a face needs its eyes and mouth apart to be aligned")
    return crop


def _ffhq(five: np.ndarray) -> Crop:
    """As Karras et al. (2019) define it, from the eyes and the mouth's corners."""
    left_eye, right_eye, _, *corners = five @ (1, 1j)
    eyes = (left_eye + right_eye) / 2
    across, down = right_eye - left_eye, sum(corners) / 2 - eyes
    centre, side = eyes + 0.1 * down, max(4 * abs(across), 3.6 * abs(down))
    return Crop(centre.real, centre.imag, side, float(np.angle(across - 1j * down)))


def _arcface(five: np.ndarray, size: int) -> Crop:
    # At multiples of 128, InsightFace widens the square instead of filling it.
    wider = size % 128 == 0 and size % 112 != 0
    places = (_ARCFACE + np.array([8, 0])) * size / 128 if wider else _ARCFACE * size / 112
    to_image = cv2.invertAffineTransform(fit_similarity(five, places))
    ((x, y),) = transform(np.full((1, 2), (size - 1) / 2), to_image).tolist()
    cos, sin = to_image[:, 0].tolist()
    return Crop(x, y, size * math.hypot(cos, sin), math.atan2(sin, cos))


def align_face(
    pixels: np.ndarray, face: Face, template: Template = "ffhq", size: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A face of `pixels` in a template's square, and the `(2, 3)` map of points into it.

    Where the square leaves the image, it shows the image mirrored, blurred, and fading to its
    median colour.
    """
    crop, size = template_crop(face, template, size), size or DEFAULT_SIZES[template]
    to_image = crop.matrix(size)
    corners = crop.to_image(np.array([(0, 0), (0, 1), (1, 0), (1, 1)]))
    first, last, edge = corners.min(axis=0), corners.max(axis=0), np.array(pixels.shape[1::-1]) - 1
    margin = _MARGIN * crop.side + 3
    # The part must also hold what the mirror shows.
    start, stop = np.minimum(first, 2 * edge - last), np.maximum(last, -first)
    part = View.of(pixels).cut(*(start - margin), *(stop + margin))
    if (step := crop.side / size) > 1.2:
        part = part.showing(resize(part.pixels, scaled(part.pixels.shape, 1 / step)))
    origin, *ends = part.points_from_full(transform(np.array([(0, 0), (1, 0), (0, 1)]), to_image))
    aligned = cv2.warpAffine(
        part.pixels,
        np.column_stack([*(ends - origin), origin]),
        (size, size),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT_101,
    )
    if (overhang := np.stack([-first, last - edge])).max() > 0:
        padding = np.maximum(overhang + margin, _LEAST_PADDING * crop.side)
        # FFHQ's blur sets in before the edge; a recogniser should have every real pixel sharp.
        aligned = _padded(aligned, _beyond(to_image, size, edge, padding), template == "ffhq")
    return aligned, cv2.invertAffineTransform(to_image)


def _beyond(to_image: np.ndarray, size: int, edge: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """How far each pixel of the square lies past the image's nearest edge, in paddings."""
    steps = np.arange(size, dtype=np.float32)
    beyond = np.full((size, size), -np.inf, np.float32)
    for (across, down, shift), last, (before, after) in zip(
        to_image.tolist(), edge.tolist(), padding.T.tolist(), strict=True
    ):
        place = across * steps + (down * steps + shift)[:, None]
        beyond = np.maximum(beyond, np.maximum(-place / before, (place - last) / after))
    return beyond


def _padded(mirrored: np.ndarray, beyond: np.ndarray, blur_early: bool) -> np.ndarray:
    side = min(len(mirrored), 128)
    small = cv2.resize(mirrored, (side, side), interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.GaussianBlur(small, (0, 0), _BLUR * side), mirrored.shape[:2])
    median = np.full_like(mirrored, np.median(small, axis=(0, 1)))
    for layer, share in (blurred, 3 * beyond + blur_early), (median, beyond):
        share = share.clip(0, 1)
        mirrored = cv2.blendLinear(layer, mirrored, share, 1 - share)
    return mirrored
