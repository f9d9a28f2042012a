"""The painter's own backdrop, behind a sitter."""

from dataclasses import dataclass

import cv2
import numpy as np

from limner.geometry.resizing import fitted, resize, side
from limner.transfer.portrait import BACKGROUND, Portrait, face_size
from limner.transfer.tones import blur, energy, filled, mix, weighted_mean

# Whatever stands out with this many times the backdrop's usual power is an object.
OBJECT_POWER = 12
# In face sizes: where paint is sought, in turn, for the painted figure hides some.
SHIFTS = ((0, 0), (-0.6, -0.3), (0.6, -0.3), (-0.8, -1.4), (0.8, -1.4))


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A painting's background, moved so that the painted face lies on the sitter's.

    Attributes:
        wash: `(H, W, 3)` broad tones, which go on behind the painted figure.
        paint, plain: what the painting adds to those, and where that is nothing but background.
        share: `(H, W)`: how far the photo gives way. A portrait's background does, a scene's not.
    """

    wash: np.ndarray
    paint: np.ndarray
    plain: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, sitter: Portrait, work: Portrait, staged: bool) -> "Backdrop":
        """Both must have a face. A `staged` work has no objects to leave out."""
        shape = sitter.tones.shape
        share = np.interp(face_size(sitter.faces[0]) / side(shape), (0.08, 0.2), (0, 0.94))
        share *= min(work.tones[::8, ::8, 0].std() / 10, 1)  # A flat swatch has no backdrop.
        wash, small = _wash(work), fitted(work.tones.shape, 48)
        paint = work.tones - wash
        plain = plain_parts(paint, work.groups[..., BACKGROUND], np.inf if staged else OBJECT_POWER)
        # Paint that is moved must bring no light or shade of its own.
        glow = blur(filled(resize(paint, small), resize(plain, small) ** 4), 1)
        glow = resize(glow, paint.shape) * plain.max()
        wash, paint = wash + glow, paint - glow
        offset, size = work.faces[0].mean(0) - sitter.faces[0].mean(0), face_size(work.faces[0])

        def moved(image: np.ndarray, shift: tuple[float, float], border: int) -> np.ndarray:
            matrix = np.c_[np.eye(2), -(offset + np.multiply(shift, size)).round()]
            return cv2.warpAffine(image, matrix, shape[1::-1], None, cv2.INTER_NEAREST, border)

        # Paint is not mirrored past the painting's edge: the symmetry would show.
        laid, covered = np.zeros(shape, np.float32), np.zeros(shape[:2], np.float32)
        for shift in SHIFTS:
            more = moved(plain, shift, cv2.BORDER_CONSTANT) * (1 - covered)
            covered += more
            laid = mix(laid, moved(paint, shift, cv2.BORDER_CONSTANT), more / (covered + 1e-6))
        wash = moved(wash, (0, 0), cv2.BORDER_REFLECT)
        return cls(wash, laid, covered, np.float32(share) * sitter.groups[..., BACKGROUND])

    def washed(self, tones: np.ndarray) -> np.ndarray:
        """A photo's tones before the broad ones."""
        return mix(tones, self.wash, self.share)

    def unbroken(self, patchwork: np.ndarray, aim: np.ndarray) -> np.ndarray:
        """A patchwork of the `washed` tones `aim`, with the painting itself where that is plain."""
        return mix(patchwork, aim + self.paint, self.plain * self.share**2)


def plain_parts(paint: np.ndarray, region: np.ndarray, most_power: float) -> np.ndarray:
    """A region's soft mask, less its rim and any paint of over so many times its usual power."""
    power, inside = blur(energy(paint), 2) + 15, (region > 0.95).astype(np.float32)
    inside *= power < most_power * np.exp(weighted_mean(np.log(power), inside))
    return blur(cv2.erode(inside, np.ones((15, 15)), borderValue=(0,)), 2.5)


def _wash(work: Portrait) -> np.ndarray:
    small = fitted(work.tones.shape, 48)
    # A hat's brim or a ruff may pass for background, so what lies close to the head hardly counts,
    # and neither do the rarest colours.
    behind = cv2.erode(resize(work.groups, small)[..., BACKGROUND] ** 4, np.ones((3, 3)))
    behind *= np.where(resize(work.places, small)[..., 2] > 0.15, np.float32(1e-4), 1)
    wash = cv2.medianBlur(filled(resize(work.tones, small), behind), 5)
    wash = wash.clip(*np.percentile(wash, (4, 96), axis=(0, 1)).astype(np.float32))
    return resize(blur(wash, 0.8), work.tones.shape)
