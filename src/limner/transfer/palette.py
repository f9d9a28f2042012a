"""A photo in a painting's palette and local contrast, region by region (after Shih et al. 2014)."""

from dataclasses import dataclass

import cv2
import numpy as np

from limner.geometry.mean_face import mean_face
from limner.geometry.resizing import side
from limner.geometry.spline import Spline
from limner.geometry.warp import look_up
from limner.transfer.portrait import STEADY_POINTS, FaceMaps, Portrait
from limner.transfer.regions import SKIN
from limner.transfer.tones import blur, plane, times, to_bytes, weighted_mean

LEVELS = np.arange(256.0)
MOST_TINT = 13.0  # levels: more is a beard, a veil, or a misplaced landmark
CHART = 96  # px: the side of a picture of the mean face


@dataclass(frozen=True)
class Licence:
    """How far a region may depart from the photo: complexion and hair are part of a likeness.

    Attributes:
        key: how far its brightness follows the key of the whole painting, light or dark.
        pull, reach: the share of the way that it then goes to that of the painting's region, and
            the most, in levels.
        contrast: the least share of its contrast that stays.
        own_hue, own_cast: the shares that stay of its changes of hue, and of its mean hue.
    """

    key: float
    pull: float
    reach: float
    contrast: float
    own_hue: float
    own_cast: float


# Skin, hair, clothes, background; then the same where only one of the two images has a face.
MATCHED = (
    Licence(0, 0.6, 32, 0.85, 0.5, 0.15),
    Licence(0.35, 0.3, 14, 0.85, 0.35, 0.3),
    Licence(0.5, 0.4, 20, 0.75, 0.3, 0.15),
    Licence(1, 0.8, 100, 0.5, 0.15, 0),
)
UNMATCHED = (
    Licence(0, 0.3, 25, 0.9, 0.7, 0.45),
    Licence(0.4, 0.1, 15, 0.85, 0.7, 0.3),
    Licence(0.7, 0.1, 20, 0.8, 0.8, 0.15),
    Licence(1, 0.3, 40, 0.7, 1.2, 0.1),
)


@dataclass(frozen=True, eq=False)
class Palette:
    """A region's mean brightness, its `(256, 2)` mean hues by brightness, and their spreads."""

    mean: float
    spread: float
    hues: np.ndarray
    hue_spread: float

    @classmethod
    def of(cls, tones: np.ndarray, weights: np.ndarray) -> "Palette":
        """From `(N, 3)` tones and their positive weights."""
        levels = tones[:, 0].clip(0, 255).astype(int)
        weights = weights / weights.sum()
        mean = float(weights @ levels)
        spread = float(np.sqrt(weights @ (levels - mean) ** 2)) + 2
        sums = np.stack([np.bincount(levels, weights * v, 256) for v in (1, *tones.T[1:])], axis=1)
        # The kernel's long tails give hues to levels that the region lacks.
        kernel = 1 / (1 + ((LEVELS[:, None] - LEVELS) / (0.7 * spread + 5)) ** 2)
        near = (kernel * kernel * kernel) @ sums
        hues = near[:, 1:] / near[:, :1]
        hue_spread = np.sqrt((weights @ (tones[:, 1:] - hues[levels]) ** 2).sum())
        return cls(mean, spread, hues.astype(np.float32), float(hue_spread))


def recolour(photo: Portrait, painting: Portrait) -> np.ndarray:
    """The photo's tones in the painting's palette: skin from skin, background from background."""
    matched = bool(photo.faces and painting.faces)
    *own, own_whole = _palettes(*_samples(photo))
    samples, shares = _samples(painting)
    if not matched:
        shares = np.array([*(_likeness(samples, palette) for palette in own[:-1]), shares.sum(0)])
    *theirs, their_whole = _palettes(samples, shares)
    gain = np.clip(their_whole.spread / own_whole.spread, 0.5, 1.2)
    middle = 0.7 * their_whole.mean + 0.3 * own_whole.mean
    # A drawing in one ink leaves the photo no hue of its own.
    colourful = min(their_whole.hue_spread / 7, 1) ** 2
    # A flat swatch has no light and shade to lend: a black one would only put the light out.
    modelled = min(their_whole.spread / 10, 1) ** 2
    levels = to_bytes(photo.tones[..., 0])
    mapped = np.zeros((*levels.shape, 4), np.float32)
    for region, share in enumerate(cv2.split(photo.regions)):
        mine = own[region]
        other = theirs[region]
        licence = (MATCHED if matched else UNMATCHED)[region]
        keyed = middle + gain * (mine.mean - own_whole.mean)
        start = mine.mean + licence.key * (keyed - mine.mean)
        pull = licence.reach * np.tanh(licence.pull * (other.mean - start) / licence.reach)
        mean = mine.mean + modelled * (start + pull - mine.mean)
        table = _table(mine, other, mean, licence, colourful, by_rank=region == SKIN)
        mapped += times(table.take(levels, axis=0), share)
    light, blue, red, keep = cv2.split(mapped)
    tones = cv2.merge([light, blue + keep * photo.tones[..., 1], red + keep * photo.tones[..., 2]])
    if matched:
        model = _Model.of(painting, theirs[SKIN])
        for face in photo.faces:
            model.apply(tones[face.window], face, photo.features[face.window])
    return tones


