"""The built-in painters' paint."""

from limner.models import MODELS

PAINTERS = MODELS / "painters"


def painter_names() -> list[str]:
    """The names that `like` takes."""
    return sorted(path.stem for path in PAINTERS.glob("*.webp"))
