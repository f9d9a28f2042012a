import shutil
import sys
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
import scipy.stats

import limner
from limner.errors import MissingExtraError
from limner.formats.ljson import write_ljson
from limner.images import View, read_image, write_image
from limner.shape.frontal import mirror
from limner.study.atlas import Atlas
from limner.study.measures import measure_of
from limner.study.trends import Timeline, Trend
from limner.style import embedding


def test_each_made_up_painter_is_told_by_their_manner(study):
    for group, measure in (("Longnose", "nose_length"), ("Highbrow", "brow_height")):
        clear = limner.compare(study, group).clear
        assert max(clear, key=lambda found: found.difference).measure == measure
    assert study.accuracy("geometry").right == 1


def test_the_control_shows_when_the_scans_give_the_painter_away(study, paint, tmp_path):
    assert study.control.right < 0.6
    for seed in range(12):
        face = paint(path := tmp_path / "AB"[seed % 2] / f"{seed}.png", seed=seed)
        if seed % 2:
            write_image(path, cv2.resize(read_image(path), None, fx=2, fy=2))
            write_ljson(path.with_suffix(".ljson"), [View.between((1, 1), (2, 2)).to_full(face)])
    assert limner.Study(limner.read_collection(tmp_path), texture=False).control.right == 1


def test_similar_finds_the_painter_and_says_why(study, paint, tmp_path):
    paint(tmp_path / "new.png", "Highbrow", 50)
    likeness = limner.similar(tmp_path / "new.png", study, count=3)
    assert [sitter.group for sitter, _ in likeness.nearest].count("Highbrow") >= 2
    groups, chances = zip(*likeness.ranking, strict=True)
    assert groups[0] == "Highbrow"
    assert sum(chances) == pytest.approx(1)
    assert likeness.traits[0].measure == "brow_height"
    # The parts of the evidence make up the whole of the odds.
    odds = np.prod([factor for _, factor in likeness.evidence])
    undoubted = np.array(chances) - study.classifier("geometry").doubt / 3
    assert odds == pytest.approx(undoubted[0] / scipy.stats.gmean(undoubted), rel=1e-3)
    assert not likeness.same_work
    assert likeness.verdict == likeness.summary()["verdict"] == "Highbrow"
    assert likeness.standing.hit_rate == 1


def test_a_face_like_no_groups_gets_no_verdict(study, paint, tmp_path):
    points = paint(tmp_path / "new.png", "Highbrow", 50).points.copy()
    points[36:48] += (points[36:48] - points[36:48].mean(axis=0)) * 0.8
    points[:17] += (points[:17] - points.mean(axis=0)) * 0.5
    likeness = limner.similar(tmp_path / "new.png", study, face=limner.Face(points))
    assert likeness.summary()["verdict"] is None
    assert "may belong to none" in likeness.verdict_words


