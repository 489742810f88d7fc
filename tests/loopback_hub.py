"""The Hugging Face Hub with Xet storage, and Amphion's files, as one server on loopback.

The real hub client and the real `hf_xet` talk to it. As a script, this runs `maskgct` with
Amphion's address pointed at it, since no setting does that.
"""

import hashlib
import json
import os
import re
import sys
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "a" * 40
LARGE = (".safetensors", ".pth", ".pt", ".bin")  # which the hub keeps in Xet storage
CHUNK, CHUNKS_A_XORB = 1 << 16, 512


@dataclass
class File:
    path: Path

    def __post_init__(self):
        self.size, self.is_large = self.path.stat().st_size, self.path.suffix in LARGE
        with self.path.open("rb") as file:
            self.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        content = b"pointer" if self.is_large else self.path.read_bytes()
        self.blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        self.xet = hashlib.sha256(self.sha256.encode()).hexdigest()  # any other hash will do


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.amphion, self.requests = {}, {}, []
        self.garbled = set()  # names of files that arrive with one wrong bit
        self.on_request = lambda path: None

    def add(self, repo, folder, names):
        self.repos[repo] = {name: File(folder / name) for name in names}

    def handle_error(self, *_):
        """A client that a test has stopped."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(path)
        self.server.on_request(path)
        try:
            body, headers = self.answer(path)
            status = 206 if "Content-Range" in headers else 200
        except LookupError:
            status, body, headers = 404, b"", {}
            if "/resolve/" in path:
                headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def answer(self, path):
        hub = self.server
        if path.startswith("/amphion-git/"):
            name = path.rpartition("/")[2]
            return self.maybe_garbled(name, hub.amphion[name].read_bytes()), {}
        if "/xet-read-token/" in path:
            token = {"casUrl": hub.url, "accessToken": "token", "exp": int(time.time()) + 3600}
            names = "X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration"
            return token, dict(zip(names, token.values(), strict=True))
        if match := re.fullmatch(r"/api/models/([^/]+/[^/]+)(/tree/)?.*", path):
            files = hub.repos[match[1]]
            if match[2]:
                return [self.entry(name, file) for name, file in files.items()], {}
            return {
                "id": match[1],
                "sha": COMMIT,
                "siblings": [{"rfilename": n} for n in files],
            }, {}
        if match := re.fullmatch(r"/((?:datasets/)?[^/]+/[^/]+)/resolve/\w+/(.+)", path):
            return self.resolve(match[1], match[2], hub.repos[match[1]][match[2]])
        by_hash = {f.xet: (n, f) for files in hub.repos.values() for n, f in files.items()}
        if path.startswith("/v1/reconstructions/"):
            return self.reconstruction(by_hash[path.rpartition("/")[2]][1]), {}
        if match := re.fullmatch(r"/xorbs/(\w+)/(\d+)", path):
            return self.xorb(*by_hash[match[1]], int(match[2]))
        raise LookupError(path)

    def entry(self, name, file):
        entry = {"type": "file", "path": name, "size": file.size, "oid": file.blob}
        lfs = {"oid": file.sha256, "size": file.size, "pointerSize": 134}
        return entry | ({"lfs": lfs, "xetHash": file.xet} if file.is_large else {})

    def resolve(self, repo, name, file):
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{file.blob}"', "Content-Length": file.size}
        if file.is_large:
            route = f"{self.server.url}/api/models/{repo}/xet-read-token/{COMMIT}"
            headers |= {"ETag": f'"{file.sha256}"', "X-Xet-Hash": file.xet}
            headers["X-Xet-Refresh-Route"] = route
        content = file.path.read_bytes() if self.command == "GET" else b""
        return self.maybe_garbled(name, content), headers

    def reconstruction(self, file):
        """The file's chunks that hold the range asked for, as runs within xorbs."""
        first, last = map(int, re.findall(r"\d+", self.headers.get("Range", f"0-{file.size}")))
        if first >= file.size:
            raise LookupError(first)
        terms, fetch_info, whole = [], {}, CHUNK * CHUNKS_A_XORB
        for start in range(first // whole * whole, min(last + 1, file.size), whole):
            size, key = min(whole, file.size - start), f"{start:016x}{file.xet[16:]}"
            chunks = {"start": 0, "end": -(-size // CHUNK)}
            terms.append({"hash": key, "unpacked_length": size, "range": chunks})
            url = f"{self.server.url}/xorbs/{file.xet}/{start}"
            stored = {"start": 0, "end": size + 8 * chunks["end"] - 1}
            fetch_info[key] = [{"range": chunks, "url": url, "url_range": stored}]
        return {"offset_into_first_range": first % whole, "terms": terms, "fetch_info": fetch_info}

    def xorb(self, name, file, start):
        """Each chunk follows a header: version, stored size, no compression, and size."""
        with file.path.open("rb") as source:
            source.seek(start)
            content = self.maybe_garbled(name, source.read(CHUNK * CHUNKS_A_XORB))
        chunks = (content[at : at + CHUNK] for at in range(0, len(content), CHUNK))
        body = b"".join(2 * (b"\0" + len(chunk).to_bytes(3, "little")) + chunk for chunk in chunks)
        return body, {"Content-Range": f"bytes 0-{len(body) - 1}/{len(body)}"}

    def maybe_garbled(self, name, content):
        is_garbled = content and name in self.server.garbled
        return content[:-1] + bytes([content[-1] ^ 1]) if is_garbled else content

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    from maskgct_plugin.__main__ import run
    from maskgct_plugin.checkpoints import downloads, published

    downloads.AMPHION_URL = os.environ["HF_ENDPOINT"] + "/amphion-git/"
    if sizes := os.environ.get("STAND_IN_SIZES"):
        published.SIZES.update(json.loads(Path(sizes).read_text())["model"])
    if folder := os.environ.get("STAND_IN_DATA"):
        for name, (place, _) in downloads.AMPHION_FILES.items():
            downloads.AMPHION_FILES[name] = place, downloads._blob_id(Path(folder, name))
    sys.exit(run())
