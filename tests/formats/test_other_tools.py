"""Our files in the field's own readers, and their files in ours."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import dlib
import menpo.io
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from limner.errors import FormatError
from limner.evaluation.metrics import nme
from limner.formats.coco import read_boxes
from limner.formats.ljson import read_ljson, write_ljson
from limner.formats.pts import write_pts
from limner.formats.registry import read_records, write_records
from limner.images import read_image


def test_dlib_trains_from_our_xml(data, tmp_path):
    records = [r for r in read_records(data / "caricatures") if r.image.endswith(".jpg")][:6]
    write_records(records, xml := tmp_path / "faces.xml", "dlib")
    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.nu = 3, 20, 0.5
    options.oversampling_amount, options.num_threads = 5, 1
    dlib.train_shape_predictor(str(xml), str(tmp_path / "model.dat"), options)
    predictor = dlib.shape_predictor(str(tmp_path / "model.dat"))
    for record in records:
        box = dlib.rectangle(*np.rint(record.faces[0].box).astype(int).tolist())
        found = [(part.x, part.y) for part in predictor(read_image(record.image), box).parts()]
        assert nme(np.array(found), record.faces[0].points) < 3


def test_xml_that_dlib_saved_is_read(records):
    write_records(records, "ours.xml", "dlib")
    dataset = dlib.image_dataset_metadata.load_image_dataset_metadata("ours.xml")
    assert [image.filename for image in dataset.images] == [record.image for record in records]
    dataset.images[1].filename = "Adam & Eve.jpg"
    dlib.image_dataset_metadata.save_image_dataset_metadata(dataset, "theirs.xml")
    first, second, third = read_records("theirs.xml")
    assert (second.image, third.image) == ("Adam & Eve.jpg", records[2].image)
    assert np.array_equal(first.faces[1].points, np.rint(records[0].faces[1].points))


@pytest.mark.parametrize(
    "names",
    [
        range(68),
        range(1, 69),
        [f"p{n:02}" for n in range(68)],
        [f"p{n}" for n in range(68)],
        range(5),
    ],
)
def test_names_of_dlib_parts(names, tmp_path):
    parts = sorted(f"<part name='{name}' x='{x}' y='0'/>" for x, name in enumerate(names))
    boxes = f"<box>{''.join(parts)}</box><box ignore='1'/>"
    images = f"<image file='a.jpg'>{boxes}</image><image file='boxed.jpg'><box/></image>"
    (tmp_path / "a.xml").write_text(f"<dataset><images>{images}</images></dataset>")
    if len(names) == 5:
        with pytest.raises(FormatError, match=r"image a\.jpg: a face has 5 points"):
            read_records(tmp_path / "a.xml")
    else:
        (record,) = read_records(tmp_path / "a.xml")
        assert [face.points[:, 0].tolist() for face in record.faces] == [list(range(68))]


def test_pycocotools_loads_and_scores_our_coco(records):
    records[0].faces[0].points[3] = np.nan
    write_records([replace(record, width=None) for record in records], "faces.json", "coco")
    truth = COCO("faces.json")
    assert [(image["width"], image["height"]) for image in truth.imgs.values()] == [(160, 120)] * 3
    (category,) = truth.cats.values()
    assert len(category["keypoints"]) == np.max(category["skeleton"]) == 68
    first = truth.anns[1]
    assert first["num_keypoints"] == 67
    # mmpose's face data sets take the box as a square of 200 times `scale` round `center`.
    x0, y0, x1, y1 = records[0].faces[0].box
    assert first["center"] == pytest.approx([(x0 + x1) / 2, (y0 + y1) / 2])
    assert 200 * first["scale"] == pytest.approx(max(x1 - x0, y1 - y0), abs=0.01)
    assert (first["keypoints"][2], first["keypoints"][9:12], first["keypoints"][-1]) == (
        1,
        [0] * 3,
        2,
    )
    scoring = COCOeval(
        truth, truth.loadRes(json.loads(json.dumps([*truth.anns.values()]))), "keypoints"
    )
    scoring.params.kpt_oks_sigmas = np.full(68, 0.01)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_coco_from_other_tools(face, tmp_path):
    def flat(visibility):
        return np.column_stack([face.points, np.broadcast_to(visibility, 68)]).ravel().tolist()

    annotations = [
        {"image_id": 7, "keypoints": [0] * 51, "face_kpts": flat(1)},
        {"image_id": 7, "keypoints": flat([1] + [2] * 67)},
        {"image_id": 7, "keypoints": flat(2), "iscrowd": 1},
        {"image_id": 8, "bbox": [0, 0, 5, 5]},
    ]
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in (7, 8, 9)]
    (tmp_path / "a.json").write_text(json.dumps({"annotations": annotations, "images": images}))
    labelled, empty = read_records(tmp_path / "a.json")
    assert [face.confidence[:2].tolist() for face in labelled.faces] == [[1, 1], [0.25, 1]]
    assert [face.visible[:2].tolist() for face in labelled.faces] == [[1, 1], [0, 1]]
    assert {face.status for face in labelled.faces} == {"labelled"}
    assert (empty.image, empty.faces) == (str(tmp_path / "9.jpg"), [])


def test_coco_boxes(data):
    folder = data / "painted-heads/test"
    boxes = read_boxes(folder)
    assert len(boxes) == 193
    assert all(path.is_file() for path in boxes)
    assert sum(box.category == "head" for each in boxes.values() for box in each) == 295
    with pytest.raises(FormatError, match="no keypoints"):
        read_records(folder / "boxes.json")


def test_menpo_reads_our_files_and_we_read_its(records):
    faces = records[0].faces
    write_ljson("ours.ljson", faces, checked=True)
    write_pts("ours.pts", faces[0])
    groups = menpo.io.import_landmark_file("ours.ljson")
    assert groups["face_2"].get_label("jaw").points == pytest.approx(faces[1].points[:17, ::-1])
    points = menpo.io.import_landmark_file("ours.pts")["PTS"].points
    assert points == pytest.approx(faces[0].points[:, ::-1])
    menpo.io.export_landmark_file(groups, Path("theirs.ljson").absolute())
    assert read_ljson("theirs.ljson")[1].points == pytest.approx(faces[1].points)


def test_menpos_own_file_with_a_group_of_pupils():
    path = menpo.io.data_path_to("lenna.ljson")
    (record,) = read_records(path)
    (face,) = record.faces
    assert face.points[:, ::-1] == pytest.approx(
        menpo.io.import_landmark_file(path)["LJSON"].points
    )


def test_openface_csv(face, tmp_path):
    header = [f"{axis}_{n}" for axis in ("X", "Y", "x", "y") for n in range(68)]
    cells = [9] * 136 + face.points.T.ravel().tolist()
    rows = [["face", "confidence", *header], [0, 0.975, *cells]]
    (tmp_path / "me.csv").write_text("\n".join(", ".join(map(str, row)) for row in rows))
    with pytest.raises(FormatError, match="no image column"):
        read_records(tmp_path / "me.csv")
    (tmp_path / "me.jpg").touch()
    (record,) = read_records(tmp_path / "me.csv")
    assert (record.image, record.faces[0].score) == (str(tmp_path / "me.jpg"), 0.975)
    assert np.array_equal(record.faces[0].points, face.points)


def test_csv_sorted_and_saved_by_a_german_spreadsheet(records):
    shutil.rmtree("scans")
    write_records([replace(record, width=2000) for record in records], "a.csv", "csv")
    header, *rows = Path("a.csv").read_text("utf-8-sig").replace(",", ";").splitlines()
    cells = [row.partition(";") for row in (*rows[1:], rows[0])]
    rows = [f"{name};{rest.replace('.', ',').replace('2000', '2.000')}" for name, _, rest in cells]
    Path("a.csv").write_text("\n".join([header.upper(), *rows]), "utf-16")
    back = list(read_records("a.csv"))
    assert [(len(record.faces), record.width) for record in back] == [
        (2, 2000),
        (0, 2000),
        (1, 2000),
    ]
    assert np.array_equal(back[0].faces[1].points, records[0].faces[0].points)
