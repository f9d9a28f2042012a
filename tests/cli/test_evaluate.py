import csv
import json
import shutil

import numpy as np
import pytest

import limner
from limner.formats.ljson import write_ljson
from limner.formats.pts import write_pts
from limner.formats.record import Record
from limner.formats.registry import write_records
from limner.geometry.mean_face import mean_face
from limner.images import read_image, write_image

# The eyes' outer corners are 100 px apart, so a shift in pixels is an error in percent.
POINTS = mean_face() * 100 / (mean_face()[45, 0] - mean_face()[36, 0])
SHIFTS = {"ana/1": 2, "ana/2": 4, "ana/3": 3, "bo/1": 11, "bo/2": None}


def shifted(shift):
    return limner.Face(POINTS + np.array([shift, 0]), np.full(68, 1 - shift / 20))


@pytest.fixture
def labelled(tmp_path):
    for name in SHIFTS:
        write_image(tmp_path / f"truth/{name}.png", np.full((220, 220, 3), 200, np.uint8))
        write_pts(tmp_path / f"truth/{name}.pts", shifted(0))
    return tmp_path / "truth"


@pytest.fixture
def saved(tmp_path):
    """Another tool's results, from another machine and from copies in another format."""
    records = [
        Record(f"D:\\scans\\{name}.tif".replace("/", "\\"), [shifted(shift)] if shift else [])
        for name, shift in SHIFTS.items()
    ]
    write_records(records, tmp_path / "theirs.jsonl", "jsonl")
    return tmp_path / "theirs.jsonl"


@pytest.fixture
def scores(cli):
    def run(*arguments):
        status, out, err = cli("evaluate", *arguments, "--json")
        assert status == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return run


def test_every_score_of_saved_predictions(scores, labelled, saved):
    result = scores(labelled, "--predictions", saved)
    expected = {
        "nme": 5,
        "faces": 5,
        "found": 4,
        "failure_rate": 40,
        "usable": 60,
        "auc": (6 + 4 + 5) / 8 / 5,
        "confidence_correlation": -1,
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=0.01)
    assert result["per_landmark"] == pytest.approx([5] * 68, abs=0.01)
    assert result["per_feature"]["nose"] == pytest.approx(5, abs=0.01)
    artists = result["per_artist"]
    assert {name: round(own["nme"]) for name, own in artists.items()} == {"ana": 3, "bo": 11}
    assert artists["ana"]["kl"] > 0
    assert artists["bo"]["kl"] is None


def test_an_image_of_the_same_name_in_another_folder_is_not_taken(scores, labelled, tmp_path):
    records = [Record(f"x/{name}.png", [shifted(2)]) for name in ("ana/1", "cy/1", "cy/3")]
    write_records(records, tmp_path / "wider.jsonl", "jsonl")
    assert scores(labelled, "--predictions", tmp_path / "wider.jsonl")["found"] == 1


def test_a_folder_of_predictions_needs_no_images(scores, labelled, tmp_path):
    write_pts(tmp_path / "theirs/ana/1.pts", shifted(2))
    write_ljson(tmp_path / "theirs/bo/1.ljson", [limner.Face(POINTS * 9), shifted(6)])
    result = scores(labelled, "--predictions", tmp_path / "theirs")
    assert (result["found"], round(result["nme"], 2)) == (2, 4)


def test_the_report(cli, labelled, saved, tmp_path):
    status, out, _ = cli("evaluate", labelled, "--predictions", saved, "-o", tmp_path / "report")
    assert status == 0
    assert "4 of 5" in out
    assert "5.00 inter-ocular" in out
    rows = csv.DictReader((tmp_path / "report/faces.csv").read_text("utf-8-sig").splitlines())
    assert [row["found"] for row in rows] == ["1", "1", "1", "1", "0"]
    for name in ("curve.png", "landmarks.png", "worst-faces.jpg"):
        assert read_image(tmp_path / "report" / name).std() > 5


