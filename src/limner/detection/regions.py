"""Face parsing: which pixels are skin, hair, clothes and so on.

A network labels a crop round each head. Bodies beyond the crops are found by GrabCut.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from limner.geometry.crop import Crop
from limner.geometry.resizing import resize, scaled, side
from limner.images import View
from limner.markup import INNER_LIPS, LEFT_EYE, OUTER_LIPS, RIGHT_EYE

REGIONS = (
    "background", "skin", "hair", "hat", "clothes", "brows", "eyes", "lips", "mouth", "glasses",
)  # fmt: skip
BACKGROUND, SKIN, HAIR, HAT, CLOTHES, BROWS, EYES, LIPS, MOUTH, GLASSES = range(len(REGIONS))

LARGEST_CUT = 400  # px: the most at which a head's edges are placed
WIDER = 1.4  # A second look, this much wider, sees the top of the hair and the shoulders.
RIM = 25  # of a crop's `_nearness`: the network is not trusted further out
# The logits that a pixel gains for a region, by how far its colour is from that region's nearby.
_COLOUR_BONUS = (2.5 * (np.exp(-np.arange(256) / 35) - 0.6)).astype(np.float32)
BODY_FACE, BODY_SIDE = 17, 112  # px: the size of a face, and the most of an image, for GrabCut
# The right halves of where a body surely is and where it may be, in face sizes from its centre.
_SURE_BODY = [(0, 0.8), (0.35, 0.9), (0.35, 1.9), (0, 1.9)]
_LIKELY_BODY = [(0, 0.7), (0.4, 0.8), (1.2, 1.25), (1.45, 3), (1.1, 7), (0, 7)]
_POSSIBLE_BODY = [(0, 0), (1.5, 0.2), (2.3, 1.2), (2.5, 4), (1.8, 10), (0, 10)]


def label_regions(pixels: np.ndarray, faces: Sequence[np.ndarray]) -> np.ndarray:
    """The `(H, W)` uint8 indices into `REGIONS` of RGB pixels, given each face's 68 points."""
    from limner.detection.bundle import shipped_bundle

    network = shipped_bundle().network("regions")

    def look(crop: Crop, *, mirrored: bool = False) -> np.ndarray:
        cut = crop.cut(pixels, network.size)
        ((planes,),) = network.run([cv2.flip(cut, 1) if mirrored else cut])
        logits = cv2.GaussianBlur(cv2.merge(list(planes)), (0, 0), 0.7)
        return cv2.flip(logits, 1) if mirrored else logits

    labels, nearness = np.zeros((2, *pixels.shape[:2]), np.uint8)
    corners = (np.indices((2, 2)).reshape(2, -1).T * 0.9 + 0.05) * pixels.shape[1::-1]
    for points in faces:
        crop = Crop.around(points, margin=network.margin)
        logits = look(crop)
        fills = np.abs(crop.to_units(corners) - 0.5).max() < 0.55
        # The second look is at the mirror image, whose mistakes are other ones.
        crop = crop if fills else replace(crop, side=WIDER * crop.side)
        second = look(crop, mirrored=True)
        logits = (logits + second) / 2 if fills else _inset(logits, second)
        _bound_crown(logits, crop.side / Crop.around(points, margin=1).side)
        size = int(np.clip(crop.side / 1.5, len(logits), LARGEST_CUT))
        _paste(_follow_edges(logits, crop.cut(pixels, size)), crop, labels, nearness, fills)
    for points in faces:
        _draw_features(labels, points)
    if faces and np.count_nonzero(nearness > RIM) < nearness.size:
        _add_bodies(labels, nearness > RIM, pixels, faces)
    return labels


