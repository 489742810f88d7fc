"""The length planner: how long the speech is and, for timed phones, when each is spoken."""

import math
import numbers
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maskgct_plugin.audio.units import (
    FRAME_RATE,
    frames_to_cover,
    frames_to_samples,
    frames_to_seconds,
    samples_to_seconds,
    seconds_to_samples,
)
from maskgct_plugin.errors import MaskGCTError, MaskGCTWarning
from maskgct_plugin.runtime.config import CheckpointConfig
from maskgct_plugin.text.symbols import MARKS
from maskgct_plugin.text.tokenizer import Reading

PLAUSIBLE_PHONES_PER_SECOND = 4.0, 20.0  # read speech has about 10
_ESTIMATED_SYMBOLS_PER_SECOND = 9.0, 20.0  # an estimate follows the prompt's pace this far
_ESTIMATED_PACE = 0.9, 1.2  # likewise, as a multiple of the timing model's lengths
_FLOOR_SECONDS = 0.6  # a single word gets at least this
_SHORT_PROMPT_SECONDS = 1.0
_LEAD_FRAMES, _TAIL_FRAMES = 8.0, 12.0  # the silence around timed phones
_PROMPT_EDGE_FRAMES = 15.0  # the silence that a recording is taken to have at each end


@dataclass(frozen=True)
class Spoken:
    """What the planner needs to know of a prompt."""

    reading: Reading
    seconds: float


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
        _warn(f"the prompt lasts only {prompt.seconds:.2f} s; 3 to 10 s carry a voice best")
    else:
        _check_rate(prompt.reading, prompt.seconds, "the prompt", "is its transcript right?")


class LengthPlanner:
    def __init__(self, config: CheckpointConfig) -> None:
        self._config = config

    def plan(
        self, prompt: Spoken, text: Reading, duration: float | None, as_original: bool = False
    ) -> Plan:
        """Meet `duration` to the sample, or estimate it from the prompt's pace.

        `as_original` uses the original's bare rule, which has no floor and no bound on the pace.
        """
        check_duration(duration)
        prompt_ids, prompt_lengths = self._lay_out(
            prompt.reading, _PROMPT_EDGE_FRAMES, _PROMPT_EDGE_FRAMES
        )
        target_ids, target_lengths = self._lay_out(text, _LEAD_FRAMES, _TAIL_FRAMES)

        if duration is not None:
            seconds = float(duration)
        elif as_original:
            frames = prompt.seconds * FRAME_RATE * len(text.ids) / len(prompt.reading.ids)
            seconds = frames_to_seconds(max(1, int(frames)))
        elif self._config.timing:
            pace = prompt.seconds / frames_to_seconds(sum(prompt_lengths))
            seconds = _whole_frames(
                frames_to_seconds(sum(target_lengths)) * _held(pace, _ESTIMATED_PACE)
            )
        else:
            rate = len(prompt.reading.ids) / prompt.seconds
            seconds = _whole_frames(len(text.ids) / _held(rate, _ESTIMATED_SYMBOLS_PER_SECOND))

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
        return Plan(
            samples,
            frames_to_cover(samples),
            prompt_ids,
            target_ids,
            _middles(prompt_lengths),
            _middles(target_lengths),
        )

    def _lay_out(
        self, reading: Reading, lead: float, tail: float
    ) -> tuple[tuple[int, ...], list[float]]:
        """The ids, and the frames of the leading silence and then of each symbol."""
        config, symbols, ids = self._config, list(reading.phones), reading.ids
        if config.timing is None:
            return ids, [0.0] + [1.0] * len(ids)  # spread evenly
        # A timed model has learned that a pause is a mark, and that an utterance ends in one.
        if symbols[-1] not in MARKS and "." in config.tokens:
            symbols, ids = [*symbols, "."], (*ids, config.tokens.index("."))
        lengths = [lead, *config.timing.frames(symbols)]
        for index, symbol in enumerate(symbols):
            if symbol in MARKS and (index == 0 or symbols[index - 1] in MARKS):
                lengths[index + 1] = 1.0  # "?!" is one pause
        if symbols[-1] in MARKS:
            lengths[-1] = tail
        return ids, lengths


def _held(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


def _whole_frames(seconds: float) -> float:
    return frames_to_seconds(frames_to_cover(seconds_to_samples(max(seconds, _FLOOR_SECONDS))))


def _middles(lengths: Sequence[float]) -> tuple[float, ...]:
    ends = np.cumsum(lengths)
    return tuple(((ends[:-1] + ends[1:]) / 2 / ends[-1]).tolist())


def _check_rate(reading: Reading, seconds: float, what: str, hint: str) -> None:
    rate, (slowest, fastest) = reading.phone_count / seconds, PLAUSIBLE_PHONES_PER_SECOND
    # A word or two may fairly sit in a second of silence.
    if rate > fastest or reading.phone_count < slowest * (seconds - 1):
        _warn(
            f"{what} has {rate:.1f} phones a second, where {slowest:g} to {fastest:g} "
            f"is plausible; {hint}"
        )


def _warn(message: str) -> None:
    warnings.warn(message, MaskGCTWarning, stacklevel=3)
