import email.utils
import gzip
import json
import ssl
import threading
import time

import pytest
import trustme
import truststore

from limner.collection.walk import Walk
from limner.iiif import web
from limner.jobs import CONNECTIONS, HttpPolicy
from limner.parallel import map_in_threads
from limner.runs.inputs import find_jobs

PUBLIC = "93.184.216.34"


def get(url, **policy):
    return web.fetch_image(url, web.own_access(url), HttpPolicy(**policy)).body


def follow(start, **policy):
    """Fetch the one image that a manifest names."""
    (job,) = find_jobs([start], HttpPolicy(**policy), Walk())
    if job.error:
        raise web.FetchError(job.error)
    assert job.remote
    return web.fetch_image(job.image, job.access, HttpPolicy(**policy)).body


def in_turn(*answers):
    return iter(answers).__next__


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(museum, monkeypatch, as_date):
    pauses = []
    monkeypatch.setattr(web.time, "sleep", pauses.append)
    wait = email.utils.formatdate(time.time() + 100, usegmt=True) if as_date else 100
    museum.routes["/a"] = in_turn((429, {"Retry-After": wait}, b""), (200, {}, b"image"))
    assert get(f"{museum.url}/a") == b"image"
    assert 90 < max(pauses) <= 100
    assert museum.last_headers["User-Agent"].startswith("limner/")


def test_a_server_that_asks_for_a_long_pause_is_left_alone(museum):
    museum.routes["/a"] = lambda: (503, {"Retry-After": 86400}, b"")
    for path in ("/a", "/b"):
        with pytest.raises(web.FetchError, match="asks for a pause"):
            get(museum.url + path)
    assert museum.asked == ["/a"]


def test_only_passing_failures_are_tried_again(museum):
    museum.routes["/busy"] = lambda: (502, {}, b"")
    for path, status in (("/busy", "502"), ("/gone", "404")):
        with pytest.raises(web.FetchError, match=f"{path}.*{status}"):
            get(museum.url + path)
    assert museum.asked == ["/busy"] * 4 + ["/gone"]


def test_a_download_that_breaks_off_is_tried_again(museum):
    torn = (200, {"Content-Length": 100, "Connection": "close"}, b"im")
    museum.routes["/a"] = in_turn(torn, (200, {}, b"image"))
    assert get(f"{museum.url}/a") == b"image"


def test_a_silent_server_times_out(museum):
    released = threading.Event()
    museum.routes["/a"] = lambda: (released.wait() and 200, {}, b"")
    with pytest.raises(web.FetchError, match="no answer within"):
        get(f"{museum.url}/a", timeout=0.05)
    released.set()


def test_redirects_are_followed_up_to_a_limit(museum):
    museum.routes |= {"/a": lambda: (302, {"Location": "b"}, b""), "/b": b"image"}
    museum.routes["/loop"] = lambda: (302, {"Location": "/loop"}, b"")
    assert get(f"{museum.url}/a") == b"image"
    with pytest.raises(web.FetchError, match="redirects"):
        get(f"{museum.url}/loop")
    assert museum.asked.count("/loop") == web.MAX_REDIRECTS + 1


@pytest.mark.parametrize(
    ("headers", "body", "reason"),
    [
        ({}, bytes(3 << 20), "larger than"),
        ({"Content-Length": 10**12}, b"x", "larger than"),
        ({"Content-Encoding": "gzip"}, gzip.compress(bytes(3 << 20)), "larger than"),
        ({"Content-Encoding": "gzip, gzip"}, gzip.compress(gzip.compress(b"x")), "more than once"),
    ],
    ids=["long", "says so", "swells", "layers"],
)
def test_size_is_capped(museum, monkeypatch, headers, body, reason):
    monkeypatch.setattr(web, "MAX_IMAGE_BYTES", 1 << 20)
    museum.routes["/a"] = lambda: (200, headers, body)
    with pytest.raises(web.FetchError, match=reason):
        get(f"{museum.url}/a")


