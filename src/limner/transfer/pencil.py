"""The pencil style: contours, fine strokes, skin in its own tone, and hatched hair and cloth."""

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.warp import look_up
from limner.transfer.portrait import Picture, Portrait
from limner.transfer.stages import Progress, silent
from limner.transfer.tones import blur, energy, plane, to_bytes, weighted_mean

# How dark the darkest of each group of regions is drawn: background, skin, hair and clothes.
DEPTHS = np.array([[0.2, 0.72, 0.88, 0.55]], np.float32)
LINES = np.array([[0.4, 0.75, 1.0, 0.9]], np.float32)  # and how dark its lines


def draw(
    picture: Picture, *, pen: float, edges: np.ndarray | None = None, progress: Progress = silent
) -> np.ndarray:
    """A grey uint8 drawing of a picture, given a line's width in px.

    `edges` is each pixel's edge strength, in place of its change of colour.
    """
    sitter = Portrait.of(picture, picture.pixels.shape)
    progress(0.15)
    _, skin, hair, _ = cv2.split(sitter.groups)
    true = sitter.tones[..., 0] / 255
    dark, light = np.percentile(true[::4, ::4], (1, 99)).tolist()
    grey = np.clip(1 - (light - true) / max(light - dark, 0.25), 0, 1)
    soft, wide = blur(grey, 0.5 * pen), blur(grey, 1.05 * pen)
    outline = np.minimum(3 * (1 - energy(blur(sitter.groups, 1.5 * pen))), 1)
    edges = _changes(sitter.tones, wide, pen) if edges is None else edges
    progress(0.35)
    flow, slant = _flows(soft, pen)

    # Contours lie on the ridges of the edges; fine strokes in the valleys of the grey.
    ridge = (blur(edges, 0.5 * pen) - blur(edges, 1.1 * pen)) * (1 + 1.5 * outline)
    ridge, valley = cv2.split(
        _along(cv2.merge([ridge, (wide - soft) / (wide + 0.3)]), flow * pen, 2)
    )
    progress(0.55)
    bare = skin * (1 - sitter.features)
    contours = _ramp(ridge - 0.01 * bare * (1 - outline), 0.005, 0.06) * (1 - 0.8 * sitter.features)
    # However soft the photo, the features are drawn firmly.
    usual = weighted_mean(np.abs(valley), sitter.features**2)
    valley = valley * (1 + sitter.features * float(np.clip(0.009 / (usual + 1e-4) - 1, 0, 2)))
    strokes = _ramp(valley - 0.005 * bare, 0.003, 0.05)
    attention = cv2.transform(sitter.groups, LINES) if picture.faces else np.float32(0.85)
    attention = np.maximum(attention, np.maximum(outline, sitter.features))

    grain = blur(np.random.default_rng(0).standard_normal(grey.shape, np.float32), 0.33 * pen)
    # Hair is hatched as it lies. Skin is hatched evenly at a slant, so that it never reads as hair.
    hatch = _unit(_along(grain, slant * (0.7 * pen), 4)) * (0.16 + 0.08 * hair) * (1 - skin)
    hatch += _unit(_at_a_slant(grain, pen)) * 0.1 * skin
    progress(0.8)
    shadow = _ramp(1 - wide, 0.25, 1.1) if picture.faces else 3 * _ramp(1 - wide, 0.45, 1.1)
    shadow += skin * (_complexion(true, skin, sitter.features, pen) - shadow)
    shading = shadow * cv2.transform(sitter.groups, DEPTHS) * (1 + hatch * (2 - 1.4 * shadow))

    lines = np.maximum(0.75 * contours, 0.88 * strokes) * attention * (1 + 0.1 * _unit(grain))
    eyes = sitter.mask(regions.EYES, regions.MOUTH, softness=0.8 * pen)
    shading += eyes * (0.95 * (1 - _ranks(soft, eyes > 0.4)) ** 1.5 - shading) * 0.8
    return to_bytes(255 * (1 - lines.clip(0, 1)) * (1 - shading.clip(0, 1)))


def blur_far(image: np.ndarray, sigma: float) -> np.ndarray:
    """Nearly a Gaussian blur, at a cost that does not grow with `sigma`."""
    box = (2 * round(1.2 * sigma) + 1,) * 2
    return cv2.blur(cv2.blur(image, box), box)


def _complexion(true: np.ndarray, skin: np.ndarray, features: np.ndarray, pen: float) -> np.ndarray:
    """How dark skin is drawn: by its own tone, with its modelling on top, however dark it is."""
    tone, weight = blur(true, 0.9 * pen), skin * (1.01 - features) + 1e-4
    near, usual = (
        blur_far(tone * weight, reach * pen) / blur_far(weight, reach * pen) for reach in (6, 70)
    )
    # Small forms are modelled in full. A broad sheen, as on a dark forehead, would be a pale patch.
    modelling = (near - tone + 0.25 * (usual - near)) / (usual + 0.2)
    return (0.84 - 1.05 * usual + 1.05 * modelling).clip(0.02, 1.25)


def _changes(tones: np.ndarray, grey: np.ndarray, pen: float) -> np.ndarray:
    """Edge strength in 0..1, from the change of brightness and of hue."""
    colours = cv2.merge([np.sqrt(grey + 0.03), *cv2.split(blur(tones, 1.2 * pen) / 160)[1:]])
    dx, dy = (cv2.Sobel(colours, -1, *order, scale=pen / 8) for order in ((1, 0), (0, 1)))
    power = energy(dx) + energy(dy)
    # A pattern is all edges, and would drown the outline of what it is on.
    return 0.6 * power / (power + 1.5 * blur_far(power, 5 * pen) + 8e-4)


def _ranks(grey: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Greys equalised by those that are inside a mask."""
    levels = to_bytes(255 * grey)
    counts = np.bincount(levels[inside], minlength=256) + 1e-3
    return cv2.LUT(levels, (counts.cumsum() / counts.sum()).astype(np.float32).clip(0, 1))


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, then rising and easing in to 1 at about `high`."""
    return np.tanh(np.maximum(values - low, 0) * (1.5 / (high - low)))


def _unit(noise: np.ndarray) -> np.ndarray:
    return noise / (noise[::3, ::3].std() + 1e-6)


def _flows(grey: np.ndarray, pen: float) -> list[np.ndarray]:
    """`(H, W, 2)` unit vectors along the lines close by, and along those further round.

    Where there are hardly any lines, they take a right hand's slant.
    """
    dx, dy = (cv2.Sobel(grey, -1, *order, scale=pen / 8) for order in ((1, 0), (0, 1)))
    tensor, flows = cv2.merge([dy * dy - dx * dx, -2 * dx * dy]), []
    for reach, lean in ((2, 1e-6), (6, 4e-5)):
        cos, sin = cv2.split(blur(tensor, reach * pen))
        angle = cv2.phase(cos - 0.28 * lean, sin - 0.96 * lean) / 2
        flows.append(cv2.merge([np.cos(angle), np.sin(angle)]))
    return flows


def _along(image: np.ndarray, pace: np.ndarray, doublings: int) -> np.ndarray:
    """Average an image along a flow as a stroke does, by paces that double in length."""
    grid = plane(image.shape)
    for _ in range(doublings):
        image = (image + look_up(image, grid + pace) + look_up(image, grid - pace)) / 3
        pace = 2 * pace
    return image


def _at_a_slant(image: np.ndarray, pen: float) -> np.ndarray:
    length = 2 * round(4 * pen) + 1
    return cv2.filter2D(image, -1, np.flipud(np.diag(np.bartlett(length + 2)[1:-1])))
