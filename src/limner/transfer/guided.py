"""Painting by patches, without a network of its own.

Photo and painting are brought to the same colours. The photo is then covered with patches of the
painting, eyes from eyes and hair from hair. The patchwork is pulled back towards the photo
wherever it has strayed further than a likeness allows, and gone over with a brush. Last come the
painter's backdrop, features and line.
"""

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.resizing import fitted, scaled, side
from limner.transfer import brushwork, patches
from limner.transfer.features import draw_features, trust
from limner.transfer.guides import atlas, source_guides, target_guides
from limner.transfer.likeness import keep_complexion, keep_features
from limner.transfer.lines import as_drawing, firmness, outlined
from limner.transfer.palette import Sitting
from limner.transfer.portrait import (
    BACKGROUND,
    CLOTHES,
    HAIR,
    SKIN,
    Picture,
    Portrait,
    face_size,
    face_window,
    frame_painting,
)
from limner.transfer.stages import Progress, part_of
from limner.transfer.strokes import brushed
from limner.transfer.tones import (
    blur,
    from_levels,
    mix,
    times,
    to_levels,
    to_pixels,
)

# Patches are matched where a face is about this long, in a picture of about these sides.
WORKING_FACE, WORKING_SIDES = 200, (448, 900)
MOST_GROWTH = 2.2  # of the painting: beyond it, strokes are a blur
# Strokes are this much larger on a small face and on a large one, or they would read as grain.
BRUSHES = (1.6, 1.25)

# For each region: how many levels its brightness and its hue may stray from the photo's; and the
# strength of the painter's marks, and of the photo's own finest lines.
FREEDOM = {
    regions.BACKGROUND: (28, 30, 1.15, 0),
    regions.SKIN: (19, 10, 0.9, 0),
    regions.HAIR: (26, 5, 1.1, 0.2),
    regions.HAT: (12, 3, 1.1, 0.15),
    regions.CLOTHES: (16, 3, 1, 0.05),
    regions.BROWS: (16, 6, 1.1, 0.1),
    regions.EYES: (9, 3, 0.8, 0.8),
    regions.LIPS: (12, 18, 0.7, 0.3),
    regions.MOUTH: (4, 3, 0.4, 0),
    regions.GLASSES: (7, 6, 0.7, 0.7),
}
# The same, on the features of a face that is too small, or that the painting has none for.
CAREFUL = np.array([4, 3, 0.4, 0.8], np.float32)


