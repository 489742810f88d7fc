"""What every request must pass: the key, its origin, its size, and the files that it names."""

import base64
import contextlib
import json
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 500 << 20
_MAX_JSON_BYTES = 1 << 20
_UPLOAD, _FILES = "/gradio_api/upload", "/gradio_api/file="
_EVENTS = ("/gradio_api/queue/join", "/gradio_api/run/predict", "/gradio_api/cancel")
_POSTED_TO = (_UPLOAD, *_EVENTS, "/v1/audio/speech")
_NEVER_SERVED = ("/gradio_api/file/", "/gradio_api/proxy=")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_OWN_SOURCES = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'"
)


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """In the form of OpenAI's errors."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    message = message.encode(errors="replace").decode()
    return JSONResponse({"error": {"message": message, "type": kind}}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, address: str, scratch: Path) -> None:
        """`scratch` holds the uploads and the results."""
        self._app, self._key, self._scratch = app, key, scratch.resolve()
        self._names = (address, *_LOOPBACK_NAMES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if response := self._check_head(scope):
            return await response(scope, receive, send)
        first: list[Message] = []
        if scope["method"] == "POST" and scope["path"] != _UPLOAD:
            body, is_open = b"", True
            while is_open and len(body) <= _MAX_JSON_BYTES:
                if (message := await receive())["type"] == "http.disconnect":
                    return None
                body, is_open = body + message.get("body", b""), message.get("more_body", False)
            if response := self._check_body(body):
                return await response(scope, receive, send)
            first = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return first.pop() if first else await receive()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _OWN_SOURCES
            await send(message)

        return await self._app(scope, receive_again, send_guarded)

    def _check_head(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._key and not secrets.compare_digest(_key_in(headers), self._key.encode()):
            asking = {"WWW-Authenticate": 'Basic realm="Any name, and the API key as password"'}
            return refusal(401, "the API key is missing or wrong", asking)
        # Any site that the user has open could otherwise speak through their browser.
        try:
            is_foreign = not self._key and urlsplit(f"//{host}").hostname not in self._names
            is_foreign |= origin is not None and urlsplit(origin).netloc != host
        except ValueError:
            is_foreign = True
        if is_foreign:
            return refusal(403, "requests from other sites are refused")
        is_read = scope["method"] in ("GET", "HEAD") and not path.startswith(_NEVER_SERVED)
        if not (is_read or (scope["method"] == "POST" and path in _POSTED_TO)):
            return refusal(404, "there is nothing at this address")
        if path.startswith(_FILES) and not self._is_ours(path.removeprefix(_FILES)):
            return refusal(403, "only uploads and results are served")
        length = headers.get("content-length", "")
        if path == _UPLOAD and not (length.isdecimal() and int(length) <= MAX_UPLOAD_BYTES):
            return refusal(
                413, f"an upload must state its size, of at most {MAX_UPLOAD_BYTES >> 20} MB"
            )
        return None

    def _check_body(self, body: bytes) -> JSONResponse | None:
        if len(body) > _MAX_JSON_BYTES:
            return refusal(413, f"the request is over the limit of {_MAX_JSON_BYTES >> 20} MB")
        paths = []

        def note(fields: dict[str, object]) -> dict[str, object]:
            paths.extend([fields["path"]] if "path" in fields else [])
            return fields

        try:
            json.loads(body, object_hook=note)
        except (ValueError, RecursionError):
            return refusal(400, "the request is not JSON")
        return (
            None
            if all(map(self._is_ours, paths))
            else refusal(403, "a file must be uploaded, not named")
        )

    def _is_ours(self, path: object) -> bool:
        with contextlib.suppress(OSError, ValueError):
            return isinstance(path, str) and Path(path).resolve().is_relative_to(self._scratch)
        return False


def _key_in(headers: Headers) -> bytes:
    """From a bearer token, or from a browser's password."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
