"""The real hub client and the real downloader, against a small hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from maskgct_plugin import MaskGCTError
from maskgct_plugin.runtime import downloads, published
from maskgct_plugin.runtime.checkpoint import Checkpoint

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append(path)
        files = {name: (len(b), hashlib.sha256(b).hexdigest()) for name, b in server.files.items()}
        name = path.partition("/resolve/")[2].partition("/")[2]
        headers = {"X-Repo-Commit": COMMIT}
        if not files:
            body = None
        elif "/tree/" in path:
            listing = [
                {"type": "file", "path": n, "size": s, "oid": d} for n, (s, d) in files.items()
            ]
            body = json.dumps(listing).encode()
        elif path.startswith("/api/models/"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "a/b", "sha": COMMIT, "siblings": siblings}).encode()
        elif (body := server.files.get(name)) is not None:
            headers["ETag"] = f'"{files[name][1]}"'
            if name in server.garbled:
                body = body[:-1] + bytes([body[-1] ^ 1])
        self.send_response(404 if body is None else 200)
        for key, value in {**headers, "Content-Length": len(body or b"")}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.garbled, server.requests = {}, set(), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    """Open and fetch a model in a new process, with empty caches and only our hub to ask."""
    code = (
        "import logging, sys\n"
        "from maskgct_plugin.runtime import checkpoint, downloads\n"
        "downloads.log.addHandler(logging.StreamHandler()); downloads.log.setLevel('INFO')\n"
        f"downloads.AMPHION_URL = '{hub.url}/amphion/resolve/main/'\n"
        "try: print(checkpoint.Checkpoint.open(sys.argv[1]).fetch())\n"
        "except checkpoint.MaskGCTError as error: sys.exit(str(error))"
    )
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "HF_ENDPOINT": hub.url}
    env["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    return lambda name: subprocess.run(
        [sys.executable, "-c", code, name], capture_output=True, text=True, env=env
    )


@pytest.fixture
def published_hub(hub, tiny_folder):
    hub.files = {name: (tiny_folder / name).read_bytes() for name in published.FILES}
    hub.files["g2p/g2p/vocab.json"] = (tiny_folder / "vocab.json").read_bytes()
    return hub


def test_the_published_model_is_announced_fetched_and_then_cached(published_hub, fetch):
    first = fetch("amphion/MaskGCT")
    assert first.returncode == 0, first.stderr
    assert "6.6 GB" in first.stderr and "non-commercial" in first.stderr
    for name in published.FILES:
        with open(f"{first.stdout.strip()}/{name}", "rb") as file:
            assert file.read() == published_hub.files[name]
    published_hub.requests.clear()
    again = fetch("amphion/MaskGCT")
    assert (again.stdout, again.stderr, published_hub.requests) == (first.stdout, "", [])


def test_damaged_downloads_are_refused_and_fetched_again(published_hub, fetch):
    published_hub.garbled = set(published.FILES[1:3])
    assert "arrived damaged" in fetch("amphion/MaskGCT").stderr
    published_hub.garbled = set()
    folder = fetch("amphion/MaskGCT").stdout.strip()
    for name in published.FILES:
        with open(f"{folder}/{name}", "rb") as file:
            assert file.read() == published_hub.files[name]


@pytest.mark.parametrize("garbled", [False, True])
def test_an_unreachable_default_model_names_nano(published_hub, fetch, garbled):
    if garbled:
        published_hub.garbled = set(published.FILES)
    else:
        published_hub.files = {}
    result = fetch("amphion/MaskGCT")
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith("--model nano")


def test_our_own_format_loads_from_the_hub(hub, fetch):
    nano = Checkpoint.open("nano")
    hub.files = {file.name: file.read_bytes() for file in nano.fetch().iterdir()}
    folder = fetch("someone/voice").stdout.strip()
    assert Checkpoint.open(folder).config == nano.config
    assert len(os.listdir(folder)) == 1 + len(nano.config.parts)


def test_a_data_file_with_the_wrong_checksum_is_refused(hub, tmp_path, monkeypatch):
    hub.files = {"g2p/g2p/vocab.json": b"{}"}
    monkeypatch.setattr(downloads, "AMPHION_URL", f"{hub.url}/amphion/resolve/main/")
    monkeypatch.setattr(downloads.pooch, "os_cache", lambda _: tmp_path)
    with pytest.raises(MaskGCTError, match="wrong checksum"):
        downloads.amphion_file("vocab.json", None)
    assert not list(tmp_path.iterdir())
