"""Dubbing: each cue starts at its time and fits its slot, and no cue ever moves another."""

import bisect
import dataclasses
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.pauses import Activity, faded
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS
from maskgct_plugin.audio.units import SAMPLE_RATE, clock, samples_to_seconds, seconds_to_samples
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, MAX_SPEED
from maskgct_plugin.errors import MaskGCTError, collected_warnings
from maskgct_plugin.synthesis.casting import Cast, Original
from maskgct_plugin.synthesis.progress import Progress, counted
from maskgct_plugin.synthesis.request import Request
from maskgct_plugin.synthesis.script import Draft
from maskgct_plugin.synthesis.takes import Takes
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.text.sheets import write_sheet
from maskgct_plugin.text.subtitles import Cue, read_cues

if TYPE_CHECKING:
    from maskgct_plugin.synthesis.tts import MaskGCT

_TOGETHER = {"cpu": 4, "cuda": 32}  # cues between one saving and the next
_ONSET_SECONDS, _RELEASE_SECONDS = 0.04, 0.08  # kept around the speech
_AIM_SECONDS = 0.06  # short of the room, since the model's own pauses vary

File = str | os.PathLike[str]


class Options(TypedDict, total=False):
    source: File | None  # the original's audio or video, whose voices and manner the cues take
    source_subtitles: File | None
    source_language: str | None
    language: str
    encoding: str | None  # of subtitle files that are not Unicode
    max_speed: float
    seed: int | None
    preset: str
    best_of: int
    cache: File | None  # a folder in which finished cues outlast a rerun or a crash
    progress: Progress | None


@dataclass
class Dubbed:
    """What became of a cue."""

    cue: Cue
    seconds: float = 0.0  # of its speech
    speed: float = 1.0
    is_new: bool = False  # and not from the cache
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Dub:
    audio: NDArray[np.float32]
    sample_rate: int
    cues: tuple[Dubbed, ...]
    seed: int

    def save(self, path: File) -> None:
        write_audio(Path(path), self.audio, self.sample_rate)

    def report(self) -> tuple[list[str], list[list[object]]]:
        """A header, and a row for each cue."""
        header = ["Cue", "Start", "Slot, s", "Speech, s", "Speed", "Speaker", "Text", "Notes"]
        rows = [
            [
                *(d.cue.number, clock(d.cue.start), round(d.cue.end - d.cue.start, 3)),
                *(
                    round(d.seconds, 3),
                    round(d.speed, 2),
                    d.cue.speaker,
                    d.cue.text,
                    "; ".join(d.notes),
                ),
            ]
            for d in self.cues
        ]
        return header, rows

    def save_report(self, path: File) -> None:
        write_sheet(Path(path), *self.report())


@dataclass
class _Line:
    result: Dubbed
    request: Request
    natural: float  # seconds of speech at the voice's own pace
    room: float  # until the next cue starts, or this one ends if that is later


def dub(
    tts: "MaskGCT",
    subtitles: Path,
    usual: Voice | None,
    speakers: Mapping[str, Voice],
    source: File | None = None,
    source_subtitles: File | None = None,
    source_language: str | None = None,
    language: str = DEFAULT_LANGUAGE,
    encoding: str | None = None,
    max_speed: float = MAX_SPEED,
    seed: int | None = None,
    preset: str = DEFAULT_PRESET,
    best_of: int = 1,
    cache: File | None = None,
    progress: Progress | None = None,
) -> Dub:
    if not 1 <= max_speed <= 3:
        raise MaskGCTError(f"the most speed must be from 1 to 3, not {max_speed!r}")
    if (source is None) != (source_subtitles is None):
        raise MaskGCTError("--source and --source-subtitles go together")
    cues, original = read_cues(subtitles, language, encoding, speakers), None
    if (last := max(max(cue.start, cue.end) for cue in cues)) > MAX_RECORDING_SECONDS:
        raise MaskGCTError(
            f"a cue ends at {clock(last)}; the limit is {clock(MAX_RECORDING_SECONDS)}"
        )
    results = [Dubbed(cue) for cue in cues]
    drafts = [_read(tts, result, language) for result in results]
    if source is not None and source_subtitles is not None:
        spoken_in = source_language or language
        its_cues = read_cues(Path(source_subtitles), spoken_in, encoding, speakers)
        recording = Recording.read(Path(source), MAX_RECORDING_SECONDS, "the source")
        original, last = Original(recording, its_cues, spoken_in), max(last, recording.seconds)
    cast = Cast(usual, speakers, original)
    cast.check(cues)
    takes = Takes(None if cache is None else Path(cache), tts.checkpoint)
    dubber = _Dubber(tts, cast, takes, preset, max_speed, takes.seed(seed), best_of)

    starts, size = [cue.start for cue in cues if cue.text], _TOGETHER[tts.device.type]
    spoken = [(result, draft) for result, draft in zip(results, drafts, strict=True) if draft]
    track = np.zeros(seconds_to_samples(last), np.float32)
    lines: list[_Line] = []
    for done, (result, draft) in enumerate(counted(spoken, len(spoken), "Dubbing", progress), 1):
        cue = result.cue
        later = bisect.bisect(starts, cue.start)
        following = starts[later] if later < len(starts) else math.inf
        if following < cue.end or later - bisect.bisect_left(starts, cue.start) > 1:
            result.notes.append("overlaps another cue, and is mixed with it")
        lines.append(dubber.cast(result, draft, max(cue.end, following) - cue.start))
        if len(lines) == size or done == len(spoken):
            for line, audio in zip(lines, dubber.say(lines), strict=True):
                track = _mixed(track, audio, seconds_to_samples(line.result.cue.start))
            lines = []
    takes.drop_unused()
    track /= np.abs(track).max(initial=1)  # only cues that overlap can pass full scale
    return Dub(track, SAMPLE_RATE, tuple(results), dubber.seed)


