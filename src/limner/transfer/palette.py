"""The colours in which a sitter is painted: the painting's, as far as a likeness allows."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.resizing import side
from limner.transfer.backdrop import Backdrop
from limner.transfer.lighting import light_faces, model_figures, shade_figures
from limner.transfer.portrait import CLOTHES, HAIR, SKIN, Picture, Portrait, face_size
from limner.transfer.tones import blur, times, to_bytes, total, weighted_mean

LEVELS = np.arange(256.0)
USUAL_SKIN = 130  # its level in photos


@dataclass(frozen=True)
class Licence:
    """How far a region may depart from the photo: complexion and hair are part of a likeness.

    Attributes:
        pull: the share of the way that its brightness goes to that of the painting's region.
        contrast: the least share of its contrast that stays.
        own_cast, own_hue: the shares that stay of its mean hue, and of its changes of hue.
    """

    pull: float
    contrast: float
    own_cast: float
    own_hue: float


# Background, skin, hair, clothes; then the same where only one of the two images has a face.
MATCHED = (
    Licence(0.85, 0.5, 0.05, 0.3),
    Licence(0.1, 0.75, 0.15, 0.2),
    Licence(0.08, 1, 0.8, 0.65),
    Licence(0.25, 0.9, 0.6, 0.65),
)
UNMATCHED = (
    Licence(0.35, 0.75, 0.15, 0.6),
    Licence(0.1, 0.9, 0.6, 0.6),
    Licence(0.1, 0.85, 0.7, 0.6),
    Licence(0.15, 0.8, 0.55, 0.7),
)
KEPT = Licence(0, 1, 1, 1)
DRAWN_PULL = 0.2
CLEAR_FEATURES = 17  # levels
# The share of the painted skin's two hues that hair and clothes take, as from the same light.
VARNISH = np.array([0.24, 0.11])


@dataclass(frozen=True, eq=False)
class Palette:
    """A region's mean brightness, its `(256, 2)` mean hues by brightness, and their spreads."""

    mean: float
    spread: float
    hues: np.ndarray
    hue_spread: float

    @classmethod
    def of(cls, tones: np.ndarray, weights: np.ndarray) -> "Palette":
        """From `(N, 3)` tones and their weights. If those are all 0, every tone counts."""
        levels = tones[:, 0].clip(0, 255).astype(int)
        weights = (weights + 1e-5) / (weights + 1e-5).sum()
        mean = float(weights @ levels)
        spread = float(np.sqrt(weights @ (levels - mean) ** 2)) + 2
        sums = np.stack([np.bincount(levels, weights * v, 256) for v in (1, *tones.T[1:])], axis=1)
        # The kernel's long tails give hues to levels that the region lacks.
        kernel = 1 / (1 + (np.arange(-255, 256) / (0.7 * spread + 5)) ** 2) ** 3
        near = np.stack([np.convolve(kernel, column, "valid") for column in sums.T], axis=1)
        hues = near[:, 1:] / near[:, :1]
        hue_spread = np.sqrt((weights @ (tones[:, 1:] - hues[levels]) ** 2).sum())
        return cls(mean, spread, hues, float(hue_spread))

    def hues_at(self, levels: np.ndarray) -> np.ndarray:
        """The `(N, 2)` hues of any levels."""
        return self.hues[levels.clip(0, 255).astype(int)]


@dataclass(frozen=True, eq=False)
class Sitting:
    """A photo and a painting, brought to the same colours: skin to skin, and hair to hair.

    Attributes:
        aim: the new tones of the `sitter`.
        tables: for the painter's `work`, as `_recolouring` gives them.
        drawn: from 0 to 1, how far the work is a drawing in one ink.
        backdrop: the work's, if the sitter is put before it.
    """

    sitter: Portrait
    work: Portrait
    aim: np.ndarray
    tables: np.ndarray
    drawn: float
    backdrop: Backdrop | None

    @classmethod
    def of(
        cls,
        photo: Picture,
        shape: tuple[int, ...],
        painting: Picture,
        painting_shape: tuple[int, ...],
        keep_colours: bool,
    ) -> "Sitting":
        """Each picture at its shape. With `keep_colours`, only the painting changes."""
        sitter, work = Portrait.of(photo, shape), Portrait.of(painting, painting_shape)
        (ours, theirs), colourful = _recolouring(sitter, work, keep_colours)
        aim, backdrop = sitter.tones, None
        if not keep_colours:
            aim = _within_gamut(_recolour(aim, sitter, ours), work)
            _restore_features(aim, sitter, colourful)
            if sitter.faces and work.faces:
                backdrop = Backdrop.of(sitter, work, painting.staged)
                aim = backdrop.washed(aim)
                light_faces(aim, sitter, work)
                shade_figures(aim, sitter, work)
                model_figures(aim, sitter, work)
        return cls(sitter, work, aim, theirs, 1 - colourful, backdrop)

    @cached_property
    def paper(self) -> float:
        """The level of the work's lighter parts."""
        return float(np.percentile(self.work.tones[::5, ::5, 0], 90))

    def ink(self, light: np.ndarray) -> np.ndarray:
        """The work's hues at these levels."""
        tones = _samples(self.work)[0]
        tones -= (mean := tones.mean(axis=0))
        slopes = tones[:, 0] @ tones[:, 1:] / (tones[:, 0] @ tones[:, 0] + 1)
        depth = (light - mean[0]).clip(tones[:, 0].min(), tones[:, 0].max())
        return (mean[1:] + depth[..., None] * slopes).astype(np.float32)

    def recolour(self, tones: np.ndarray) -> np.ndarray:
        """The work's tones, or a simpler version of them, in the new colours."""
        return _recolour(tones, self.work, self.tables)


