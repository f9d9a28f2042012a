import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limner
from limner.collection.labelled import read_labelled
from limner.errors import ModelError, NoFaceError, UsageError
from limner.face import head_turn
from limner.geometry.crop import rotation
from limner.shape.natural import mirror, natural_face
from limner.shape.offsets import apply_offsets, face_offsets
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


@pytest.fixture(scope="module")
def photos(data):
    """Faces with closed lips, from photographs that the natural face was not fitted to."""
    points = np.array([found[0].points for _, found in read_labelled(data / "300w/common")], float)
    gap, span = (
        np.linalg.norm(points[:, a] - points[:, b], axis=1) for a, b in ((62, 66), (36, 45))
    )
    return points[gap < 0.025 * span]


def test_modigliani_has_a_longer_face_and_nose_than_natural():
    found = percents(limner.Artist.load("modigliani"))
    assert found["face_length"].low > 3
    assert found["nose_length"].low > 4
    assert found["face_width"].high < 0


def test_the_19_painters_load_by_short_name():
    assert len(built_in_names()) == 19
    assert all(Artist.load(name).n_faces >= 8 for name in built_in_names())
    assert Artist.load("Van Gogh").name == "Vincent van Gogh"
    assert Artist.load("Dürer").name == "Albrecht Dürer"
    with pytest.raises(ModelError, match=r"picasso is neither .* modigliani"):
        Artist.load("picasso")


def test_a_known_departure_is_measured_and_put_in_words():
    strongest = Artist.from_points(faces(200, LONG_NOSE)).departures()[0]
    truth = 100 * 0.05 / (natural_face().points[33, 1] - natural_face().points[27, 1])
    assert strongest.percent == pytest.approx(truth, abs=1.5)
    assert str(strongest).startswith(f"nose {strongest.percent:.0f}% longer than natural (95% ")


def test_intervals_cover_the_truth_about_95_times_in_100():
    samples = faces(1200).reshape(-1, 10, 68, 2)
    clear = [found.is_clear for s in samples for found in Artist.from_points(s).departures()]
    assert 0.01 < np.mean(clear) < 0.07


def test_turned_heads_do_not_pass_for_style(photos):
    turns = np.degrees([head_turn(face) for face in photos])
    turned = photos[np.abs(turns) > 12]
    one_way = np.where((turns[np.abs(turns) > 12] < 0)[:, None, None], mirror(turned), turned)
    assert len(turned) > 30
    for points in (turned, one_way):
        model, plain = Artist.from_points(points), Artist.from_points(points, plain=True)
        assert np.abs(model.mean).max() < 0.015
        assert np.trace(model.covariance) < np.trace(plain.covariance) / 4
    assert np.abs(plain.mean).max() > 0.1


@given(st.floats(-3.1, 3.1), st.floats(0.05, 50), st.floats(-1e4, 1e4))
def test_offsets_follow_the_head_wherever_it_lies(angle, scale, shift):
    face = faces(1)[0]

    def move(points):
        return points @ rotation(angle).T * scale + shift

    assert face_offsets(move(face)) == pytest.approx(face_offsets(face), abs=1e-6)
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
        assert np.linalg.matrix_rank(artist.covariance) > 40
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
    assert loaded.sample(3) == pytest.approx(artist.sample(3), abs=2e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "its version is 2"),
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
