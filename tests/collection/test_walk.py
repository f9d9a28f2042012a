from pathlib import Path

import pytest

from limner.collection.walk import find_images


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


def test_links_are_followed_but_not_round_in_circles(tree):
    Path("s/a/up").symlink_to("..")
    Path("s/a/across").symlink_to("../out")
    Path("s/a/self").symlink_to("self")
    assert [name for name in found("s") if name.startswith("s/a/")] == [
        "s/a/across/b.jpg",
        "s/a/肖像.tif",
    ]
