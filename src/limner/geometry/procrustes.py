"""Procrustes alignment: the shift, turn and scale that best lay one shape on another."""

import numpy as np


def as_complex(points: np.ndarray) -> np.ndarray:
    """`(..., 2)` points as `(...)` numbers x + iy."""
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def fit_complex(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`fit_similarity` for `(..., N)` complex points: the factor, and the shift after it."""
    share = np.ones(source.shape[-1]) if weights is None else weights
    share = share / share.sum(axis=-1, keepdims=True)
    source_centre, target_centre = np.vecdot(share, source), np.vecdot(share, target)
    centred = source - source_centre[..., None]
    weighted = share * centred
    turn = np.vecdot(weighted, target) / np.maximum(np.vecdot(weighted, centred).real, 1e-30)
    return turn, target_centre - turn * source_centre


def fit_similarity(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The least-squares similarity, never a reflection, from `source` points to `target`.

    Args:
        source, target: `(..., N, 2)`; leading axes broadcast.
        weights: `(..., N)`, how much each point counts.

    Returns:
        `(..., 2, 3)` matrices, as `transform` and OpenCV take them.
    """
    turn, shift = fit_complex(as_complex(source), as_complex(target), weights)
    columns = np.stack([turn, 1j * turn, shift], axis=-1)
    return np.stack([columns.real, columns.imag], axis=-2)


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Map `(..., N, 2)` points by `(..., 2, 3)` matrices."""
    return points @ np.swapaxes(matrix[..., :2], -1, -2) + matrix[..., None, :, 2]


def align(source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`source` moved onto `target` by `fit_similarity`."""
    return transform(source, fit_similarity(source, target, weights))


def normalise(shapes: np.ndarray) -> np.ndarray:
    """`(..., N, 2)` shapes centred on the origin, with a root mean square radius of 1."""
    centred = shapes - shapes.mean(axis=-2, keepdims=True)
    return centred / np.sqrt(2 * (centred**2).mean(axis=(-2, -1), keepdims=True))


def align_all(shapes: np.ndarray, *, rounds: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """Generalised Procrustes analysis (Gower 1975) of `(M, N, 2)` shapes, most of them upright.

    Returns:
        The normalised `(N, 2)` mean, and the shapes aligned to it.
    """
    aligned = normalise(np.asarray(shapes, dtype=np.float64))
    for _ in range(rounds):
        mean = normalise(aligned.mean(axis=0))
        aligned = align(aligned, mean)
    return mean, aligned
