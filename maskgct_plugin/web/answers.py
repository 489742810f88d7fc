"""The answer to a request for speech: audio that leaves piece by piece, in chunks or as events."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import quote

import fastapi
import numpy as np
from starlette.types import Receive, Scope, Send

from maskgct_plugin.audio.streaming import FORMATS, StreamEncoder
from maskgct_plugin.audio.units import SAMPLE_RATE, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError, NoWordsError
from maskgct_plugin.synthesis.request import PreparedRequest
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.web.guard import refusal
from maskgct_plugin.web.worker import BusyError, StoppingError, Worker

_MAX_HEADER = 2000
_SILENT_SECONDS = 0.3  # for a text with no words, such as the "---" of a chat


@dataclass
class Facts:
    """What is known of an answer before its audio. Preparing the request fills it in."""

    headers: dict[str, str]
    warnings: list[str] = field(default_factory=list)
    samples: int | None = None
    symbols: int = 0


class SpeechAnswer(fastapi.Response):
    """A fault before the first piece gets its status. A later one breaks the connection off,
    which no client takes for the end of the audio.
    """

    def __init__(
        self,
        worker: Worker,
        prepare: Callable[[], PreparedRequest],
        facts: Facts,
        kind: str,
        as_events: bool,
    ) -> None:
        super().__init__()
        self._worker, self._prepare, self._facts = worker, prepare, facts
        self._kind, self._as_events = kind, as_events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop, pieces = asyncio.get_running_loop(), asyncio.Queue[Speech | None]()

        def deliver(piece: Speech | None) -> None:
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

        async def next_piece() -> Speech | None:
            if (piece := await pieces.get()) is None and not job.cancelled():
                job.result()
            return piece

        try:
            job = self._worker.speak(self._prepare, deliver)
        except MaskGCTError as error:
            return await _refused(error)(scope, receive, send)
        job.add_done_callback(lambda _: deliver(None))
        leaving = asyncio.ensure_future(receive())  # the body has been read, so the client has gone
        leaving.add_done_callback(lambda _: job.cancel())
        try:
            if first := await next_piece():
                await self._stream(first, next_piece, send)
            else:
                await refusal(499, "the client has gone")(scope, receive, send)
        except NoWordsError as error:
            self._facts.warnings.append(str(error))
            self._facts.samples = seconds_to_samples(_SILENT_SECONDS)
            none = np.zeros(0, np.int64)
            silence = Speech(np.zeros(self._facts.samples, np.float32), SAMPLE_RATE, none, none, 0)
            await self._stream(silence, lambda: asyncio.sleep(0), send)
        except MaskGCTError as error:
            await _refused(error)(scope, receive, send)
        finally:
            leaving.cancel()
            job.cancel()
        return None

    async def _stream(
        self, first: Speech, next_piece: Callable[[], Awaitable[Speech | None]], send: Send
    ) -> None:
        async def write(body: bytes, is_last: bool = False) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": not is_last})

        await send({"type": "http.response.start", "status": 200, "headers": self._head()})
        encoder = StreamEncoder(self._kind, SAMPLE_RATE, self._facts.samples)
        piece: Speech | None = first
        frames = 0
        try:
            while piece:
                await write(self._framed(await asyncio.to_thread(encoder.encode, piece.audio)))
                frames += len(piece.semantic_tokens)
                piece = await next_piece()
        except MaskGCTError as error:
            fault = {"message": str(error), "type": "server_error"}
            return await write(_event("error", error=fault) * self._as_events)
        finally:
            rest = encoder.finish()
        usage = {"input_tokens": self._facts.symbols, "output_tokens": frames}
        done = _event("speech.audio.done", usage=usage | {"total_tokens": sum(usage.values())})
        return await write(self._framed(rest) + done * self._as_events, is_last=True)

    def _framed(self, audio: bytes) -> bytes:
        if not (self._as_events and audio):
            return audio
        return _event("speech.audio.delta", audio=base64.b64encode(audio).decode())

    def _head(self) -> list[tuple[bytes, bytes]]:
        told = self._facts.headers | {"X-Warnings": "; ".join(self._facts.warnings)}
        headers = {
            name: quote(value, " ;,:'", errors="replace")[:_MAX_HEADER].strip()
            for name, value in told.items()
            if value
        }
        headers["Content-Type"] = "text/event-stream" if self._as_events else FORMATS[self._kind][2]
        headers["X-Accel-Buffering"] = "no"  # nginx would hold the audio back
        return [(name.lower().encode(), value.encode()) for name, value in headers.items()]


def _event(kind: str, **fields: object) -> bytes:
    return f"data: {json.dumps({'type': kind, **fields})}\n\n".encode()


def _refused(error: MaskGCTError) -> fastapi.Response:
    if isinstance(error, BusyError):
        return refusal(429, str(error), {"Retry-After": "5"})
    return refusal(503 if isinstance(error, StoppingError) else 400, str(error))