def _read(tts: "MaskGCT", result: Dubbed, language: str) -> Draft | None:
    cue, notes = result.cue, result.notes
    if not cue.text:
        notes.append(f"silent: {cue.left_out or 'it is empty'}")
        return None
    notes += [f"not said: {cue.left_out}"] * bool(cue.left_out)
    notes += ["it does not end after it starts"] * (cue.end <= cue.start)
    with _noting(result):
        return Draft.read(cue.text, language, tts.checkpoint.tokenizer)


@contextmanager
def _noting(result: Dubbed) -> Iterator[None]:
    """A cue's warnings go into its notes, and its errors name it."""
    try:
        with collected_warnings() as warnings:
            yield
    except MaskGCTError as error:
        raise MaskGCTError(
            f"cue {result.cue.number}, at {clock(result.cue.start)}: {error}"
        ) from error
    result.notes += [warning for warning in warnings if warning not in result.notes]


def _mixed(track: NDArray, audio: NDArray, start: int) -> NDArray:
    if (lack := start + len(audio) - len(track)) > 0:
        track = np.pad(track, (0, lack))
    track[start : start + len(audio)] += audio
    return track


@dataclass(frozen=True)
class _Dubber:
    tts: "MaskGCT"
    voices: Cast
    takes: Takes
    preset: str
    max_speed: float
    seed: int
    best_of: int

    def cast(self, result: Dubbed, draft: Draft, room: float) -> _Line:
        tts, cue, original = self.tts, result.cue, self.voices.original
        voice = style = self.voices.timbre(cue)
        if self.voices.is_unmapped(cue):
            result.notes.append("its speaker has no voice of their own")
        with _noting(result):
            if original:
                moment, is_then = original.moment(cue)
                if not is_then:
                    result.notes.append(f"its manner is from the original's cue {moment[0].number}")
                recording, text, language = original.prompt(moment)
                key = self.takes.key(recording.samples, text, language)
                style = self.takes.voice(key, lambda: tts.voice(recording, text, language))
            assert style
            prompt = tts.spoken(style)
        pauses = draft.closing_pause + sum(line.passage.pause or 0 for line in draft.lines)
        estimate = sum(tts.planner.estimate(prompt, line.reading) for line in draft.lines)
        request = Request(
            cue.text, voice or style, None, self.seed, draft.language, self.best_of, style
        )
        return _Line(result, request, estimate + pauses - tts.planner.silence, room)

    def say(self, lines: Sequence[_Line]) -> list[NDArray]:
        """At its own pace if that fits the room; else faster, but never past the cap."""
        for line in lines:
            line.result.speed = self._speed(line, line.room - _AIM_SECONDS)
        audios = self._take(lines)
        # With its silences within the room too, a line that came out too long cannot again.
        late = [
            i
            for i, n in enumerate(lines)
            if len(audios[i]) > n.room * SAMPLE_RATE and n.result.speed < self.max_speed
        ]
        for index in late:
            line = lines[index]
            whole = line.natural + self.tts.planner.silence
            line.result.speed = self._speed(line, line.room * line.natural / whole - 0.001)
        for index, audio in zip(late, self._take([lines[index] for index in late]), strict=True):
            audios[index] = audio
        for line, audio in zip(lines, audios, strict=True):
            result, cue = line.result, line.result.cue
            result.seconds = samples_to_seconds(len(audio))
            if (over := min(result.seconds, line.room) - max(0, cue.end - cue.start)) > 0:
                result.notes.append(f"uses {over:.2f} s of the gap after it")
            if result.speed > 1:
                result.notes.append(f"is {result.speed:.2f} times as fast")
            if (over := result.seconds - line.room) > 0:
                result.notes.append(f"runs {over:.2f} s into the next cue")
        return audios

    def _speed(self, line: _Line, seconds: float) -> float:
        return min(self.max_speed, max(1.0, line.natural / max(seconds, 1e-3)))

    def _take(self, lines: Sequence[_Line]) -> list[NDArray]:
        tts, jobs, keys = self.tts, {}, []
        audios: dict[str, NDArray | None] = {}
        for line in lines:
            duration = (
                math.floor(1000 * (line.natural + tts.planner.silence) / line.result.speed) / 1000
            )
            with _noting(line.result):
                job = tts.prepare(dataclasses.replace(line.request, duration=duration), self.preset)
            voices = [
                part for v in (job.voice, job.style) for part in (v.recording.samples, v.text)
            ]
            settings = job.language, job.seed, job.preset, job.best_of, str(tts.device), duration
            keys.append(
                key := self.takes.key(
                    *voices, line.request.text, settings, tts.engine.asked_precision
                )
            )
            audios[key] = self.takes.line(key)
            if audios[key] is None:
                jobs[key], line.result.is_new = job, True
        for key, speech in zip(jobs, tts.speak(list(jobs.values())), strict=True):
            audios[key] = self.takes.keep(key, _speech_alone(speech.audio))
        return [np.asarray(audios[key]) for key in keys]


def _speech_alone(audio: NDArray) -> NDArray:
    spans = Activity.of(Recording(audio, SAMPLE_RATE)).spans
    start = max(0, spans[0][0] - seconds_to_samples(_ONSET_SECONDS))
    return faded(audio[start : spans[-1][1] + seconds_to_samples(_RELEASE_SECONDS)], SAMPLE_RATE)