def _recolouring(
    photo: Portrait, painting: Portrait, keep_colours: bool
) -> tuple[np.ndarray, float]:
    """For the photo and the painting, each group of regions, and each level: `(2, 4, 256, 4)`.

    The four values are the new brightness, two hues, and the share of the old hue to add. With
    them comes how colourful the painting is, from 0 to 1.
    """
    matched = bool(photo.faces and painting.faces)
    tones, shares = _samples(photo)
    own = [Palette.of(tones, share) for share in shares]
    tones, shares = _samples(painting)
    whole = Palette.of(tones, np.ones(len(tones)))
    # Hair and clothes keep their own colours, under the cast of the painting's greys.
    cast = Palette.of(tones, np.exp(-np.hypot(*tones.T[1:]) / 8))
    varnish = VARNISH * Palette.of(tones, shares[SKIN]).hues - cast.hues / 2
    if not matched:
        shares = [np.ones(len(tones)), *(_likeness(tones, palette) for palette in own[1:])]
    # A drawing in one ink leaves the photo no hue of its own.
    # Hues lie closer together in the dark, so a dim painting is not yet a drawing.
    variety = whole.hue_spread * max(70 / (whole.mean + 10), 1)
    colourful = 1 if keep_colours else min(variety / 5, 1) ** 2
    cast = replace(cast, hues=cast.hues + colourful * varnish)
    # A flat swatch has no light and shade to lend: a black one would only put the light out.
    modelled = min(whole.spread / 10, 1) ** 2
    # Black and white are those that the painter has, within reason.
    darkest, lightest = np.percentile(tones[:, 0], (0.5, 99.9))
    limits = (0, 255) if keep_colours else (min(darkest, 14), max(lightest, 215))
    tables = []
    for group, licence in enumerate(MATCHED if matched else UNMATCHED):
        theirs = Palette.of(tones, shares[group])
        lender = cast if group in (HAIR, CLOTHES) and not keep_colours else None
        licence = KEPT if keep_colours else licence
        mean = own[group].mean
        if group == SKIN and matched and not keep_colours:
            # Painters light a face better than most photos do.
            light = np.clip(np.sqrt(theirs.mean / USUAL_SKIN), 1, 1.1) ** modelled
            mean += (light - 1) * min(mean, USUAL_SKIN, 2 * max(200 - mean, 0))
            # Pallid paint would turn a dark complexion ashen.
            vivid = [np.hypot(*each.hues[round(each.mean)]) + 1 for each in (theirs, own[group])]
            kept = (0.9 - 0.7 * vivid[0] / vivid[1]) * np.interp(mean, (90, 150), (0.9, 0.4))
            licence = replace(licence, own_cast=max(licence.own_cast, kept))
        # A drawing lets its paper show through the darks, though not through a complexion.
        pull = licence.pull + DRAWN_PULL * (1 - colourful) * (1 - licence.pull) * (group != SKIN)
        mean += modelled * pull * (theirs.mean - mean)
        tables.append(_tables(own[group], theirs, lender, licence, mean, limits, colourful))
    return np.array(tables, np.float32).swapaxes(0, 1), colourful


def _recolour(tones: np.ndarray, portrait: Portrait, tables: np.ndarray) -> np.ndarray:
    light, blue, red = cv2.split(tones)
    levels = cv2.merge([to_bytes(light)] * 4)
    light, new_blue, new_red, keep = (
        total(portrait.groups * cv2.LUT(levels, table[None].copy()))
        for table in tables.transpose(2, 1, 0)
    )
    return cv2.merge([light, new_blue + keep * blue, new_red + keep * red])


