import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import limner
from limner.errors import ModelError, NoFaceError, UsageError
from limner.geometry.crop import rotation
from limner.shape.natural import natural_face
from limner.shape.offsets import apply_offsets, face_offsets
from limner.shape.proportions import PROPORTIONS, proportions_of
from limner.study.artist import Artist, built_in_names

LONG_NOSE = np.zeros((68, 2))
LONG_NOSE[27, 1] = -0.05


def faces(count, offsets=0.0, seed=0):
    """Frontal faces that vary as photographs do."""
    random = np.random.default_rng(seed)
    noise = random.multivariate_normal(
        np.zeros(136), natural_face().covariance, count, check_valid="ignore"
    )
    return 200 * (natural_face().points + offsets + noise.reshape(count, 68, 2))


def percents(artist):
    return {departure.measure: departure for departure in artist.departures()}


def test_modigliani_departs_about_as_far_as_the_papers_works(data):
    papers = np.array(json.loads((data / "artist-points.json").read_bytes())["Amedeo_Modigliani"])
    built_in = limner.Artist.load("modigliani")
    share = np.linalg.norm(built_in.mean) / np.linalg.norm(Artist.from_points(papers).mean)
    assert 0.88 < share < 1.1
    assert built_in.n_faces > len(papers)
    assert percents(built_in)["elongation"].low > 12
    assert percents(built_in)["nose_length"].low > 12


def test_the_built_in_artists_load_by_short_name():
    assert len(built_in_names()) == 32
    assert {"kunisada", "kisling", "leger", "schiele", "lichtenstein"} < set(built_in_names())
    assert all(Artist.load(name).n_faces >= 10 for name in built_in_names())
    assert Artist.load("Van Gogh").name == "Vincent van Gogh"
    assert Artist.load("Dürer").name == "Albrecht Dürer"
    with pytest.raises(ModelError, match=r"klimt is neither .* modigliani"):
        Artist.load("klimt")


def test_a_model_of_the_first_release_keeps_its_mean_face(tmp_path):
    artist = Artist.load(Path(__file__).with_name("artist-version-1.json"))
    artist.save(tmp_path / "again.json")
    as_released = np.array([[0.5, 0.88608], [0.5, 0.23831], [0.40706, 0.63341], [0.59294, 0.63341]])
    for model in (artist, Artist.load(tmp_path / "again.json")):
        assert model.points[[8, 27, 48, 54]] == pytest.approx(as_released, abs=2e-5)
        measured = [d.percent for d in sorted(model.departures(), key=lambda d: d.measure)]
        afresh = Artist.from_points(model.points).departures()
        assert measured == pytest.approx(
            [d.percent for d in sorted(afresh, key=lambda d: d.measure)], abs=3
        )


def test_a_known_departure_is_measured_and_put_in_words():
    strongest = Artist.from_points(faces(100, LONG_NOSE)).departures()[0]
    truth = 100 * 0.05 / (natural_face().points[33, 1] - natural_face().points[27, 1])
    assert (strongest.measure, strongest.percent) == ("nose_length", pytest.approx(truth, abs=2.5))
    assert str(strongest).startswith(f"nose {strongest.percent:.0f}% longer than natural (95% ")


def test_intervals_are_students_and_one_face_has_none():
    points = faces(8)
    noses = proportions_of(points)[:, list(PROPORTIONS).index("nose_length")]
    found, expected = (
        percents(Artist.from_points(points))["nose_length"],
        scipy.stats.ttest_1samp(noses, 0),
    )
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert found.p == pytest.approx(min(14 * expected.pvalue, 1))
    alone = Artist.from_points(faces(1, LONG_NOSE)).departures()
    assert not any(departure.is_clear for departure in alone)
    assert str(alone[0]).endswith("than natural (one work, so no interval)")


@given(st.floats(-3.1, 3.1), st.floats(0.05, 50), st.floats(-1e4, 1e4))
def test_offsets_follow_the_head_wherever_it_lies(angle, scale, shift):
    face = faces(1)[0]

    def move(points):
        return points @ rotation(angle).T * scale + shift

    assert face_offsets(move(face)) == pytest.approx(face_offsets(face), abs=1e-5)
    expected = move(apply_offsets(face, LONG_NOSE).astype(float))
    assert apply_offsets(move(face), LONG_NOSE) == pytest.approx(expected, abs=0.01)


def test_the_plain_form_is_anchored_at_the_nose():
    artist = Artist.from_points(faces(5), plain=True)
    assert artist.sample(0)[30] == pytest.approx([0, 0], abs=1e-6)
    with pytest.raises(UsageError, match="cannot be mixed"):
        artist.distance(Artist.from_points(faces(5)))


def test_shrinkage_lets_a_few_faces_vary_in_many_ways():
    for count in (1, 3):
        artist = Artist.from_points(faces(count))
        assert np.linalg.matrix_rank(artist.covariance) > 20
        assert np.trace(artist.covariance) == pytest.approx(
            np.trace(natural_face().covariance), rel=0.7
        )


def test_samples_have_the_models_mean_and_covariance():
    artist, random = Artist.from_points(faces(20, LONG_NOSE)), np.random.default_rng(0)
    samples = np.array([artist.sample(random).ravel() for _ in range(3000)])
    assert samples.mean(axis=0) == pytest.approx(artist.mean.ravel(), abs=2e-3)
    assert np.cov(samples.T) == pytest.approx(artist.covariance, abs=0.15 * artist.covariance.max())
    assert (artist.sample(1) == artist.sample(1)).all()
    assert (artist.sample(1, variety=0) == artist.mean).all()


def test_a_blend_lies_between_its_artists():
    first, second = Artist.from_points(faces(9)), Artist.from_points(faces(9, LONG_NOSE, 1))
    blend = first.blend(second, 0.25)
    assert blend.distance(first) == pytest.approx(0.25 * first.distance(second))
    assert blend.distance(second) == pytest.approx(0.75 * second.distance(first))
    with pytest.raises(UsageError, match="from 0 to 1"):
        first.blend(second, 2)


def test_a_saved_model_loads_the_same(tmp_path):
    artist = Artist.from_points(faces(9), "歌麿")
    artist.save(tmp_path / "model.json")
    loaded = limner.Artist.load(tmp_path / "model.json")
    assert (type(loaded), loaded.name, loaded.n_faces) == (limner.Artist, "歌麿", 9)
    assert loaded.departures()[0].low == pytest.approx(artist.departures()[0].low, abs=0.01)
    assert loaded.sample(3) == pytest.approx(artist.sample(3), abs=2e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "its version is 3"),
        ({"kind": "other"}, "did not write it"),
        ({"mean": [1, 2]}, "not a usable artist model"),
        ({"mean": [None] * 136}, "numbers are missing"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, change, message):
    Artist.from_points(faces(2)).save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        Artist.load(path)


def test_bad_points_are_refused():
    with pytest.raises(NoFaceError):
        Artist.from_points(np.empty((0, 68, 2)))
    with pytest.raises(UsageError, match="finite"):
        Artist.from_points(np.full((1, 68, 2), np.nan))
