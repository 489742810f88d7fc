"""Prepared requests to speech, chunk by chunk: batching, best-of-N and post-processing."""

import collections
import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from maskgct_plugin.audio.loudness import normalize_loudness
from maskgct_plugin.audio.pauses import fade_edges
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import SAMPLE_RATE, samples_to_seconds
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.errors import OUT_OF_MEMORY, MaskGCTError, quoted, warn
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.asr import AsrModel, PromptTranscriber
from maskgct_plugin.synthesis.length import LengthPlanner, Plan
from maskgct_plugin.synthesis.networks import Networks
from maskgct_plugin.synthesis.parsing import Chunk
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.prompt_encoder import PromptEncoder
from maskgct_plugin.synthesis.request import PreparedRequest, RequestBuilder
from maskgct_plugin.synthesis.speech import Piece, Speech
from maskgct_plugin.synthesis.utterance import Utterance
from maskgct_plugin.text import markup
from maskgct_plugin.text.formatting import unformatted

_BATCH_FRAMES = {
    "cpu": 2_000,
    "mps": 2_000,
    "cuda": 12_000,
}  # of the prompts and targets in one pass


@dataclass(frozen=True)
class PlannedChunk:
    request: PreparedRequest
    chunk: Chunk
    plan: Plan
    is_first: bool  # of its request

    @property
    def frames(self) -> int:
        prompts = self.request.voice, self.request.style
        return max(len(voice.semantic_tokens) for voice in prompts) + self.plan.frames

    @property
    def batch_key(self) -> tuple[Preset, str | None]:
        """What all in a batch must share."""
        return self.request.preset, self.request.language if self.request.best_of > 1 else None


