"""Texture transfer guided by landmarks, without a network.

The photo is given the painting's palette and simplified, as an underpainting. Pieces of the
painting are then matched to it, eyes to eyes and skin to skin, and their brushwork is laid over it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from limner.geometry.resizing import fitted, resize, scaled, side
from limner.transfer import brushwork
from limner.transfer.palette import recolour
from limner.transfer.patches import Guides, Patchwork, match, stroke_flow
from limner.transfer.portrait import Portrait, face_size, frame_painting
from limner.transfer.regions import CLOTHES, SKIN
from limner.transfer.tones import blur, plane, times, to_pixels, weighted_mean

# Each stage has its own size, given as the side of a square of the same area.
GUIDE_SIDE = 176
UNDERPAINTING_SIDE = 512
MOST_GROWTH = 3.5  # of the painting: beyond it, strokes are a blur
# The strength of the marks: feathered seams weaken them. A landscape's are too bold for skin.
MARKS, SKIN_MARKS = 1.35, {True: 1.15, False: 0.7}
# How much a mismatch counts, in levels of brightness.
COLOUR_WEIGHTS = np.array([1, 1.5, 1.5], np.float32)
REGION_WEIGHTS = np.array([30, 12, 18, 22], np.float32)
PLACE_WEIGHT, FEATURE_WEIGHT, LIP_WEIGHT = 60, 70, 40


def paint(
    photo: np.ndarray,
    faces: Sequence[np.ndarray],
    painting: np.ndarray,
    painted_faces: Sequence[np.ndarray],
    *,
    keep_colours: bool = False,
    seed: int = 0,
) -> np.ndarray:
    """Repaint an RGB photo of about 0.1 to 4 megapixels in the manner of a painting.

    Args:
        faces, painted_faces: the `(68, 2)` points of each image's faces, largest first, if any.
        keep_colours: take the brushwork alone.
    """
    shape = photo.shape[:2]
    length = face_size(faces[0]) if faces else np.inf
    # Small faces need a finer underpainting, and a finer brush.
    under_side = min(max(110 * side(shape) / length, UNDERPAINTING_SIDE), 2 * UNDERPAINTING_SIDE)
    shrink = min(under_side / side(shape), 1)
    guide_shape = fitted(shape, GUIDE_SIDE)
    zoom = max(shape) / max(guide_shape)
    unit = max(shrink * min(0.7 * zoom, length / 110), 0.7)

    painting, painted_faces, growth = frame_painting(
        painting, painted_faces, shape, faces, most_growth=MOST_GROWTH
    )
    sitter = Portrait.of(photo, faces, scaled(shape, shrink))
    work = Portrait.of(painting, painted_faces, scaled(painting.shape, min(growth * shrink, 1)))
    recoloured = recolour(sitter, work)
    source_shape = scaled(painting.shape, growth / zoom)
    flow = stroke_flow(resize(sitter.tones[..., 0], guide_shape))
    patchwork = _match(sitter, recoloured, flow, work, source_shape, np.random.default_rng(seed))

    pixels = resize(painting, scaled(painting.shape, min(growth, 1)))
    ground, marks = brushwork.lift(pixels, work, 7 * zoom / max(growth, 1))
    marks = _with_mirror(resize(marks, scaled(source_shape, zoom), sharp=True))
    marks = patchwork.render(marks, shape, zoom) - 128

    under = sitter.tones
    if keep_colours:
        marks[..., 1:] = 0
    else:
        under = recoloured + _stray_colour(
            patchwork, recoloured, sitter, ground, work, source_shape
        )
    under = brushwork.simplify(under, flow, sitter.features, unit)
    under = _outline(under, sitter, work, unit, unit / max(growth * shrink, 1))
    return to_pixels(_lay_on(marks, under, sitter, unit, SKIN_MARKS[bool(work.faces)]))


def _match(
    sitter: Portrait,
    recoloured: np.ndarray,
    flow: np.ndarray,
    work: Portrait,
    source_shape: tuple[int, int],
    rng: np.random.Generator,
) -> Patchwork:
    """Match pieces of the painting, and of its mirror image, to the recoloured photo."""
    by_region = bool(sitter.faces and work.faces)
    colour = resize(recoloured, flow.shape) * COLOUR_WEIGHTS
    target = Guides(colour, _labels(sitter, flow.shape, by_region), _circling(flow, sitter))
    colour = _with_mirror(resize(work.tones, source_shape) * COLOUR_WEIGHTS)
    labels = [_with_mirror(label) for label in _labels(work, source_shape, by_region)]
    odds = 1 + 2 * by_region * _with_mirror(resize(work.regions[..., SKIN], source_shape))
    return match(target, Guides(colour, labels, stroke_flow(colour[..., 0])), odds, rng)


def _labels(portrait: Portrait, shape: tuple[int, ...], by_region: bool) -> list[np.ndarray]:
    across, down, lips = np.zeros((3, *portrait.features.shape), np.float32)
    for face in portrait.faces:
        # Left and right are alike, so either cheek serves for both.
        across[face.window] += PLACE_WEIGHT * face.face * np.abs(face.places[..., 0] - 0.5)
        down[face.window] += PLACE_WEIGHT * face.face * (face.places[..., 1] - 0.5)
        lips[face.window] += LIP_WEIGHT * face.lips
    features = FEATURE_WEIGHT * portrait.features * portrait.features**2
    labels = [resize(cv2.merge([across, down, lips, features]), shape)]
    return [*labels, resize(portrait.regions, shape) * REGION_WEIGHTS] if by_region else labels


def _circling(flow: np.ndarray, sitter: Portrait) -> np.ndarray:
    """The flow, but where the photo has no lines to follow, strokes go round the head."""
    if not sitter.faces:
        return flow
    face = sitter.faces[0]
    centre = face.points.mean(axis=0) + [part.start for part in face.window[::-1]]
    x, y = cv2.split(plane(flow.shape) - np.float32(centre * len(flow) / len(sitter.tones)))
    cos, sin, roughness = cv2.split(flow)
    free = (1 - np.hypot(cos, sin)) * (1 - resize(sitter.regions[..., CLOTHES], flow.shape))
    weight = 0.6 * free / (x**2 + y**2 + 1)
    return cv2.merge([cos + weight * (x**2 - y**2), sin + weight * 2 * x * y, roughness])


def _stray_colour(
    patchwork: Patchwork,
    recoloured: np.ndarray,
    sitter: Portrait,
    ground: np.ndarray,
    work: Portrait,
    source_shape: tuple[int, int],
) -> np.ndarray:
    """The little of their own colour that the pieces bring with them, as a brush does."""
    colour, features = (
        patchwork.sample(_with_mirror(resize(image, source_shape)))
        for image in (ground, work.features)
    )
    stray = times(colour - resize(recoloured, colour.shape), (1 - features) ** 2)
    stray = resize(20 * np.tanh(blur(stray, 1.8) / 24), recoloured.shape)
    skin, free = sitter.regions[..., SKIN], 1 - sitter.features
    hue = (1 - 0.3 * skin) * free
    return times(stray, (0.8 - 0.5 * skin) * free, hue, hue)


def _lay_on(
    marks: np.ndarray, under: np.ndarray, sitter: Portrait, unit: float, on_skin: float
) -> np.ndarray:
    """The underpainting, enlarged, with the marks worked into it and laid over it."""
    skin, free = sitter.regions[..., SKIN].copy(), 1 - sitter.features**2
    small = resize(marks, skin.shape)
    relief = brushwork.relief_of(small, unit)
    brushwork.break_shading(under, relief, free * (1 - 0.3 * skin))
    under = brushwork.roughen(under, relief, 1.5 * unit * free * (1 - 0.6 * skin))
    # Any marks on the eyes would read as dirt, and broad ones on skin as blemishes.
    strength = (0.25 + 0.75 * free) * (MARKS + (on_skin - MARKS) * skin)
    under -= times(blur(small, 1.7 * unit), (0.8 - 0.4 * free) * skin * strength)
    return resize(under, marks.shape, sharp=True) + times(marks, resize(strength, marks.shape))


def _outline(
    under: np.ndarray, sitter: Portrait, work: Portrait, unit: float, work_unit: float
) -> np.ndarray:
    """Darken the photo's lines, the more so the more the painter draws with lines."""
    lines = brushwork.dark_lines(under, unit)
    drawn = weighted_mean(brushwork.dark_lines(work.tones, work_unit), work.features + 1e-3)
    skin = sitter.regions[..., SKIN]
    # Lines on bare skin are wrinkles.
    lines *= np.clip(1.6 * drawn, 0.1, 0.42) * (1 - 0.6 * skin**2 * (1 - sitter.features) ** 2)
    return times(under, 1 - lines, 1 - lines / 2, 1 - lines / 2)


def _with_mirror(image: np.ndarray) -> np.ndarray:
    return cv2.hconcat([image, cv2.flip(image, 1)])
