"""The pencil style: contours from the edge forest, fine strokes, hatching, eyes and mouths."""

from collections.abc import Sequence

import cv2
import numpy as np

from limner.compiled import compiled
from limner.face import Face, bounding_box
from limner.markup import FEATURES


def draw(pixels: np.ndarray, edges: np.ndarray, faces: Sequence[Face], *, pen: float) -> np.ndarray:
    """A grey uint8 drawing of RGB pixels, given their edge strength and a line's width in px."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    dark, light = np.percentile(grey[::4, ::4], (1, 99))
    span = max(light - dark, 64)
    grey = np.clip(1 - (light - grey) / np.float32(span), 0, 1, dtype=np.float32)
    head, skin, features, inked = _face_layers(grey, faces)
    soft = _blur(grey, 0.5 * pen)
    flow = _flow(soft, pen, reach=2, lean=1e-6)

    # A chin is often faint against the neck, yet nobody would leave it out.
    emphasis = 1 + 7 * skin * (1 - skin)
    ridge = (_blur(edges, 0.5 * pen) - _blur(edges, 1.1 * pen)) * emphasis
    contours = _ramp(_along(ridge, flow, pen, 4), 0.005, 0.06) * (1 - 0.8 * features)

    # Fine strokes lie in the valleys of the grey: everywhere on hair, sparingly on skin.
    wide = _blur(grey, 1.05 * pen)
    valley = _along(emphasis * (wide - soft) / (wide + 0.3), flow, pen, 5)
    interest = np.maximum(_ramp(_blur(edges, 2 * pen), 0.03, 0.16), head)
    bare = skin * (1 - features)
    strokes = _ramp(valley - 0.004 * bare, 0.003, 0.05) * (0.25 + 0.75 * interest - 0.2 * bare)

    grain = _blur(np.random.default_rng(0).standard_normal(grey.shape, np.float32), 0.33 * pen)
    hatch = _unit(_along(grain, _flow(soft, pen, reach=6, lean=4e-5), 0.7 * pen, 18))
    tone = _blur(grey, 1.2 * pen)
    attention = 0.3 + 0.7 * head if faces else 0.65
    shadow = _ramp(1 - tone, 0.45, 1.1) * attention * (1 - skin)
    # Skin is shaded against its own surroundings, so that every complexion is drawn alike.
    usual = blur_far(tone * skin, 12 * pen) / (blur_far(skin, 12 * pen) + 1e-3)
    shadow += 0.4 * skin * _ramp(1 - (tone + 0.1) / (usual + 0.1), 0, 0.5)
    shading = np.clip(shadow * (0.55 + 0.3 * hatch), 0, 1)

    lines = np.maximum(0.78 * contours, 0.88 * strokes) * (1 + 0.1 * _unit(grain))
    paper = (1 - lines.clip(0, 1)) * (1 - shading) * (1 - inked * (0.85 + 0.05 * hatch))
    return np.rint(255 * paper.clip(0, 1)).astype(np.uint8)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def blur_far(image: np.ndarray, sigma: float) -> np.ndarray:
    """Nearly a Gaussian blur, at a cost that does not grow with `sigma`."""
    box = (2 * round(1.2 * sigma) + 1,) * 2
    return cv2.blur(cv2.blur(image, box), box)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, then rising and easing in to 1 at about `high`."""
    return np.tanh(np.maximum(values - low, 0) * (1.5 / (high - low)))


def _unit(noise: np.ndarray) -> np.ndarray:
    return noise / (noise.std() + 1e-6)


def _flow(grey: np.ndarray, pen: float, *, reach: float, lean: float) -> np.ndarray:
    """`(H, W, 2)` unit vectors along the lines within `reach` pen widths.

    Where the squared gradient is less than about `lean`, they take a right hand's slant.
    """
    dx, dy = (cv2.Sobel(grey, -1, *order, scale=pen / 8) for order in ((1, 0), (0, 1)))
    sin = blur_far(-2 * dx * dy, reach * pen) - 0.96 * lean
    cos = blur_far(dy * dy - dx * dx, reach * pen) - 0.28 * lean
    return cv2.merge(cv2.polarToCart(np.ones_like(cos), cv2.phase(cos, sin) / 2))


