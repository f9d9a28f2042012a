"""Training cascaded pose regression, jointly on photos and their sketches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd
from typing import Any

import numpy as np

from limner.compiled import compiled
from limner.detection import cpr
from limner.detection.cpr_channels import SIDES
from limner.geometry.mean_face import mean_face
from limner.markup import N_POINTS
from limner.parallel import available_cores, map_in_threads
from limner.progress import track
from limner.training.classic.cascade_views import Views
from limner.training.classic.ferns import choose_tests, normal_equations, solve_leaves

_WHOLE = np.arange(N_POINTS)
# The first stages move the whole face; the others take its parts in turn.
_WHOLE_SHARE = 0.3
_PARTS = (
    np.r_[0:17], np.r_[17:22, 36:42], np.r_[48:68], np.r_[22:27, 42:48], np.r_[0:17], np.r_[27:36],
    np.r_[48:68], _WHOLE,
)  # fmt: skip
_BATCHES = 4  # fixed, so that the number of threads does not change the sums


@dataclass(frozen=True)
class CascadeRecipe:
    """How a cascade is trained.

    Attributes:
        stages, ferns: the number of stages, and of ferns in each.
        pool: the number of probes from which a stage picks.
        rank: a stage moves shapes along this many principal directions of their errors.
        shapes: initial shapes for each view.
        sample: the number of shapes on which a stage's tests are chosen.
        ridge: shrinks leaves; a share of the shapes' total weight.
        plain: read only grey pixels between two landmarks, and move the whole face in every
            stage, as the paper does.
        deformed: the share of views to deform, for `make_views`.
        starts: the number of shapes that detection starts from.
        apart: the share of the stages that each start goes through on its own.
    """

    stages: int = 100
    ferns: int = 50
    pool: int = 500
    rank: int = 24
    shapes: int = 3
    sample: int = 10_000
    ridge: float = 0.006
    plain: bool = False
    deformed: float = 0.2
    starts: int = 5
    apart: float = 0.2


PAPER = CascadeRecipe(
    pool=400, rank=32, shapes=5, sample=5000, ridge=0.02, plain=True, deformed=0, apart=1
)


def train_cascade(
    views: Views, recipe: CascadeRecipe, *, seed: int = 0, threads: int | None = None
) -> cpr.Cascade:
    """Train a cascade. The same views, recipe and seed give the same one, whatever `threads`."""
    trainer = _Trainer(views, recipe, np.random.default_rng(seed), threads or available_cores())
    stages = [trainer.add_stage(stage) for stage in track(range(recipe.stages), "Training stages")]
    starts = _typical_shapes(views.shapes, recipe.starts, trainer.rng)
    apart = math.ceil(recipe.apart * recipe.stages)
    return cpr.Cascade(trainer.reference, starts, apart, *map(np.array, zip(*stages, strict=True)))


class _Trainer:
    """The shapes on their way to the truth. A *sample* is one of them, and a view is its owner."""

    def __init__(self, views: Views, recipe: CascadeRecipe, rng: np.random.Generator, threads: int):
        self.views, self.recipe, self.rng, self.threads = views, recipe, rng, threads
        self.reference = (mean_face() - mean_face().mean(axis=0)).astype(np.float32).ravel()
        self.owners = np.repeat(np.arange(len(views.shapes)), recipe.shapes)
        self.weights = (views.weights[self.owners] / views.weights.mean()).astype(np.float32)
        self.shapes = _initial_shapes(views.shapes, len(self.owners), rng)
        # Channels are tried as often as the stage before used them, so coarse gives way to fine.
        self.favour: np.ndarray = np.ones(1 if recipe.plain else len(SIDES))

    def add_stage(self, stage: int) -> tuple[np.ndarray, ...]:
        """Fit a stage and move the shapes by it. Gives its part of each array of a `Cascade`."""
        recipe, progress = self.recipe, stage / self.recipe.stages
        whole = recipe.plain or progress < _WHOLE_SHARE
        part = _WHOLE if whole else _PARTS[stage % len(_PARTS)]
        state = self.owners, self.shapes, self.reference
        some = _weighted_sample(self.weights, recipe.sample, self.rng)
        errors = _errors(self.views.shapes, *state, some)
        directions = _main_directions(errors, part, recipe.rank)
        limit = 1.5 * float(np.median(np.linalg.norm(errors @ directions.T, axis=1)))

        pool = _draw_probes(recipe, part, 0.02 + 0.12 * (1 - progress) ** 3, self.favour, self.rng)
        read = partial(_read_pool, self.views.channels, *state, *cpr.unpack_probes(pool))
        values = np.concatenate(self._in_batches(read, some)).T.copy()
        targets = _targets(errors, directions, limit)
        picked, thresholds = choose_tests(values, targets, recipe.ferns, self.rng)
        probes = pool[picked]
        self.favour = np.bincount(probes["channel"], minlength=len(self.favour)) + 10.0

        def equations(batch: np.ndarray) -> tuple[np.ndarray, ...]:
            unpacked = cpr.unpack_probes(probes)
            chosen = _choose(self.views.channels, *state, *unpacked, thresholds, batch)
            targets = _targets(_errors(self.views.shapes, *state, batch), directions, limit)
            return chosen, *normal_equations(chosen, targets, self.weights[batch])

        everyone = np.arange(len(self.owners))
        chosen, together, sums = zip(*self._in_batches(equations, everyone), strict=True)
        fitted = solve_leaves(
            reduce(iadd, together), reduce(iadd, sums), recipe.ridge * len(everyone)
        )
        leaves, scaled = _quantise(fitted, directions)
        move = partial(
            _advance, self.shapes, self.reference, np.concatenate(chosen), leaves, scaled
        )
        self._in_batches(move, everyone)
        return probes, thresholds, leaves, scaled

    def _in_batches(self, work: Callable[[np.ndarray], Any], samples: np.ndarray) -> list[Any]:
        return list(map_in_threads(work, np.array_split(samples, _BATCHES), self.threads))


def _initial_shapes(truths: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Other faces' shapes, drawn some way towards the mean."""
    mean = truths.mean(axis=0)
    shares = rng.uniform(0.2, 1, (count, 1)).astype(np.float32)
    return mean + shares * (truths[rng.integers(len(truths), size=count)] - mean)