def paint(
    photo: Picture,
    painting: Picture,
    *,
    keep_colours: bool = False,
    seed: int = 0,
    progress: Progress,
) -> np.ndarray:
    """Repaint a photo of up to a few megapixels in the manner of a painting; RGB."""
    shape = _working_shape(photo)
    small = photo.resized(shape)
    part, growth = frame_painting(painting, small, reach=1.2, most_growth=MOST_GROWTH)
    if small.faces:
        growth *= np.interp(face_size(small.faces[0]), (120, WORKING_FACE), BRUSHES)
    progress(0.05)
    sitting = Sitting.of(
        photo, shape, part, _whole_cells(scaled(part.pixels.shape, growth)), keep_colours
    )
    sitter, work, aim = sitting.sitter, sitting.work, sitting.aim
    progress(0.15)
    flat, marks, misfits = brushwork.lift(work)
    ground = sitting.recolour(flat)
    # Marks that are lifted off pale paint would be garish on dark.
    marks = times(marks, np.sqrt(((ground[..., 0] + 20) / (flat[..., 0] + 20)).clip(0.4, 1.2)))
    # The painted eyes lend their drawing, and never their colour; hair and cloth lend half of it.
    iris = (3 * work.mask(regions.EYES, softness=3)).clip(0, 1)[..., None]
    marks[..., 1:] *= (1 - iris) * (
        1 - 0.5 * (work.groups[..., [HAIR]] + work.groups[..., [CLOTHES]])
    )
    ground[..., 1:] += iris * (blur(ground, 12) - ground)[..., 1:]
    under = brushwork.simplify(aim, sitter)
    progress(0.25)

    source = source_guides(work, ground, marks, misfits)
    target, weights = target_guides(sitter, under, bool(work.faces))
    rng = np.random.default_rng(seed)
    corners = patches.match(target, source, weights, rng, part_of(progress, 0.3, 0.85))
    ground = from_levels(patches.vote(corners, atlas(to_levels(ground)), reach=3))
    laid = patches.vote(corners, atlas(to_levels(marks, (128, 128, 128)))) - 128

    stray, stray_hue, strength, own_lines = cv2.split(_freedom(sitter, work))
    # Pieces of a plain wall or shirt differ in shade, and would show as tiles.
    plain = sitter.groups[..., BACKGROUND] + 0.7 * sitter.groups[..., CLOTHES]
    ground = mix(ground, under + blur(ground - under, 6), plain)
    tones = _rein_in(ground, under, stray, stray_hue)
    # A painter who draws keeps edges hard, and one who does not lets strokes run over them.
    firm = firmness(work)
    tones = brushed(
        tones,
        laid,
        np.maximum(sitter.features, 0.4 * sitter.groups[..., SKIN]),
        34 - 20 * firm,
        rng,
    )
    tones = brushwork.sharpened(tones, 0.4 + 2.5 * firm)
    if paper := sitting.drawn * float(np.interp(sitting.paper, (120, 170), (0, 0.75))):
        tones[..., 0] += paper * (as_drawing(sitting) - tones[..., 0])
    tones += times(laid, strength * brushwork.as_bold(laid, sitter, marks, work))
    tones += times(aim - under, own_lines)
    if sitting.backdrop:
        tones = sitting.backdrop.unbroken(tones, aim)
    draw_features(tones, sitter, work)
    keep_features(tones, sitter)
    tones = outlined(tones, laid, sitting, firm * (1 - sitting.drawn))
    if keep_colours:
        tones[..., 1:] = under[..., 1:]
    else:
        if sitting.drawn:
            tones[..., 1:] += sitting.drawn * (sitting.ink(tones[..., 0]) - tones[..., 1:])
        keep_complexion(tones, sitter, sitting.drawn)
    progress(0.95)
    return to_pixels(tones)


def _working_shape(photo: Picture) -> tuple[int, ...]:
    whole = side(photo.pixels.shape)
    wanted = whole * WORKING_FACE / face_size(photo.faces[0]) if photo.faces else 640
    return _whole_cells(fitted(photo.pixels.shape, min(np.clip(wanted, *WORKING_SIDES), whole)))


def _whole_cells(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The nearest shape that can be halved for every level of the synthesis."""
    least = patches.PATCH * patches.MULTIPLE // patches.STRIDE
    return tuple(
        max(round(length / patches.MULTIPLE) * patches.MULTIPLE, least) for length in shape
    )


def _freedom(sitter: Portrait, work: Portrait) -> np.ndarray:
    """`FREEDOM` at each pixel, `(H, W, 4)`; less on faces that the painting cannot serve."""
    table = np.array([FREEDOM[region] for region in range(len(FREEDOM))], np.float32)
    freedom = table.take(sitter.labels, axis=0)
    for points in sitter.faces:
        doubt, window = 1 - trust(points, work), face_window(freedom.shape, points, 0.8)
        if doubt and window:
            skin = sitter.groups[window][..., SKIN]
            care = doubt * np.maximum(sitter.features[window], 0.4 * skin)
            freedom[window] += times(CAREFUL - freedom[window], care)
    return blur(freedom, 1.2)


def _rein_in(
    ground: np.ndarray, under: np.ndarray, stray: np.ndarray, stray_hue: np.ndarray
) -> np.ndarray:
    """The patchwork, kept within reach of the underpainting, and more closely over broad areas."""
    reach = cv2.merge([stray, stray_hue, stray_hue])
    gap = reach * np.tanh((ground - under) / reach)
    broad = blur(gap, 7)
    reach = 0.55 * reach
    return under + gap - broad + reach * np.tanh(broad / reach)
