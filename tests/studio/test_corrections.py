import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import limner
from limner.formats.ljson import read_ljson, write_ljson
from limner.formats.registry import FORMATS
from limner.formats.table import read_table
from limner.studio.labels import ORIGINALS


def moved(face, shift):
    return {**face, "points": (np.array(face["points"]) + shift).tolist()}


def originals(folder):
    return sorted(path.read_bytes() for path in (folder / "Long" / ORIGINALS).glob("*"))


def test_corrections_outrank_pts_files_and_leave_them_alone(studio, folder):
    pts, work = (folder / "Long/0.pts").read_bytes(), studio.open("Long/0.jpg")
    face = moved(work["faces"][0], 3)
    assert studio.save(work, [face]).json()["file"] == "0.ljson"
    studio.save(studio.open("Long/2.jpg"), [])
    assert (folder / "Long/0.pts").read_bytes() == pts

    collection = limner.read_collection(folder)
    assert collection.sitters[0].face.points == pytest.approx(np.array(face["points"]), abs=1e-3)
    assert [entry.name for entry in collection.left_out] == ["Long/2.jpg"]
    assert studio.api.get("artist?key=collection:Long").json()["faces"] == 2


@pytest.mark.parametrize("is_damaged", [False, True])
def test_another_tools_file_is_kept_once(serve, folder, portrait, is_damaged):
    path = folder / "Long/0.ljson"
    write_ljson(path, [portrait[1]])
    theirs = json.dumps({**json.loads(path.read_text()), "note": "by lamplight"}).encode()
    path.write_bytes(theirs := theirs[:100] if is_damaged else theirs)
    studio = serve(folder)
    for shift in (1, 2):
        work = studio.open("Long/0.jpg")
        assert bool(work["fault"]) == (is_damaged and shift == 1)
        assert studio.save(work, [moved(work["faces"][0], shift)]).status_code == 200
    assert originals(folder) == [theirs]


def test_a_stale_save_is_refused_and_overruling_keeps_the_other(studio, folder):
    work = studio.open("Long/0.jpg")
    first, second = ([moved(work["faces"][0], shift)] for shift in (1, 2))
    assert studio.save(work, first).status_code == 200
    saved = (folder / "Long/0.ljson").read_bytes()
    assert studio.save(work, first).status_code == 200  # tried again, after a lost answer
    assert studio.save(work, second).status_code == 409
    assert (folder / "Long/0.ljson").read_bytes() == saved
    assert studio.save(work, second, overrule=True).status_code == 200
    assert originals(folder) == [saved]


def test_wrong_faces_are_refused_and_missing_points_stay_missing(studio, folder):
    work = studio.open("Long/0.jpg")
    face = work["faces"][0]
    for wrong in (
        {"points": [[0, 0]]},
        {"points": "eyes"},
        moved(face, 1e30),
        {**face, "confidence": [2]},
    ):
        answer = studio.save(work, [wrong])
        assert (answer.status_code, bool(answer.json()["error"])) == (400, True)
    assert not (folder / "Long/0.ljson").exists()
    face["points"][3] = [None, None]
    studio.save(work, [face])
    assert studio.open("Long/0.jpg")["faces"][0]["points"] == face["points"]
    assert studio.api.get(f"works/{work['id']}/thumbnail").status_code == 200


def test_a_dropped_image_joins_the_collection_under_a_name_of_its_own(studio, folder):
    content = (folder / "Wide/1.jpg").read_bytes()
    assert studio.api.post("uploads?name=1.jpg", content=content).json()["name"] == "Wide/1.jpg"
    before = sorted(folder.rglob("*"))
    work = studio.api.post("uploads?name=0.jpg", content=content).json()
    assert sorted(folder.rglob("*")) == before
    added = studio.api.post(f"works/{work['id']}/add?artist=Long").json()
    assert (added["name"], added["artist"]) == ("Long/0 (2).jpg", "Long")
    assert studio.api.get(f"works/{work['id']}").json()["id"] == added["id"]


def test_checking_one_face_leaves_the_unsure_ones_out_of_a_study(serve, crowd, portrait):
    points = portrait[1].points
    unsure = [limner.Face(points + np.array([256 * n, 0]), np.full(68, 0.1), 0.6) for n in range(2)]
    write_ljson(crowd / "row.ljson", unsure)
    studio = serve(crowd)
    work = studio.open("row.jpg")
    studio.save(work, [{**work["faces"][0], "checked": True}, work["faces"][1]])
    assert len(limner.read_collection(crowd, all_faces=True).sitters) == 1


def test_the_atlas_is_the_reports_and_a_check_does_not_move_it(serve, folder):
    (folder / "Wide/3.pts").unlink()
    studio = serve(folder)
    work = studio.open("Wide/3.jpg")
    before = studio.api.get("atlas").json()["works"]
    study = limner.Study(limner.read_collection(folder, model="fast"))
    assert [each["cell"] for each in before] == study.atlas("both").cells.tolist()
    studio.save(work, [{**work["faces"][0], "checked": True}])
    assert studio.api.get("atlas").json()["works"] == before


