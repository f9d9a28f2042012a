import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

import limner

NAMES = ["<script>document.title='run'</script>", '=HYPERLINK("x")', "$x^$ & 歌麿"]
TITLE = '"><img src=x onerror="document.title=\'run\'">{{ 7 * 7 }}'


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def report(works, tmp_path_factory):
    """A report in which the names and titles look like code."""
    folder = tmp_path_factory.mktemp("report")
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[f"{index}.png", NAMES[index % 3], TITLE, 1900 + index] for index in range(18)]
        csv.writer(file).writerows([["file", "artist", "title", "date"], *rows, ["<b>lost.png"]])
    collection = limner.read_collection(works, metadata=folder / "table.csv", pictures=True)
    limner.write_report(limner.Study(collection), folder / "report.html")
    return folder / "report.html"


def test_the_tables_hold_the_results_and_no_formula(report):
    tables = {path.stem: rows_of(path) for path in report.with_name("report-files").iterdir()}
    assert len(tables["works"]) == len(tables["signatures"]) == len(tables["atlas"]) == 19
    assert {row["artist"] for row in tables["departures"]} == {NAMES[0], f"'{NAMES[1]}", NAMES[2]}
    assert f"'{NAMES[1]}" in tables["distances"][0]
    assert tables["works"][0]["title"] == TITLE
    assert [row["evidence"] for row in tables["accuracy"]][:3] == ["geometry", "texture", "both"]
    assert tables["attribution"][-1]["both_first"] == f"'{NAMES[1]}"
    assert tables["attribution"][-1]["verdict"] == f"'{NAMES[1]}"
    assert {row["view"] for row in tables["works"]} == {"frontal"}
    assert [row["works"] for row in tables["poses"] if not row["period"]] == ["6", "6", "6", "19"]
    noses = [row for row in tables["contrasts"] if row["measure"] == "nose_length"]
    assert max(noses, key=lambda row: float(row["difference"]))["clear"] == "True"
    assert len(tables["mismatches"]) == 2


def test_the_page_works_in_a_browser_and_names_stay_text(report):
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("pageerror", lambda event: problems.append(event))
        page.on("request", lambda request: problems.append(request.url[:200]))
        page.goto(report.as_uri())
        assert [p for p in problems if not str(p).startswith("data:")] == [report.as_uri()]
        assert page.title().startswith("The faces of")
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert sorted(page.locator(".gallery a").all_inner_texts()) == sorted(NAMES)
        assert page.locator("rect title").first.text_content().startswith(TITLE)
        assert "there is no image <b>lost.png" in page.inner_text("#material")
        assert page.locator("#time figure img").count() == 1
        assert page.locator("#contrasts .claims > div").first.locator("img").count() == 6
        assert "natural" not in page.inner_text("#contrasts")

        page.get_by_role("button", name="Texture", exact=True).click()
        assert page.locator(".map:visible").get_attribute("data-kind") == "texture"
        page.locator(".key button").first.click()
        assert page.locator(".map:visible rect:not(.dim)").count() == 6
        with page.expect_download() as download:
            page.get_by_role("link", name="works.csv").click()
        saved = report.with_name("report-files") / "works.csv"
        assert download.value.path().read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("files", [["A/1.png"], ["A/1.png", "B/1.png", "2.png"]])
def test_the_smallest_collections_still_make_a_report(tmp_path, paint, files):
    for seed, name in enumerate(files):
        paint(tmp_path / "works" / name, seed=seed)
    study = limner.Study(limner.read_collection(tmp_path / "works"), texture=False)
    limner.write_report(study, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Texture is left out" in page
    assert "Attribution can be tested only" in page
