from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import limner
from limner.collection.sitters import Collection, Sitter
from limner.collection.works import Catalogue, Work
from limner.pose import Pose, head_model
from limner.shape.natural import natural_face
from limner.study.findings import Findings
from limner.study.poses import cheek_of, view_of
from limner.study.repeats import Designs
from limner.study.statistics import gap_between

SHOWN = np.ones(68, bool)


def photographs(count, seed=0):
    """Frontal faces that vary as photographs do, and some far more."""
    random, natural = np.random.default_rng(seed), natural_face()
    noise = random.multivariate_normal(np.zeros(136), natural.covariance, count, method="eigh")
    return natural.points + noise.reshape(-1, 68, 2) * random.lognormal(0, 0.4, (count, 1, 1))


def study_of(shapes, groups, works=None, **columns):
    """A study of points alone. Faces with one label in `works` are in one picture."""
    works, made, sitters = np.arange(len(shapes)) if works is None else works, {}, []
    for index, (shape, group) in enumerate(zip(shapes, groups, strict=True)):
        fields = {"artist": str(group), **{name: str(row[index]) for name, row in columns.items()}}
        work = made.setdefault(works[index], Work(Path(), str(index), fields))
        sitters.append(Sitter(work, limner.Face(shape, visible=SHOWN), 1, str(group), "", True))
    collection = Collection(Catalogue("", tuple(made.values())), tuple(sitters))
    study = limner.Study(collection, texture=False)
    study.designs = Designs(works, np.arange(len(shapes)))
    return study


def test_a_gap_is_welchs_and_is_no_surer_than_students():
    random = np.random.default_rng(0)
    first, second = random.normal(103, 2, 7), random.normal(100, 6, 25)
    gap = gap_between(np.r_[first, second, np.nan], np.arange(33) < 7, np.empty((33, 0)))
    welch, student = (scipy.stats.ttest_ind(first, second, equal_var=way) for way in (False, True))
    assert gap.margin == pytest.approx(np.ptp(welch.confidence_interval()) / 2)
    assert gap.p == pytest.approx(max(welch.pvalue, student.pvalue))
    assert gap.counts == (7, 25)


def test_intervals_cover_a_known_stretch_95_times_in_100():
    shapes, stretched = photographs(600), np.arange(600) % 2 == 0
    shapes[stretched, :, 1] *= 1.2
    study, random, covered = (
        study_of(shapes, np.where(stretched, "A", "B")),
        np.random.default_rng(0),
        [],
    )
    truth = study.truth
    for _ in range(100):
        study.truth = np.where(np.isin(np.arange(600) // 2, random.choice(300, 10)), truth, -1)
        low, high = limner.compare(study, "A", "B").measures["elongation"].interval
        covered.append(low < 20 < high)
    assert 0.92 <= np.mean(covered) < 1


def test_shuffled_groups_seldom_give_any_finding():
    random, found = np.random.default_rng(0), []
    study = study_of(photographs(60), list("AAAAAABBBCCD") * 5)
    for _ in range(20):
        study.truth, study.years = random.permutation(study.truth), random.uniform(1500, 1600, 60)
        findings = Findings(study)
        found.append(
            any(comparison.clear for comparison in findings.contrasts.values())
            or findings.closeness.clear.any()
            or bool(findings.pose_sentences or findings.timeline.clear_trends())
        )
    assert sum(found) <= 1


def test_a_real_difference_passes_its_floor_and_supports_its_branch():
    shapes, groups = photographs(48), np.array(list("ABCD") * 12)
    shapes[np.isin(groups, ["C", "D"]), :, 1] *= 1.25
    study = study_of(shapes, groups)
    found = Findings(study).closeness
    assert found.clear.tolist() == np.kron([[0, 1], [1, 0]], np.ones((2, 2))).tolist()
    assert found.support[:2].min() > 0.95
    assert found.distances[0, 2] == pytest.approx(study.artists["A"].distance(study.artists["C"]))
    reported = Findings(study).contrasts["C"].measures["elongation"]
    asked = limner.compare(study, "C").measures["elongation"]
    assert replace(reported, p=0) == replace(asked, p=0)
    assert reported.p >= asked.p


def test_adjusting_for_beards_takes_out_what_beards_do():
    shapes, groups = photographs(80), np.repeat(["A", "B"], 40)
    bearded = np.r_[np.arange(40) < 32, np.arange(40) < 8]
    shapes[bearded, 6:11, 1] += 0.08
    study = study_of(shapes, groups, beard=[*np.where(bearded, "yes", "no")[:-1], ""])
    assert limner.compare(study, "A", "B").measures["chin_length"].clear
    adjusted = limner.compare(study, "A", "B", adjust_for="Beard")
    low, high = adjusted.measures["chin_length"].interval
    assert (low < 0 < high, adjusted.works) == (True, (40, 39))


def test_the_faces_of_one_picture_count_as_one_work():
    shapes, groups = photographs(12), np.repeat(["A", "B"], 6)
    once = limner.compare(study_of(shapes, groups), "A", "B")
    thrice = study_of(shapes.repeat(3, axis=0), groups.repeat(3), np.arange(12).repeat(3))
    assert limner.compare(thrice, "A", "B").summary() == once.summary()


def test_a_groups_habit_of_pose_is_found_and_what_goes_with_it_is_doubted():
    random, groups, model = np.random.default_rng(0), np.repeat(["A", "B"], 24), head_model()
    turns = np.r_[random.uniform(-50, -20, 24), random.uniform(-8, 30, 24)]
    heads = model.mean + np.tensordot(random.normal(0, 0.3, (48, len(model.modes))), model.modes, 1)
    # Whoever turns a head also widens its nose.
    heads[:, 31:36, 0] *= 1 + np.abs(turns[:, None]) / 100
    shapes = [head @ Pose(t, 10, 0).rotation()[:2].T for head, t in zip(heads, turns, strict=True)]
    study = study_of(shapes, groups)
    assert "A: 24 of 24 turned heads show the left cheek" in " ".join(
        Findings(study).pose_sentences
    )
    assert limner.compare(study, "A", "B").measures["nose_width"].may_be_pose
    assert [(view_of(turn), cheek_of(turn)) for turn in (5, -30, 85)] == [
        ("frontal", "both"), ("three-quarter", "left"), ("profile", "right"),
    ]  # fmt: skip