class Synthesizer:
    """A loaded model and all that serves it. A chunk is the same whatever else is in its batch."""

    def __init__(self, checkpoint: Checkpoint, networks: Networks, asr: str) -> None:
        self.checkpoint, self.networks, self.device = checkpoint, networks, networks.device
        self.planner = LengthPlanner(checkpoint, networks.durations)
        self.asr = AsrModel(asr, checkpoint.tokenizer, self.device)
        self.prompts = PromptEncoder(
            checkpoint, networks.audio_tokenizer, PromptTranscriber(self.asr)
        )
        self.requests = RequestBuilder(checkpoint, self.planner, self.prompts)
        # One item of a wide model fills a CPU, and oneDNN rounds by the batch's size.
        is_full = networks.is_wide and self.device.type == "cpu"
        self._batch_frames = 0 if is_full else _BATCH_FRAMES[self.device.type]

    def synthesize(self, requests: Sequence[PreparedRequest]) -> list[Speech]:
        pieces = iter(list(self.stream(requests)))
        return [Speech.concatenate([next(pieces) for _ in r.chunks]) for r in requests]

    def stream(
        self,
        requests: Sequence[PreparedRequest],
        progress: Progress | None = None,
        first_alone: bool = False,
    ) -> Iterator[Speech]:
        """Each chunk of each request, in order, with its silences. Nothing finished is kept."""
        total, position = sum(len(request.chunks) for request in requests), 0
        shows_progress = total > len(requests) and not first_alone
        ticks = (
            with_progress(range(total), total, "Synthesising", progress)
            if shows_progress
            else iter(())
        )
        next(ticks, None)
        for whole in self._batches(self.plan(requests), first_alone):
            waiting = collections.deque([whole])
            while waiting:
                batch, results = waiting.popleft(), None
                with contextlib.suppress(torch.OutOfMemoryError):  # which frees what it held
                    results = self._best_of(batch)
                if results is None:
                    waiting.extendleft(self._halve(batch)[::-1])
                    continue
                for item, speech in zip(batch, results, strict=True):
                    position = 0 if item.is_first else position
                    yield (placed := with_silences(speech, item.chunk, position))
                    position += len(placed.audio)
                    next(ticks, None)

    def plan(self, requests: Iterable[PreparedRequest]) -> Iterator[PlannedChunk]:
        for request in requests:
            for index, chunk in enumerate(request.chunks):
                plan = self.planner.plan(
                    request.prompt, chunk.phonemized, chunk.samples, chunk.speed
                )
                yield PlannedChunk(request, chunk, plan, index == 0)

    def count_samples(self, request: PreparedRequest) -> int | None:
        """Of its speech, before any is made. None where T2S chooses its own lengths."""
        if self.checkpoint.config.t2s.autoregressive:
            return None
        return sum(item.plan.samples + sum(item.chunk.silence) for item in self.plan([request]))

    def utterance(self, item: PlannedChunk, attempt: int = 0) -> Utterance:
        noise = self.networks.noise(
            item.request.chunk_seed(item.chunk, attempt), item.request.preset
        )
        return Utterance.for_t2s(item.request.style, item.plan, noise, self.device)

    def _batches(
        self, items: Iterable[PlannedChunk], first_alone: bool
    ) -> Iterator[list[PlannedChunk]]:
        batch: list[PlannedChunk] = []
        for item in items:
            is_full = sum(other.frames for other in (*batch, item)) > self._batch_frames
            if batch and (is_full or item.batch_key != batch[0].batch_key):
                yield batch
                batch = []
            batch.append(item)
            if first_alone:
                yield batch
                batch, first_alone = [], False
        if batch:
            yield batch

    def _halve(self, batch: list[PlannedChunk]) -> list[list[PlannedChunk]]:
        """For a batch that ran out of memory. Later ones are no larger than its halves."""
        if len(batch) == 1:
            raise MaskGCTError(OUT_OF_MEMORY)
        self._batch_frames, half = sum(item.frames for item in batch) // 2, len(batch) // 2
        return [batch[:half], batch[half:]]

    def _best_of(self, batch: Sequence[PlannedChunk]) -> list[Speech]:
        """Best-of-N by ASR phone agreement; stops at a perfect match."""
        first, best, scores = batch[0].request, dict[int, Speech](), [-1.0] * len(batch)
        for attempt in range(max(item.request.best_of for item in batch)):
            items = {
                n: i for n, i in enumerate(batch) if attempt < i.request.best_of and scores[n] < 1
            }
            if not items:
                break
            generated = self.networks.pipeline(first.preset).generate(
                [self.utterance(item, attempt) for item in items.values()],
                [item.request.voice for item in items.values()],
            )
            if self.checkpoint.config.t2s.autoregressive:
                for item, (semantic, _, _) in zip(items.values(), generated, strict=True):
                    if len(semantic) == item.plan.frames:
                        warn(f"T2S did not end {quoted(item.chunk.passage.text)} within its window")
            samples = list(map(_postprocess, items.values(), generated))
            agreements = [1.0] * len(samples)
            if first.best_of > 1:
                texts = [item.chunk.passage.text for item in items.values()]
                recordings = [Recording(sample.audio, SAMPLE_RATE) for sample in samples]
                agreements = self.asr.agreements(recordings, texts, first.language)
            for index, sample, score in zip(items, samples, agreements, strict=True):
                if score > scores[index]:
                    best[index], scores[index] = sample, score
        return list(best.values())


def _postprocess(item: PlannedChunk, generated: tuple[Tensor, Tensor, NDArray]) -> Speech:
    semantic, acoustic, whole = generated
    audio = whole[: item.plan.samples]
    if item.request.preset.normalize_loudness:
        audio = fade_edges(normalize_loudness(audio, SAMPLE_RATE), SAMPLE_RATE)
    else:  # as the original's, unless it would click or clip
        audio = fade_edges(audio, SAMPLE_RATE) if len(audio) < len(whole) else audio
        audio = audio / np.abs(audio).max(initial=1)
    return Speech(
        audio, SAMPLE_RATE, semantic.cpu().numpy(), acoustic.cpu().numpy(), item.request.seed
    )


def with_silences(speech: Speech, chunk: Chunk, position: int, is_reused: bool = False) -> Speech:
    """With its chunk's pauses, and its times when those begin `position` samples into the whole."""
    start = position + chunk.silence[0]
    times = samples_to_seconds(start), samples_to_seconds(start + len(speech.audio))
    piece = Piece(
        markup.plain(unformatted(chunk.passage.text)).strip("*_ "),
        *times,
        chunk.phonemized.left_out,
        is_reused,
    )
    return dataclasses.replace(speech, audio=np.pad(speech.audio, chunk.silence), pieces=(piece,))
