"""Rebuild the built-in painters' paint in src/limner/models/painters.

For each painter, a few works are warped to their mean face and averaged, region by region, on a
plain bust. That blur is then painted with patches of the works. The result is a portrait of nobody,
in the painter's hand. It keeps its own points and regions, so new networks need no rebuild.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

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
from limner.transfer.features import draw_features
from limner.transfer.guides import source_guides, target_guides
from limner.transfer.painters import save_painter
from limner.transfer.palette import Sitting
from limner.transfer.portrait import BACKGROUND, GROUP_OF, SKIN, Picture, Portrait
from limner.transfer.stages import silent
from limner.transfer.tones import blur, filled, from_levels, mix, plane, times, to_pixels


class Lenders(NamedTuple):
    """A painter's folder, and the numbers of the works that lend each group of regions.

    The first of each gives its colours; the first for the skin also gives the features.
    """

    folder: str
    background: list[int]
    skin: list[int]
    hair: list[int]
    clothes: list[int]


PAINTERS = {
    "degas": Lenders("Edgar_Degas", [293, 341], [345, 405, 293], [620, 345], [293]),
    "durer": Lenders("Albrecht_Durer", [137, 148], [148, 137, 15], [137, 15], [148, 67]),
    "gauguin": Lenders("Paul_Gauguin", [145, 267], [49, 145, 267], [145, 49], [145, 103]),
    "goya": Lenders("Francisco_Goya", [73], [77, 73], [73], [137]),
    "leonardo": Lenders("Leonardo_da_Vinci", [25], [53, 25], [53], [25]),
    "modigliani": Lenders("Amedeo_Modigliani", [167, 176, 48], [176, 87, 55], [176], [167, 24]),
    "raphael": Lenders("Raphael", [31], [31, 49], [31], [49]),
    "rembrandt": Lenders("Rembrandt", [5, 76], [74, 230], [230, 76], [74]),
    "renoir": Lenders("Pierre-Auguste_Renoir", [42, 196], [196, 178, 115], [178, 115], [178, 115]),
    "van-gogh": Lenders("Vincent_van_Gogh", [578, 389], [670, 1, 125], [1], [1, 125]),
}
SHAPE, FACE = (640, 576), Crop(288, 272, 192)
LEAD = 30  # the first work's weight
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
    kept = [group for group, numbers in enumerate(lenders[1:]) if number in numbers]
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
            weight = LEAD if number == lenders[1 + group][0] and group != SKIN else 1
            weight = look_up(blur(share * lent, 4) ** 6 * weight, places)
            sums[group] += times(tones, weight)
            counts[group] += weight
    labels, tones = bust(mean), []
    for group, (total, count) in enumerate(zip(sums, counts, strict=True)):
        if count.sum() < 2000:  # as for the clothes of a head that is drawn alone
            total, count = sums[BACKGROUND], counts[BACKGROUND]
        tones.append(filled(times(total, 1 / (count + 1e-9)), count * (count > 0.5)))
        # Collars and buttons would be ghosts: only the face is kept sharp.
        if group != SKIN:  # A stray corner of another region would be a blot.
            usual = np.percentile(tones[-1][count > 0.5], (4, 96), axis=0).astype(np.float32)
            tones[-1] = tones[-1].clip(*usual)
        broad = resize(cv2.medianBlur(resize(tones[-1], fitted(SHAPE, 20)), 5), SHAPE, sharp=True)
        tones[-1] = mix(broad, tones[-1], (group == SKIN) * _face_mask(mean))
    return Picture(to_pixels(np.choose(GROUP_OF[labels, None], tones)), [mean], labels)


def repaint(mean, works, features):
    """The average, in patches of all the works, each first brought to its colours."""
    sittings = [Sitting.of(mean, SHAPE, work, SHAPE, keep_colours=True) for work in works]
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
    draw_features(tones, sitter, Portrait.of(features, SHAPE))
    return replace(mean, pixels=to_pixels(tones))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PAINTERS))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    for name in options.names:
        lenders = PAINTERS[name]
        works = {
            number: lending(read_work(options.data, lenders.folder, number), number, lenders)
            for number in sorted(set().union(*lenders[1:]))
        }
        mean = average(works, lenders)
        save_painter(name, repaint(mean, works.values(), works[lenders.skin[0]]))


if __name__ == "__main__":
    main()
