"""A text of any length as chunks that each fit the model's window. This needs no weights."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from maskgct_plugin.audio.output import MAX_SECONDS
from maskgct_plugin.audio.units import frames_to_samples, samples_to_seconds, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.length import LengthPlanner, PromptInfo, estimate_as_original
from maskgct_plugin.synthesis.pace import check_duration, check_pace, check_speed
from maskgct_plugin.synthesis.parsing import READ_AT_ONCE, Chunk, ParsedText, read_passages
from maskgct_plugin.text.splitting import Passage, cut_opening, halve
from maskgct_plugin.text.tokenizer import Tokenizer

_LONGEST_SECONDS = 16.0  # of a chunk; longer ones lose words, and cost more for each
_SHARE_OF_ROOM = 0.8  # since chunks are cut by a rough estimate
_PARAGRAPH_SECONDS, _SCENE_SECONDS = 0.4, 1.5
_SENTENCE_SECONDS = 0.2  # for a model whose own speech has no pause around it
_SLOWEST_PHONES_PER_SECOND = 1.0


class Chunker:
    def __init__(
        self, tokenizer: Tokenizer, planner: LengthPlanner, prompt: PromptInfo, preset: Preset
    ) -> None:
        self._tokenizer, self._planner, self._prompt = tokenizer, planner, prompt
        self._room, self._preset = planner.room(prompt), preset

    def split(self, parsed: ParsedText, duration: float | None, speed: float = 1) -> list[Chunk]:
        """With a `duration`, the chunks and their silences add up to it exactly."""
        if duration is not None or speed != 1:
            self._planner.require_control("a duration or a speed")
        check_duration(duration)
        check_speed(speed, duration)
        as_original = self._preset.length_rule == "original"
        estimate = estimate_as_original if as_original else self._planner.rough_estimate
        may_split = self._preset.split_sentences and duration is None
        whole = None if may_split else self._as_one(parsed)
        if whole and (duration or estimate(self._prompt, whole.phonemized) / speed) <= self._room:
            chunks = [whole]
        else:
            chunks = self._with_silences(
                self._fit_to_window(parsed, duration, speed), parsed.closing_pause
            )
        if duration is not None:
            return self._share_duration(chunks, duration)
        seconds = [estimate(self._prompt, chunk.phonemized) / speed for chunk in chunks]
        if (total := sum(seconds) + _silent_seconds(chunks)) > MAX_SECONDS:
            raise MaskGCTError(
                f"the text would take {total / 3600:.0f} hours; the limit is {MAX_SECONDS // 3600}"
            )
        if speed != 1:
            check_pace(sum(chunk.phonemized.phone_count for chunk in chunks), sum(seconds))
        if not as_original:
            return [dataclasses.replace(chunk, speed=speed) for chunk in chunks]
        return self._with_lengths(chunks, [seconds_to_samples(min(s, self._room)) for s in seconds])

    def _as_one(self, parsed: ParsedText) -> Chunk | None:
        first, *rest = (chunk.passage for chunk in parsed.chunks)
        if (
            first.pause
            or parsed.closing_pause
            or any(p.follows in ("paragraph", "scene") for p in rest)
        ):
            return None
        text = " ".join(passage.text for passage in (first, *rest))
        if not rest or len(text) > READ_AT_ONCE:
            return None if rest else parsed.chunks[0]
        return next(read_passages([Passage(text)], "", parsed.language, self._tokenizer))

    def _fit_to_window(
        self, parsed: ParsedText, duration: float | None, speed: float
    ) -> list[Chunk]:
        def seconds(chunk: Chunk) -> float:
            return self._planner.rough_estimate(self._prompt, chunk.phonemized)

        stretch = max(1.0, 1 / speed)
        if duration is not None:
            speaking = duration - parsed.pause_seconds
            phones = sum(chunk.phonemized.phone_count for chunk in parsed.chunks)
            if speaking > max(self._room, phones / _SLOWEST_PHONES_PER_SECOND):
                raise MaskGCTError(
                    f"{duration:g} s is far too long for this text of {phones} phones; "
                    "write silence as {pause 5s}"
                )
            stretch = max(stretch, speaking / sum(map(seconds, parsed.chunks)))
        longest = min(_LONGEST_SECONDS, _SHARE_OF_ROOM * self._room / stretch)
        first, *rest = parsed.chunks
        share = (self._preset.opening_seconds or math.inf) / (stretch * seconds(first))
        parts = share < 1 and cut_opening(first.passage, share)
        opening = read_passages(parts, "", parsed.language, self._tokenizer) if parts else [first]
        return [
            part
            for chunk in (*opening, *rest)
            for part in self._halve_until(chunk, parsed.language, lambda n: seconds(n) <= longest)
        ]

    def _halve_until(
        self, chunk: Chunk, language: str, fits: Callable[[Chunk], bool]
    ) -> Iterator[Chunk]:
        if fits(chunk):
            yield chunk
        elif halves := halve(chunk.passage):
            for half in read_passages(halves, chunk.style, language, self._tokenizer):
                yield from self._halve_until(half, language, fits)
        elif self._planner.rough_estimate(self._prompt, chunk.phonemized) <= self._room:
            yield chunk
        else:
            raise MaskGCTError(self._too_long(chunk))

    def _with_silences(self, chunks: Sequence[Chunk], closing_pause: float) -> list[Chunk]:
        sentence = 0.0 if self._planner.places_silence else _SENTENCE_SECONDS
        usual = {"clause": 0.0, "sentence": sentence, "paragraph": sentence + _PARAGRAPH_SECONDS}
        usual["scene"] = sentence + _SCENE_SECONDS
        result = []
        for index, chunk in enumerate(chunks):
            passage, following = chunk.passage, chunks[index + 1 : index + 2]
            before = (
                usual[passage.follows] * bool(index) if passage.pause is None else passage.pause
            )
            after, phonemized = 0.0 if following else closing_pause, chunk.phonemized
            if following:
                goes_on = following[0].passage.follows == "clause" or following[0].passage.pause
                phonemized = self._tokenizer.with_final_mark(phonemized, "," if goes_on else ".")
            silence = seconds_to_samples(before), seconds_to_samples(after)
            result.append(dataclasses.replace(chunk, phonemized=phonemized, silence=silence))
        return result

    def _share_duration(self, chunks: Sequence[Chunk], duration: float) -> list[Chunk]:
        """Split a total duration among chunks at one speaking rate."""
        total = seconds_to_samples(duration) - sum(sum(chunk.silence) for chunk in chunks)
        if total <= 0:
            raise MaskGCTError(
                f"{duration:g} s is too short for this text: its pauses alone fill it"
            )
        check_pace(sum(chunk.phonemized.phone_count for chunk in chunks), samples_to_seconds(total))
        least = np.array([frames_to_samples(chunk.phonemized.phone_count) for chunk in chunks])
        natural = [
            self._planner.estimate(self._prompt, n.phonemized) if chunks[1:] else 1 for n in chunks
        ]
        spare = np.maximum(np.multiply(natural, total / sum(natural)) - least, 1e-9).cumsum()
        ends = np.round(spare / spare[-1] * (total - least.sum())).astype(int)
        return self._with_lengths(chunks, (least + np.diff(ends, prepend=0)).tolist())

    def _with_lengths(self, chunks: Sequence[Chunk], samples: Sequence[int]) -> list[Chunk]:
        for chunk, count in zip(chunks, samples, strict=True):
            if count > seconds_to_samples(self._room):
                raise MaskGCTError(self._too_long(chunk))
        return [dataclasses.replace(n, samples=s) for n, s in zip(chunks, samples, strict=True)]

    def _too_long(self, chunk: Chunk) -> str:
        return (
            f"{quoted(chunk.passage.text)} does not fit the {self._room:.1f} s that the model has "
            f"beside a prompt of {self._prompt.seconds:.1f} s"
        )


def _silent_seconds(chunks: Sequence[Chunk]) -> float:
    return samples_to_seconds(sum(sum(chunk.silence) for chunk in chunks))
