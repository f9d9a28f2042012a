import http.client

import httpx
import pytest

from limner.errors import LimnerError
from limner.studio import guard
from limner.studio.app import create_app
from limner.studio.secret import Secret
from limner.studio.serving import listen


def test_nothing_is_answered_without_the_secret(studio, folder):
    work = studio.open("Long/0.jpg")
    routes = studio.app.openapi()["paths"].items()
    asked = [(method, path.replace("{id}", work["id"])) for path, all in routes for method in all]
    assert len(asked) > 20
    wrong = [{}, {"Authorization": "token x"}, {"Cookie": f"limner-{studio.port}="}]
    with httpx.Client(base_url=studio.root, trust_env=False) as stranger:
        for method, path in [*asked, ("get", "/"), ("get", "/main.js"), ("get", "/?token=é")]:
            for headers in wrong:
                assert stranger.request(method, path, headers=headers).status_code == 403, path
        assert "open the whole address" in stranger.get("/").text
        assert "HttpOnly; SameSite=Strict" in stranger.get(studio.address).headers["Set-Cookie"]
        assert stranger.get("api/collection").status_code == 200


def test_the_address_that_the_browser_is_started_with_works_once(studio):
    address = f"{studio.root}?token={studio.state.secret.ticket()}"
    with httpx.Client(trust_env=False) as browser:
        assert [browser.get(address).status_code for _ in range(2)] == [200, 200]
    assert httpx.get(address, trust_env=False).status_code == 403


def test_the_secret_lasts_and_is_private_to_a_user_and_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_: tmp_path / "state")
    token, key = Secret(tmp_path).token, tmp_path / "state/studio-key"
    assert Secret(tmp_path).token == token != Secret(None).token
    assert key.stat().st_mode & 0o777 == 0o600
    key.chmod(0o644)
    assert Secret(tmp_path).token != token


def test_only_its_own_page_is_answered(studio):
    refused = [
        {"Host": "museum.example"},
        {"Host": f"127.0.0.1.museum.example:{studio.port}"},
        {"Origin": "https://museum.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{studio.port + 1}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    for headers in refused:
        assert studio.api.get("collection", headers=headers).status_code == 403, headers
        assert studio.api.post("uploads", headers=headers).status_code == 403, headers
    own = {"Host": f"localhost:{studio.port}", "Origin": f"http://localhost:{studio.port}"}
    assert studio.api.get("collection", headers=own).status_code == 200
    page = studio.api.get(studio.address, headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(LimnerError, match=f"port {port} cannot be used"):
            listen(port)


def test_an_upload_past_the_limit_is_refused_before_it_is_read(studio):
    connection = http.client.HTTPConnection("127.0.0.1", studio.port)
    connection.request("POST", guard.UPLOADS, headers={"Content-Length": guard.LARGEST_UPLOAD + 1})
    assert connection.getresponse().status == 413
    connection.close()
    assert studio.api.post("uploads", content=iter([b"no", b"length"])).status_code == 411


def test_links_do_not_lead_out_of_the_collection(serve, folder, tmp_path):
    outside = tmp_path / "outside"
    (folder / "Wide").rename(outside)
    (folder / "Wide").symlink_to(outside)
    (folder / "Long/linked.jpg").symlink_to(outside / "1.jpg")
    (folder / "Long/2.pts").unlink()
    (folder / "Long/2.pts").symlink_to(outside / "1.pts")
    before = {path: path.read_bytes() for path in outside.iterdir()}
    studio = serve(folder)

    works = studio.works()
    assert list(works) == ["Long/0.jpg", "Long/2.jpg", "Long/4.jpg"]
    assert "leads out of the collection" in works["Long/2.jpg"]["error"]
    assert len(studio.api.get("collection").json()["notes"]) == 3
    assert studio.api.get("artists?kind=collection").json()["artists"][0]["faces"] == 2

    # Links that are made while it runs count too.
    work = studio.open("Long/0.jpg")
    (folder / "Long/0.ljson").symlink_to(outside / "new.ljson")
    assert studio.save(work, []).status_code == 403
    (folder / "Long/0.jpg").unlink()
    (folder / "Long/0.jpg").symlink_to(outside / "1.jpg")
    for part in ("", "/picture", "/thumbnail"):
        assert studio.api.get(f"works/{work['id']}{part}").status_code == 403
    assert {path: path.read_bytes() for path in outside.iterdir()} == before

    (folder / "metadata.csv").symlink_to(outside / "1.pts")
    with pytest.raises(LimnerError, match="--metadata"):
        create_app(folder)


def test_the_page_cannot_name_a_path(studio, folder):
    content = (folder / "Long/0.jpg").read_bytes()
    work = studio.api.post("uploads", params={"name": "../.x.ljson"}, content=content).json()
    assert studio.save(work, work["faces"]).json()["name"] == "_.x.ljson.jpeg"
    assert (folder / "_.x.ljson.jpeg").read_bytes() == content
    search = studio.api.post(f"works/{work['id']}/detect", json={"model": str(folder)})
    assert "the model must be one of" in search.json()["error"]
    assert studio.api.get("artist", params={"key": f"built-in:{folder}"}).status_code == 404
