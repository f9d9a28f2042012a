"""limner tells nobody that it runs, and leaves nothing of other makers' in the user's home."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import limner

SAMPLES = Path(limner.__file__).parent / "samples"
SETTINGS = ("ORT_", "HF_", "XDG_", "LIMNER_", "DO_NOT_TRACK", "DISABLE_TELEMETRY", "CI")


class Listener(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append((self.path, self.headers.get("User-Agent", "")))
        self.send_error(404)

    do_HEAD = do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stranger(tmp_path):
    """Run Python in an empty home, with a listener for its proxy; give what the listener heard."""
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        names = [n for n in os.environ if not (n.startswith(SETTINGS) or "proxy" in n.lower())]
        environment = {name: os.environ[name] for name in names}
        environment |= dict.fromkeys(["http_proxy", "https_proxy", "HF_ENDPOINT"], address)
        environment |= dict.fromkeys(["HOME", "USERPROFILE"], str(tmp_path / "home"))
        (tmp_path / "home").mkdir()

        def run(*arguments):
            command = [sys.executable, *map(str, arguments)]
            subprocess.run(command, env=environment, cwd=tmp_path, check=True, capture_output=True)
            return server.heard

        yield run
        server.shutdown()


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", f"import limner; assert limner.detect({str(SAMPLES / 'renoir.jpg')!r})"],
        ["-m", "limner", "detect", SAMPLES, "--model", "fast", "--workers", 2, "-o", "f.jsonl"],
    ],
    ids=["library", "workers"],
)
def test_detection_leaves_only_its_own_files_and_sends_nothing(arguments, stranger, tmp_path):
    assert stranger(*arguments) == []
    left = [path.relative_to(tmp_path) for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in left if "limner" not in path.parts] == []


@pytest.mark.parametrize(
    "imports", ["limner, huggingface_hub", "huggingface_hub.constants, limner"]
)
def test_a_download_from_the_hub_asks_for_the_file_alone(imports, stranger):
    heard = stranger(
        "-c",
        f"import contextlib, {imports}\n"
        "with contextlib.suppress(OSError): huggingface_hub.hf_hub_download('a/b', 'weights')",
    )
    assert {path.rpartition("/")[2] for path, _ in heard} == {"weights"}
    assert not any("torch" in agent for _, agent in heard)
