"""What guides a texture transfer: an image's regions, features, and places on its faces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from limner import markup
from limner.detection import regions
from limner.detection.regions import fill, label_regions, mask_of, resize_labels
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.geometry.resizing import fitted, resize, scaled, side
from limner.geometry.spline import Spline
from limner.geometry.unfolding import Mapping
from limner.geometry.warp import look_up, pixel_grid, resample
from limner.images import View
from limner.images.colour import on_white
from limner.markup import OUTLINES
from limner.transfer.tones import blur, energy, times, to_tones, total, weighted_mean

Window = tuple[slice, slice]

# Regions that share a palette. Each feature of the face goes with the skin round it.
BACKGROUND, SKIN, HAIR, CLOTHES = range(4)
GROUP_OF = np.full(256, SKIN, np.uint8)
GROUP_OF[[regions.BACKGROUND, regions.HAIR]] = BACKGROUND, HAIR
GROUP_OF[[regions.HAT, regions.CLOTHES]] = CLOTHES
PARSING_SIDE = 1536
# The inner lips open and shut, so they say little about where the skin round them lies.
STEADY = slice(markup.INNER_LIPS.start)


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB or RGBA pixels, and the `(68, 2)` points of each face in them, largest first.

    `known_labels` are its regions, at any size, where they need not be found. `staged` says that
    all its background is a backdrop, with no object that belongs to the sitter or to the scan.
    """

    pixels: np.ndarray
    faces: Sequence[np.ndarray] = ()
    known_labels: np.ndarray | None = None
    staged: bool = False

    def resized(self, shape: tuple[int, ...]) -> "Picture":
        """The same at `(height, width)`."""
        size = self.pixels.shape[1::-1]
        faces = [
            View.between(size, (shape[1], shape[0])).points_to_full(each) for each in self.faces
        ]
        return replace(self, pixels=resize(self.pixels, shape, sharp=True), faces=faces)

    def within(self, most: float) -> "Picture":
        """The same, reduced if it is larger than a square of this side."""
        shape = fitted(self.pixels.shape, most)
        return self.resized(shape) if max(shape) < max(self.pixels.shape[:2]) else self

    def cut(self, window: Window) -> "Picture":
        """A part of the picture, with its share of the whole one's regions."""
        starts, stops = np.array([(part.start, part.stop) for part in window]).T
        scale = np.divide(self.labels.shape, self.pixels.shape[:2])
        (top, left), (bottom, right) = (
            (starts * scale).astype(int),
            np.ceil(stops * scale).astype(int),
        )
        faces = [points - starts[::-1] for points in self.faces]
        return Picture(self.pixels[window], faces, self.labels[top:bottom, left:right], self.staged)

    def warped(self, mapping: Mapping, faces: Sequence[np.ndarray]) -> "Picture":
        """The picture through a mapping, with its regions, which are best found before it."""
        places = resize(mapping(nodes_over(self.pixels.shape, 128)), self.labels.shape)
        places = (places + 0.5) * (len(self.labels) / len(self.pixels)) - 0.5
        labels = look_up(self.labels, places.astype(np.float32), cv2.INTER_NEAREST)
        return Picture(resample(self.pixels, mapping), faces, labels)

    def with_its_alpha(self, rgb: np.ndarray) -> np.ndarray:
        """Other RGB pixels, with this picture's alpha if it has any."""
        if self.pixels.shape[2] == 3:
            return rgb
        return cv2.merge([rgb, resize(cv2.extractChannel(self.pixels, 3), rgb.shape)])

    @cached_property
    def rgb(self) -> np.ndarray:
        """The pixels, laid on white if they have alpha."""
        return on_white(self.pixels) if self.pixels.shape[2] == 4 else self.pixels

    @cached_property
    def labels(self) -> np.ndarray:
        """Indices into `REGIONS`, perhaps at a smaller size than the pixels."""
        if self.known_labels is not None:
            return self.known_labels
        small = self.within(PARSING_SIDE)
        labels = label_regions(small.rgb, small.faces)
        if small.pixels.shape[2] == 4:
            labels[small.pixels[..., 3] < 128] = regions.BACKGROUND
        return labels


