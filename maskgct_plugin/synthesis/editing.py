"""Speech editing: the changed words are filled in between their neighbours, and spliced in."""

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import torch
from numpy.typing import NDArray

from maskgct_plugin.audio.loudness import levelled
from maskgct_plugin.audio.output import audio_writer
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS, Audio, Sound
from maskgct_plugin.audio.splicing import Splice, spliced
from maskgct_plugin.audio.units import (
    FEATURE_SAMPLE_RATE,
    FRAME_RATE,
    SAMPLE_RATE,
    frames_to_samples,
    frames_to_seconds,
    samples_to_seconds,
)
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, ENGLISH_ALIGNER
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.runtime.word_aligner import WordAligner
from maskgct_plugin.sampling.stages import Utterance
from maskgct_plugin.synthesis.length import Spoken
from maskgct_plugin.synthesis.progress import Progress, counted
from maskgct_plugin.synthesis.script import Draft
from maskgct_plugin.synthesis.seeds import choose_seed, derive_seed
from maskgct_plugin.text import markup
from maskgct_plugin.text.symbols import UNSPACED

if TYPE_CHECKING:
    from maskgct_plugin.synthesis.tts import MaskGCT

_WORD = re.compile(
    rf"(?:{markup.GIVEN.pattern}|{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\w|'(?=\w))+)[^\w{{]*"
)
_CONTEXT_FRAMES = 3 * FRAME_RATE  # on each side
_LEAD_FRAMES, _TRAIL_FRAMES = (
    3,
    5,
)  # that a word may sound before its first letter, and after its last
_EDGE_FRAMES = 10  # of a pause that borders the context
_SHORTEST_FRAMES = 10


class Options(TypedDict, total=False):
    language: str
    seed: int | None
    preset: str
    aligner: str | None  # a wav2vec 2.0 recogniser of the language; English needs none
    progress: Progress | None


@dataclass(frozen=True)
class Change:
    old_words: str
    new_words: str
    old_span: tuple[float, float]  # seconds of the recording
    new_span: tuple[float, float]  # and of the result; cross-fades lie just outside both


@dataclass(frozen=True, eq=False)
class Edited:
    audio: NDArray  # (samples,), or (samples, channels)
    sample_rate: int
    changes: tuple[Change, ...]
    seed: int
    subtype: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """WAV and FLAC keep the recording's depth, and so its very samples."""
        channels = self.audio.size // len(self.audio)
        with audio_writer(Path(path), self.sample_rate, channels, self.subtype) as append:
            append(self.audio)


def edit(
    tts: "MaskGCT",
    audio: Audio,
    from_text: str,
    to_text: str,
    language: str = DEFAULT_LANGUAGE,
    seed: int | None = None,
    preset: str = DEFAULT_PRESET,
    aligner: str | None = None,
    progress: Progress | None = None,
) -> Edited:
    tts.checkpoint.config.preset(preset)
    drafts = [Draft.read(text, language, tts.checkpoint.tokenizer) for text in (from_text, to_text)]
    if any(draft.closing_pause or any(n.passage.pause for n in draft.lines) for draft in drafts):
        raise MaskGCTError("an edit changes words, and cannot add a {pause}")
    (old, new), language, seed = map(_words, drafts), drafts[0].language, choose_seed(seed)
    sound = Sound.open(audio, MAX_RECORDING_SECONDS, "the audio")
    matcher = difflib.SequenceMatcher(None, [*map(_key, old)], [*map(_key, new)], autojunk=False)
    differences = [places for kind, *places in matcher.get_opcodes() if kind != "equal"]
    splices, changes = list[Splice](), list[Change]()
    if differences:
        if aligner is None and language != "en":
            raise MaskGCTError(
                f"editing in {language} needs --aligner: a wav2vec 2.0 recogniser of it"
            )
        recording = Recording.of(sound)
        times = WordAligner(aligner or ENGLISH_ALIGNER, tts.device).align(
            recording.at_rate(FEATURE_SAMPLE_RATE),
            list(map(markup.plain, old)),
            lambda windows: counted(windows, len(windows), "Aligning", progress),
        )
        editor, shift = _Editor(tts, recording, old, times, language, preset), 0
        for first, last, start, end in counted(differences, len(differences), "Editing", progress):
            words = "".join(new[start:end]).strip()
            splice = editor.splice(first, last, words, derive_seed(seed, first, words))
            before = splice.start, splice.end
            after = splice.start + shift, splice.start + shift + splice.length
            spans = [
                (samples_to_seconds(a, sound.rate), samples_to_seconds(b, sound.rate))
                for a, b in (before, after)
            ]
            changes.append(Change("".join(old[first:last]).strip(), words, *spans))
            splices.append(splice)
            shift = after[1] - splice.end
    result = spliced(sound, splices)
    shaped = result[:, 0] if result.shape[1] == 1 else result
    return Edited(shaped, sound.rate, tuple(changes), seed, sound.subtype)


def _words(draft: Draft) -> list[str]:
    """As they are read, each with the marks and the space after it."""
    text = "".join(f"{line.reading.text} " for line in draft.lines)
    return [match[0] for match in _WORD.finditer(re.sub("<[^>]*>", "", text))]


def _key(word: str) -> str:
    """Case and marks make no difference to what is said."""
    return re.sub(r"[^\w=]", "", word.casefold())


