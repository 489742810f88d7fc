"""The public class: a loaded model that speaks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from maskgct_plugin.audio.units import SAMPLE_RATE, seconds_to_samples
from maskgct_plugin.choices import (
    DEFAULT_LANGUAGE,
    DEFAULT_PRESET,
    PRESETS,
    PUBLISHED_MODEL,
    REFERENCE_PRESET,
)
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.device import choose_device, choose_dtype
from maskgct_plugin.runtime.networks import Codecs, Generators, Parts, load_parts
from maskgct_plugin.sampling.noise import Noise, ReferenceNoise
from maskgct_plugin.sampling.sampler import require_finite
from maskgct_plugin.sampling.stages import Utterance, fill_acoustic, fill_semantic
from maskgct_plugin.synthesis.length import LengthPlanner, Plan, Spoken, check_prompt
from maskgct_plugin.synthesis.prompt import Prompt, read_prompt
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.synthesis.timer import Timer
from maskgct_plugin.synthesis.voice import Voice, VoiceEncoder

_BATCH_FRAMES = 6_000  # prompts and targets in one pass; a longer list goes in several
_FADE_SECONDS = 0.005


@dataclass(frozen=True)
class Request:
    """One item of a batch."""

    text: str
    voice: Voice
    duration: float | None = None
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE


@dataclass(frozen=True)
class Prepared:
    voice: Voice
    plan: Plan
    seed: int
    preset: str

    @property
    def prompt_frames(self) -> int:
        return len(self.voice.semantic_tokens)


class MaskGCT:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device = "auto",
        precision: str = "auto",
        parts: Parts | None = None,
    ) -> None:
        """`parts` are the checkpoint's networks, where the caller has already loaded them."""
        self.checkpoint, self.device = checkpoint, choose_device(device)
        self._precision, self._dtype = precision, choose_dtype(precision, self.device)
        config = checkpoint.config
        parts = parts or load_parts(checkpoint, config.parts, self.device, self._dtype)
        self.codecs = Codecs.of(parts)
        self._generators: Generators | None = Generators.of(parts)
        self._encode_voice = VoiceEncoder(
            checkpoint.source, config.speech_encoder, self.codecs, self.device
        )
        self._tokenizer = checkpoint.tokenizer
        self.planner = LengthPlanner(config, Timer.of(parts))

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str] = PUBLISHED_MODEL,
        *,
        device: str | torch.device = "auto",
        precision: str = "auto",
    ) -> "MaskGCT":
        """Load "nano", a checkpoint folder, or a model on the Hugging Face Hub."""
        return cls(Checkpoint.open(model), device, precision)

    @property
    def precision(self) -> str:
        """That of T2S and S2A, with `auto` settled."""
        return "fp32" if self._dtype == torch.float32 else "bf16"

    def voice(self, prompt: Prompt, prompt_text: str, language: str = DEFAULT_LANGUAGE) -> Voice:
        """Encode a prompt: a file, or a pair (samples, sample rate), and what is said in it."""
        recording = read_prompt(prompt, self.checkpoint.config.window_seconds)
        reading = self._tokenizer.read(prompt_text, language, "prompt text")
        check_prompt(Spoken(reading, recording.seconds))
        return self._encode_voice(recording, reading)

    def forget_prompts(self) -> None:
        """The last few prompts are remembered, so that one given again is not encoded again."""
        self._encode_voice.forget()

    def synthesize(
        self,
        text: str,
        prompt: Prompt | None = None,
        prompt_text: str | None = None,
        *,
        voice: Voice | None = None,
        duration: float | None = None,
        seed: int | None = None,
        preset: str = DEFAULT_PRESET,
        language: str = DEFAULT_LANGUAGE,
        prompt_language: str | None = None,
    ) -> Speech:
        """Say `text` in the voice of `prompt`, in exactly `duration` seconds if that is given."""
        if voice is None and prompt is not None and prompt_text is not None:
            voice = self.voice(prompt, prompt_text, prompt_language or language)
        elif voice is None or prompt is not None or prompt_text is not None:
            raise MaskGCTError("give either prompt and prompt_text, or voice")
        return self.synthesize_batch([Request(text, voice, duration, seed, language)], preset)[0]

    def synthesize_batch(
        self, requests: Sequence[Request], preset: str = DEFAULT_PRESET
    ) -> list[Speech]:
        """Each result is what `synthesize` gives for that request alone."""
        return self.speak([self.prepare(request, preset) for request in requests])

    def get_ready(self, preset: str = DEFAULT_PRESET) -> None:
        """Load now what would be loaded at first use, so that a failure comes before any item."""
        self._generators_for(preset == REFERENCE_PRESET)
        self._encode_voice.speech_encoder()

    def prepare(self, request: Request, preset: str = DEFAULT_PRESET) -> Prepared:
        """Read and plan one request. Whatever is wrong with it is raised here, not by `speak`."""
        if preset not in PRESETS:
            raise MaskGCTError(f"unknown preset {quoted(preset)}; choose from {', '.join(PRESETS)}")
        voice = request.voice
        if voice.model != self.checkpoint.source:
            raise MaskGCTError(f"this voice was encoded by another model, {voice.model}")
        reading = self._tokenizer.read(request.text, request.language)
        prompt = Spoken(voice.reading, voice.seconds, voice.semantic_tokens.cpu().numpy())
        plan = self.planner.plan(prompt, reading, request.duration, preset == REFERENCE_PRESET)
        return Prepared(voice, plan, choose_seed(request.seed), preset)

    def speak(self, jobs: Sequence[Prepared]) -> list[Speech]:
        results: list[Speech] = []
        for batch in _batches(jobs):
            as_original = batch[0].preset == REFERENCE_PRESET
            generators = self._generators_for(as_original)
            schedules = getattr(self.checkpoint.config.presets, batch[0].preset)
            utterances = [self._utterance(job, as_original) for job in batch]
            fill_semantic(generators.t2s, utterances, schedules.t2s)
            fill_acoustic(generators.s2a, utterances, schedules.s2a)
            results += map(self._decode, batch, utterances)
            del generators  # the next batch may need room for another precision
        return results

    def _generators_for(self, as_original: bool) -> Generators:
        """Where `auto` chose half precision, `reference` has the weights read again in fp32."""
        if as_original and self._precision == "bf16":
            raise MaskGCTError(f"the preset {REFERENCE_PRESET} needs precision fp32 or auto")
        dtype = torch.float32 if as_original else self._dtype
        if self._generators is None or self._generators.dtype != dtype:
            self._generators = None  # free one copy before loading the other
            names = self.checkpoint.config.generator_parts
            self._generators = Generators.of(load_parts(self.checkpoint, names, self.device, dtype))
        return self._generators

    def _utterance(self, job: Prepared, as_original: bool) -> Utterance:
        voice, plan, known, device = job.voice, job.plan, job.prompt_frames, self.device
        phone_frames = [
            *(time * known for time in plan.prompt_times),
            *(known + time * plan.frames for time in plan.target_times),
        ]
        return Utterance(
            phones=torch.tensor(plan.prompt_ids + plan.target_ids, device=device),
            phone_frames=torch.tensor(phone_frames, device=device),
            semantic=functional.pad(voice.semantic_tokens.to(device), (0, plan.frames)),
            acoustic=functional.pad(voice.acoustic_tokens.to(device), (0, 0, 0, plan.frames)),
            target=torch.arange(known + plan.frames, device=device) >= known,
            noise=(ReferenceNoise if as_original else Noise)(job.seed, device),
        )

    @torch.inference_mode()
    def _decode(self, job: Prepared, utterance: Utterance) -> Speech:
        semantic = utterance.semantic[utterance.target]
        acoustic = utterance.acoustic[utterance.target]
        wave = self.codecs.acoustic_codec.decode(acoustic, job.voice.timbre).cpu()
        require_finite(wave, "samples")
        if len(wave) > job.plan.samples:  # cut inside a frame, which must not click
            wave = wave[: job.plan.samples]
            fade = seconds_to_samples(_FADE_SECONDS)
            wave[-fade:] *= torch.linspace(1, 0, fade)
        return Speech(
            wave.numpy(), SAMPLE_RATE, semantic.cpu().numpy(), acoustic.cpu().numpy(), job.seed
        )


def _batches(jobs: Sequence[Prepared]) -> list[list[Prepared]]:
    batches: list[list[Prepared]] = []
    room = 0
    for job in jobs:
        frames = job.prompt_frames + job.plan.frames
        if frames > room or job.preset != batches[-1][0].preset:
            batches.append([])
            room = _BATCH_FRAMES
        batches[-1].append(job)
        room -= frames
    return batches