@compiled
def _along(image: np.ndarray, flow: np.ndarray, pace: float, steps: int) -> np.ndarray:
    """Average an image along the flow, over `steps` paces each way, as a stroke does."""
    height, width = image.shape
    out = image * np.float32(steps + 1)
    xs, ys = np.empty(width, np.float32), np.empty(width, np.float32)
    dxs, dys = np.empty(width, np.float32), np.empty(width, np.float32)
    half, zero = np.float32(0.5), np.float32(0)
    right, bottom = np.float32(width - 1), np.float32(height - 1)
    for y in range(height):
        for stride in (np.float32(pace), np.float32(-pace)):
            for x in range(width):
                xs[x], ys[x] = x + half, y + half
                dxs[x], dys[x] = stride * flow[y, x, 0], stride * flow[y, x, 1]
            for step in range(steps):
                weight = np.float32(steps - step)
                for x in range(width):
                    xs[x] += dxs[x]
                    ys[x] += dys[x]
                    column = np.uint32(min(max(xs[x], zero), right))
                    row = np.uint32(min(max(ys[x], zero), bottom))
                    out[y, x] += weight * image[row, column]
                    dx, dy = flow[row, column, 0], flow[row, column, 1]
                    onward = np.copysign(stride, dx * dxs[x] + dy * dys[x])
                    dxs[x], dys[x] = onward * dx, onward * dy
    return out / np.float32((steps + 1) ** 2)


def _face_layers(grey: np.ndarray, faces: Sequence[Face]) -> np.ndarray:
    """Soft masks of heads, skin, and eyes and mouths; and the equalised darkness of the last."""
    layers = np.zeros((4, *grey.shape), np.float32)
    for face in faces:
        x0, y0, x1, y1 = face.box
        size = max(x1 - x0, y1 - y0, 4)
        left, top = max(int(x0 - 1.2 * size), 0), max(int(y0 - 1.2 * size), 0)
        window = np.s_[top : max(int(y1 + 1.2 * size), 0), left : max(int(x1 + 1.2 * size), 0)]
        own = grey[window]
        if own.size == 0:
            continue
        head, skin, features, inked = (layer[window] for layer in layers)
        points = face.points - (left, top)
        brow = np.reshape(bounding_box(points[17:48]), (2, 2)).mean(axis=0)
        np.maximum(head, _patch(own.shape, [brow], 0.8 * size, 0.17 * size), out=head)
        np.maximum(skin, _patch(own.shape, points, 0, 0.03 * size), out=skin)
        for name, power, weight in (("left_eye", 2, 1), ("right_eye", 2, 1), ("mouth", 2, 0.55)):
            mask = _patch(own.shape, points[FEATURES[name]], 0.012 * size, 0.011 * size)
            inside = np.sort(own[mask > 0.2])
            if len(inside) > 4:
                near = mask > 0.01
                darkness = 1 - inside.searchsorted(own[near], "right") / len(inside)
                inked[near] = np.maximum(inked[near], weight * mask[near] * darkness**power)
                np.maximum(features, mask, out=features)
    return layers


def _patch(shape: tuple[int, ...], points: object, grow: float, soften: float) -> np.ndarray:
    """A mask of the points' convex hull, grown by `grow` px, that fades over about `soften` px."""
    mask = np.zeros(shape, np.float32)
    corners = np.asarray(points)
    corners = np.rint(corners[np.isfinite(corners).all(axis=1)]).astype(np.int32)
    if len(corners):
        hull = cv2.convexHull(corners)
        cv2.fillConvexPoly(mask, hull, (1,))
        cv2.polylines(mask, [hull], True, (1,), max(round(2 * grow), 1))
    return blur_far(mask, soften)
