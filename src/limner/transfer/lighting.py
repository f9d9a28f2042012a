"""The painter's light on a sitter: the modelling of the figure, and the gloom round it."""

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.mean_face import mean_face
from limner.geometry.resizing import fitted, resize
from limner.geometry.spline import Spline
from limner.geometry.warp import look_up
from limner.transfer.portrait import (
    BACKGROUND,
    SKIN,
    STEADY,
    Portrait,
    beard_zone,
    face_size,
    nodes_over,
)
from limner.transfer.tones import blur, blur_within, darkened, filled, plane, times, weighted_mean

CHART = 48  # px: the side of a picture of the mean face and what lies round it
# The most that a painted face lends of its light and its hues: more would be a beard or a veil.
MOST_TINT = np.array([60, 14, 14], np.float32)
FORMS = 0.09  # in face sizes: the breadth of a cheekbone, a lock or a fold
# The limits of the gain on such forms, and what is added to it for skin, hair and clothes.
MODELLING, RELIEF = (0.6, 1.4), (0, 0.3, 0.3)
# The levels of backdrop over which chiaroscuro ends, and the most light that it takes.
GLOOMY, MOST_GLOOM = (60, 100), 0.68


def light_faces(aim: np.ndarray, sitter: Portrait, work: Portrait) -> None:
    """Give skin, in place, some of the painted face's modelling, blush and cool shadows."""
    # The painted face is charted on the mean face, where every sitter's places lie.
    spline = Spline.fit(mean_face()[STEADY], work.faces[0][STEADY], smoothing=1e-2)
    places = spline(nodes_over((CHART, CHART), CHART) * (1.5 / CHART) - 0.25).astype(np.float32)
    bare = work.groups[..., SKIN] ** 4 * work.mask(regions.SKIN, softness=3) ** 4
    bare *= 1 - 0.97 * resize(beard_zone(work.places), bare.shape)
    chart, bare = (look_up(each, places) for each in (work.tones, bare))
    usual = weighted_mean(work.tones, work.complexion)
    chart = blur(filled(chart, bare * (bare > 0.1)), 1.2) - usual
    chart = MOST_TINT * np.tanh(chart / MOST_TINT)
    across, down, near = cv2.split(sitter.places)
    skin = resize(sitter.groups, near.shape)[..., SKIN] * (4 * near - 0.8).clip(0, 1)
    light = resize(aim, near.shape)[..., 0].copy()
    shading = (light - weighted_mean(light, skin)) * skin
    # Of the chart and its mirror image, take the one that is lit from the sitter's side.
    tints = [
        look_up(chart, (cv2.merge([way * across, down]) / 1.5 + 0.5) * CHART) for way in (1, -1)
    ]
    tint = max(tints, key=lambda each: float(np.vdot(each[..., 0], shading)))
    share = skin * blur(light / (usual[0] + 30), 6).clip(0.3, 0.85)
    aim += resize(times(tint, share), aim.shape)


def model_figures(aim: np.ndarray, sitter: Portrait, work: Portrait) -> None:
    """Make the figures, in place, as flat or as strongly modelled as the painted face is."""
    light = aim[..., 0].copy()
    ratio = _modelling(work.tones[..., 0].copy(), work) / _modelling(light, sitter)
    gain, reach = float(np.clip(ratio, *MODELLING)) - 1, FORMS * face_size(sitter.faces[0])
    # Each group is smoothed apart, or the gain would put haloes round it.
    for share, more in zip(cv2.split(sitter.groups)[SKIN:], RELIEF, strict=True):
        forms = 40 * np.tanh((light - blur_within(light, share, reach)) / 40)
        aim[..., 0] += (gain + more) * forms * share**2 * (1 - sitter.features)


def shade_figures(aim: np.ndarray, sitter: Portrait, work: Portrait) -> None:
    """Before a dark backdrop, let the light fall off from the faces, in place."""
    behind = weighted_mean(work.tones, work.groups[..., BACKGROUND] + np.float32(1e-6))[0]
    lit = weighted_mean(work.tones, work.complexion)[0]
    gloom = np.interp(behind, GLOOMY, (MOST_GLOOM, 0)) * np.interp(lit - behind, (0, 40), (0, 1))
    background, skin, *_ = cv2.split(sitter.groups)
    shade = float(gloom) * remoteness(sitter) * (1 - background - skin / 2)
    aim[:] = darkened(aim, shade)


def _modelling(light: np.ndarray, portrait: Portrait) -> float:
    size = face_size(portrait.faces[0])
    broad = blur_within(light, portrait.groups[..., SKIN], FORMS * size)
    depth = np.abs(blur(light, 0.012 * size) - broad) / (broad.clip(0) + 150)
    return float(weighted_mean(depth, portrait.complexion)) + 0.005


def remoteness(sitter: Portrait) -> np.ndarray:
    """From 0 on a face, to 1 far from every face or at the figure's rim."""
    shape, small = sitter.tones.shape, fitted(sitter.tones.shape, 64)
    places = (plane(small) + 0.5) * (shape[0] / small[0])
    away = np.min(
        [np.linalg.norm(places - each.mean(0), axis=-1) / face_size(each) for each in sitter.faces],
        axis=0,
    )
    rim = blur(resize(sitter.groups, small)[..., BACKGROUND].copy(), 2)
    return resize(np.interp(away + 1.2 * rim, (0.6, 1.7), (0, 1)).astype(np.float32), shape)