@dataclass(frozen=True, eq=False)
class Portrait:
    """A picture as it is painted, or painted from. Masks are float32, soft, and in 0..1.

    Attributes:
        tones: `(H, W, 3)`.
        faces: the points of each face.
        labels: `(H, W)` indices into `REGIONS`.
        groups: `(H, W, 4)` shares of background, skin, hair and clothes.
        features: as `feature_mask` gives it.
        places: at half the size, each pixel's `(x, y)` from the centre of the mean face, and its
            nearness to a face.
    """

    tones: np.ndarray
    faces: Sequence[np.ndarray]
    labels: np.ndarray
    groups: np.ndarray
    features: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, picture: Picture, shape: tuple[int, ...]) -> "Portrait":
        """The picture at `(height, width)`."""
        labels, picture = resize_labels(picture.labels, shape), picture.resized(shape)
        tones = to_tones(picture.rgb)
        groups = blur(np.eye(4, dtype=np.float32)[GROUP_OF].take(labels, axis=0), 1.2)
        places = _all_places(picture.resized(scaled(shape, 0.5)))
        if picture.faces:
            groups = _matted(groups, tones, 0.05 * face_size(picture.faces[0]))
            beards, bare = _by_colour(tones, labels, places)
            # The parser counts a beard as skin, though it is hair; and it may clothe an arm.
            for share, old, new in ((beards, SKIN, HAIR), (bare, CLOTHES, SKIN)):
                moved = resize(share, shape) * groups[..., old]
                groups[..., old] -= moved
                groups[..., new] += moved
        features = feature_mask(shape, picture.faces)
        return cls(tones, picture.faces, labels, groups, features, places)

    def mask(self, *wanted: int, softness: float = 1) -> np.ndarray:
        """The mask of these regions, blurred by `softness` px."""
        return blur(mask_of(self.labels, *wanted), softness)

    @cached_property
    def complexion(self) -> np.ndarray:
        """How much each pixel says of the skin's colour: a neck may be a ruff, a chin a beard."""
        weights = np.full(self.labels.shape, 0.05, np.float32)
        for points in self.faces:
            upper = markup.indices([2, 14], markup.BROWS, markup.NOSE)
            fill(weights, cv2.convexHull(points[upper].astype(np.float32))[:, 0], 1)
        return weights * mask_of(self.labels, regions.SKIN) * (1 - self.features**2)


def face_size(points: np.ndarray) -> float:
    """The longer side of a face's upright box."""
    return Crop.around(points, margin=1).side


def face_window(shape: tuple[int, ...], points: np.ndarray, reach: float) -> Window | None:
    """The part of an image within `reach` face sizes of a face's centre, if there is any."""
    crop = Crop.around(points, margin=reach)
    rows, columns = (
        slice(max(int(centre - crop.side), 0), min(int(centre + crop.side) + 1, length))
        for centre, length in ((crop.y, shape[0]), (crop.x, shape[1]))
    )
    return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None


def frame_painting(
    painting: Picture, photo: Picture, *, reach: float = 1.5, most_growth: float = np.inf
) -> tuple[Picture, float]:
    """The part of a painting that serves a photo, and its growth.

    Grown by that factor, its face is as large as the photo's, and so its strokes suit that face;
    the part then spans at most `reach` times the photo's side. Its outermost rim is left out: that
    is often a frame, or the scanner's bed.
    """
    size, wanted = np.array(painting.pixels.shape[1::-1]), side(photo.pixels.shape)
    growth, centre = wanted / side(painting.pixels.shape), size / 2
    if photo.faces and painting.faces:
        matching = face_size(photo.faces[0]) / face_size(painting.faces[0])
        growth = min(max(matching, 0.5 * growth), 8 * growth)
        centre = painting.faces[0].mean(axis=0)
    growth = min(growth, most_growth)
    rim = size // 64
    span = np.clip(round(reach * wanted / growth), 1, size - 2 * rim)
    left, top = np.clip(centre - span / 2, rim, size - rim - span).astype(int)
    return painting.cut(np.s_[top : top + span[1], left : left + span[0]]), growth


def feature_mask(shape: tuple[int, ...], faces: Sequence[np.ndarray]) -> np.ndarray:
    """How much each pixel matters to a likeness: 1 on eyes and mouth, 0 away from any feature."""
    mask = np.zeros(shape[:2], np.float32)
    for points in faces:
        if window := face_window(shape, points, 0.85):
            features = _features(*inside(window, points), face_size(points))
            np.maximum(mask[window], features, out=mask[window])
    return mask


def inside(window: Window, points: np.ndarray) -> tuple[tuple[int, int], np.ndarray]:
    """A window's shape, and the points as seen from its corner."""
    rows, columns = window
    shape = (rows.stop - rows.start, columns.stop - columns.start)
    return shape, points - (columns.start, rows.start)


