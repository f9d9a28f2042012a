"""Texture transfer at any size, by either method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from limner.errors import UsageError
from limner.files import StrPath
from limner.geometry.resizing import fitted, resize, side
from limner.transfer.portrait import (
    GROUP_OF,
    Picture,
    face_size,
    face_window,
    feature_mask,
    frame_painting,
)
from limner.transfer.stages import Progress, part_of, silent
from limner.transfer.tones import blur, to_bytes, to_pixels, to_tones

Method = Literal["guided", "gatys"]
# Each method's least and most working size, as the side of a square of the same area.
METHODS = {"guided": (512, 1536), "gatys": (128, 512)}
SIZE_LIMITS = (32, 4096)
CLEAR_FACE = 90  # px: a face that was painted smaller than this gets back the photo's detail


@dataclass(frozen=True)
class Technique:
    """How texture is transferred; `limner.Stylist` describes the fields."""

    method: Method = "guided"
    keep_colours: bool = False
    seed: int = 0
    size: int | None = None
    steps: int | None = None
    weights: StrPath | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f"method must be {' or '.join(METHODS)}, not {self.method!r}")
        if self.size is not None and not SIZE_LIMITS[0] <= self.size <= SIZE_LIMITS[1]:
            raise UsageError("size must be from {} to {}, not {}".format(*SIZE_LIMITS, self.size))
        if self.steps is not None and self.steps < 1:
            raise UsageError(f"steps must be at least 1, not {self.steps}")
        for name in ("steps", "weights", "device"):
            if self.method != "gatys" and getattr(self, name) is not None:
                raise UsageError(f"{name} is an option of the method gatys, not {self.method}")

    def apply(
        self,
        photo: Picture,
        paintings: Sequence[tuple[float, Picture]],
        progress: Progress = silent,
    ) -> np.ndarray:
        """The photo's pixels in the texture of one or two paintings, each given with its share."""
        from limner.transfer import guided

        shape = photo.pixels.shape
        least, most = METHODS[self.method]
        canvas = photo.resized(fitted(shape, min(max(side(shape), least), self.size or most)))
        paintings = [(share, painting) for share, painting in paintings if share > 0]
        # To match the Gram matrices of a flat swatch is to wipe the photo out.
        if self.method == "gatys" and not all(_is_flat(work.rgb) for _, work in paintings):
            painted = self._gatys(canvas, paintings, progress)
        else:
            coats = [
                guided.paint(
                    *(canvas, work),
                    keep_colours=self.keep_colours,
                    seed=self.seed,
                    progress=part_of(progress, at / len(paintings), (at + 1) / len(paintings)),
                )
                for at, (_, work) in enumerate(paintings)
            ]
            painted = cross_fade(coats[0], coats[-1], paintings[-1][0])
        enlargement = side(shape) / side(painted.shape)
        painted = resize(painted, shape, sharp=True)
        _sharpen_small_faces(painted, photo, enlargement)
        progress(1)
        return photo.with_its_alpha(painted)

    def _gatys(
        self, photo: Picture, paintings: Sequence[tuple[float, Picture]], progress: Progress
    ) -> np.ndarray:
        progress(0)
        from limner.style import vgg
        from limner.transfer import gatys
        from limner.transfer.palette import Sitting

        pixels, shape = photo.rgb, photo.pixels.shape
        styles = [frame_painting(work, photo, most_growth=3)[0] for _, work in paintings]
        images, regions = [style.rgb for style in styles], None
        if photo.faces and all(style.faces for style in styles):
            regions = [GROUP_OF[each.labels] for each in (photo, *styles)]
            sittings = [
                Sitting.of(
                    photo, shape, style, fitted(style.pixels.shape, side(shape)), self.keep_colours
                )
                for style in styles
            ]
            images = [to_pixels(each.recolour(each.work.tones)) for each in sittings]
            first, last = (to_pixels(sittings[end].aim) for end in (0, -1))
            pixels = cross_fade(first, last, paintings[-1][0])
        if self.keep_colours:
            # Brightness alone is transferred (Gatys et al. 2017).
            pixels, images = (
                _grey_like(pixels, pixels),
                [_grey_like(each, pixels) for each in images],
            )
        (painted,) = gatys.transfer(
            pixels[np.newaxis],
            images[:1],
            second_styles=images[1:] or None,
            blend=paintings[-1][0],
            likeness=feature_mask(shape, photo.faces)[np.newaxis] if photo.faces else None,
            regions=regions,
            steps=self.steps or gatys.STEPS,
            vgg=vgg.load_vgg(self.weights, device=self.device, half=True),
            progress=progress,
        )
        if not self.keep_colours:
            return painted
        tones = to_tones(photo.rgb)
        tones[..., 0] = to_tones(painted)[..., 0]
        return to_pixels(tones)


def cross_fade(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """Two uint8 images mixed; `share` is the second's."""
    return cv2.addWeighted(first, 1 - share, second, share, 0)


def _is_flat(pixels: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(pixels)[1].max() < 3)


def _grey_like(pixels: np.ndarray, model: np.ndarray) -> np.ndarray:
    """The pixels in grey, with the model's mean brightness and, within reason, its contrast."""
    light, wanted = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (pixels, model))
    gain = min((wanted.std() + 1) / (light.std() + 1), 2)
    return cv2.merge([to_bytes((light - light.mean()) * gain + wanted.mean())] * 3)


def _sharpen_small_faces(painted: np.ndarray, photo: Picture, enlargement: float) -> None:
    """Put back, in place, the eyes and mouths that were too small to survive the working size."""
    for points in photo.faces if enlargement > 1.2 else ():
        window = face_window(painted.shape, points, 0.85)
        if window and face_size(points) < CLEAR_FACE * enlargement:
            light = to_tones(photo.rgb[window])[..., 0]
            mask = feature_mask(light.shape, [points - [part.start for part in window[::-1]]])
            detail = (light - blur(light, 0.7 * enlargement)) * mask
            painted[window] = to_bytes(painted[window] + detail[..., np.newaxis])
