"""How far a study's findings can be trusted: chance, known changes, pose, verdicts and repeats.

With the collection's faces and textures in the cache, it takes about two minutes on one core.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tables import table

import limner
from limner.collection.sitters import faces_of
from limner.images import read_image, write_image
from limner.pose import Pose
from limner.shape.proportions import PROPORTIONS, proportions_of
from limner.study.comparison import contrast
from limner.study.findings import Findings
from limner.study.repeats import Designs, find_repeats
from limner.study.verdicts import Resemblance
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import marked_points, random_shape
from limner.training.data.rendered_heads import render_head

STRETCH = 1.2
STRETCHED = ("Raphael", "Sandro Botticelli", "Titian")


def regrouped(study, groups):
    """The study with other groups, and with what does not depend on them already worked out."""
    sitters = tuple(replace(s, group=group) for s, group in zip(study.sitters, groups, strict=True))
    copy = limner.Study(replace(study.collection, sitters=sitters), texture=study.texture)
    for name in ("designs", "offsets", "proportions", "poses", "projections", "scores"):
        setattr(copy, name, getattr(study, name))
    return copy


def shuffles(study, count):
    """The works' artists and dates are dealt at random, so any finding is a false one."""
    random, rows, any_finding = np.random.default_rng(0), study.labelled, []
    for _ in range(count):
        groups = np.array([sitter.group for sitter in study.sitters], object)
        groups[rows] = random.permutation(groups[rows])
        shuffled = regrouped(study, groups)
        shuffled.years = random.uniform(1500, 1900, len(groups))
        found = Findings(shuffled)
        any_finding.append(
            any(comparison.clear for comparison in found.contrasts.values())
            or found.closeness.clear.any()
            or bool(found.pose_sentences or found.timeline.clear_trends())
            or found.attribution_is_clear
        )
    yield f"Shuffled collections with any finding, of {count}", f"{np.mean(any_finding):.0%}"


def stretches(study, folder):
    """Each trial sets half of a painter's works, stretched and detected again, against the rest."""
    random, covered, found = np.random.default_rng(0), [], []
    for group in STRETCHED:
        originals = [study.sitters[row] for row in study.rows_of(group)]
        for index, sitter in enumerate(originals):
            # Along the head's own axis, or a tilted head would be sheared instead.
            pixels = read_image(sitter.work.path)
            matrix = cv2.getRotationMatrix2D(sitter.face.nose_tip.tolist(), sitter.face.tilt, 1)
            matrix[1] *= STRETCH
            size = pixels.shape[1], round(STRETCH * pixels.shape[0])
            stretched = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            write_image(folder / "stretched" / group / f"{index:03}.png", stretched)
        copies = limner.read_collection(folder / "stretched" / group).sitters
        originals = [originals[int(copy.work.path.stem)] for copy in copies]
        both = limner.Study(replace(study.collection, sitters=(*copies, *originals)))
        both.designs = Designs(*[np.arange(len(both.sitters))] * 2)
        both.groups = ["stretched", "plain"]
        for _ in range(100):
            half = random.permutation(len(copies)) % 2 == 0
            both.truth = np.r_[np.where(half, 0, -1), np.where(half, -1, 1)]
            difference = contrast(both, *both.groups).measures["elongation"]
            covered.append(difference.interval[0] < 100 * (STRETCH - 1) < difference.interval[1])
            found.append(difference.difference)
    yield "Elongation found in paintings stretched by 20%", f"{np.mean(found):.1f}%"
    yield f"95% intervals that cover that stretch, of {len(covered)}", f"{np.mean(covered):.0%}"


def changes(frontal, turned):
    """The largest and the median change of any proportion's mean."""
    before, after = (100 + np.nanmean(proportions_of(faces), axis=0) for faces in (frontal, turned))
    sizes = np.abs(100 * (after / before - 1))
    return f"{sizes.max():.1f}% ({list(PROPORTIONS)[sizes.argmax()]}); {np.median(sizes):.1f}%"


