"""The length planner: how long the speech is and, for timed phones, when each is spoken."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.units import (
    FRAME_RATE,
    frames_to_cover,
    frames_to_samples,
    frames_to_seconds,
    samples_to_seconds,
    seconds_to_samples,
)
from maskgct_plugin.errors import MaskGCTError, warn
from maskgct_plugin.runtime.config import CheckpointConfig
from maskgct_plugin.text.symbols import MARKS, is_phone
from maskgct_plugin.text.tokenizer import Reading, Tokenizer

if TYPE_CHECKING:  # it brings torch, and the command checks its input without
    from maskgct_plugin.synthesis.timer import Timer

PLAUSIBLE_PHONES_PER_SECOND = 4.0, 20.0  # read speech has about 10
_ESTIMATED_SYMBOLS_PER_SECOND = 9.0, 20.0  # an estimate follows the prompt's pace this far
_FLOOR_SECONDS = 0.6  # a single word gets at least this
_SHORT_PROMPT_SECONDS = 1.0
_LEAD_FRAMES, _TAIL_FRAMES = 8.0, 12.0  # the silence around timed phones


@dataclass(frozen=True)
class Spoken:
    """What the planner needs to know of a prompt."""

    reading: Reading
    seconds: float
    semantic: NDArray | None = None  # its tokens, once it has been encoded


@dataclass(frozen=True)
class Plan:
    samples: int  # of the target, which is cut to this
    frames: int  # of the target
    prompt_ids: tuple[int, ...]
    target_ids: tuple[int, ...]
    # For timed phones: the middle of each symbol, as a share of the prompt or of the target.
    prompt_times: tuple[float, ...]
    target_times: tuple[float, ...]


def check_duration(duration: object) -> None:
    valid = isinstance(duration, numbers.Real) and 0 < float(duration) < math.inf
    if duration is not None and not valid:
        raise MaskGCTError(f"the duration must be a positive number of seconds, not {duration!r}")


def check_prompt(prompt: Spoken) -> None:
    """Warn of a prompt that is too short, or that its transcript cannot be true of."""
    if prompt.seconds < _SHORT_PROMPT_SECONDS:
        warn(f"the prompt lasts only {prompt.seconds:.2f} s; 3 to 10 s carry a voice best")
    else:
        _check_rate(prompt.reading, prompt.seconds, "the prompt", "is its transcript right?")


class LengthPlanner:
    def __init__(self, config: CheckpointConfig, timer: "Timer | None" = None) -> None:
        """Without a `timer`, all symbols are taken to be equally long."""
        self._config, self._timer = config, timer
        self._tokenizer = Tokenizer(config.vocabulary)

    def estimate(self, prompt: Spoken, text: Reading) -> float:
        """The seconds that `text` takes at the prompt's pace."""
        return self._estimate(prompt, text, self._lengths(prompt, text)[1])

    def plan(
        self, prompt: Spoken, text: Reading, duration: float | None, as_original: bool = False
    ) -> Plan:
        """Meet `duration` to the sample, or estimate it; `as_original`, by the original's rule."""
        check_duration(duration)
        # A text that is hopelessly long is refused before the duration model meets it.
        if frames_to_seconds(text.phone_count) > self._config.window_seconds:
            raise MaskGCTError(
                f"the text has {text.phone_count:,} phones, far too many for the model's limit "
                f"of {self._config.window_seconds:g} s: split it"
            )
        prompt_lengths, target_lengths = self._lengths(prompt, text)
        if duration is not None:
            seconds = float(duration)
        elif as_original:
            seconds = by_original_rule(prompt, text)
        else:
            seconds = self._estimate(prompt, text, target_lengths)

        if prompt.seconds + seconds > self._config.window_seconds:
            raise MaskGCTError(
                f"the prompt ({prompt.seconds:.1f} s) and the speech ({seconds:.4g} s) exceed the "
                f"model's limit of {self._config.window_seconds:g} s together: shorten one of them"
            )
        samples = seconds_to_samples(seconds)
        if duration is not None:
            if samples < frames_to_samples(text.phone_count):
                raise MaskGCTError(
                    f"{seconds:g} s is too short for this text: its {text.phone_count} phones need "
                    f"at least {frames_to_seconds(text.phone_count):g} s, and about five times that"
                )
            _check_rate(text, samples_to_seconds(samples), "the speech", "words may be lost")
        prompt_ids, target_ids = self._ids(prompt.reading), self._ids(text)
        return Plan(
            samples,
            frames_to_cover(samples),
            prompt_ids,
            target_ids,
            _middles(prompt_lengths)[: len(prompt_ids)],
            _middles(target_lengths)[: len(target_ids)],
        )

    def _estimate(self, prompt: Spoken, text: Reading, lengths: Sequence[float]) -> float:
        if self._timer:
            return _whole_frames(frames_to_seconds(sum(lengths)))
        rate = prompt.reading.size / prompt.seconds
        return _whole_frames(text.size / _held(rate, _ESTIMATED_SYMBOLS_PER_SECOND))

    def _ids(self, reading: Reading) -> tuple[int, ...]:
        return self._tokenizer.closed(reading) if self._config.t2s.timed_phones else reading.ids

    def _lengths(self, prompt: Spoken, text: Reading) -> tuple[list[float], list[float]]:
        """For the prompt and the text, the frames of the leading silence and of each symbol."""
        if not self._timer:
            return _evenly(self._ids(prompt.reading)), _evenly(self._ids(text))
        prompt_ids, ids = self._tokenizer.closed(prompt.reading), self._tokenizer.closed(text)
        measured = None
        if prompt.semantic is not None and _is_plausible(prompt.reading, prompt.seconds):
            measured = self._timer.measure(prompt_ids, prompt.semantic)
        if measured:
            predicted = self._timer.predict(ids, prompt_ids, measured[1:])
        else:  # the prompt tells nothing of the pace
            measured, predicted = _evenly(prompt_ids), self._timer.predict(ids)

        # In training, marks come one at a time and follow a word: "?!" is one pause.
        symbols = [self._config.vocabulary.tokens[index] for index in ids]
        for index, symbol in enumerate(symbols):
            if symbol in MARKS and (index == 0 or not is_phone(symbols[index - 1])):
                predicted[index] = 0.0
        last_phone = max(index for index, symbol in enumerate(symbols) if is_phone(symbol))
        if last_phone + 1 < len(symbols):
            predicted[last_phone + 1] = _TAIL_FRAMES
        return measured, [_LEAD_FRAMES, *predicted]