def test_a_report_replaces_only_its_own_files_and_leaves_none_stale(cli, labelled, saved, tmp_path):
    finder = ("evaluate", labelled, "--predictions", saved, "--no-faces", "-o", tmp_path / "report")
    assert cli(*finder)[0] == cli(*finder)[0] == 0
    assert (tmp_path / "report/false-faces.jpg").exists()
    write_records([Record("ana/1.png")], saved)
    assert cli(*finder)[0] == 0
    assert not (tmp_path / "report/false-faces.jpg").exists()
    (tmp_path / "report/scores.json").write_text("mine")
    assert cli(*finder)[0] == 2
    assert (tmp_path / "report/scores.json").read_text() == "mine"
    assert cli(*finder, "--force")[0] == 0


def test_predictions_in_memory(labelled, saved):
    faces = {name: [shifted(shift)] if shift else [] for name, shift in SHIFTS.items()}
    array = np.array([POINTS + np.array([shift or np.nan, 0]) for shift in SHIFTS.values()])
    by_path = {labelled / f"{name}.png": points for name, points in zip(SHIFTS, array, strict=True)}
    for given in limner.read_records(saved), faces, by_path, array, list(faces.values()):
        result = limner.evaluate(labelled, predictions=given)
        assert result.errors == pytest.approx([2, 4, 3, 11, np.inf], abs=0.01)
    with pytest.raises(limner.UsageError, match="4 entries, for 5 labelled faces"):
        limner.evaluate(labelled, predictions=array[1:])
    write_pts(labelled / "bo/2_2.pts", shifted(30))
    assert limner.evaluate(labelled, predictions=[*array, POINTS + 29]).found == 5


def test_predictions_made_on_larger_copies_are_scaled(labelled):
    face = limner.Face((POINTS + np.array([2, 0])) * 2 + 0.5)
    result = limner.evaluate(labelled, predictions=[Record("big/ana/1.tif", [face], 440, 440)])
    assert result.nme == pytest.approx(2, abs=0.01)


def test_profiles_are_scored_by_their_boxs_longer_side(scores, labelled, saved):
    points = np.where((POINTS[:, 0] <= POINTS[30, 0] + 1)[:, None], POINTS, np.nan)
    for name in SHIFTS:
        write_pts(labelled / f"{name}.pts", limner.Face(points))
    side = np.nanmax(points[:, 1]) - np.nanmin(points[:, 1])
    result = scores(labelled, "--predictions", saved)
    assert (result["normaliser"], result["points"], result["found"]) == ("box-side", 39, 4)
    assert (result["nme"], result["median"]) == pytest.approx((500 / side, 350 / side), abs=0.01)
    assert 6 < 1100 / side < 8
    assert result["usable"] == 60


@pytest.mark.parametrize("unaided", [False, True])
def test_real_profiles(unaided, data, tmp_path):
    for path in sorted((data / "profiles/test").iterdir())[:12]:
        shutil.copyfile(path, tmp_path / path.name)
    scores = limner.evaluate(tmp_path, unaided=unaided).summary()
    assert (scores["faces"], scores["normaliser"]) == (6, "box-side")
    assert scores["usable"] > 80


def test_labels_of_some_points_in_text_files(scores, labelled, saved):
    for path in labelled.rglob("*.pts"):
        np.savetxt(path.with_suffix(".txt"), [(0, 0), *POINTS[[8, 45, 36, 30]]])
        path.unlink()
    result = scores(labelled, "--predictions", saved, "--points", "-,8,45,36,30")
    assert (result["points"], round(result["nme"], 2)) == (4, 5)
    assert result["per_feature"]["mouth"] is None


def test_some_points_of_full_labels_keep_the_faces_normaliser(scores, labelled, saved):
    result = scores(labelled, "--predictions", saved, "--points", "0-16")
    assert (result["points"], round(result["nme"], 2)) == (17, 5)


def test_labels_that_lie_outside_their_image_are_named(cli, labelled):
    write_pts(labelled / "bo/2.pts", limner.Face(POINTS + 500))
    status, out, err = cli("evaluate", labelled, "--model", "fast")
    assert (status, out) == (1, "")
    assert "2.png do not fit it" in err