def _within_gamut(tones: np.ndarray, work: Portrait) -> np.ndarray:
    """The tones, with hues that the painter does not use toned down."""
    light, *hues = cv2.split(tones)
    limits = np.percentile(work.tones[::5, ::5, 1:], (0.1, 99.9), axis=(0, 1)).T.tolist()
    muted = [
        hue.clip(min(low, 0) - 3, max(high, 0) + 3)
        for hue, (low, high) in zip(hues, limits, strict=True)
    ]
    return cv2.addWeighted(tones, 0.4, cv2.merge([light, *muted]), 0.6, 0)


def _restore_features(aim: np.ndarray, sitter: Portrait, colourful: float) -> None:
    """Give the features, in place, their contrast back; and eyes and teeth their own colours."""
    if not sitter.faces:
        return
    reach, light = 0.05 * face_size(sitter.faces[0]), sitter.tones[..., 0].copy()
    # However dim or hazy the photo, a painter sees the eyes.
    contrast = weighted_mean(np.abs(light - blur(light, reach)), sitter.features**4)
    lost = float(np.clip(CLEAR_FEATURES / (contrast + 1), 1.2, 2)) * light - aim[..., 0]
    glasses = sitter.mask(regions.GLASSES)
    aim[..., 0] += (lost - blur(lost, reach)) * np.maximum(sitter.features, glasses)
    own = 0.8 * colourful * sitter.mask(regions.EYES, regions.MOUTH)
    aim += times(0.7 * sitter.tones + 0.3 * blur(aim, reach) - aim, 0 * own, own, own)
    # No painter counts the teeth.
    aim += times(
        1.03 * cv2.blur(aim, (round(reach) | 1, 1)) - aim, 0.6 * sitter.mask(regions.MOUTH)
    )


def _samples(portrait: Portrait) -> tuple[np.ndarray, list[np.ndarray]]:
    """The `(N, 3)` tones of some pixels, and for each group how surely each is of it."""
    some = (slice(None, None, max(int(side(portrait.tones.shape) / 100), 1)),) * 2
    shares = portrait.groups[some].reshape(-1, 4).T.astype(float) ** 3
    shares[SKIN] *= portrait.complexion[some].ravel()
    return portrait.tones[some].reshape(-1, 3).astype(float), list(shares)


def _likeness(tones: np.ndarray, palette: Palette) -> np.ndarray:
    """Weights for the colours of a painting with no face that could stand for a photo's region."""
    wanted = (palette.mean, *palette.hues[round(palette.mean)])
    distances = (tones - wanted) ** 2 @ (0.1, 1, 1)
    distances -= distances.min()
    return np.exp(-distances / (np.quantile(distances, 0.04) + 10))


def _tables(
    mine: Palette,
    theirs: Palette,
    lender: Palette | None,
    licence: Licence,
    mean: float,
    limits: tuple[float, float],
    colourful: float,
) -> list[np.ndarray]:
    """A region's table for the photo, and for the painting. `lender` has other hues than theirs."""
    own_gain = np.clip(
        theirs.spread / mine.spread, licence.contrast, min(2 - licence.contrast, 1.25)
    )
    their_gain = np.clip(own_gain * mine.spread / theirs.spread, 0.6, 1.2)
    cast = colourful * licence.own_cast

    def hues(light: np.ndarray) -> np.ndarray:
        # By rank: skin that is darker than the painted skin is not as its deepest shadows.
        rank = light + (0 if lender else 0.8 * colourful * (theirs.mean - mean))
        dimming = np.minimum((light + 20) / (rank.clip(0) + 20), 1) ** 0.55
        lent = (lender or theirs).hues_at(rank) * dimming[:, None]
        return (1 if lender else 1 - cast) * lent + cast * mine.hues_at(
            mine.mean + (light - mean) / own_gain
        )

    tables = []
    for palette, gain, keep in (
        (mine, own_gain, colourful * licence.own_hue),
        (theirs, their_gain, 0.7 if lender else 1),
    ):
        light = mean + gain * (LEVELS - palette.mean)
        # Shadows and highlights are squeezed, not clipped.
        low, high = (np.logaddexp(0, (light - limit) / 7) for limit in limits)
        light = limits[0] + 7 * (low - high)
        tables.append(np.c_[light, hues(light) - keep * palette.hues, np.full(256, keep)])
    return tables