def _matted(groups: np.ndarray, tones: np.ndarray, reach: float) -> np.ndarray:
    """The groups, with the figure's outline moved to where the colours change, within `reach` px.

    Otherwise a rim of the old background would stay round the hair, as a halo.
    """
    small = scaled(tones.shape, min(2.5 / max(reach, 1), 1))
    shares, colours = resize(groups, small), resize(tones, small)
    near = blur(shares, 2.5)
    sides = []
    for share in (near[..., BACKGROUND], 1 - near[..., BACKGROUND]):
        sure = share.clip(0, 1) ** 12 + np.float32(1e-9)
        moments = blur(times(cv2.merge([colours, energy(colours)]), sure), 4)
        moments = times(moments, 1 / blur(sure, 4))
        mean = np.ascontiguousarray(moments[..., :3])
        sides.append((mean, np.maximum(moments[..., 3] - energy(mean), 0)))
    (back, back_noise), (figure, figure_noise) = sides
    contrast = energy(back - figure) + 1
    trust = (contrast / (contrast + 1.5 * (back_noise + figure_noise) + 200)) ** 2
    trust *= np.minimum(14 * near[..., BACKGROUND] * (1 - near[..., BACKGROUND]), 1.25)
    # How far each pixel lies along the line from the figure's colour to the background's.
    axis = times(back - figure, 1 / contrast)
    along = total(resize(axis, tones.shape) * tones) - resize(total(axis * figure), tones.shape)
    behind = groups[..., BACKGROUND]
    behind = behind + resize(trust, tones.shape).clip(0, 1) * (
        (1.9 * blur(along, 1) - 0.2).clip(0, 1) - behind
    )
    parts = cv2.split(groups + np.float32(0.01) * resize(near, tones.shape) + np.float32(1e-9))[1:]
    scale = (1 - behind) / sum(parts)
    return cv2.merge([behind, *(part * scale for part in parts)])


def nodes_over(shape: tuple[int, ...], count: int) -> np.ndarray:
    """The `(count, count, 2)` places whose values `resize` spreads over an image of this shape."""
    return pixel_grid(*((np.arange(count) + 0.5) * length / count - 0.5 for length in shape[1::-1]))


def beard_zone(places: np.ndarray) -> np.ndarray:
    """Where a beard could be, given a `Portrait`'s places."""
    _, down, near = cv2.split(places)
    return (np.minimum(down - 0.03, 0.75 - down) * 20).clip(0, 1) * (near > 0.2)


def _by_colour(
    tones: np.ndarray, labels: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At the size of `places`: the lower face where it is unlike the cheeks, even in shadow; and
    whatever is just like them."""
    across, down, near = cv2.split(places)
    skin = resize(mask_of(labels, regions.SKIN), places.shape)
    tones = blur(resize(tones, places.shape), 1.5)
    cheeks = skin * (np.abs(across) < 0.25) * (np.abs(down + 0.05) < 0.08) * (near > 0.5)
    usual = weighted_mean(tones, cheeks).tolist()
    light, blue, red = cv2.split(tones)
    ratio, vivid = (light + 20) / (usual[0] + 20), math.hypot(*usual[1:])
    stray = np.hypot(
        *(hue - own * np.sqrt(ratio.clip(0, 1)) for hue, own in ((blue, usual[1]), (red, usual[2])))
    )
    # What is more vivid than the cheeks is light thrown up by the clothes.
    duller = (1.1 - np.hypot(blue, red) / (vivid + 0.01)).clip(0, 0.25) * 4
    unlike = np.maximum((0.45 + 0.1 * duller - ratio) * 7, duller * (stray - 10) / 5).clip(0, 1)
    like = (1.8 - stray / (0.22 * vivid + 0.01)).clip(0, 1) * (2.5 - 5 * np.abs(ratio - 1)).clip(
        0, 1
    )
    like *= vivid > 10  # In a grey picture, colour says nothing.
    return unlike * beard_zone(places) * blur(skin, 1.5) ** 2, like


def _all_places(picture: Picture) -> np.ndarray:
    places = np.zeros((*picture.pixels.shape[:2], 3), np.float32)
    for points in picture.faces:
        if window := face_window(places.shape, points, 1.2):
            own = _places(*inside(window, points))
            np.copyto(places[window], own, where=own[..., 2:] > places[window][..., 2:])
    return places


def _places(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    nodes = nodes_over(shape, 40)
    places = Spline.fit(points[STEADY], mean_face()[STEADY] - 0.5, smoothing=3e-3)(nodes)
    radii = np.linalg.norm(Crop.around(points, margin=1).to_units(nodes) - 0.5, axis=-1)
    return resize(np.dstack([places, (1 - radii / 1.2).clip(0, 1)]).astype(np.float32), shape)


def _features(shape: tuple[int, ...], points: np.ndarray, size: float) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    jaw, left_brow, right_brow, bridge, nostrils, left_eye, right_eye, lips, _ = OUTLINES
    for lines, width, level, filled in (
        ((jaw, bridge), 0.05, 110, False),
        ((left_brow, right_brow), 0.08, 140, False),
        (((markup.NOSE_TIP, *nostrils, markup.NOSE_TIP),), 0.08, 190, True),
        ((lips,), 0.05, 235, True),
        ((left_eye, right_eye), 0.08, 255, True),
    ):
        paths = [np.rint(points[list(line)]).astype(np.int32) for line in lines]
        cv2.polylines(mask, paths, False, level, min(max(round(width * size), 1), 1000))
        if filled:
            cv2.fillPoly(mask, paths, level)
    return blur(mask * np.float32(1 / 255), 0.015 * size)