def _typical_shapes(truths: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The centres of k-means clusters of the shapes."""
    centres = truths[rng.choice(len(truths), count)]
    for _ in range(10):
        nearest = ((centres**2).sum(axis=1) - 2 * truths @ centres.T).argmin(axis=1)
        for cluster in np.unique(nearest):
            centres[cluster] = truths[nearest == cluster].mean(axis=0)
    return centres


def _weighted_sample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sorted indices at even steps through the total weight, so that few come twice."""
    ends = weights.cumsum(dtype=float)
    count = min(count, len(weights))
    return ends.searchsorted((np.arange(count) + rng.random(count)) * ends[-1] / count)


def _main_directions(errors: np.ndarray, part: np.ndarray, rank: int) -> np.ndarray:
    """`(rank, 136)` principal directions of the errors of a part's points."""
    axes = np.concatenate([2 * part, 2 * part + 1])
    own = errors[:, axes]
    own /= np.sqrt(np.linalg.norm(own, axis=1, keepdims=True) + 1e-9)
    vectors = np.linalg.eigh(own.T @ own)[1].T[::-1][:rank]
    directions = np.zeros((rank, 2 * N_POINTS), np.float32)
    directions[: len(vectors), axes] = vectors
    return directions


def _targets(errors: np.ndarray, directions: np.ndarray, limit: float) -> np.ndarray:
    """Errors along the directions, cut to a length, so that hopeless faces do not lead the fit."""
    targets = errors @ directions.T
    lengths = np.linalg.norm(targets, axis=1, keepdims=True)
    return targets * np.minimum(limit / (lengths + 1e-9), 1)


def _draw_probes(
    recipe: CascadeRecipe,
    part: np.ndarray,
    reach: float,
    favour: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Random probes round a part, in channels drawn in proportion to `favour`."""
    probes = np.zeros(recipe.pool, cpr.PROBE)
    probes["first"] = rng.choice(part, recipe.pool)
    probes["channel"] = rng.choice(len(favour), recipe.pool, p=favour / favour.sum())
    if recipe.plain:
        probes["second"] = (probes["first"] + rng.integers(1, N_POINTS, recipe.pool)) % N_POINTS
        probes["along"] = rng.uniform(-1, 1, recipe.pool) * rng.random(recipe.pool) * 0.5
        return probes
    distances = np.linalg.norm(mean_face()[:, None] - mean_face(), axis=2)
    probes["second"] = distances.argsort()[probes["first"], rng.integers(1, 10, recipe.pool)]
    probes["along"] = rng.uniform(0, 0.5, recipe.pool)
    probes["right"], probes["down"] = rng.normal(0, reach, (2, recipe.pool)) * rng.uniform(
        0.2, 1, recipe.pool
    )
    return probes


def _quantise(leaves: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leaves as small whole numbers, which compress well, and directions scaled to match."""
    unit = np.maximum(leaves.std(axis=(0, 1)) / 4, np.abs(leaves).max(axis=(0, 1)) / 127) + 1e-12
    return np.rint(leaves / unit).astype(np.int8, order="C"), directions * unit[:, None]


@compiled
def _errors(
    truths: np.ndarray,
    owners: np.ndarray,
    shapes: np.ndarray,
    reference: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    """What is left for these samples to move, each in its own frame."""
    errors = np.empty((len(samples), 2 * N_POINTS), np.float32)
    for row, sample in enumerate(samples):
        shape, truth = shapes[sample], truths[owners[sample]]
        cos, sin = cpr.frame(shape, reference)
        size = cos * cos + sin * sin
        for axis in range(0, 2 * N_POINTS, 2):
            x, y = truth[axis] - shape[axis], truth[axis + 1] - shape[axis + 1]
            errors[row, axis] = (cos * x + sin * y) / size
            errors[row, axis + 1] = (cos * y - sin * x) / size
    return errors


@compiled
def _read_pool(
    channels: np.ndarray,
    owners: np.ndarray,
    shapes: np.ndarray,
    reference: np.ndarray,
    whole: np.ndarray,
    fractions: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    pixels = np.empty((len(samples), whole.shape[1]), np.uint8)
    values = np.empty(whole.shape[1], np.uint32)
    for row, sample in enumerate(samples):
        turn = cpr.frame(shapes[sample], reference)
        cpr.read(channels[owners[sample]], shapes[sample], turn, whole, fractions, values)
        for probe in range(len(values)):
            pixels[row, probe] = values[probe]
    return pixels


@compiled
def _choose(
    channels: np.ndarray,
    owners: np.ndarray,
    shapes: np.ndarray,
    reference: np.ndarray,
    whole: np.ndarray,
    fractions: np.ndarray,
    thresholds: np.ndarray,
    samples: np.ndarray,
) -> np.ndarray:
    chosen = np.empty((len(samples), len(thresholds) // cpr.FERN_DEPTH), np.uint8)
    values = np.empty(whole.shape[1], np.uint32)
    for row, sample in enumerate(samples):
        turn = cpr.frame(shapes[sample], reference)
        cpr.read(channels[owners[sample]], shapes[sample], turn, whole, fractions, values)
        cpr.choose_leaves(values, thresholds, chosen[row])
    return chosen


@compiled
def _advance(
    shapes: np.ndarray,
    reference: np.ndarray,
    chosen: np.ndarray,
    leaves: np.ndarray,
    directions: np.ndarray,
    samples: np.ndarray,
) -> None:
    move = np.empty_like(reference)
    for sample in samples:
        shape = shapes[sample]
        cpr.step(shape, cpr.frame(shape, reference), chosen[sample], leaves, directions, move)
