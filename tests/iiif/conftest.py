"""A museum on the loopback address, whose image server refuses what the specifications do."""

import io
import json
import math
import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from limner.iiif import web


class Museum(ThreadingHTTPServer):
    """`routes` maps a path to JSON, bytes, or a function that gives (status, headers, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.services, self.asked, self.refused = {}, {}, [], []

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def add_image(self, name, image, version=3, level=1, **facts):
        """Serve an image, and return the body by which a manifest of that version names it."""
        base = f"{self.url}/iiif/{name}"
        info = {"@context": f"http://iiif.io/api/image/{version}/context.json"}
        info |= {"protocol": "http://iiif.io/api/image"}
        info |= {"width": image.width, "height": image.height}
        self.services[name] = (image, version, level, facts)
        if version == 3:
            service = {"id": base, "type": "ImageService3", "profile": f"level{level}"}
            self.routes[f"/iiif/{name}/info.json"] = info | service | facts
            return {"id": f"{base}/full/max/0/default.jpg", "type": "Image", "service": [service]}
        if version == 1:
            stanford = "http://library.stanford.edu/iiif/image-api/1.1"
            service = {"@context": f"{stanford}/context.json", "@id": base}
            service |= {"profile": f"{stanford}/compliance.html#level{level}"}
            info = service | {"width": image.width, "height": image.height}
            for tiles in facts.get("tiles", []):
                info |= {"tile_width": tiles["width"], "scale_factors": tiles["scaleFactors"]}
            self.routes[f"/iiif/{name}/info.json"] = info
            return {"@id": f"{base}/full/full/0/native.jpg", "service": service}
        service = {"@id": base, "profile": f"http://iiif.io/api/image/2/level{level}.json"}
        limits = {key: value for key, value in facts.items() if key.startswith("max")}
        listed = {key: value for key, value in facts.items() if key not in limits}
        profile = {"profile": [service["profile"], limits]}
        self.routes[f"/iiif/{name}/info.json"] = info | service | listed | profile
        address = f"{base}/full/full/0/default.jpg"
        return {"@id": address, "@type": "dctypes:Image", "service": service}

    def add_manifest(self, name, bodies, size=(1000, 1000), version=3, fragment=""):
        """Serve a manifest with a canvas for each body, and return its URL."""
        url = f"{self.url}/{name}"
        canvases = []
        for number, body in enumerate(bodies):
            canvas, sides = f"{url}/canvas/{number}", {"width": size[0], "height": size[1]}
            if version == 3:
                painting = {"motivation": "painting", "body": body, "target": canvas + fragment}
                page = {"type": "AnnotationPage", "items": [painting]}
                canvases.append({"id": canvas, "type": "Canvas", "items": [page]} | sides)
            else:
                painting = {"motivation": "sc:painting", "resource": body, "on": canvas + fragment}
                canvases.append({"@id": canvas, "@type": "sc:Canvas", "images": [painting]} | sides)
        self.routes[f"/{name}"] = (
            {"id": url, "type": "Manifest", "items": canvases}
            if version == 3
            else {"@id": url, "@type": "sc:Manifest", "sequences": [{"canvases": canvases}]}
        )
        return url

    def answer(self, path):
        self.asked.append(path)
        route = self.routes.get(path)
        if request := re.fullmatch(r"/iiif/(.+)/(.+)/(.+)/0/(default|native)\.jpg", path):
            if (service := self.services.get(request[1])) is None:
                return 404, {}, b""
            route = render(*service, request[2], request[3])
            if route is None or (request[4] == "native") != (service[1] == 1):
                self.refused.append(path)
                return 400, {}, b""
        if callable(route):
            return route()
        if route is None:
            return 404, {}, b""
        return 200, {}, route if isinstance(route, bytes) else json.dumps(route).encode()


def static_requests(image, version, facts):
    """What a level 0 server has on its disk, by the Image API's implementation notes."""

    def size(width, height):
        return f"{width},{height if version == 3 else ''}"

    yield "full", "max" if version == 3 else "full"
    yield from (("full", size(one["width"], one["height"])) for one in facts.get("sizes", []))
    for tiles in facts.get("tiles", []):
        for factor in tiles["scaleFactors"]:
            step = tiles["width"] * factor
            for x in range(0, image.width, step):
                for y in range(0, image.height, step):
                    w, h = min(step, image.width - x), min(step, image.height - y)
                    region = "full" if (w, h) == image.size else f"{x},{y},{w},{h}"
                    yield region, size(math.ceil(w / factor), math.ceil(h / factor))


def render(image, version, level, facts, region, size):
    if level == 0 and (region, size) not in static_requests(image, version, facts):
        return None
    x, y, w, h = (0, 0, *image.size) if region == "full" else map(int, region.split(","))
    if min(x, y) < 0 or x + w > image.width or y + h > image.height:
        return None
    if size == ("max" if version == 3 else "full"):
        width, height = w, h
    elif form := re.fullmatch(r"(\d+),(\d*)" if version == 3 else r"(\d+),()", size):
        width = int(form[1])
        height = int(form[2] or math.ceil(h * width / w))
    else:
        return None
    widest = facts.get("maxWidth", math.inf)
    if width > min(w, widest) or height > min(h, facts.get("maxHeight", widest)):
        return None
    if width * height > facts.get("maxArea", math.inf):
        return None
    stream = io.BytesIO()
    part = image.resize((width, height), Image.Resampling.BILINEAR, (x, y, x + w, y + h))
    part.save(stream, "JPEG", quality=92)
    return stream.getvalue()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.last_headers = self.headers
        status, headers, body = self.server.answer(self.path)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def museum():
    with Museum() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Network:
    """A made-up network. Whatever address a client dials, it gets the museum and nothing else."""

    def __init__(self):
        self.names = {"museum.example": ["93.184.216.34"]}
        self.dialled = []


@pytest.fixture(autouse=True)
def network(monkeypatch, museum):
    made_up, look_up = Network(), socket.getaddrinfo

    def getaddrinfo(host, port, *_, **__):
        names = made_up.names.get(host, [host])
        numeric = {"type": socket.SOCK_STREAM, "flags": socket.AI_NUMERICHOST}
        return [entry for name in names for entry in look_up(name, port, **numeric)]

    def connect(connection, address):
        made_up.dialled.append(address[0])
        super(socket.socket, connection).connect(museum.server_address)

    def create_connection(address, timeout=None, **_):
        connection = socket.socket()
        connection.settimeout(timeout)
        connection.connect(address)
        return connection

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(socket, "create_connection", create_connection)
    monkeypatch.setattr(web, "BACKOFF", (0.01, 0.02, 0.03))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    web._server.cache_clear()
    web._proxy_client.cache_clear()
    return made_up