def resize_labels(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Labels at another `(height, width)`; enlarged, their outlines do not turn into stairs."""
    if labels.shape == shape[:2]:
        return labels
    resized = cv2.resize(labels, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return _without_stairs(resized, side(shape) / side(labels.shape))


def mask_of(labels: np.ndarray, *regions: int) -> np.ndarray:
    """A float32 mask that is 1 in these regions."""
    return cv2.LUT(labels, np.isin(np.arange(256), regions).astype(np.float32))


def fill(image: np.ndarray, outline: np.ndarray, value: float) -> None:
    """Fill an `(N, 2)` outline in place, to a fraction of a pixel."""
    cv2.fillPoly(image, [np.rint(outline * 16).astype(np.int32)], (value,), cv2.LINE_8, 4)


def _without_stairs(labels: np.ndarray, step: float) -> np.ndarray:
    # Between two regions, the median is the majority. Wider than 5 it is many times slower.
    return cv2.medianBlur(labels, 5 if step > 2.5 else 3) if step > 1.2 else labels


def _inset(close: np.ndarray, wide: np.ndarray) -> np.ndarray:
    """The logits of the wider crop, giving way to the closer crop's towards its middle."""
    spare = round(len(close) * (WIDER - 1) / 2)
    wide = cv2.resize(wide, (len(close) + 2 * spare,) * 2)
    weight = (_nearness(len(close)) / np.float32(90)).clip(0, 0.75)[..., None]
    middle = wide[spare:-spare, spare:-spare]
    middle += weight * (close - middle)
    return wide


def _bound_crown(logits: np.ndarray, margin: float) -> None:
    """Make it ever less likely, in place, that what lies far above a face is the sitter's.

    The network learnt from close crops, and would take a dark doorway for more hair.
    """
    across = np.linspace(-margin / 2, margin / 2, len(logits), dtype=np.float32)
    upper = logits[: len(logits) // 2]
    radii = np.hypot(across, across[: len(upper), None])
    steep = -across[: len(upper), None] / radii
    for region, reach in ((SKIN, 1.25), (CLOTHES, 0.9), (HAIR, 1.3), (HAT, 1.45)):
        upper[..., region] -= 22 * np.maximum(radii - reach, 0) * steep


def _nearness(size: int) -> np.ndarray:
    """A uint8 square that rises from 1 on its rim to 255 at its centre."""
    ramp = (255 - 254 * np.abs(np.linspace(-1, 1, size))).astype(np.uint8)
    return np.minimum.outer(ramp, ramp)


def _follow_edges(logits: np.ndarray, cut: np.ndarray) -> np.ndarray:
    """The labels of a cut, from coarse logits: in doubt, a pixel joins the side of its colour."""
    planes = np.array(cv2.split(logits))
    odds = np.exp(planes - planes.max(axis=0))
    shares = odds / odds.sum(axis=0)
    colours = cv2.blur(cut, (3, 3))
    coarse = cv2.resize(colours, logits.shape[:2]).astype(np.float32)
    reach = (len(logits) // 12 | 1,) * 2
    labels, best = np.zeros(cut.shape[:2], np.uint8), np.full(cut.shape[:2], -np.inf, np.float32)
    for region in np.flatnonzero(shares.max(axis=(1, 2)) > 0.4):
        score = resize(planes[region], cut.shape)
        if region <= CLOTHES:
            weight = cv2.merge([shares[region] ** 2 + 1e-6] * 3)
            usual = cv2.convertScaleAbs(cv2.blur(coarse * weight, reach) / cv2.blur(weight, reach))
            gap = cv2.cvtColor(cv2.absdiff(colours, resize(usual, cut.shape)), cv2.COLOR_RGB2GRAY)
            score = score + cv2.blur(cv2.LUT(gap, _COLOUR_BONUS), (3, 3))
        # The regions come in rising order, and this is twice as quick as a masked write.
        np.maximum(labels, (score > best) * np.uint8(region), out=labels)
        np.maximum(best, score, out=best)
    labels = cv2.medianBlur(labels, 3).astype(np.uint8, copy=False)
    # What floats above the head, or keeps to the crop's side, is not this sitter.
    for outline in cv2.findContours(labels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = np.divide(cv2.boundingRect(outline), len(labels))
        if top + height < 0.5 or left > 0.7 or left + width < 0.3:
            cv2.fillPoly(labels, [outline], (BACKGROUND,))
    return labels


def _paste(
    own: np.ndarray, crop: Crop, labels: np.ndarray, nearness: np.ndarray, fills: bool
) -> None:
    """Lay a crop's labels on the image's, where they are nearer its centre than any other's.

    A crop that all but `fills` the image is drawn out to its edges.
    """
    corners = crop.to_image(np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * (0.5 + fills) + 0.5)
    left, top = np.maximum(corners.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=0) + 1, 0).astype(int)
    window = np.s_[top:bottom, left:right]
    if not labels[window].size:
        return
    matrix = crop.matrix(len(own)) - [(0, 0, left), (0, 0, top)]
    step = crop.side / len(own)
    own, near = (
        cv2.warpAffine(
            image, matrix, labels[window].shape[::-1], flags=cv2.INTER_NEAREST, borderMode=border
        )
        for image, border in (
            (own, cv2.BORDER_REPLICATE),
            (_nearness(len(own)), cv2.BORDER_CONSTANT),
        )
    )
    own, near = _without_stairs(own, step), np.maximum(near, RIM + 1) if fills else near
    np.copyto(labels[window], own, where=near > nearness[window])
    np.maximum(nearness[window], near, out=nearness[window])


def _draw_features(labels: np.ndarray, points: np.ndarray) -> None:
    """Redraw eyes and mouth from the landmarks, which are finer than the network's cells."""
    left, top = np.maximum(points.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + 2, 0).astype(int)
    found = labels[top:bottom, left:right]
    if not found.size:
        return
    drawn, points = np.full_like(found, SKIN), points - (left, top)
    for part, region in ((LEFT_EYE, EYES), (RIGHT_EYE, EYES), (OUTER_LIPS, LIPS)):
        fill(drawn, points[part], region)
    if cv2.contourArea(points[INNER_LIPS].astype(np.float32)) > 0.002 * found.size:
        fill(drawn, points[INNER_LIPS], MOUTH)
    bare = (mask_of(found, SKIN) > 0) & (drawn != SKIN)
    np.copyto(found, drawn, where=bare | (mask_of(found, LIPS, MOUTH) > 0) & (drawn != SKIN))


def _add_bodies(
    labels: np.ndarray, seen: np.ndarray, pixels: np.ndarray, faces: Sequence[np.ndarray]
) -> None:
    """Label, in place, what the heads' crops have not `seen`."""
    largest = max(Crop.around(points, margin=1).side for points in faces)
    shape = scaled(pixels.shape, min(BODY_FACE / largest, BODY_SIDE / side(pixels.shape), 1))
    small = View.of(pixels).showing(resize(cv2.resize(pixels, scaled(shape, 2)[::-1]), shape))
    crops = [Crop.around(small.points_from_full(points), margin=1) for points in faces]
    known, inside = resize_labels(labels, shape), resize_labels(seen.view(np.uint8), shape) > 0
    if inside.all():
        return
    # Each unseen pixel starts from the nearest seen one, which carries long hair on.
    distance, nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    carried = np.r_[BACKGROUND, known[inside]].astype(np.uint8)[nearest.clip(0, inside.sum())]
    close = distance < 0.3 * crops[0].side
    seeds = np.full(shape, cv2.GC_BGD, np.uint8)
    _fill_bodies(seeds, crops, _POSSIBLE_BODY, cv2.GC_PR_BGD)
    _fill_bodies(seeds, crops, _LIKELY_BODY, cv2.GC_PR_FGD)
    # The network often drops a shoulder, so its background is not final where a body is likely.
    torso = seeds == cv2.GC_PR_FGD
    close &= seeds != cv2.GC_BGD
    seeds[close & (carried != BACKGROUND)] = cv2.GC_PR_FGD
    seeds[inside] = np.where(torso, cv2.GC_PR_FGD, cv2.GC_BGD)[inside]
    _fill_bodies(seeds, crops, _SURE_BODY, cv2.GC_FGD)
    found = inside & (known != BACKGROUND)
    seeds[found] = cv2.GC_FGD
    if np.bincount(seeds.ravel() & 1, minlength=2).min() > 10:
        cv2.setRNGSeed(0)
        behind, before = np.zeros((2, 1, 65))
        cv2.grabCut(small.pixels, seeds, (0, 0, 0, 0), behind, before, 1, cv2.GC_INIT_WITH_MASK)
    _, parts = cv2.connectedComponents(seeds & 1)
    body = np.isin(parts, parts[seeds == cv2.GC_FGD])
    beyond = np.where(body, _likest(small.pixels, known, carried, close), BACKGROUND)
    beyond = cv2.medianBlur(np.where(found, known, beyond).astype(np.uint8), 3)
    beyond = resize_labels(resize_labels(beyond, scaled(shape, 4)), labels.shape)
    torso = resize(255 * torso.view(np.uint8), labels.shape) > 127
    np.copyto(labels, beyond, where=~seen | torso & (labels == BACKGROUND))


def _fill_bodies(
    seeds: np.ndarray, crops: Sequence[Crop], half: Sequence[tuple[float, float]], value: int
) -> None:
    outline = np.vstack([half, np.multiply(half[::-1], (-1, 1))]) + 0.5
    for crop in crops:
        # A head tilts on its shoulders, unless the whole figure lies or the picture is turned.
        tilt = crop.tilt if abs(crop.tilt) > 0.7 else 0.3 * crop.tilt
        fill(seeds, replace(crop, tilt=tilt).to_image(outline), value)


def _likest(
    pixels: np.ndarray, known: np.ndarray, carried: np.ndarray, close: np.ndarray
) -> np.ndarray:
    """What each pixel would be on a body: clothes, bare skin, or hair that goes on."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB) * np.array([0.25, 1, 1], np.float32)
    gaps = {
        region: np.linalg.norm(colours - np.median(colours[known == region], axis=0), axis=-1)
        if (known == region).any()
        else np.full(known.shape, np.inf)
        for region in (SKIN, HAIR, CLOTHES)
    }
    labels = np.where(gaps[SKIN] < np.minimum(0.6 * gaps[CLOTHES], 9), SKIN, CLOTHES)
    labels[close & (carried == HAIR) & (gaps[HAIR] < 15)] = HAIR
    return labels