def _samples(portrait: Portrait) -> tuple[np.ndarray, np.ndarray]:
    """The `(N, 3)` tones of some pixels, and `(4, N)` how surely each is of each region."""
    step = max(int(side(portrait.tones.shape) / 100), 1)
    tones = portrait.tones[::step, ::step].reshape(-1, 3).astype(float)
    shares = portrait.regions[::step, ::step].reshape(-1, 4).T.astype(float)
    # What passes for skin round a face may be a ruff or a veil, so it counts for less.
    sure = np.full(portrait.features.shape, 0.5, np.float32)
    for face in portrait.faces:
        np.maximum(sure[face.window], face.face, out=sure[face.window])
    shares[SKIN] *= sure[::step, ::step].ravel()
    return tones, shares * shares * shares


def _palettes(tones: np.ndarray, shares: np.ndarray) -> list[Palette]:
    """Those of the four regions, then the whole image's, which stands in for a missing region."""
    weights = (*shares, np.ones(len(tones)))
    return [Palette.of(tones, each + 0.01 * each.mean() + 1e-5) for each in weights]


def _likeness(tones: np.ndarray, palette: Palette) -> np.ndarray:
    """Weights for the colours of a painting with no face that could stand for a photo's region."""
    wanted = (palette.mean, *palette.hues[round(palette.mean)])
    distances = (tones - wanted) ** 2 @ (0.1, 1, 1)
    distances -= distances.min()
    return np.exp(-distances / (np.quantile(distances, 0.04) + 10))


def _table(
    mine: Palette,
    other: Palette,
    mean: float,
    licence: Licence,
    colourful: float,
    *,
    by_rank: bool,
) -> np.ndarray:
    """For each of 256 levels: the new brightness, two hues, and the share of the old hue to add."""
    gain = np.clip(other.spread / mine.spread, licence.contrast, 1.2)
    light = mean + gain * (LEVELS - mine.mean)
    # Shadows and highlights are squeezed, not clipped.
    light = 6 + 12 * (np.logaddexp(0, (light - 6) / 12) - np.logaddexp(0, (light - 250) / 12))
    # Skin that is darker than the painted skin should not take the hue of its deepest shadows.
    rank = (light + 0.5 * by_rank * (other.mean - mean)).clip(0, 255).astype(int)
    dimming = np.sqrt(np.minimum((light + 20) / (rank + 20), 1))
    keep = min(licence.own_hue, other.hue_spread / (mine.hue_spread + 1))
    cast = colourful * licence.own_cast
    hues = (1 - cast) * other.hues[rank] * dimming[:, None] + (cast - keep) * mine.hues
    return np.column_stack([light, hues, np.full(256, keep)]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Model:
    """What a painted face lends to a photographed one.

    Attributes:
        tints: on the mean face, its departures from its own palette, such as blush or a green
            shadow; and their mirror image.
        contrast: how boldly its features are drawn.
        lips: the tones of its lips.
    """

    tints: tuple[np.ndarray, np.ndarray]
    contrast: float
    lips: np.ndarray

    @classmethod
    def of(cls, painting: Portrait, skin: Palette) -> "_Model":
        face = painting.faces[0]
        tones, features = painting.tones[face.window], painting.features[face.window]
        usual = np.column_stack([np.full(256, skin.mean, np.float32), skin.hues])
        tint = tones - usual.take(to_bytes(tones[..., 0]), axis=0)
        bare = painting.regions[face.window][..., SKIN] * (1 - features) ** 2 * face.face**4
        sigma = 0.025 * face.size
        tint = times(blur(times(tint, bare), sigma), 1 / (blur(bare, sigma) + 0.05))
        spline = Spline.fit(mean_face()[STEADY_POINTS], face.points[STEADY_POINTS], smoothing=1e-2)
        chart = look_up(tint, spline((plane((CHART, CHART)) + 0.5) / CHART).astype(np.float32))
        chart = MOST_TINT * np.tanh(chart / MOST_TINT)
        lips = weighted_mean(tones, face.lips * (1 - face.whites))
        return cls((chart, cv2.flip(chart, 1)), _drawing(tones, face, features)[1], lips)

    def apply(self, tones: np.ndarray, face: FaceMaps, features: np.ndarray) -> None:
        """Change the window of one face, in place."""
        # Of the painted face and its mirror image, take the one that is lit from the same side.
        shading = (tones[..., 0] - weighted_mean(tones[..., 0], face.face)) * face.face
        options = [look_up(chart, face.places * CHART - 0.5) for chart in self.tints]
        tint = max(options, key=lambda option: float(np.vdot(option[..., 0], shading)))
        tones += times(tint, 0.4 * face.face, 0.8 * face.face, 0.8 * face.face)

        band, contrast = _drawing(tones, face, features)
        gain = min(max(self.contrast / contrast - 1, 0.1), 0.7)
        tones[..., 0] += gain * np.minimum(band, 0.3 * band) * features

        lips = face.lips * (1 - face.whites)
        shift = (self.lips - weighted_mean(tones, lips)) * (0.25, 0.75, 0.75)
        tones += cv2.merge([lips * float(channel) for channel in shift])
        pale = 0.5 * face.whites
        tones -= times(tones, 0 * pale, pale, pale)


def _drawing(tones: np.ndarray, face: FaceMaps, features: np.ndarray) -> tuple[np.ndarray, float]:
    """The band of brightness in which features are drawn, and its strength on them."""
    light = tones[..., 0].copy()
    band = blur(light, 0.006 * face.size) - blur(light, 0.05 * face.size)
    return band, float(np.sqrt(weighted_mean(band**2, features**2))) + 1