def test_a_mirrored_faded_scan_of_a_work_counts_with_it_and_does_not_vouch_for_it(
    works, study, tmp_path
):
    shutil.copytree(works, root := tmp_path / "works")
    (first,) = limner.read_collection(root / "Longnose/0.png").sitters
    smaller = cv2.resize(
        read_image(first.work.path)[:, ::-1], (140, 140), None, 0, 0, cv2.INTER_AREA
    )
    write_image(root / "Longnose/again.jpg", smaller // 2 + 40)
    points = (mirror(first.face.points) + np.array([159, 0])) * 0.875 + 0.5
    write_ljson(root / "Longnose/again.ljson", [limner.Face(points)])

    (pair,) = limner.repeats(root)
    assert (pair.first, pair.second, pair.mirrored) == (
        "Longnose/0.png",
        "Longnose/again.jpg",
        True,
    )
    first, second, _ = np.split(pair.overlay(96).mean(axis=2), 3, axis=1)
    assert np.corrcoef(first[20:76, 20:76].flat, second[20:76, 20:76].flat)[0, 1] > 0.8

    doubled = limner.Study(limner.read_collection(root, pictures=True), texture=False)
    assert (
        limner.compare(doubled, "Longnose").summary() == limner.compare(study, "Longnose").summary()
    )
    assert doubled.artists["Longnose"].n_faces == limner.Artist.fit(root / "Longnose").n_faces == 6
    likeness = limner.similar(root / "Longnose/again.jpg", doubled, count=99)
    assert [sitter.work.path.name for sitter in likeness.same_work] == ["0.png", "again.jpg"]
    assert len(likeness.nearest) == len(doubled.sitters) - 2


def test_botticellis_three_giulianos_find_each_other_and_studio_photographs_do_not(data, tmp_path):
    folder = data / "collections/Sandro_Botticelli"
    giulianos = [folder / f"Sandro_Botticelli_{number}.webp" for number in (133, 136, 140)]
    rembrandt, copy = data / "collections/Rembrandt/Rembrandt_77.webp", tmp_path / "copy.jpg"
    grey = cv2.cvtColor(read_image(rembrandt), cv2.COLOR_RGB2GRAY)
    write_image(copy, cv2.resize(grey[:, ::-1], None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA))
    pairs = limner.repeats([*giulianos, rembrandt, copy, *sorted((data / "neutral").iterdir())[:6]])
    found = {frozenset(s.work.path for s in pair.sitters): pair.mirrored for pair in pairs}
    assert found == {
        frozenset([rembrandt, copy]): True,
        **dict.fromkeys(map(frozenset, combinations(giulianos, 2)), False),
    }


def test_the_atlas_keeps_painters_together_and_hides_no_work(study):
    atlas = study.atlas("geometry")
    assert len(np.unique(atlas.cells, axis=0)) == len(study.sitters)
    gaps = np.linalg.norm(atlas.places[:, None] - atlas.places, axis=2) + 9 * np.eye(19)
    assert (study.truth[gaps.argmin(axis=1)] == study.truth).sum() >= 14
    assert len(np.unique(Atlas.fit(np.zeros((6, 1))).cells, axis=0)) == 6


def test_a_trend_is_least_squares_within_each_painter():
    years, values = np.arange(1900.0, 1920), np.random.default_rng(0).normal(np.arange(20), 3)
    expected, alone = scipy.stats.linregress(years, values), np.zeros(20)
    trend = Trend.fit("turn", "A", years, values, alone)
    assert trend.slope == pytest.approx(expected.slope)
    assert 1 <= trend.margins[1] / (scipy.stats.t.ppf(0.975, 18) * expected.stderr) + 1e-9 < 1.3
    assert Trend.fit("turn", "A", np.full(20, 1900.0), values, alone) is None
    # Two painters, three centuries and a manner apart, neither of whom changes.
    later = np.arange(20) % 2
    pooled = Trend.fit("turn", "A", years + 300 * later, values - np.arange(20) + 50 * later, later)
    assert pooled.p_value > 0.05


def test_only_a_real_change_over_time_is_called_clear(study):
    timeline = Timeline(study)
    assert {trend.group for trend in timeline.trends} == set(study.groups)
    assert timeline.clear_trends() == []
    noses = measure_of([sitter.face for sitter in study.sitters], "nose_length")
    sitters = tuple(
        replace(s, work=replace(s.work, fields={**s.work.fields, "date": str(round(1500 + 9 * n))}))
        for s, n in zip(study.sitters, noses, strict=True)
    )
    catalogue = replace(study.collection.catalogue, works=tuple(s.work for s in sitters))
    dated = limner.Study(replace(study.collection, catalogue=catalogue, sitters=sitters))
    assert Timeline(dated).clear_trends()[0].measure == "nose_length"


def test_texture_needs_no_torch_unless_it_is_vggs(works, monkeypatch):
    monkeypatch.delitem(sys.modules, "limner.style.vgg", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    collection = limner.read_collection(works / "Longnose")
    study = limner.Study(collection)
    halves = np.split(study.signatures("both"), [study.signatures("geometry").shape[1]], axis=1)
    assert [half.var(axis=0).sum() for half in halves] == pytest.approx([0.5, 0.5])
    with pytest.raises(MissingExtraError):
        limner.Study(collection, texture="vgg").signatures("both")


def test_the_embedding_keeps_the_distances_of_gram_matrices_and_ignores_resolution(astronaut):
    from limner.style.vgg import load_vgg

    pictures = [astronaut, astronaut[:200, :200], cv2.resize(astronaut, (900, 900))]
    squares = np.array([embedding.central_square(picture) for picture in pictures[:2]])
    roots = np.sqrt(load_vgg(half=True).grams(squares)[:, *np.triu_indices(512)])
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    whole, corner, larger = (embedding.embed(picture).astype(float) for picture in pictures)
    distance = np.linalg.norm(whole - corner)
    assert distance == pytest.approx(np.linalg.norm(roots[0] - roots[1]), rel=0.03)
    assert np.linalg.norm(whole - larger) < distance / 5


def test_real_painters_are_told_apart_from_their_scans(data):
    painters = ("Amedeo_Modigliani", "El_Greco", "Rembrandt")
    files = [f for name in painters for f in sorted((data / "collections" / name).iterdir())[:14]]
    study = limner.Study(limner.read_collection(files, pictures=True))
    assert study.accuracy("geometry").right > 0.85
    assert study.accuracy("both").right > 0.92
    assert limner.compare(study, "Modigliani").measures["eye_spacing"].interval[1] < 0
    # A mirrored copy is known for the same work, and judged alike.
    path = study.collection.groups["Rembrandt"][0].work.path
    plain, flipped = (limner.similar(read_image(path)[:, ::way], study) for way in (1, -1))
    assert flipped.same_work == plain.same_work != []
    assert dict(flipped.ranking) == pytest.approx(dict(plain.ranking), abs=0.1)
