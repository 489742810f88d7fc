"""OpenAI's `POST /v1/audio/speech`, and the lists of models and voices."""

import functools
import time
from dataclasses import dataclass
from typing import Literal

import fastapi
from pydantic import Field

from maskgct_plugin.audio.streaming import STATES_LENGTH
from maskgct_plugin.audio.units import seconds_to_samples
from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import MaskGCTError, collected_warnings, warn
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.settings import Settings
from maskgct_plugin.synthesis.pace import FASTEST, SLOWEST
from maskgct_plugin.synthesis.request import PreparedRequest
from maskgct_plugin.tts import MaskGCT
from maskgct_plugin.web.answers import Facts, SpeechAnswer
from maskgct_plugin.web.guard import refusal
from maskgct_plugin.web.voices import Voices
from maskgct_plugin.web.worker import Worker

MAX_SPEECH_SECONDS = 3600
_OPENAI_VOICES = "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse"
_NO_INSTRUCTIONS = "", "None"  # Home Assistant sends the word


class _Named(Settings):
    id: str


class _Asked(Settings):
    model: str = ""  # a server has one, and its answer names it
    input: str = Field(min_length=1, max_length=4096)
    voice: str | _Named = "alloy"
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float = Field(default=1.0, ge=SLOWEST, le=FASTEST)
    instructions: str = ""
    stream_format: Literal["audio", "sse"] = "audio"
    stream: bool = True  # chunks are the same file to a client that waits for all
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE


@dataclass(frozen=True)
class Service:
    tts: MaskGCT
    model: str
    preset: Preset
    voices: Voices
    chosen_voice: str | None

    def default_voice(self) -> str | None:
        """Unless the operator chose one, the oldest: saving another does not change it."""
        return self.chosen_voice or self.voices.oldest()

    def prepare(self, asked: _Asked, facts: Facts) -> PreparedRequest:
        name = asked.voice if isinstance(asked.voice, str) else asked.voice.id
        saved = {own.casefold() for own in self.voices.names()}
        if name.casefold() in _OPENAI_VOICES.split() and name.casefold() not in saved:
            if not (default := self.default_voice()):
                raise MaskGCTError("no voice is saved yet: keep one on the studio page")
            name = default
        facts.headers["X-Voice"], voice = name, self.voices.load(name)
        options = asked.model_dump(include={"seed", "language", "speed"})
        with collected_warnings() as warnings:
            if asked.instructions.strip() not in _NO_INSTRUCTIONS:
                warn("the model follows no instructions: it speaks as its voice's recording does")
            job = self.tts.prepare(asked.input, voice=voice, preset=self.preset, **options)
        within_limit(job)
        facts.headers["X-Seed"], facts.warnings = str(job.seed), list(map(str, warnings))
        facts.symbols = sum(len(chunk.phonemized.ids) for chunk in job.chunks)
        if asked.response_format in STATES_LENGTH:
            facts.samples = self.tts.synthesizer.count_samples(job)
        return job


def speech_api(worker: Worker, service: Service) -> fastapi.APIRouter:
    """A list stands under OpenAI's key, `data`, and under the one that Open WebUI reads."""
    router = fastapi.APIRouter(prefix="/v1")
    model = {"id": service.model, "name": service.model, "object": "model"}
    models = [{**model, "created": int(time.time()), "owned_by": "maskgct-plugin"}]

    @router.get("/models")
    @router.get("/audio/models")
    def list_models() -> dict[str, object]:
        return {"object": "list", "data": models, "models": models}

    @router.get("/audio/voices")
    def list_voices() -> dict[str, object]:
        voices = [{"id": name, "name": name} for name in service.voices.names()]
        return {"object": "list", "data": voices, "voices": voices}

    @router.post("/audio/speech")
    async def speak(request: fastapi.Request) -> fastapi.Response:
        if isinstance(body := await request.json(), dict):
            body = {name: value for name, value in body.items() if value is not None}
        try:
            asked = _Asked.parse(body, "the request")
        except MaskGCTError as error:
            return refusal(400, str(error))
        facts = Facts({"X-Model": service.model})
        prepare = functools.partial(service.prepare, asked, facts)
        as_events = asked.stream_format == "sse"
        return SpeechAnswer(worker, prepare, facts, asked.response_format, as_events)

    return router


def within_limit(job: PreparedRequest) -> PreparedRequest:
    """A few pauses could otherwise ask for a day of audio."""
    if sum(sum(chunk.silence) + (chunk.samples or 0) for chunk in job.chunks) > seconds_to_samples(
        MAX_SPEECH_SECONDS
    ):
        raise MaskGCTError(f"a server makes at most {MAX_SPEECH_SECONDS} s of speech at a time")
    return job