@pytest.mark.parametrize("name", ["Long", "."])
def test_a_work_that_has_gone_is_not_saved_until_it_is_back(studio, folder, tmp_path, name):
    work, place = studio.open("Long/0.jpg"), folder / name
    place.rename(tmp_path / "away")
    error = studio.save(work, []).json()["error"]
    assert ("no such file or folder" if name == "." else "no longer in the collection") in error
    assert not place.exists()
    (tmp_path / "away").rename(place)
    assert studio.save(work, []).json()["file"] == "0.ljson"


def test_each_page_of_a_file_is_a_work_with_its_own_corrections(serve, tmp_path, portrait):
    (folder := tmp_path / "books").mkdir()
    pages = [Image.new("RGB", (40, 30)), Image.fromarray(portrait[0])]
    pages[0].save(folder / "book.tif", save_all=True, append_images=pages[1:])
    studio = serve(folder)
    work = studio.open("book.tif, page 2")
    assert (work["width"], len(work["faces"])) == (256, 1)
    assert studio.save(work, [moved(work["faces"][0], 1)]).json()["file"] == "book.page2.ljson"
    assert limner.read_image(studio.api.get(f"works/{work['id']}/picture").content).mean() > 50
    assert studio.open("book.tif")["faces"] == []


def test_the_rest_of_a_feature_follows_its_pins(studio):
    work = studio.open("Long/0.jpg")
    before = np.array(work["faces"][0]["points"])
    pins = {index: (before[index] + (0, 12)).tolist() for index in (5, 8, 11)}
    drag = {"face": work["faces"][0], "pins": pins}
    after = np.array(studio.api.post(f"works/{work['id']}/follow", json=drag).json())
    assert after[list(pins)] == pytest.approx(np.array(list(pins.values())), abs=0.01)
    assert (after - before)[[6, 7, 9, 10], 1].min() > 5
    assert after[17:] == pytest.approx(before[17:], abs=0.01)


def test_every_format_can_be_downloaded_and_read_back(studio, tmp_path):
    work = studio.open("Long/0.jpg")
    path, face = f"works/{work['id']}/download", work["faces"][0]
    for format in FORMATS:
        faces = [face] if format == "pts" else [face, {**face, "checked": True}]
        answer = studio.api.post(path, params={"format": format}, json={"faces": faces})
        saved = tmp_path / answer.headers["Content-Disposition"].rpartition("'")[2]
        saved.write_bytes(answer.content)
        (record,) = limner.read_records(saved)
        slack = 0.51 if format == "dlib" else 0.01  # dlib holds whole pixels
        assert record.faces[0].points == pytest.approx(np.array(face["points"]), abs=slack)
        assert [each.status == "checked" for each in record.faces] == [False, True][: len(faces)]
        assert b"tmp" not in answer.content
    both = studio.api.post(f"{path}?format=pts", json={"faces": [face, face]})
    assert zipfile.ZipFile(io.BytesIO(both.content)).namelist() == ["0.pts", "0_2.pts"]
    drawn = studio.api.post(f"{path}?format=picture", json={"faces": [face]})
    assert limner.read_image(drawn.content).shape == (work["height"], work["width"], 3)


def test_the_data_set_holds_the_checked_faces_alone(serve, folder, tmp_path):
    (folder / "metadata.csv").write_text("file,title,date\n0.jpg,=Jeanne,1918\n")
    studio = serve(folder)
    assert "no face has been marked" in studio.api.get("data-set").json()["error"]
    work = studio.open("Long/0.jpg")
    face = work["faces"][0]
    studio.save(work, [moved(face, 60), {**face, "checked": True}])
    assert not next(limner.read_records(folder / "Long/0.ljson")).checked
    assert [face["checked"] for face in studio.open("Long/0.jpg")["faces"]] == [False, True]

    out = tmp_path / "set"
    archive = zipfile.ZipFile(io.BytesIO(studio.api.get("data-set").content))
    assert archive.namelist() == ["Long/0.jpg", "Long/0.ljson", "metadata.csv"]
    archive.extractall(out)
    (kept,) = read_ljson(out / "Long/0.ljson")
    assert kept.points == pytest.approx(np.array(face["points"]), abs=1e-3)
    (row,) = read_table(out / "metadata.csv")
    assert (row["artist"], row["title"], row["date"]) == ("Long", "=Jeanne", "1918")
    assert b"'=Jeanne" in archive.read("metadata.csv")
    assert len(limner.evaluate(out).cases) == 1

    from limner.training.data.pictures import load_labelled

    assert [len(picture.faces) for picture in load_labelled(out)] == [1]


def test_an_empty_folder_can_be_filled_with_a_model_that_has_no_heat_maps(serve, tmp_path):
    (folder := tmp_path / "new").mkdir()
    studio = serve(folder, model="cpr")
    assert studio.api.get("artists?kind=collection").json()["artists"] == []
    assert "no face yet" in studio.api.get("atlas").json()["error"]
    sample = studio.api.get("settings").json()["samples"][0]
    work = studio.api.get(f"works/{sample['id']}").json()
    drag = {"face": work["faces"][0], "pins": {8: [200, 400]}}
    points = studio.api.post(f"works/{work['id']}/follow", json=drag).json()
    assert points[8] == pytest.approx([200, 400], abs=0.01)
    studio.save(work, [{"points": points}])
    assert list(studio.works()) == [sample["name"]]
