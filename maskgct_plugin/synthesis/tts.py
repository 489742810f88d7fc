"""The public class: a loaded model that speaks."""

import itertools
import numbers
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

import torch
from tqdm import tqdm

from maskgct_plugin.choices import (
    DEFAULT_LANGUAGE,
    DEFAULT_PRESET,
    DEFAULT_RECOGNISER,
    PRESETS,
    PUBLISHED_MODEL,
    REFERENCE_PRESET,
    WHOLE_PRESETS,
)
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.networks import Parts
from maskgct_plugin.synthesis.engine import Engine
from maskgct_plugin.synthesis.length import LengthPlanner, Spoken, check_prompt
from maskgct_plugin.synthesis.listener import LONG_PROMPT_SECONDS, Listener
from maskgct_plugin.synthesis.narrator import Narrator, Prepared
from maskgct_plugin.synthesis.prompt import Prompt, read_prompt, tidied
from maskgct_plugin.synthesis.script import Draft, ScriptWriter
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.synthesis.voice import Voice, VoiceEncoder
from maskgct_plugin.text.languages import known_language

MAX_BEST_OF = 100

AnyVoice = Voice | str | os.PathLike[str]  # or the file of one


@dataclass(frozen=True)
class Request:
    """One item of a batch."""

    text: str
    voice: AnyVoice
    duration: float | None = None
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE
    best_of: int = 1


class Options(TypedDict, total=False):
    """Of `synthesize` and `stream`."""

    voice: AnyVoice | None  # in place of a prompt
    duration: float | None  # of the whole, met to the sample
    seed: int | None
    preset: str
    language: str
    prompt_language: str | None
    best_of: int  # samples of each piece, among which a recogniser picks


