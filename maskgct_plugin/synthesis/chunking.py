"""A text of any length as chunks that each fit the model's window. This needs no weights."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from maskgct_plugin.audio.output import MAX_SECONDS
from maskgct_plugin.audio.units import frames_to_samples, samples_to_seconds, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.length import LengthPlanner, PromptInfo, estimate_as_original
from maskgct_plugin.synthesis.pace import check_duration, check_pace
from maskgct_plugin.text import markup
from maskgct_plugin.text.languages import known_language
from maskgct_plugin.text.splitting import Passage, halve, split_text
from maskgct_plugin.text.symbols import TAG
from maskgct_plugin.text.tokenizer import Phonemized, Tokenizer

MAX_TEXT_CHARACTERS = 2_000_000
SLOWEST, FASTEST = 0.25, 4  # speeds
_READ_AT_ONCE = 2_000  # characters; no window holds as many
_LONGEST_SECONDS = 16.0  # of a chunk; longer ones lose words, and cost more for each
_SHARE_OF_ROOM = 0.8  # since chunks are cut by a rough estimate
_PARAGRAPH_SECONDS, _SCENE_SECONDS = 0.4, 1.5
_SENTENCE_SECONDS = 0.2  # for a model whose own speech has no pause around it
_SLOWEST_PHONES_PER_SECOND = 1.0


@dataclass(frozen=True)
class Chunk:
    passage: Passage
    phonemized: Phonemized
    style: str = ""  # the tag that holds at its start
    silence: tuple[int, int] = 0, 0  # samples before and after
    samples: int | None = None  # None leaves them to the planner


@dataclass(frozen=True)
class ParsedText:
    """A text that has been split into sentences and phonemized."""

    chunks: Sequence[Chunk]
    language: str
    closing_pause: float

    @classmethod
    def read(cls, text: str, language: str, tokenizer: Tokenizer) -> "ParsedText":
        if len(text) > MAX_TEXT_CHARACTERS:
            raise MaskGCTError(
                f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
            )
        language = known_language(language, tokenizer.vocabulary.languages)
        passages, closing_pause = split_text(text, language)
        short = (part for passage in passages for part in _in_parts(passage))
        return cls(list(_read(short, "", language, tokenizer)), language, closing_pause)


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
        if speed != 1:
            if duration is not None or not SLOWEST <= speed <= FASTEST:
                raise MaskGCTError(f"give a duration, or a speed from {SLOWEST} to {FASTEST}")
            usual = self.split(parsed, None)
            natural = (
                samples_to_seconds(c.samples)
                if c.samples
                else self._planner.estimate(self._prompt, c.phonemized)
                for c in usual
            )
            duration = sum(natural) / speed + _silent_seconds(usual)
        check_duration(duration)
        as_original = self._preset.length_rule == "original"
        estimate = estimate_as_original if as_original else self._planner.rough_estimate
        may_split = self._preset.split_sentences and duration is None
        whole = None if may_split else self._as_one(parsed)
        if whole and (duration or estimate(self._prompt, whole.phonemized)) <= self._room:
            chunks = [whole]
        else:
            chunks = self._with_silences(
                self._fit_to_window(parsed, duration), parsed.closing_pause
            )
        if duration is not None:
            return self._share_duration(chunks, duration)
        seconds = [estimate(self._prompt, chunk.phonemized) for chunk in chunks]
        if (total := sum(seconds) + _silent_seconds(chunks)) > MAX_SECONDS:
            raise MaskGCTError(
                f"the text would take {total / 3600:.0f} hours; the limit is {MAX_SECONDS // 3600}"
            )
        if not as_original:
            return chunks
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
        if not rest or len(text) > _READ_AT_ONCE:
            return None if rest else parsed.chunks[0]
        return Chunk(Passage(text), self._tokenizer.read(text, parsed.language))

    def _fit_to_window(self, parsed: ParsedText, duration: float | None) -> list[Chunk]:
        def seconds(chunk: Chunk) -> float:
            return self._planner.rough_estimate(self._prompt, chunk.phonemized)

        stretch = 1.0
        if duration is not None:
            speaking = (
                duration - parsed.closing_pause - sum(n.passage.pause or 0 for n in parsed.chunks)
            )
            phones = sum(chunk.phonemized.phone_count for chunk in parsed.chunks)
            if speaking > max(self._room, phones / _SLOWEST_PHONES_PER_SECOND):
                raise MaskGCTError(
                    f"{duration:g} s is far too long for this text of {phones} phones; "
                    "write silence as {pause 5s}"
                )
            stretch = max(stretch, speaking / sum(map(seconds, parsed.chunks)))
        longest = min(_LONGEST_SECONDS, _SHARE_OF_ROOM * self._room / stretch)
        return [
            part
            for chunk in parsed.chunks
            for part in self._halve_until(chunk, parsed.language, lambda n: seconds(n) <= longest)
        ]

    def _halve_until(
        self, chunk: Chunk, language: str, fits: Callable[[Chunk], bool]
    ) -> Iterator[Chunk]:
        if fits(chunk):
            yield chunk
        elif halves := halve(chunk.passage):
            for half in _read(halves, chunk.style, language, self._tokenizer):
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


def _in_parts(passage: Passage) -> Iterator[Passage]:
    if len(passage.text) > _READ_AT_ONCE and (halves := halve(passage)):
        for half in halves:
            yield from _in_parts(half)
    else:
        yield passage


def _read(
    passages: Iterable[Passage], style: str, language: str, tokenizer: Tokenizer
) -> Iterator[Chunk]:
    for passage in passages:
        yield Chunk(passage, tokenizer.read(style + passage.text, language), style)
        style = [style, *filter(TAG.fullmatch, markup.pieces(passage.text))][-1]


def _silent_seconds(chunks: Sequence[Chunk]) -> float:
    return samples_to_seconds(sum(sum(chunk.silence) for chunk in chunks))