def by_original_rule(prompt: Spoken, text: Reading) -> float:
    """Seconds in proportion to the symbols, with no floor and no bound on the pace."""
    frames = prompt.seconds * FRAME_RATE * text.size / prompt.reading.size
    return frames_to_seconds(max(1, int(frames)))


def _evenly(ids: Sequence[int]) -> list[float]:
    return [0.0] + [1.0] * len(ids)


def _held(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


def _whole_frames(seconds: float) -> float:
    return frames_to_seconds(frames_to_cover(seconds_to_samples(max(seconds, _FLOOR_SECONDS))))


def _middles(lengths: Sequence[float]) -> tuple[float, ...]:
    ends = np.cumsum(lengths)
    return tuple(((ends[:-1] + ends[1:]) / 2 / ends[-1]).tolist())


def _is_plausible(reading: Reading, seconds: float) -> bool:
    slowest, fastest = PLAUSIBLE_PHONES_PER_SECOND
    # A word or two may fairly sit in a second of silence.
    return slowest * (seconds - 1) <= reading.phone_count <= fastest * seconds


def _check_rate(reading: Reading, seconds: float, what: str, hint: str) -> None:
    rate, (slowest, fastest) = reading.phone_count / seconds, PLAUSIBLE_PHONES_PER_SECOND
    if not _is_plausible(reading, seconds):
        warn(
            f"{what} has {rate:.1f} phones a second, where {slowest:g} to {fastest:g} "
            f"is plausible; {hint}"
        )