class _Editor:
    def __init__(
        self,
        tts: "MaskGCT",
        recording: Recording,
        words: Sequence[str],
        times: Sequence[tuple[int, int]],
        language: str,
        preset: str,
    ) -> None:
        self._tts, self._recording, self._words = tts, recording, words
        self._language, self._preset = language, preset
        self._frames = len(recording.samples) * FRAME_RATE // recording.rate
        if self._frames < _SHORTEST_FRAMES:
            raise MaskGCTError(f"the audio lasts only {recording.seconds:.2f} s")
        # For each place between words, where the one before ends and the one after starts.
        self._gaps = []
        ends, starts = (
            [0, *(end for _, end in times)],
            [*(start for start, _ in times), self._frames],
        )
        for index, (end, start) in enumerate(zip(ends, starts, strict=True)):
            low = end + _TRAIL_FRAMES * (index > 0)
            high = start - _LEAD_FRAMES * (index < len(words))
            middle = (end + start) // 2 if 0 < index < len(words) else (end, start)[index > 0]
            self._gaps.append((low, high) if low <= high else (middle, middle))

    def splice(self, first: int, last: int, text: str, seed: int) -> Splice:
        """`text` in place of the words from `first` to before `last`."""
        (closed, opened), (ended, resumed) = self._gaps[first], self._gaps[last]
        start, end = opened, ended
        if first == last:  # new words that end a phrase go before its pause, and others after
            is_closing = last == len(self._words) or (first and not text[-1].isalnum())
            start = end = closed if is_closing else opened
        elif not text and first and last < len(self._words):  # of the two pauses, the longer stays
            start, end = (opened, resumed) if opened - closed > resumed - ended else (closed, ended)
        rate = self._recording.rate
        place = frames_to_samples(start, rate), frames_to_samples(end, rate)
        if not text:
            return Splice(*place)
        wave, lead, frames = self._fill(first, last, start, end, text, seed)
        samples = Recording(wave, SAMPLE_RATE).at_rate(rate)
        return Splice(
            *place, samples, frames_to_samples(lead, rate), frames_to_samples(frames, rate)
        )

    def _fill(
        self, first: int, last: int, start: int, end: int, text: str, seed: int
    ) -> tuple[NDArray, int, int]:
        """The new words amid their context: the audio, the frames before them, and their own."""
        tts, gaps, count = self._tts, self._gaps, len(self._words)
        left, right = first, last
        while left > 0 and start - gaps[left - 1][1] <= _CONTEXT_FRAMES:
            left -= 1
        while right < count and gaps[right + 1][0] - end <= _CONTEXT_FRAMES:
            right += 1
        opening = max(gaps[left][0], min(start, gaps[left][1]) - _EDGE_FRAMES)
        closing = min(gaps[right][1], max(end, gaps[right][0]) + _EDGE_FRAMES)
        if closing - opening < _SHORTEST_FRAMES:
            raise MaskGCTError(f"no speech lies near enough to {quoted(text)} to give it a voice")
        self._check_room(closing - opening, text)
        semantic, acoustic, timbre, gain = self._encode(opening, closing)

        def spoken(words: slice, frames: slice) -> Spoken | None:
            if not (said := "".join(self._words[words])):
                return None
            tokens = semantic[frames].cpu().numpy()
            return Spoken(
                tts.checkpoint.tokenizer.read(said, self._language),
                frames_to_seconds(len(tokens)),
                tokens,
            )

        lead, resumed = start - opening, end - opening
        before = spoken(slice(left, first), slice(lead))
        after = spoken(slice(last, right), slice(resumed, None))
        around = spoken(slice(left, right), slice(None))
        if around is None:
            raise MaskGCTError(f"no speech lies near enough to {quoted(text)} to give it a voice")
        reading = tts.checkpoint.tokenizer.read(text, self._language)
        self._check_room(reading.phone_count, text)
        frames, ids, times = tts.planner.plan_between(before, reading, after, around)
        self._check_room(lead + frames + closing - end, text)

        def opened_up(tokens: torch.Tensor) -> torch.Tensor:
            return torch.cat(
                [tokens[:lead], tokens.new_zeros(frames, *tokens.shape[1:]), tokens[resumed:]]
            )

        places = torch.arange(len(opened_up(semantic)), device=tts.device)
        utterance = Utterance(
            torch.tensor(ids, device=tts.device),
            torch.tensor(times, device=tts.device) + (0 if before else lead),
            opened_up(semantic),
            opened_up(acoustic),
            (places >= lead) & (places < lead + frames),
            tts.engine.noise(seed, self._preset),
        )
        tts.engine.fill_semantic([utterance], self._preset)
        tts.engine.fill_acoustic([utterance], self._preset)
        return tts.engine.decode(utterance.acoustic, timbre) / gain, lead, frames

    def _encode(
        self, start: int, end: int
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, float]:
        """Those frames' tokens and timbre at the loudness of prompts, and the gain that took."""
        rate = self._recording.rate
        samples = self._recording.samples[
            frames_to_samples(start, rate) : frames_to_samples(end, rate)
        ]
        louder = levelled(samples, rate)
        padded = Recording(np.pad(louder, (0, frames_to_samples(3, rate))), rate)
        voice = self._tts.encoder(padded, "", self._language)
        gain = float(np.abs(louder).max() / max(np.abs(samples).max(), 1e-9)) or 1.0
        return (
            voice.semantic_tokens[: end - start],
            voice.acoustic_tokens[: end - start],
            voice.timbre,
            gain,
        )

    def _check_room(self, frames: int, text: str) -> None:
        if frames_to_seconds(frames) > (window := self._tts.checkpoint.config.window_seconds):
            raise MaskGCTError(
                f"the change to {quoted(text)} and its context pass the model's limit of "
                f"{window:g} s: make it in smaller steps, or synthesize that passage"
            )