def test_a_face_without_eye_corners_is_not_scored(scores, labelled, saved):
    points = POINTS.copy()
    points[36] = np.nan
    (labelled / "bo/1.pts").unlink()
    write_ljson(labelled / "bo/1.ljson", [limner.Face(points)])
    result = scores(labelled, "--predictions", saved)
    assert (result["faces"], result["unscored"], round(result["nme"], 2)) == (4, 1, 3)
    assert scores(labelled, "--predictions", saved, "--by", "box-diagonal")["faces"] == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--points", "30,68"], "0 to 67"),
        (["--points", "36,36,45"], "each once"),
        (["--by", "nose"], "inter-pupil"),
        (["--fit", "CT"], "ECpTp:out"),
        (["--predictions", "nowhere.csv"], "no such file"),
        (["--predictions", "x.csv", "--model", "fast"], "runs no model"),
    ],
)
def test_wrong_usage(cli, labelled, options, message):
    status, out, err = cli("evaluate", labelled, *options)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(("name", "message"), [("1.png", "could be"), ("9.png", "names none")])
def test_predictions_that_cannot_be_placed_are_refused(cli, labelled, tmp_path, name, message):
    write_records([Record(name, [shifted(1)])], tmp_path / "flat.jsonl", "jsonl")
    status, _, err = cli("evaluate", labelled, "--predictions", tmp_path / "flat.jsonl")
    assert status == 2
    assert message in err


def test_an_unreadable_image_is_named_and_the_rest_are_scored(cli, labelled):
    (labelled / "bo/2.png").write_text("not an image")
    status, out, err = cli("evaluate", labelled, "--model", "fast", "--json")
    assert (status, json.loads(out)["faces"]) == (1, 4)
    assert "2.png" in err


def test_unaided_a_blank_image_is_a_failure(scores, labelled):
    result = scores(labelled, "--model", "fast", "--unaided")
    assert (result["found"], result["failure_rate"], result["nme"]) == (0, 100, None)


def test_the_scores_say_what_made_them(scores, labelled, saved):
    result = scores(labelled, "--model", "fast", "--fit", "EC", "--unaided", "--min-score", 0.3)
    assert (result["model"], result["version"]) == ("fast", limner.__version__)
    assert result["settings"].items() >= {"fit": "EC", "unaided": True, "min_score": 0.3}.items()
    result = scores(labelled, "--predictions", saved)
    assert (result["model"], result["settings"]["predictions"]) == (None, str(saved))


def test_the_finder_on_boxes_and_on_works_said_to_have_no_face(scores, astronaut, tmp_path):
    write_image(tmp_path / "works/a.png", astronaut)
    write_image(tmp_path / "works/b.png", np.zeros_like(astronaut))
    faces = len(limner.detect(astronaut))
    result = scores(tmp_path / "works", "--no-faces")
    assert (result["images"], result["false_per_100"]) == (2, 50 * faces)

    coco = {
        "images": [{"id": n, "file_name": f"{name}.png"} for n, name in enumerate("ab")],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1, "bbox": [150, 20, 150, 170]} for n in (0, 1)
        ],
        "categories": [{"id": 1, "name": "head"}],
    }
    (tmp_path / "works/boxes.json").write_text(json.dumps(coco))
    result = scores(tmp_path / "works", "-o", tmp_path / "report")
    assert (result["heads_found"], result["false_faces"]) == (50, faces - 1)
    assert "b.png" in (tmp_path / "report/missed-heads.csv").read_text()


def test_it_scores_detect_given_the_true_box(data):
    result = limner.evaluate(data / "artistic-faces/Raphael", model="fast", fit="ECT")
    errors = []
    for case in result.cases:
        truth = case.truth.points
        (face,) = limner.detect(case.image, boxes=[case.truth.box], model="fast", fit="ECT")
        distance = np.linalg.norm(face.points - truth, axis=1).mean()
        errors.append(100 * distance / np.linalg.norm(truth[36] - truth[45]))
    assert len(errors) == 5
    assert result.nme == pytest.approx(np.mean(errors), abs=1e-3)
