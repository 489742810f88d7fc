"""One change to a recording: where it lies, and new words filled in between their neighbours."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from maskgct_plugin.audio.loudness import normalize_loudness
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import Sound
from maskgct_plugin.audio.splicing import Splice, apply_splices
from maskgct_plugin.audio.units import (
    FEATURE_SAMPLE_RATE,
    FRAME_RATE,
    SAMPLE_RATE,
    frames_to_samples,
    frames_to_seconds,
)
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.pretrained.ctc import CtcModel
from maskgct_plugin.pretrained.word_aligner import Word
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.length import PromptInfo
from maskgct_plugin.synthesis.pipeline import decode
from maskgct_plugin.synthesis.seeds import derive_seed
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.synthesis.utterance import Utterance
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.text import markup

_CONTEXT_FRAMES = 3 * FRAME_RATE  # on each side
_LEAD_FRAMES, _TRAIL_FRAMES = 3, 5  # that a word sounds before its first letter, and after its last
_EDGE_FRAMES = 10  # of a pause that borders the context
_SHORTEST_FRAMES = 10
_CHECKED_WORDS = 2  # on each side, which the aligner transcribes with the new ones
_MISHEARD_SHARE = 0.34  # of new words' letters: a CTC model spells by ear
_STRETCHES = 1.15, 1.3, 1.0, 1.45  # of the planned length, for one sample after another


@dataclass(frozen=True)
class _Place:
    """Some words, and the frames that hold them. Each pair ends before its second."""

    first: int
    last: int
    start: int
    end: int


class Editor:
    def __init__(
        self,
        synthesizer: Synthesizer,
        aligner: CtcModel,
        recording: Recording,
        words: Sequence[str],
        aligned: Sequence[Word],
        language: str,
        preset: Preset,
    ) -> None:
        self._synthesizer, self._aligner, self._recording, self._words = (
            synthesizer,
            aligner,
            recording,
            words,
        )
        self._aligned, self._language, self._preset = aligned, language, preset
        frames = len(recording.samples) * FRAME_RATE // recording.rate
        # For each place between words, where the one before ends and the one after starts.
        self._gaps = []
        ends, starts = [0, *(w.end for w in aligned)], [*(w.start for w in aligned), frames]
        for index, (end, start) in enumerate(zip(ends, starts, strict=True)):
            low = end + _TRAIL_FRAMES * (index > 0)
            high = start - _LEAD_FRAMES * (index < len(words))
            middle = (end + start) // 2 if 0 < index < len(words) else (end, start)[index > 0]
            self._gaps.append((low, high) if low <= high else (middle, middle))

    def splice(
        self, first: int, last: int, text: str, seed: int, best_of: int
    ) -> tuple[Splice, bool]:
        """`text` in place of the words from `first` to before `last`, and whether it is heard."""
        (closed, opened), (ended, resumed) = self._gaps[first], self._gaps[last]
        start, end = opened, ended
        if first == last:  # new words that end a phrase go before its pause, and others after
            is_closing = last == len(self._words) or (first and not text[-1].isalnum())
            start = end = closed if is_closing else opened
        elif not text and first and last < len(self._words):  # of the two pauses, the longer stays
            start, end = (opened, resumed) if opened - closed > resumed - ended else (closed, ended)
        if not text:
            return Splice(self._samples(start), self._samples(end)), True

        place = _Place(first, last, start, end)
        context = self._around(place, len(self._words))
        if context.end - context.start < _SHORTEST_FRAMES or context.first == context.last:
            raise MaskGCTError(f"no speech lies near enough to {quoted(text)} to give it a voice")
        self._check_room(context.end - context.start, text)
        known, gain = self._encode(context)
        samples_tried = []
        for attempt in range(best_of):
            stretch = _STRETCHES[attempt % len(_STRETCHES)]
            wave, frames = self._fill(
                place, context, known, text, stretch, derive_seed(seed, attempt)
            )
            samples = Recording(wave / gain, SAMPLE_RATE).at_rate(self._recording.rate)
            first_sample, last_sample, lead, length = map(
                self._samples, (start, end, start - context.start, frames)
            )
            splice = Splice(first_sample, last_sample, samples, lead, length)
            likelihood, errors = self._verify(place, splice, text)
            if errors <= 0:
                return splice, True
            samples_tried.append((errors <= _MISHEARD_SHARE, likelihood, splice))
        is_heard, _, splice = max(samples_tried, key=lambda tried: tried[:2])
        return splice, is_heard

    def _around(self, place: _Place, words: int) -> _Place:
        """With up to so many whole words on each side."""
        gaps, left, right = self._gaps, place.first, place.last
        while (
            left > max(0, place.first - words)
            and place.start - gaps[left - 1][1] <= _CONTEXT_FRAMES
        ):
            left -= 1
        while (
            right < min(len(self._words), place.last + words)
            and gaps[right + 1][0] - place.end <= _CONTEXT_FRAMES
        ):
            right += 1
        start = max(gaps[left][0], min(place.start, gaps[left][1]) - _EDGE_FRAMES)
        return _Place(
            left, right, start, min(gaps[right][1], max(place.end, gaps[right][0]) + _EDGE_FRAMES)
        )

    def _encode(self, place: _Place) -> tuple[Voice, float]:
        """Its frames' tokens at the loudness of prompts, and the gain that took."""
        samples, rate = self._cut(place), self._recording.rate
        louder, frames = normalize_loudness(samples, rate), place.end - place.start
        voice = self._synthesizer.prompts.encode(
            Recording(np.pad(louder, (0, self._samples(3))), rate)
        )
        semantic, acoustic = voice.semantic_tokens[:frames], voice.acoustic_tokens[:frames]
        gain = float(np.abs(louder).max() / max(np.abs(samples).max(), 1e-9)) or 1.0
        return dataclasses.replace(voice, semantic_tokens=semantic, acoustic_tokens=acoustic), gain

    def _fill(
        self, place: _Place, context: _Place, known: Voice, text: str, stretch: float, seed: int
    ) -> tuple[NDArray, int]:
        """The audio of the new words amid their context, and their frames."""
        synthesizer, read = self._synthesizer, self._synthesizer.checkpoint.tokenizer.read
        lead, resumed = place.start - context.start, place.end - context.start

        def spoken(first: int, last: int, frames: slice) -> PromptInfo | None:
            said, tokens = (
                "".join(self._words[first:last]),
                known.semantic_tokens[frames].cpu().numpy(),
            )
            return (
                PromptInfo(read(said, self._language), frames_to_seconds(len(tokens)), tokens)
                if said
                else None
            )

        before = spoken(context.first, place.first, slice(lead))
        after = spoken(place.last, context.last, slice(resumed, None))
        around, phonemized = (
            spoken(context.first, context.last, slice(None)),
            read(text, self._language),
        )
        assert around
        self._check_room(phonemized.phone_count, text)
        frames, ids, times = synthesizer.planner.plan_between(
            before, phonemized, after, around, stretch
        )
        self._check_room(lead + frames + context.end - place.end, text)

        def opened_up(tokens: Tensor) -> Tensor:
            blank = tokens.new_zeros(frames, *tokens.shape[1:])
            return torch.cat([tokens[:lead], blank, tokens[resumed:]])

        semantic, acoustic = opened_up(known.semantic_tokens), opened_up(known.acoustic_tokens)
        rows = torch.arange(len(semantic))
        utterance = Utterance(
            torch.tensor(ids, device=synthesizer.device),
            torch.tensor(times) + (0 if before else lead),
            semantic,
            acoustic,
            (rows >= lead) & (rows < lead + frames),
            synthesizer.networks.noise(seed, self._preset),
        )
        pipeline = synthesizer.networks.pipeline(self._preset)
        pipeline.text_to_semantic([utterance])
        pipeline.semantic_to_acoustic([utterance])
        return decode(pipeline.codec, utterance.acoustic, known.timbre), frames

    def _verify(self, place: _Place, splice: Splice, text: str) -> tuple[float, float]:
        """The sample's log likelihood, and the wrong letters that it adds for each new letter."""
        near, rate = self._around(place, _CHECKED_WORDS), self._recording.rate
        offset = self._samples(near.start)
        local = dataclasses.replace(splice, start=splice.start - offset, end=splice.end - offset)
        result = Recording(
            apply_splices(Sound(self._cut(near)[:, None], rate), [local])[:, 0], rate
        )
        sides = slice(near.first, place.first), slice(place.last, near.last)
        left, right = ("".join(map(self._spell, self._words[side])) for side in sides)
        was_heard = "".join(word.recognised for side in sides for word in self._aligned[side])
        wanted = left + (new := self._spell(text)) + right
        likelihood, recognised = self._aligner.score(result.at_rate(FEATURE_SAMPLE_RATE), wanted)
        errors = Levenshtein.distance(wanted, recognised) - Levenshtein.distance(
            left + right, was_heard
        )
        return likelihood, errors / len(new)

    def _spell(self, text: str) -> str:
        return self._aligner.spell(markup.plain(text))

    def _cut(self, place: _Place) -> NDArray:
        return self._recording.samples[self._samples(place.start) : self._samples(place.end)]

    def _samples(self, frames: int) -> int:
        return frames_to_samples(frames, self._recording.rate)

    def _check_room(self, frames: int, text: str) -> None:
        if frames_to_seconds(frames) > (
            window := self._synthesizer.checkpoint.config.window_seconds
        ):
            raise MaskGCTError(
                f"the change to {quoted(text)} and its context pass the model's limit of "
                f"{window:g} s: make it in smaller steps, or synthesize that passage"
            )
