"""Writing looped animations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from limner.errors import UsageError
from limner.files import StrPath, atomic_path

SUFFIXES = (".gif", ".webp", ".png")
FRAME_MS, PAUSE_MS = 60, 900


def check_animation_path(path: StrPath) -> None:
    """Raise unless `write_animation` can write to this path."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: an animation's name must end in one of {', '.join(SUFFIXES)}")


def write_animation(path: StrPath, frames: Sequence[np.ndarray]) -> None:
    """Write RGB or RGBA frames as a loop that runs forward, pauses, and runs back twice as fast."""
    check_animation_path(path)
    images = [Image.fromarray(frame) for frame in frames]
    if Path(path).suffix.lower() == ".gif" and frames[0].shape[2] == 3:
        # One palette for all frames is several times faster, and does not flicker.
        sample = np.vstack([frame[::4, ::4] for frame in frames[:: max(len(frames) // 5, 1)]])
        palette = Image.fromarray(sample).quantize()
        images = [image.quantize(palette=palette) for image in images]
    loop = images + images[-2:0:-2]
    durations = [PAUSE_MS if i in (0, len(images) - 1) else FRAME_MS for i in range(len(loop))]
    with atomic_path(path) as temporary:
        loop[0].save(temporary, save_all=True, append_images=loop[1:], duration=durations, loop=0)
