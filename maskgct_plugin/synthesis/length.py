"""The length planner: how long the speech is and, for timed phones, when each is spoken."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.units import (
    FRAME_RATE,
    frames_to_cover,
    frames_to_seconds,
    seconds_to_samples,
)
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.synthesis.pace import is_plausible
from maskgct_plugin.text.symbols import GAP, MARKS, UNSPACED, is_phone
from maskgct_plugin.text.tokenizer import Phonemized

if TYPE_CHECKING:  # it brings torch, and the command checks its input without
    from maskgct_plugin.synthesis.duration import DurationPredictor

_ESTIMATED_SYMBOLS_PER_SECOND = 9.0, 20.0  # an estimate follows the prompt's pace this far
# With no duration model. Too short a length drops words, and too long a one only slows them, so
# these were chosen on LibriSpeech's dev-clean to be seldom short.
_USUAL_SYMBOLS_PER_SECOND, _USUAL_SECONDS = 14.0, 2.0  # so much usual speech slows a fast prompt
_SILENT_SECONDS = 0.6  # which trimming has taken from the prompt's pace
_FLOOR_SECONDS = 0.6  # a single word gets at least this
_LEAD_FRAMES, _TAIL_FRAMES = 8.0, 12.0  # the silence around timed phones
_JOIN_FRAMES = 2.0  # on each side of new words amid old
_FEW_WORDS_FRAMES = 40


@dataclass(frozen=True)
class PromptInfo:
    """What the planner needs to know of a prompt."""

    phonemized: Phonemized
    seconds: float
    semantic: NDArray | None = None  # its tokens, once it has been encoded
    longest_seconds: float = 0  # of any other prompt that the speech must also fit beside


@dataclass(frozen=True)
class Plan:
    samples: int  # of the target, which is cut to this
    frames: int  # of the target
    prompt_ids: tuple[int, ...]
    target_ids: tuple[int, ...]
    # For timed phones: the middle of each symbol, as a share of the prompt or of the target.
    prompt_times: tuple[float, ...]
    target_times: tuple[float, ...]


class LengthPlanner:
    def __init__(
        self, checkpoint: Checkpoint, durations: "DurationPredictor | None" = None
    ) -> None:
        """Without a duration predictor, all symbols are taken to be equally long."""
        self._config, self._tokenizer, self._durations = (
            checkpoint.config,
            checkpoint.tokenizer,
            durations,
        )

    def estimate(self, prompt: PromptInfo, text: Phonemized) -> float:
        """The seconds that `text` takes at the prompt's pace."""
        return self._estimate(prompt, text, self._lengths(prompt, text)[1])

    def rough_estimate(self, prompt: PromptInfo, text: Phonemized) -> float:
        """In proportion to the symbols, at no cost."""
        return _whole_frames(_SILENT_SECONDS + text.weight / _rate(prompt))

    def room(self, prompt: PromptInfo) -> float:
        """The most seconds of speech that fit beside the prompt."""
        return self._config.window_seconds - max(prompt.seconds, prompt.longest_seconds)

    @property
    def silence(self) -> float:
        """The seconds of an estimate that are the pauses before and after the words."""
        return (
            frames_to_seconds(_LEAD_FRAMES + _TAIL_FRAMES) if self._durations else _SILENT_SECONDS
        )

    @property
    def places_silence(self) -> bool:
        """Whether the model is told where those pauses lie, or may use their time for words."""
        return self._durations is not None

    def require_control(self, what: str) -> None:
        if self._config.t2s.autoregressive:
            raise MaskGCTError(
                f"this model's T2S is autoregressive, and chooses its own lengths: {what} needs "
                "a masked one"
            )

    def plan(
        self, prompt: PromptInfo, text: Phonemized, samples: int | None, speed: float = 1
    ) -> Plan:
        """For that many samples, or for as many as the text seems to need at that speed."""
        prompt_lengths, target_lengths = self._lengths(prompt, text)
        if self._config.t2s.autoregressive:  # it ends by itself, so this is only the most
            samples = seconds_to_samples(self.room(prompt))
        elif samples is None:
            seconds = self._estimate(prompt, text, target_lengths) / speed
            seconds = max(seconds, frames_to_seconds(text.phone_count))
            samples = seconds_to_samples(min(seconds, self.room(prompt)))
        prompt_ids, target_ids = self._ids(prompt.phonemized), self._ids(text)
        return Plan(
            samples,
            frames_to_cover(samples),
            prompt_ids,
            target_ids,
            _middles(prompt_lengths)[: len(prompt_ids)],
            _middles(target_lengths)[: len(target_ids)],
        )

    def plan_between(
        self,
        before: PromptInfo | None,
        text: Phonemized,
        after: PromptInfo | None,
        around: PromptInfo,
        stretch: float,
    ) -> tuple[int, tuple[int, ...], list[float]]:
        """For words amid known speech: their frames, all the ids, and each id's frame.

        `around` is the speech whose pace they take. A few words are said `stretch` times as long.
        """
        gap = self._tokenizer.ids.get(GAP)

        def spaced(phonemized: Phonemized, is_last: bool) -> tuple[int, ...]:
            is_open = is_phone(phonemized.phones[-1]) and not UNSPACED.search(phonemized.text[-1:])
            if is_last:
                return self._ids(phonemized)
            return (*phonemized.ids, gap) if is_open and gap is not None else phonemized.ids

        left = spaced(before.phonemized, False) if before else ()
        middle, right = spaced(text, not after), spaced(after.phonemized, True) if after else ()
        if self._durations:
            known = self._measured(spaced(around.phonemized, True), around)
            lengths = self._durations.predict(middle, spaced(around.phonemized, True), known[1:])
        else:
            lengths = [FRAME_RATE * (text.weight + 1) / _rate(around) / len(middle)] * len(middle)
        slower = min(stretch, 1 + (stretch - 1) * _FEW_WORDS_FRAMES / max(sum(lengths), 1))
        lengths = [length * slower for length in lengths]
        # The pause after the words is in the recording already.
        if not is_phone(self._config.vocabulary.tokens[middle[-1]]):
            lengths[-1] = min(lengths[-1], _JOIN_FRAMES)
        frames = max(round(sum(lengths) + _JOIN_FRAMES), text.phone_count)
        times: list[float] = []
        start = 0.0
        for ids, side in ((left, before), (middle, None), (right, after)):
            if ids:
                count = side.seconds * FRAME_RATE if side else frames
                own = self._measured(ids, side) if side else [_JOIN_FRAMES, *lengths]
                times += [start + share * count for share in _middles(own)]
                start += count
        return frames, left + middle + right, times

    def _measured(self, ids: Sequence[int], spoken: PromptInfo) -> list[float]:
        if self._durations and spoken.semantic is not None:
            return self._durations.measure(ids, spoken.semantic) or _evenly(ids)
        return _evenly(ids)

    def _estimate(self, prompt: PromptInfo, text: Phonemized, lengths: Sequence[float]) -> float:
        if self._durations:
            return _whole_frames(frames_to_seconds(sum(lengths)))
        return self.rough_estimate(prompt, text)

    def _ids(self, phonemized: Phonemized) -> tuple[int, ...]:
        return (
            self._tokenizer.with_final_mark(phonemized)
            if self._config.t2s.timed_phones
            else phonemized
        ).ids

    def _lengths(self, prompt: PromptInfo, text: Phonemized) -> tuple[list[float], list[float]]:
        """For the prompt and the text, the frames of the leading silence and of each symbol."""
        if not self._durations:
            return _evenly(self._ids(prompt.phonemized)), _evenly(self._ids(text))
        prompt_ids, ids = (
            self._tokenizer.with_final_mark(r).ids for r in (prompt.phonemized, text)
        )
        measured = None
        if prompt.semantic is not None and is_plausible(
            prompt.phonemized.phone_count, prompt.seconds
        ):
            measured = self._durations.measure(prompt_ids, prompt.semantic)
        if measured:
            predicted = self._durations.predict(ids, prompt_ids, measured[1:])
        else:  # the prompt tells nothing of the pace
            measured, predicted = _evenly(prompt_ids), self._durations.predict(ids)

        # In training, marks come one at a time and follow a word: "?!" is one pause.
        symbols = [self._config.vocabulary.tokens[index] for index in ids]
        for index, symbol in enumerate(symbols):
            if symbol in MARKS and (index == 0 or not is_phone(symbols[index - 1])):
                predicted[index] = 0.0
        last_phone = max(index for index, symbol in enumerate(symbols) if is_phone(symbol))
        if last_phone + 1 < len(symbols):
            predicted[last_phone + 1] = _TAIL_FRAMES
        return measured, [_LEAD_FRAMES, *predicted]


def estimate_as_original(prompt: PromptInfo, text: Phonemized) -> float:
    """Seconds in proportion to the symbols, with no floor and no bound on the pace."""
    frames = prompt.seconds * FRAME_RATE * text.size / prompt.phonemized.size
    return frames_to_seconds(max(1, int(frames)))


def _evenly(ids: Sequence[int]) -> list[float]:
    return [0.0] + [1.0] * len(ids)


def _rate(spoken: PromptInfo) -> float:
    slowest, fastest = _ESTIMATED_SYMBOLS_PER_SECOND
    symbols = spoken.phonemized.weight + _USUAL_SYMBOLS_PER_SECOND * _USUAL_SECONDS
    rate = min(
        spoken.phonemized.weight / spoken.seconds, symbols / (spoken.seconds + _USUAL_SECONDS)
    )
    return min(max(rate, slowest), fastest)


def _whole_frames(seconds: float) -> float:
    return frames_to_seconds(frames_to_cover(seconds_to_samples(max(seconds, _FLOOR_SECONDS))))


def _middles(lengths: Sequence[float]) -> tuple[float, ...]:
    ends = np.cumsum(lengths)
    return tuple(((ends[:-1] + ends[1:]) / 2 / ends[-1]).tolist())
