"""Rebuild the built-in painters' paint in src/limner/models/painters.

For each painter, a few works are warped to their mean face and averaged, region by region, on a
plain bust. That blur is then quilted with pieces of the works, and outlined. The result is a
portrait of nobody, in the painter's hand. It keeps its own points and regions, so new networks need
no rebuild.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.signal import correlate

import limner
from limner import markup
from limner.collection.faces import find_faces
from limner.detection import regions
from limner.geometry.crop import Crop
from limner.geometry.procrustes import fit_similarity
from limner.geometry.resizing import fitted, resize
from limner.geometry.spline import Spline
from limner.geometry.warp import look_up
from limner.transfer import brushwork, patches
from limner.transfer.backdrop import plain_parts
from limner.transfer.features import draw_features
from limner.transfer.guides import source_guides, target_guides
from limner.transfer.lines import contours
from limner.transfer.painters import save_painter
from limner.transfer.palette import Sitting
from limner.transfer.portrait import BACKGROUND, GROUP_OF, SKIN, Picture, Portrait
from limner.transfer.stages import silent
from limner.transfer.tones import (
    blur,
    blur_within,
    darkened,
    filled,
    from_levels,
    mix,
    plane,
    times,
    to_bytes,
    to_pixels,
)


class Lenders(NamedTuple):
    """A painter's folder, and the numbers of the works that lend each group of regions.

    The first of each gives its colours; the first for the skin also gives the features.
    `line` is how dark the painter's outline is, and `ink` the one colour of a drawing. A
    `patterned` background keeps its motifs.
    """

    folder: str
    background: list[int]
    skin: list[int]
    hair: list[int]
    clothes: list[int]
    line: float = 0
    ink: tuple[int, int, int] | None = None
    patterned: bool = False


PAINTERS = {
    "botticelli": Lenders("Sandro_Botticelli", [134], [134, 23, 6], [23, 6], [134, 16], 0.5),
    "degas": Lenders("Edgar_Degas", [405, 345], [345, 405, 620], [620, 345], [345, 405]),
    "durer": Lenders("Albrecht_Durer", [243, 137], [148, 141, 144], [15, 243], [137, 148], 0.5),
    "gauguin": Lenders(
        "Paul_Gauguin", [145, 267], [49, 69, 145], [145, 49], [145, 103], 0.6, patterned=True
    ),
    "leonardo": Lenders(
        "Leonardo_da_Vinci", [72, 53], [109, 72, 65], [24, 53], [25], 0.3, (112, 48, 20)
    ),
    "modigliani": Lenders(
        "Amedeo_Modigliani", [167, 176, 48], [176, 87, 55], [176], [167, 24], 0.6
    ),
    "raphael": Lenders("Raphael", [13, 50, 45], [13, 31, 50], [31, 13], [49, 45], 0.35),
    "rembrandt": Lenders("Rembrandt", [74, 5], [9, 74, 190], [230, 74], [74, 230]),
    "renoir": Lenders("Pierre-Auguste_Renoir", [115, 178], [42, 178, 115], [115, 178], [178, 115]),
    "van-gogh": Lenders("Vincent_van_Gogh", [578, 389], [670, 1, 125], [1], [1, 125], 0.5),
}
SHAPE, FACE = (640, 576), Crop(288, 272, 192)
RANGES = (12, 94), (40, 85), (4, 96), (4, 96)  # percentiles of the broad tones
LEADS = (30, 3, 30, 30)  # the first work's weight, in each group
# For each group: the px beyond which tones are the average's, and what counts as an object.
BROAD, OBJECT_POWERS = (22, 6, 16, 16), (4.5, 8, 10, 8)
# Beyond a work's edge. Glasses are a region that is lent to nobody.
OUTSIDE = regions.GLASSES


def read_work(data, folder, number):
    """A work with its face at `FACE`, turned to the left."""
    path = next(
        path
        for kind in ("portraits", "collections")
        for path in (data / kind / folder).glob(f"*_{number}.*")
    )
    pixels = limner.read_image(path)
    face = find_faces(path).faces[0]
    points = face.points
    if face.turn > 0:
        pixels, points = (
            cv2.flip(pixels, 1),
            (points * (-1, 1) + (pixels.shape[1] - 1, 0))[markup.MIRROR],
        )
    labels = Picture(pixels, [points]).labels
    moved = FACE.to_image(Crop.around(points, margin=1).to_units(points))
    matrix, rim = fit_similarity(points, moved), len(pixels) // 40

    def place(image, kernel, border):
        shifted = np.c_[matrix[:, :2], matrix @ (rim, rim, 1)]
        inner = image[rim:-rim, rim:-rim]
        return cv2.warpAffine(inner, shifted, SHAPE[::-1], None, kernel, border, OUTSIDE)

    labels = cv2.medianBlur(place(labels, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT), 5)
    return Picture(place(pixels, cv2.INTER_LANCZOS4, cv2.BORDER_REPLICATE), [moved], labels)


def bust(points):
    """The regions of a plain, beardless bust with this face."""
    labels, units = np.zeros(SHAPE, np.uint8), FACE.to_units(points) - 0.5
    left, right = units[[markup.LEFT_TEMPLE, markup.RIGHT_TEMPLE], 0]
    middle, half = (left + right) / 2, (right - left) / 2
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 60))[:, None].view(float)
    for region, outline in (
        (regions.CLOTHES, circle * (1.35, 1.3) + (middle, 2)),
        (regions.HAIR, circle * (half + 0.27, 0.8) + (middle + 0.03, -0.3)),
        (regions.SKIN, circle * (0.7 * half, 0.6) + (middle + 0.04, 0.45)),
        (regions.SKIN, circle * (half, 0.5) + (middle, -0.27)),
        (regions.SKIN, cv2.convexHull(units.astype(np.float32))[:, 0]),
        *((regions.BROWS, units[brow]) for brow in (markup.LEFT_BROW, markup.RIGHT_BROW)),
        *((regions.EYES, units[eye]) for eye in (markup.LEFT_EYE, markup.RIGHT_EYE)),
        (regions.LIPS, units[markup.OUTER_LIPS]),
    ):
        regions.fill(labels, FACE.to_image(outline + 0.5), region)
    return labels


def _face_mask(points):
    mask = np.zeros(SHAPE, np.float32)
    regions.fill(mask, cv2.convexHull(points.astype(np.float32))[:, 0], 1)
    return blur(mask, 8)


def lending(work, number, lenders):
    """The work without the regions that it does not lend."""
    kept = [group for group, numbers in enumerate(lenders[1:5]) if number in numbers]
    lent = np.isin(GROUP_OF[work.labels], kept) & (work.labels != OUTSIDE)
    return replace(work, known_labels=np.where(lent, work.labels, OUTSIDE).astype(np.uint8))


def average(works, lenders):
    """The bust on the works' mean face, each region in its mean colours there."""
    mean = np.mean([work.faces[0] for work in map(works.get, lenders.skin)], axis=0)
    frame = FACE.to_image(np.array([(x, y) for x in (-1, 2) for y in (-1, 0.5, 2)]))
    sums, counts = np.zeros((4, *SHAPE, 3), np.float32), np.zeros((4, *SHAPE), np.float32)
    for number, work in works.items():
        knots = (np.vstack([points, frame]) for points in (mean, work.faces[0]))
        places = Spline.fit(*knots, smoothing=1e-3)(plane(SHAPE)).astype(np.float32)
        portrait = Portrait.of(work, SHAPE)
        lent = 1 - portrait.mask(OUTSIDE, regions.HAT)
        tones = look_up(portrait.tones, places)
        for group, share in enumerate(cv2.split(portrait.groups)):
            weight = LEADS[group] if number == lenders[1 + group][0] else 1
            weight = look_up(blur(share * lent, 4) ** 6 * weight, places)
            if group == SKIN:  # A neck may be a collar.
                weight *= _face_mask(mean) + 1e-3
            sums[group] += times(tones, weight)
            counts[group] += weight
    labels, tones = bust(mean), []
    for group, (total, count) in enumerate(zip(sums, counts, strict=True)):
        if count.sum() < 2000:  # as for the clothes of a head that is drawn alone
            total, count = sums[BACKGROUND], counts[BACKGROUND]
        tones.append(filled(times(total, 1 / (count + 1e-9)), count * (count > 0.5)))
        # Collars and buttons would be ghosts: only the face is kept sharp.
        # A stray corner of another region would be a blot.
        usual = np.percentile(tones[-1][count > 0.5], RANGES[group], axis=0).astype(np.float32)
        broad = resize(tones[-1].clip(*usual), fitted(SHAPE, 20))
        broad = resize(cv2.medianBlur(broad, 5), SHAPE, sharp=True)
        tones[-1] = mix(broad, tones[-1], (group == SKIN) * _face_mask(mean))
    return Picture(to_pixels(np.choose(GROUP_OF[labels, None], tones)), [mean], labels)


