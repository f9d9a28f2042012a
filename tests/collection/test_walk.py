from pathlib import Path

import pytest

from limner.collection.walk import Walk, find_images


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "s/b.JPG", "s/a [1].png", "s/a/肖像.tif", "s/notes.txt", "s/b.pts", "s/.DS_Store",
        "s/Thumbs.db", "s/._b.jpg", "s/__MACOSX/b.jpg", "s/.git/c.png", "s/out/b.jpg",
    ):  # fmt: skip
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("words")
    Path("s/no suffix").write_bytes(b"\xff\xd8\xff\xe0")


def found(*inputs, **options):
    return [path.as_posix() for path in find_images(inputs, **options)]


@pytest.mark.parametrize("given", ["s", "./s/", "s/*", "s/**", "."])
def test_only_images_come_once_and_in_order(tree, given):
    expected = ["s/a/肖像.tif", "s/a [1].png", "s/b.JPG", "s/no suffix"]
    assert found(given, skip=["s/out"]) == expected


def test_globs_and_names_with_brackets(tree):
    assert found("s/**/*.tif", "s/a [1].png") == ["s/a/肖像.tif", "s/a [1].png"]
    Path("s").rename("s [old]")
    assert found("s [old]/*.JPG") == ["s [old]/b.JPG"]


def test_what_is_named_outright_always_comes(tree):
    names = ["s/notes.txt", "missing.jpg", "none/*.jpg", "x" * 5000]
    assert found(*names) == names


@pytest.mark.parametrize("given", ["s", "s/*", "s/**", "s/**/*.*", "s/**/**/*"])
def test_links_never_give_an_image_twice(tree, given):
    expected = found(given)
    Path("elsewhere.jpg").touch()
    for link, target in (("up", ".."), ("up2", ".."), ("top", "../.."), ("self", "self")):
        Path("s/a", link).symlink_to(target)
    assert found(given) == expected
    assert "s/a/肖像.tif" in expected


def test_a_folder_keeps_its_own_name_and_one_outside_is_followed(tree):
    Path("s/a/across").symlink_to("../out")
    Path("far").mkdir()
    Path("far/c.jpg").touch()
    Path("s/loan").symlink_to("../far")
    Path("s/loan again").symlink_to("../far")
    assert [name for name in found("s") if name.count("/") > 1] == [
        "s/a/肖像.tif",
        "s/loan/c.jpg",
        "s/out/b.jpg",
    ]


def test_inputs_that_overlap_give_each_image_once(tree):
    Path("t").symlink_to("s")
    inputs = ["s/b.JPG", "s/out", "s", "t", "s/*.JPG", Path("s/b.JPG").absolute(), "t/a/../b.JPG"]
    assert found(*inputs) == [
        "s/b.JPG", "s/out/b.jpg", "s/a/肖像.tif", "s/a [1].png", "s/no suffix"
    ]  # fmt: skip


def test_kinds_that_are_not_read_are_counted_and_named(tree):
    for number in range(5):
        Path(f"s/out/{number}.NEF").write_bytes(b"II*\0")
    walk = Walk()
    assert list(walk.images("s/out")) == ["s/out/b.jpg"]
    (note,) = walk.notes()
    assert "camera raw" in note
    assert note.endswith("(5): s/out/0.NEF, s/out/1.NEF, s/out/2.NEF and 2 more")


def test_a_link_to_a_drive_that_is_gone_is_named(tree):
    Path("s/out/loan").symlink_to("../../unmounted")
    walk = Walk()
    assert list(walk.images("s/out")) == ["s/out/b.jpg"]
    assert walk.notes() == ["passed over links that lead nowhere (1): s/out/loan"]
