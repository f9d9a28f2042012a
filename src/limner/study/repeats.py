"""Telling when two files show one work, which would otherwise vouch for itself in a test."""

import cv2
import numpy as np

from limner.study.flow import local_detail

THUMBNAIL_SIZE = 64
# Faces this much alike at a glance are laid on each other, and are one if their details then agree.
ALIKE, SAME = 0.6, 0.8
CANDIDATES = 3
_BATCH = 512


def glances(thumbnails: np.ndarray) -> np.ndarray:
    """`(N, 256)` unit vectors: the coarse lights and shades of upright face thumbnails."""
    small = [
        cv2.resize(local_detail(t, 6), (16, 16), interpolation=cv2.INTER_AREA) for t in thumbnails
    ]
    flat = np.reshape(small, (len(thumbnails), -1))
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-6)


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of the fine detail of two thumbnails, once one is laid on the other."""
    matrix = np.eye(2, 3, dtype=np.float32)
    rule = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-2)
    try:
        for sigma, blur in ((6, 5), (2, 3)):
            template, moving = local_detail(first, sigma), local_detail(second, sigma)
            inner = np.pad(np.ones(np.subtract(moving.shape, 12), np.uint8), 6)
            found = cv2.findTransformECC(
                template, moving, matrix, cv2.MOTION_AFFINE, rule, inner, blur
            )
            matrix = found[1].astype(np.float32)
    except cv2.error:  # It does not converge on pictures that have nothing in common.
        return 0.0
    return float(found[0])


def same_faces(thumbnails: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of indices of thumbnails that show the very same painted face."""
    vectors = glances(thumbnails)
    pairs = set()
    for start in range(0, len(vectors), _BATCH):
        for index, likeness in enumerate(vectors[start : start + _BATCH] @ vectors.T, start):
            pairs |= {(other, index) for other in _likest(likeness[:index])}
    return [(a, b) for a, b in sorted(pairs) if agreement(thumbnails[a], thumbnails[b]) >= SAME]


def faces_like(thumbnail: np.ndarray, thumbnails: np.ndarray) -> list[int]:
    """The indices of those of `thumbnails` that show the very face of `thumbnail`."""
    likeness = glances(thumbnails) @ glances(thumbnail[None])[0]
    return [i for i in _likest(likeness) if agreement(thumbnails[i], thumbnail) >= SAME]


def _likest(likeness: np.ndarray) -> list[int]:
    alike = np.flatnonzero(likeness >= ALIKE)
    return alike[np.argsort(-likeness[alike])[:CANDIDATES]].tolist()