def poses(study, data):
    mesh, random = HeadMesh.load(data / "head.npz"), np.random.default_rng(1)
    shapes = [random_shape(mesh, random, calm=True) for _ in range(200)]
    views = [[Pose(turn * (-1) ** n, 5, 0) for n in range(len(shapes))] for turn in (0.01, 50)]
    exact = [np.array(list(map(marked_points, [mesh] * len(shapes), shapes, v))) for v in views]
    yield "Largest and median change from 0 to 50 degrees: rendered heads' points", changes(*exact)
    detected = [[], []]
    for faces, view in zip(detected, views, strict=True):
        for seed, (shape, pose) in enumerate(zip(shapes[:40], view, strict=False)):
            head = render_head(mesh, "painting", pose, np.random.default_rng(seed), vertices=shape)
            faces += limner.detect(head.pixels)[:1]
    yield "The same, as the detector finds those points", changes(*detected)
    turns, faces = np.abs(study.poses.turns), np.array(faces_of(study.sitters))
    painted = (list(faces[rows]) for rows in (turns < 15, (turns > 40) & (turns < 60)))
    yield "The same between paintings, frontal and at 40 to 60 degrees", changes(*painted)


def verdicts(study):
    """Outsiders are judged by a fit and a threshold that saw none of their painter's works."""
    accuracy, found, passed = study.accuracy("both"), study.attribution, []
    yield f"Own painter ranked first, of {accuracy.count} faces", f"{accuracy.right:.1%}"
    right = found.verdicts == found.classifier.truth
    wrong = ~right & (found.verdicts >= 0)
    yield "Right verdicts; wrong ones", f"{right.mean():.1%}; {wrong.mean():.1%}"
    scaled = study.scaled(study.measures)
    for group in range(len(study.groups)):
        inside, outside = (
            study.labelled & ((study.truth == group) == way) for way in (False, True)
        )
        known = {name: values[inside] for name, values in scaled.items()}
        works = study.designs.works[inside]
        fit = Resemblance.fit(known, study.truth[inside], works, len(study.groups))
        scores = fit.scores({name: values[outside] for name, values in scaled.items()})
        passed += list(scores.max(axis=1) > fit.threshold)
    yield "Left-out painters' works that get any verdict", f"{np.mean(passed):.1%}"


def repeats(study, data, folder):
    """Every fourth work gets a copy that is mirrored, grey, and 0.6 to 1.5 times the size."""
    random = np.random.default_rng(0)
    originals = [study.sitters[row] for row in np.flatnonzero(study.labelled)]
    for index in range(0, len(originals), 4):
        grey = cv2.cvtColor(read_image(originals[index].work.path), cv2.COLOR_RGB2GRAY)[:, ::-1]
        scale = random.uniform(0.6, 1.5)
        copy = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        write_image(folder / "copies" / f"{index}.jpg", copy, quality=85)
    copies = limner.read_collection(folder / "copies", all_faces=True).sitters
    photos = limner.read_collection(data / "neutral").sitters
    source = {s: s.work.path for s in (*originals, *photos)}
    source |= {s: originals[int(s.work.path.stem)].work.path for s in copies}
    pairs = [[source[s] for s in pair.sitters] for pair in find_repeats(list(source))]
    made = len(range(0, len(originals), 4))
    found = len({first for first, second in pairs if first == second})
    false = sum(first != second for first, second in pairs)
    yield f"Mirrored, grey, rescaled copies found, of {made}", f"{found / made:.1%}"
    yield f"Other pairs among those {len(source)} faces, with the studio photographs", false
    names = [f"Sandro_Botticelli_{number}.webp" for number in (133, 136, 140)]
    pairs = limner.repeats(data / "collections/Sandro_Botticelli")
    giulianos = sum(pair.first in names and pair.second in names for pair in pairs)
    yield "Pairs found among Botticelli's three Giulianos", giulianos


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--shuffles", type=int, default=60)
    parts = ("shuffles", "stretches", "poses", "verdicts", "repeats")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    study = limner.Study(limner.read_collection(options.data / "collections", pictures=True))
    with tempfile.TemporaryDirectory() as folder:
        figures = {
            "shuffles": shuffles(study, options.shuffles),
            "stretches": stretches(study, Path(folder)),
            "poses": poses(study, options.data),
            "verdicts": verdicts(study),
            "repeats": repeats(study, options.data, Path(folder)),
        }
        rows = [list(row) for part in options.only for row in figures[part]]
    print(table("Findings", ["Measure", "Figure"], rows))


if __name__ == "__main__":
    main()