def quilt(works, group, wanted, most_power):
    """The works' paint of one group, less its broad tones, in large pieces that cover `wanted`."""
    pieces = []
    for rank, work in enumerate(works):
        portrait = Portrait.of(work, SHAPE)
        inside = portrait.groups[..., group] * (1 - portrait.mask(OUTSIDE, regions.HAT, softness=2))
        if group == SKIN:
            inside *= (portrait.features < 0.5) * resize(
                np.float32(portrait.places[..., 1] < 0.1), SHAPE
            )
        paint = portrait.tones - blur_within(portrait.tones, inside, BROAD[group])
        inside = plain_parts(paint, inside, most_power)
        pieces += [(paint[:, ::way], inside[:, ::way], 0.6**rank) for way in (1, -1)]
    laid, covered = np.zeros((*SHAPE, 3), np.float32), np.zeros(SHAPE, np.float32)
    uses = np.zeros(len(pieces))
    for _ in range(60):
        bare = (wanted * (1 - covered))[::8, ::8]
        fits = [
            correlate(bare, inside[::8, ::8]) * worth * 0.7**used
            for (_, inside, worth), used in zip(pieces, uses, strict=True)
        ]
        best, *place = np.unravel_index(np.argmax(fits), np.shape(fits))
        uses[best] += 1
        places = plane(SHAPE) - np.float32(8 * (np.add(place, 1) - bare.shape))[::-1]
        paint, inside = (
            look_up(each.copy(), places, border=cv2.BORDER_CONSTANT) for each in pieces[best][:2]
        )
        laid += times(paint, inside * (1 - covered))
        covered += inside * (1 - covered)
    return laid