class MaskGCT:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device = "auto",
        precision: str = "auto",
        parts: Parts | None = None,
        asr: str = DEFAULT_RECOGNISER,
    ) -> None:
        """`parts` are the checkpoint's networks, where the caller has already loaded them."""
        self.checkpoint, self.engine = checkpoint, Engine(checkpoint, device, precision, parts)
        self.device, self._tokenizer = self.engine.device, checkpoint.tokenizer
        self.planner = LengthPlanner(checkpoint, self.engine.timer)
        self._encode_voice = VoiceEncoder(checkpoint.config, self.engine.codecs, self.device)
        self._listener = Listener(asr, self._tokenizer, self.device)
        self.narrator = Narrator(self.engine, self.planner, self._listener)

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str] = PUBLISHED_MODEL,
        *,
        device: str | torch.device = "auto",
        precision: str = "auto",
        asr: str = DEFAULT_RECOGNISER,
    ) -> "MaskGCT":
        """Load "nano", a checkpoint folder, or a model on the Hugging Face Hub.

        `asr` names a Whisper, which is loaded only when something needs it.
        """
        tts = cls(Checkpoint.open(model), device, precision, asr=asr)
        tts.engine.generators(DEFAULT_PRESET)
        return tts

    @property
    def precision(self) -> str:
        """That of T2S and S2A, with `auto` settled for the preset that spoke last."""
        return self.engine.precision

    def voice(
        self,
        prompt: Prompt,
        prompt_text: str | None = None,
        language: str | None = None,
        *,
        tidy: bool = True,
    ) -> Voice:
        """Encode a prompt: a file, or a pair (samples, sample rate).

        Without `prompt_text` a recogniser supplies it, and the `language` too if that is not
        given. Unless `tidy` is false, silence is trimmed and the loudness is set.
        """
        recording, languages = read_prompt(prompt), self._tokenizer.vocabulary.languages
        recording = tidied(recording) if tidy else recording
        uncut = recording
        if prompt_text is None:
            language = language and known_language(language, languages)
            recording, prompt_text, language = self._listener.transcribe(recording, language)
        else:
            language = known_language(language or DEFAULT_LANGUAGE, languages)
            if recording.seconds > LONG_PROMPT_SECONDS and prompt_text.strip():
                recording, prompt_text = self._listener.shorten(recording, prompt_text, language)
        recording = tidied(recording) if tidy and recording is not uncut else recording
        reading = self._tokenizer.read(prompt_text, language, "prompt text")
        check_prompt(Spoken(reading, recording.seconds))
        return self._encode_voice(recording, prompt_text, language)

    def forget_prompts(self) -> None:
        """The last few prompts are remembered, so that one given again is not encoded again."""
        self._encode_voice.forget()

    def release_encoders(self) -> None:
        """Free the memory of the models that only a new prompt needs. They load again on need."""
        self._listener.release()
        self._encode_voice.release()

    def synthesize(
        self,
        text: str,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> Speech:
        """Say `text`, of any length, in the voice of `prompt`."""
        return self.speak([self._prepare_call(text, prompt, prompt_text, options)])[0]

    def stream(
        self,
        text: str,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Speech]:
        """Each piece as soon as it is ready. End to end, they are what `synthesize` gives."""
        job = self._prepare_call(text, prompt, prompt_text, options)
        return self.narrator.narrate([job], first_alone=True)

    def synthesize_batch(
        self, requests: Sequence[Request], preset: str = DEFAULT_PRESET
    ) -> list[Speech]:
        """Each result is what `synthesize` gives for that request alone."""
        return self.speak([self.prepare(request, preset) for request in requests])

    def get_ready(self, preset: str = DEFAULT_PRESET) -> None:
        """Load now what would be loaded at first use, so that a failure comes before any item."""
        self.engine.generators(preset)
        self._encode_voice.speech_encoder()

    def prepare(
        self, request: Request, preset: str = DEFAULT_PRESET, draft: Draft | None = None
    ) -> Prepared:
        """Read and plan one request. Whatever is wrong with it is raised here, not by `speak`.

        `draft` is its text, where the caller has already read that.
        """
        if preset not in PRESETS:
            raise MaskGCTError(f"unknown preset {quoted(preset)}; choose from {', '.join(PRESETS)}")
        best_of, as_original = request.best_of, preset == REFERENCE_PRESET
        if not (isinstance(best_of, numbers.Integral) and 1 <= best_of <= MAX_BEST_OF):
            raise MaskGCTError(f"best_of must be from 1 to {MAX_BEST_OF}, not {best_of!r}")
        draft = draft or Draft.read(request.text, request.language, self._tokenizer)
        voice = request.voice if isinstance(request.voice, Voice) else Voice.load(request.voice)
        if voice.seconds >= self.checkpoint.config.window_seconds:
            raise MaskGCTError(f"the voice's {voice.seconds:.1f} s fill this model's whole window")
        voice = self._encode_voice.adopt(voice)
        reading = self._tokenizer.read(voice.text, voice.language, "prompt text")
        reading = reading if as_original else self._tokenizer.closed(reading)
        prompt = Spoken(reading, voice.seconds, voice.semantic_tokens.cpu().numpy())
        writer = ScriptWriter(self._tokenizer, self.planner, prompt)
        lines = writer.write(draft, request.duration, preset in WHOLE_PRESETS, as_original)
        seed = choose_seed(request.seed)
        return Prepared(voice, prompt, lines, draft.language, seed, preset, best_of)

    def speak(self, jobs: Sequence[Prepared]) -> list[Speech]:
        pieces = self.narrate(jobs)
        results = [Speech.joined(list(itertools.islice(pieces, len(job.lines)))) for job in jobs]
        next(pieces, None)  # which ends the progress bar
        return results

    def narrate(self, jobs: Sequence[Prepared]) -> Iterator[Speech]:
        """Every piece of every job, with a progress bar on a terminal if some text is long."""
        total = sum(len(job.lines) for job in jobs)
        hidden = None if total > len(jobs) else True
        pieces = self.narrator.narrate(jobs)
        yield from tqdm(pieces, "Speaking", total, False, unit="piece", delay=2, disable=hidden)

    def _prepare_call(
        self, text: str, prompt: Prompt | None, prompt_text: str | None, options: Options
    ) -> Prepared:
        if unknown := sorted(options.keys() - Options.__annotations__):
            raise TypeError(f"there is no option {unknown[0]!r}")
        voice, preset = options.get("voice"), options.get("preset", DEFAULT_PRESET)
        language = options.get("language", DEFAULT_LANGUAGE)
        draft = Draft.read(text, language, self._tokenizer)
        if voice is None and prompt is not None:
            spoken_in = options.get("prompt_language") or (prompt_text and language)
            voice = self.voice(prompt, prompt_text, spoken_in, tidy=preset != REFERENCE_PRESET)
        elif voice is None or prompt is not None or prompt_text is not None:
            raise MaskGCTError("give either a prompt or a voice")
        duration, seed, best_of = (
            options.get("duration"),
            options.get("seed"),
            options.get("best_of", 1),
        )
        return self.prepare(Request(text, voice, duration, seed, language, best_of), preset, draft)