def test_threads_share_a_few_connections(museum):
    inside, counts = [], []

    def slowly():
        inside.append(None)
        counts.append(len(inside))
        time.sleep(0.03)
        inside.pop()
        return 200, {}, b"image"

    museum.routes["/a"] = slowly
    get(f"{museum.url}/a")
    assert set(map_in_threads(get, [f"{museum.url}/a"] * 24, 12)) == {b"image"}
    assert max(counts) <= CONNECTIONS


PRIVATE_HOSTS = [
    "127.0.0.1", "127.1", "2130706433", "0x7f000001", "0.0.0.0", "10.1.2.3", "192.168.0.1",
    "100.64.0.1", "169.254.0.9", "224.0.0.1", "[::1]", "[::ffff:10.0.0.1]", "[fd00::1]",
    "[64:ff9b::10.0.0.1]", "[2002:a00:1::]", "[::10.0.0.1]", "intranet.example", "mixed.example",
]  # fmt: skip


@pytest.mark.parametrize(
    ("host", "way"),
    [(host, "image") for host in PRIVATE_HOSTS]
    + [("10.1.2.3", "redirect"), ("10.1.2.3", "member")],
)
def test_a_public_manifest_reaches_no_private_address(museum, network, host, way):
    network.names |= {"intranet.example": ["10.0.0.7"], "mixed.example": [PUBLIC, "10.0.0.7"]}
    secret = f"http://{host}/secret"
    museum.routes |= {"/secret": b"secret", "/away": lambda: (302, {"Location": secret}, b"")}
    museum.add_manifest("m", [{"id": secret if way == "image" else "http://museum.example/away"}])
    if way == "member":
        museum.routes["/m"] = {"type": "Collection", "items": [{"id": secret, "type": "Manifest"}]}
    with pytest.raises(web.FetchError, match="private address"):
        follow("http://museum.example/m")
    assert set(network.dialled) == {PUBLIC}
    assert "/secret" not in museum.asked


def test_a_name_that_turns_private_is_refused(museum, network):
    museum.add_manifest("m", [{"id": "http://museum.example/a.jpg"}])
    (job,) = find_jobs(["http://museum.example/m"], HttpPolicy(), Walk())
    network.names["museum.example"] = ["10.0.0.7"]
    with pytest.raises(web.FetchError, match="private address"):
        web.fetch_image(job.image, job.access, HttpPolicy())
    # The checked address is dialled, not the name, and the server is still told the name.
    assert network.dialled == [PUBLIC]
    assert museum.last_headers["Host"] == "museum.example"


def test_a_private_server_vouches_only_for_itself(museum):
    museum.routes["/a.jpg"] = b"image"
    assert follow(museum.add_manifest("own", [{"id": f"{museum.url}/a.jpg"}])) == b"image"
    other = museum.add_manifest("other", [{"id": "http://127.0.0.1:9/a.jpg"}])
    with pytest.raises(web.FetchError, match=r"--allow-host 127\.0\.0\.1:9"):
        follow(other)
    assert follow(other, allow_hosts=["127.0.0.1:9"]) == b"image"


def test_a_manifest_on_disk_reaches_the_own_network_but_nothing_link_local(museum, tmp_path):
    museum.routes["/a.jpg"] = b"image"
    for name, host in (("near", "10.0.0.7"), ("link", "169.254.0.9")):
        museum.add_manifest(name, [{"id": f"http://{host}/a.jpg"}])
        (tmp_path / f"{name}.json").write_text(json.dumps(museum.routes[f"/{name}"]))
    assert follow(tmp_path / "near.json") == b"image"
    with pytest.raises(web.FetchError, match="private address"):
        follow(tmp_path / "link.json")


@pytest.mark.parametrize("form", ["file://{}", "{}", "../{.name}"])
def test_no_manifest_reads_a_local_file(museum, tmp_path, form):
    (secret := tmp_path / "secret.jpg").write_bytes(b"secret")
    named = form.format(secret)
    museum.routes["/away"] = lambda: (302, {"Location": named}, b"")
    starts = [museum.add_manifest("m", [{"id": named}]), f"{museum.url}/away"]
    (tmp_path / "sub").mkdir()
    for kind, document in {
        "manifest": museum.routes["/m"],
        "collection": {"type": "Collection", "items": [{"id": named}]},
    }.items():
        starts.append(tmp_path / "sub" / f"{kind}.json")
        starts[-1].write_text(json.dumps(document))
    for start in starts:
        with pytest.raises(web.FetchError, match=r"not an http|404"):
            follow(start)


