import shutil
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import scipy.stats

import limner
from limner.errors import MissingExtraError
from limner.formats.ljson import write_ljson
from limner.images import read_image, write_image
from limner.study.atlas import Atlas
from limner.study.trends import Timeline, Trend, measure_of
from limner.style import embedding


def test_each_made_up_painter_is_told_by_their_manner(study):
    strongest = {name: study.contrasts(name)[0].measure for name in study.groups}
    assert strongest["Longnose"] == "nose_length"
    assert strongest["Highbrow"] == "brow_height"
    assert study.accuracy("geometry").right == 1


def test_the_control_shows_when_the_scans_give_the_painter_away(study, paint, tmp_path):
    assert study.control.right < 0.6
    for seed in range(12):
        face = paint(path := tmp_path / "AB"[seed % 2] / f"{seed}.png", seed=seed)
        if seed % 2:
            write_image(path, cv2.resize(read_image(path), None, fx=2, fy=2))
            write_ljson(path.with_suffix(".ljson"), [face.resized(2, 2)])
    assert limner.Study(limner.read_collection(tmp_path)).control.right == 1


def test_similar_finds_the_painter_and_says_why(study, paint, tmp_path):
    paint(tmp_path / "new.png", "Highbrow", 50)
    likeness = limner.similar(tmp_path / "new.png", study, count=3)
    assert [sitter.group for sitter, _ in likeness.nearest] == ["Highbrow"] * 3
    groups, chances = zip(*likeness.ranking, strict=True)
    assert groups[0] == "Highbrow"
    assert sum(chances) == pytest.approx(1)
    assert likeness.traits[0].measure == "brow_height"
    # The parts of the evidence make up the whole of the odds.
    odds = np.prod([factor for _, factor in likeness.evidence])
    undoubted = np.array(chances) - study.classifier("geometry").doubt / 3
    assert odds == pytest.approx(undoubted[0] / scipy.stats.gmean(undoubted), rel=1e-3)
    assert not likeness.same_work


def test_another_scan_of_a_work_does_not_vouch_for_it(works, tmp_path):
    shutil.copytree(works, root := tmp_path / "works")
    (face,) = limner.read_collection(root / "Longnose/0.png").sitters
    rescan = cv2.resize(read_image(face.work.path), None, fx=1.5, fy=1.5) // 2 + 40
    write_image(root / "Longnose/again.jpg", rescan)
    write_ljson(
        root / "Longnose/again.ljson", [limner.Face(face.face.resized(1.5, 1.5).points + 1)]
    )
    study = limner.Study(limner.read_collection(root, pictures=True), texture=False)
    assert len(set(study.works)) == len(study.sitters) - 1
    likeness = limner.similar(root / "Longnose/0.png", study, count=99)
    assert [sitter.work.path.name for sitter in likeness.same_work] == ["0.png", "again.jpg"]
    assert len(likeness.nearest) == len(study.sitters) - 2


def test_the_atlas_keeps_painters_together_and_hides_no_work(study):
    atlas = study.atlas("geometry")
    assert len(np.unique(atlas.cells, axis=0)) == len(study.sitters)
    gaps = np.linalg.norm(atlas.places[:, None] - atlas.places, axis=2) + 9 * np.eye(19)
    assert (study.truth[gaps.argmin(axis=1)] == study.truth).sum() >= 14
    assert len(np.unique(Atlas.fit(np.zeros((6, 1))).cells, axis=0)) == 6


def test_a_trend_matches_least_squares():
    years, values = np.arange(1900.0, 1920), np.random.default_rng(0).normal(np.arange(20), 3)
    expected = scipy.stats.linregress(years, values)
    margin = scipy.stats.t.ppf(0.975, 18) * expected.stderr
    per_year = expected.slope + np.array([0, -margin, margin])
    assert Trend.fit("turn", None, years, values).per_decade == pytest.approx(10 * per_year)
    assert Trend.fit("turn", None, years, values).p_value == pytest.approx(expected.pvalue)
    assert Trend.fit("turn", None, np.full(20, 1900.0), values) is None


def test_a_timeline_has_a_line_for_each_group_and_one_for_all(study):
    timeline = Timeline(study.collection, ["nose_length"])
    assert [trend.group for trend in timeline.trends] == [*study.groups, None]
    assert timeline.trends[-1].period == (1900, 1917)


def test_only_a_real_change_over_time_is_called_clear(study):
    assert Timeline(study.collection).clear_trends() == []
    noses = np.argsort(np.argsort(measure_of(study.sitters, "nose_length")))
    sitters = tuple(
        replace(sitter, work=replace(sitter.work, fields={"date": str(1900 + rank)}))
        for sitter, rank in zip(study.sitters, noses, strict=True)
    )
    clearest = Timeline(replace(study.collection, sitters=sitters)).clear_trends()[0]
    assert clearest.measure == "nose_length"


def test_without_torch_texture_is_left_out_and_the_study_says_so(study, monkeypatch):
    monkeypatch.delitem(sys.modules, "limner.style.vgg", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    without = limner.Study(study.collection)
    assert without.kinds == ["geometry"]
    assert "Texture is left out" in without.texture_note
    assert "neural" in without.texture_note
    with pytest.raises(MissingExtraError):
        limner.Study(study.collection, texture=True).signatures("both")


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


def test_geometry_and_texture_weigh_the_same_in_the_style_signature(works):
    study = limner.Study(limner.read_collection(works / "Longnose"), texture=True)
    halves = np.split(study.signatures("both"), [study.signatures("geometry").shape[1]], axis=1)
    assert [half.var(axis=0).sum() for half in halves] == pytest.approx([0.5, 0.5])


def test_real_painters_are_told_apart_from_their_scans(data):
    painters = ("Amedeo_Modigliani", "El_Greco", "Rembrandt")
    files = [f for name in painters for f in sorted((data / "collections" / name).iterdir())[:14]]
    study = limner.Study(limner.read_collection(files, pictures=True), texture=True)
    assert study.accuracy("geometry").right > 0.65
    assert study.accuracy("both").right > 0.8
    measured = {d.measure: d for d in study.artists["Amedeo Modigliani"].departures()}
    assert measured["face_length"].low > 0
    assert measured["nose_length"].low > 0
