"""Models kept as plain arrays: an `.npz` file that names its kind and version."""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from limner.errors import ModelError
from limner.files import StrPath, atomic_path

T = TypeVar("T")

_DAMAGE = (OSError, EOFError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile, zlib.error)


def save_arrays(path: StrPath, kind: str, arrays: dict[str, Any]) -> None:
    """Write `arrays`, marked as being of this `kind`."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, kind=kind, **arrays)


def save_fields(path: StrPath, kind: str, model: Any) -> None:
    """`save_arrays`, for a dataclass of arrays."""
    save_arrays(path, kind, {field.name: getattr(model, field.name) for field in fields(model)})


def load_arrays(path: StrPath, kind: str, build: Callable[..., T]) -> T:
    """Call `build` with the file's arrays by name; it raises ValueError if they do not fit."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        if (found := str(arrays.pop("kind", "unmarked arrays"))) != kind:
            raise ValueError(f"it holds {found}")
        return build(**arrays)
    except _DAMAGE as error:
        raise ModelError(f"{path} cannot be read as a {kind}: {error}") from error


def require(condition: object, fault: str) -> None:
    """Check a model's arrays before compiled code, which checks no bounds, indexes with them."""
    if not condition:
        raise ValueError(fault)
