"""Laying a picture in with a brush, so that shading and edges are made of strokes.

As in Hertzmann (1998), broad strokes come first, and finer ones only where those fell short.
"""

import numpy as np

from limner.compiled import compiled
from limner.geometry.crop import halve
from limner.transfer.brushwork import stroke_flow
from limner.transfer.tones import blur, energy, plane

# For each coat: the brush's half width in px, and the error in levels that calls for a stroke.
COATS = ((6.0, 0), (3.0, 5), (1.4, 10))
LENGTH = 3.6  # of a stroke, in widths
BRISTLES = 16


def brushed(
    tones: np.ndarray,
    marks: np.ndarray,
    fineness: np.ndarray,
    reach: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The tones in strokes, which follow their edges or, where there are none, the painter's marks.

    Args:
        fineness: `(H, W)`, from 0 to 1: how much smaller the brush is there.
        reach: a stroke thins out over paint that differs from its own by about this many levels.
    """
    edges, hatching = (stroke_flow(halve(each[..., 0].copy())) for each in (tones, marks))
    cos, sin = (blur(a + 0.25 * blur(b, 3), 1.5) for a, b in zip(edges, hatching, strict=True))
    angles = np.arctan2(sin, cos) / 2 + np.pi / 2
    canvas, last = tones.copy(), np.array(tones.shape[1::-1]) - 1
    for width, error in COATS:
        step = 1.7 * width
        places = step * plane(tuple(int(each / step) + 1 for each in tones.shape)).reshape(-1, 2)
        x, y = (
            rng.permutation(places + rng.uniform(0, step, places.shape)).clip(0, last).astype(int).T
        )
        needed = blur(energy(canvas - tones), width / 2)[y, x] >= error**2
        x, y = x[needed], y[needed]
        widths = width * (1 - 0.6 * fineness[y, x]) * rng.uniform(0.7, 1.3, len(x))
        turns = angles[y // 2, x // 2] + rng.normal(0, 0.12, len(x))
        colours = (blur(tones, width / 4) + 0.5 * blur(marks, 1.2))[y, x]
        bristles = rng.uniform(0.55, 1, (len(x), BRISTLES))
        _dab(canvas, tones, x, y, widths, turns, colours, bristles, reach)
    return canvas


@compiled
def _dab(
    canvas: np.ndarray,
    tones: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    widths: np.ndarray,
    turns: np.ndarray,
    colours: np.ndarray,
    bristles: np.ndarray,
    reach: float,
) -> None:
    height, length = canvas.shape[:2]
    for stroke in range(len(xs)):
        cos, sin, width = np.cos(turns[stroke]), np.sin(turns[stroke]), widths[stroke]
        wide = int(width * np.hypot(LENGTH * cos, sin)) + 1
        tall = int(width * np.hypot(LENGTH * sin, cos)) + 1
        for y in range(max(ys[stroke] - tall, 0), min(ys[stroke] + tall + 1, height)):
            for x in range(max(xs[stroke] - wide, 0), min(xs[stroke] + wide + 1, length)):
                dx, dy = (x - xs[stroke]) / width, (y - ys[stroke]) / width
                along, across = (dx * cos + dy * sin) / LENGTH, dy * cos - dx * sin
                inside = 1 - along * along - across * across
                if inside <= 0:
                    continue
                gap = 0.0
                for channel in range(3):
                    gap += (tones[y, x, channel] - colours[stroke, channel]) ** 2
                hair = int(BRISTLES / 2 + min(max(0.7 * across * width, -7), 7))
                opacity = min(0.6 * width * inside, 1) * bristles[stroke, hair]
                opacity /= 1 + (gap / reach**2) ** 2
                for channel in range(3):
                    change = colours[stroke, channel] - canvas[y, x, channel]
                    canvas[y, x, channel] += opacity * change