def repaint(mean, works, lenders):
    """The average in the works' paint: large pieces within a region, patches on skin and edges."""
    sittings = [Sitting.of(mean, SHAPE, work, SHAPE, keep_colours=True) for work in works.values()]
    sources = []
    for sitting in sittings:
        ground, marks, misfits = brushwork.lift(sitting.work)
        sources.append(source_guides(sitting.work, sitting.recolour(ground), marks, misfits))
    source = patches.Guided(
        np.vstack([each.image for each in sources]), np.vstack([each.guides for each in sources])
    )
    sitter = sittings[0].sitter
    target, weights = target_guides(
        sitter, brushwork.simplify(sitter.tones, sitter), by_region=True
    )
    corners = patches.match(target, source, weights, np.random.default_rng(0), silent)
    tones = from_levels(patches.vote(corners, source.image)[..., :3].copy())
    for group in range(4):
        inside = np.float32(GROUP_OF[mean.labels] == group)
        inside = blur(cv2.erode(inside, np.ones((9, 9))), 2)
        most_power = np.inf if lenders.patterned and group == BACKGROUND else OBJECT_POWERS[group]
        paint = quilt([works[number] for number in lenders[1 + group]], group, inside, most_power)
        tones = mix(tones, sitter.tones + times(paint, (1 - sitter.features) ** 2), inside)
    draw_features(tones, sitter, Portrait.of(works[lenders.skin[0]], SHAPE))
    return replace(mean, pixels=finish(tones, lenders.line * contours(sitter), lenders.ink))


def finish(tones, lines, ink):
    """The pixels, outlined; a drawing's are shades of its ink on its paper."""
    pixels = to_pixels(darkened(tones, lines))
    if ink is None:
        return pixels
    light, paper = tones[..., 0], np.percentile(pixels, 90, axis=(0, 1))
    depth = np.maximum(np.interp(light, np.percentile(light, (0.05, 88)), (1, 0)), lines)
    return to_bytes(paper + depth[..., None] * (ink - paper))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PAINTERS))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    for name in options.names:
        lenders = PAINTERS[name]
        works = {
            number: lending(read_work(options.data, lenders.folder, number), number, lenders)
            for number in sorted(set().union(*lenders[1:5]))
        }
        mean = average(works, lenders)
        save_painter(name, repaint(mean, works, lenders))


if __name__ == "__main__":
    main()