def test_a_proxy_carries_only_public_requests(museum, network, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://10.9.9.9:3128")
    museum.routes |= {"http://museum.example/a": b"by proxy", "/a": b"direct"}
    assert (get("http://museum.example/a"), get(f"{museum.url}/a")) == (b"by proxy", b"direct")
    assert network.dialled == ["10.9.9.9", "127.0.0.1"]


def test_a_proxy_looks_up_the_names_that_this_machine_cannot(museum, network, monkeypatch):
    monkeypatch.setenv("http_proxy", "10.9.9.9:3128")
    for name, host in ("far", "images.example"), ("near", "intranet"):
        museum.add_manifest(name, [{"id": f"http://{host}/a"}])
        museum.routes[f"http://abroad.example/{name}"] = museum.routes[f"/{name}"]
        museum.routes[f"http://{host}/a"] = b"by proxy"
    assert follow("http://abroad.example/far") == get("http://intranet/a") == b"by proxy"
    with pytest.raises(web.FetchError, match="private address"):
        follow("http://abroad.example/near")
    assert set(network.dialled) == {"10.9.9.9"}


def test_a_campus_certificate_is_trusted_once_the_system_does(museum, monkeypatch, tmp_path):
    campus, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    campus.issue_cert("museum.example").configure_cert(context)
    campus.cert_pem.write_to_path(tmp_path / "campus.pem")
    accept = museum.get_request

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    museum.get_request, museum.routes["/a"] = accept_securely, b"image"
    monkeypatch.setattr(web, "_certificates", web._certificates.__wrapped__)
    with pytest.raises(web.FetchError, match="does not trust the server's certificate"):
        get("https://museum.example/a")
    # A test cannot add to the system's store, which this kind of context consults.
    assert isinstance(web._certificates(), truststore.SSLContext)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "campus.pem"))
    web._server.cache_clear()
    assert get("https://museum.example/a") == b"image"


OLD, NOW = "Mon, 01 Jan 2001 00:00:00 GMT", email.utils.formatdate(usegmt=True)


@pytest.mark.parametrize(
    ("before", "after", "is_current"),
    [
        ((200, {}, b"one"), (200, {}, b"one"), True),
        ((200, {}, b"one"), (200, {}, b"two"), False),
        ((200, {"ETag": '"1"'}, b"one"), (304, {}, b""), True),
        ((200, {"ETag": '"1"'}, b"one"), (200, {"ETag": '"2"'}, b"one"), True),
        ((200, {"ETag": '"1"'}, b"one"), (200, {"ETag": '"2"'}, b"two"), False),
        ((200, {"Last-Modified": OLD}, b"one"), (200, {"Last-Modified": OLD}, b"?!?"), True),
        ((200, {"Last-Modified": OLD}, b"one"), (200, {"Last-Modified": NOW}, b"two"), False),
    ],
)
def test_a_change_is_told_by_the_servers_marks_or_by_content(museum, before, after, is_current):
    url, museum.routes["/a"] = f"{museum.url}/a", in_turn(before, after)
    arguments = web.own_access(url), HttpPolicy()
    assert web.is_current(web.fetch_image(url, *arguments).edition, *arguments) == is_current
    assert museum.last_headers["If-None-Match"] == before[1].get("ETag")


def test_a_time_of_change_that_is_this_second_proves_nothing(museum):
    now = {"Last-Modified": email.utils.formatdate(time.time() + 1, usegmt=True)}
    url, museum.routes["/a"] = f"{museum.url}/a", in_turn((200, now, b"one"), (200, now, b"two"))
    arguments = web.own_access(url), HttpPolicy()
    assert not web.is_current(web.fetch_image(url, *arguments).edition, *arguments)
