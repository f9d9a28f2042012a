"""Lids, brows, nose, lips and cheeks as the painter drew them, bent to the sitter's.

Patches would cut these few lines into pieces, so each is carried over whole.
"""

import cv2
import numpy as np

from limner import markup
from limner.detection import regions
from limner.detection.regions import mask_of
from limner.geometry.procrustes import align
from limner.geometry.resizing import resize
from limner.geometry.spline import Spline
from limner.geometry.warp import look_up
from limner.transfer.portrait import SKIN, Portrait, face_size, face_window, inside, nodes_over
from limner.transfer.tones import blur, blur_within, times, weighted_mean

# The most of each feature that is the painter's.
EYES, NOSE, LIPS, CHEEKS = 1, 0.8, 0.9, 0.8
DRAWING = 0.065  # in face sizes: anything broader is the sitter's own light and colour
_NOT_LENT = regions.BACKGROUND, regions.HAIR, regions.HAT, regions.GLASSES


def trust(points: np.ndarray, work: Portrait) -> float:
    """From 0 to 1, how far a painted face can stand for a sitter's: neither may be too small."""
    if not work.faces:
        return 0
    ours, theirs = face_size(points), face_size(work.faces[0])
    return float(np.interp(ours, (45, 100), (0, 1)) * np.interp(theirs / ours, (0.4, 0.7), (0, 1)))


def draw_features(tones: np.ndarray, sitter: Portrait, work: Portrait) -> None:
    """Give each face of `tones`, in place, the drawing of the painted face."""
    for points in sitter.faces:
        share, window = trust(points, work), face_window(tones.shape, points, 0.6)
        if not (share and window):
            continue
        (shape, points), size = inside(window, points), face_size(points)
        own, labels = tones[window], sitter.labels[window]
        broad = _broad(own, labels, size)
        # What is covered is left alone, as are the teeth, the eyes' colour and some of the gaze.
        bare = blur(mask_of(labels, regions.SKIN, regions.BROWS, regions.LIPS), 0.8)
        bare *= sitter.groups[window][..., SKIN]
        drawn = bare + 0.5 * blur(mask_of(labels, regions.EYES), 0.8)
        for painted, masks in _choices(points, work.faces[0], shape, size):
            places = Spline.fit(points, painted, smoothing=1e-3)(nodes_over(shape, 56))
            places = resize(places.astype(np.float32), shape)
            theirs = look_up(work.tones, places, cv2.INTER_CUBIC)
            lent = look_up(work.labels, places, cv2.INTER_NEAREST)
            their_broad = _broad(theirs, lent, size)
            gain = 1.15 * ((broad[..., 0] + 150) / (their_broad[..., 0] + 150)).clip(0.5, 1.1)
            drawing = times(theirs - their_broad, gain)
            lines, own_lines = (
                blur(each[..., 0].copy(), 0.008 * size) for each in (drawing, own - broad)
            )
            weight = np.max([mask * _agreement(lines, own_lines, mask) for mask in masks], axis=0)
            weight = share * weight * blur(1 - mask_of(lent, *_NOT_LENT), 2)
            hued = 0.75 * weight * bare * (1 - 4 * blur(mask_of(lent, regions.EYES), 3)).clip(0)
            own += times(broad + drawing - own, weight * drawn, hued, hued)


def _broad(tones: np.ndarray, labels: np.ndarray, size: float) -> np.ndarray:
    """A face's own light and colour. Colour is the broader, so lips take the painter's red."""
    face = 1 - mask_of(labels, *_NOT_LENT)
    hues = blur_within(tones[..., 1:].copy(), face, 2 * DRAWING * size)
    return cv2.merge([blur_within(tones[..., 0], face, DRAWING * size), hues])


def _agreement(theirs: np.ndarray, ours: np.ndarray, mask: np.ndarray) -> float:
    """From 0 to 1: a painted feature that is lost in shadow or a moustache is not carried over."""
    both, first, second = (
        weighted_mean(each, mask) for each in (theirs * ours, theirs**2, ours**2)
    )
    return float(
        np.interp(both / np.sqrt(max(first, 0.7 * second) * second + 1), (0, 0.22), (0, 1))
    )


def _choices(
    points: np.ndarray, painted: np.ndarray, shape: tuple[int, ...], size: float
) -> list[tuple[np.ndarray, list[np.ndarray]]]:
    """The painted face's points as they are and as in a mirror, each with its features' masks."""
    options = painted, painted[markup.MIRROR]
    errors = [
        np.linalg.norm(align(option * (flip, 1), points) - points, axis=1)[markup.NOSE].mean()
        / size
        for option, flip in zip(options, (1, -1), strict=True)
    ]
    main = int(np.argmin(errors))
    masks: list[list[np.ndarray]] = [[], []]

    def mark(part: slice | list[int], level: float, reach: float) -> np.ndarray:
        hull, mask = (
            cv2.convexHull(np.rint(points[part]).astype(np.int32)),
            np.zeros(shape, np.float32),
        )
        cv2.fillConvexPoly(mask, hull, (level,))
        cv2.polylines(mask, [hull], True, (level,), round(2 * reach * size) + 1)
        return blur(mask, 0.012 * size)

    # A nose that is seen from another side would be bent.
    alike = float(np.interp(errors[main], (0.055, 0.1), (1, 0)))
    masks[main] = [
        mark(markup.NOSE, NOSE * alike, 0.035),
        mark(slice(None), CHEEKS * alike, 0),
        mark(markup.OUTER_LIPS, LIPS, 0.008),
    ]
    eyes: list[list[np.ndarray]] = [[], []]
    for eye, brow in ((markup.LEFT_EYE, markup.LEFT_BROW), (markup.RIGHT_EYE, markup.RIGHT_BROW)):
        # A painted eye that is turned away gives place to its fellow.
        widths = [np.ptp(option[eye], axis=0).max() for option in options]
        option = main if widths[main] > 0.75 * widths[1 - main] else 1 - main
        eyes[option].append(mark(markup.indices(eye, brow), EYES, 0.025))
    # Two eyes share a mask, or one might be painted and the other not.
    for own, pair in zip(masks, eyes, strict=True):
        own += [np.max(pair, axis=0)] if pair else []
    return [(option, own) for option, own in zip(options, masks, strict=True) if own]
