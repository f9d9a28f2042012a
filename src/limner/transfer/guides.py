"""What a patch of a painting and a place in a photo must share: region, light, colour and place."""

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.crop import halve
from limner.transfer.brushwork import stroke_flow
from limner.transfer.patches import GUIDES, Guided
from limner.transfer.portrait import BACKGROUND, CLOTHES, HAIR, SKIN, Portrait
from limner.transfer.tones import blur, to_bytes, to_levels

# The guides' channels, after the four groups of regions. Each spans 0 to 255.
EYES, LIPS, BROWS, FEATURES, UNFIT, ACROSS, DOWN, FLOW_COS, FLOW_SIN, BLUE, RED = range(4, 15)
REUSE = GUIDES - 1
PLACE_SCALE = 160  # levels to a face's crop
# What a difference of 255 costs, as a difference in the levels of the paint.
COSTS = {
    **dict.fromkeys((BACKGROUND, SKIN, HAIR, CLOTHES), 22),
    **{EYES: 45, LIPS: 40, BROWS: 14, FEATURES: 35, UNFIT: 45},
    **{FLOW_COS: 26, FLOW_SIN: 26, BLUE: 200, RED: 200},
}
PLACE_COSTS = (50, 500)  # on bare skin, and on the features


def atlas(image: np.ndarray) -> np.ndarray:
    """An image beside its mirror image, above both transposed: strokes in four directions."""
    height, width = image.shape[:2]
    sheet = np.zeros((height + width, 2 * max(height, width), image.shape[2]), image.dtype)
    upright = sheet[:height, : 2 * width] = np.hstack([image, cv2.flip(image, 1)])
    sheet[height:, :height] = cv2.transpose(upright[:, :width])
    sheet[height:, height : 2 * height] = cv2.transpose(upright[:, width:])
    return sheet


def source_guides(
    work: Portrait, ground: np.ndarray, marks: np.ndarray, misfits: np.ndarray
) -> Guided:
    """The atlas of a painting, split by `brushwork.lift`, as patches are taken from it."""
    paint = ground + marks
    guides = _guides(work, ground, paint[..., 0])
    unfit = np.maximum(misfits, halve(work.mask(regions.HAT, regions.GLASSES, softness=2)))
    unfit[[0, 1, -2, -1]] = unfit[:, [0, 1, -2, -1]] = 1
    guides[UNFIT] = 1 - unfit  # So the atlas's blank corner is unfit too.
    levels = [to_bytes(255 * guide) for guide in guides]
    height, width = unfit.shape
    sheet = np.dstack(
        [atlas(cv2.merge(levels[start : start + 4])) for start in range(0, GUIDES, 4)]
    )
    mirrored = np.s_[:height, width : 2 * width], np.s_[height:, height : 2 * height]
    for part in mirrored:
        sheet[part][..., [ACROSS, FLOW_SIN]] ^= 255
    sheet[height:, :, FLOW_COS] ^= 255
    # Skin may lie on its side, but an eye may not.
    sheet[height:, :, UNFIT] = cv2.subtract(sheet[height:, :, UNFIT], sheet[height:, :, FEATURES])
    return Guided(atlas(_image(paint, ground)), sheet)


def target_guides(
    sitter: Portrait, under: np.ndarray, by_region: bool
) -> tuple[Guided, np.ndarray]:
    """A photo's underpainting as patches are matched to it, and the weights of its guides."""
    guides, near = _guides(sitter, under, sitter.tones[..., 0]), sitter.places[..., 2]
    guides[UNFIT] = np.ones_like(near)
    if sitter.faces:
        _circle(guides, sitter.faces[0].mean(axis=0) / 2)
    costs = np.array([COSTS.get(channel, 0) for channel in range(GUIDES)], np.float32)
    if not (by_region and sitter.faces):
        costs[: CLOTHES + 1] = 0
    weights = np.tile((costs / 255) ** 2, (*near.shape, 1))
    features = guides[FEATURES]
    if by_region:
        place = np.maximum(
            PLACE_COSTS[0] * guides[SKIN] * (near > 0.4), PLACE_COSTS[1] * features**2
        )
        weights[..., ACROSS] = weights[..., DOWN] = (place / 255) ** 2
    weights[..., FLOW_COS] *= np.hypot(2 * guides[FLOW_COS] - 1, 2 * guides[FLOW_SIN] - 1) + 0.2
    weights[..., FLOW_SIN] = weights[..., FLOW_COS]
    # Cloth and background are recoloured, whatever patch they get.
    weights[..., [BLUE, RED]] *= 1 - 0.7 * (guides[BACKGROUND] + guides[CLOTHES])[..., None]
    weights[..., REUSE] = 1 - 0.7 * features
    levels = cv2.merge([to_bytes(255 * each) for each in guides])
    return Guided(_image(under, under), levels), weights


def _guides(portrait: Portrait, ground: np.ndarray, light: np.ndarray) -> list[np.ndarray]:
    """Every guide in 0..1, at half the size."""
    groups = cv2.split(blur(halve(portrait.groups), 1))
    across, down, near = cv2.split(portrait.places)
    guides = [*groups, *[np.zeros_like(near)] * (GUIDES - len(groups))]
    for channel, region in ((EYES, regions.EYES), (LIPS, regions.LIPS), (BROWS, regions.BROWS)):
        guides[channel] = halve(portrait.mask(region))
    guides[FEATURES] = halve(portrait.features)
    guides[ACROSS], guides[DOWN] = (0.5 + each * (PLACE_SCALE / 255) for each in (across, down))
    guides[FLOW_COS], guides[FLOW_SIN] = (
        0.5 + 0.5 * each for each in stroke_flow(halve(light.copy()))
    )
    guides[BLUE], guides[RED] = (0.5 + each / 255 for each in cv2.split(halve(ground))[1:])
    return guides


def _circle(guides: list[np.ndarray], centre: np.ndarray) -> None:
    """Let the background's strokes go round the head, whatever lines the photo has there."""
    height, width = guides[0].shape
    x = np.arange(width, dtype=np.float32) - float(centre[0])
    y = np.arange(height, dtype=np.float32)[:, None] - float(centre[1])
    share = 0.7 * guides[BACKGROUND]
    for channel, along in ((FLOW_COS, x**2 - y**2), (FLOW_SIN, 2 * x * y)):
        circling = 0.5 + 0.25 * along / (x**2 + y**2 + 1)
        guides[channel] = guides[channel] + share * (circling - guides[channel])


def _image(paint: np.ndarray, ground: np.ndarray) -> np.ndarray:
    # Broad light and shade count for less than their pattern: they are put right afterwards.
    light = ground[..., 0].copy()
    return cv2.merge([to_levels(paint), to_bytes(light - 0.6 * (blur(light, 20) - 128))])
