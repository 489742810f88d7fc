"""Synthesise each cue so that it fits its slot."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.pauses import Activity, fade_edges
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import (
    SAMPLE_RATE,
    frames_to_seconds,
    samples_to_seconds,
    seconds_to_samples,
)
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.cache import SpeechCache
from maskgct_plugin.synthesis.request import Request
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.tasks.dubbing.result import CueResult, collect_notes
from maskgct_plugin.tasks.dubbing.script import Utterance
from maskgct_plugin.tasks.dubbing.speakers import SpeakerMap

_ONSET_SECONDS, _RELEASE_SECONDS = 0.04, 0.08  # kept around the speech
_AIM_SECONDS = 0.06  # short of the room, since the model's own pauses vary


@dataclass
class Slot:
    utterance: Utterance
    request: Request
    natural: float  # seconds of speech at the voice's own pace, with no pauses
    room: float  # until the next cue starts, or this one ends if that is later
    speed: float = 1.0
    is_new: bool = False


@dataclass(frozen=True)
class CueTimer:
    synthesizer: Synthesizer
    speaker_map: SpeakerMap
    cues: SpeechCache
    preset: Preset
    speed: float
    max_speed: float  # no less than `speed`
    seed: int
    best_of: int

    def plan(self, utterance: Utterance, room: float) -> Slot:
        synthesizer, original = self.synthesizer, self.speaker_map.original
        cue, parsed, result = utterance.cue, utterance.parsed, utterance.results[0]
        voice = style = self.speaker_map.timbre(cue)
        if self.speaker_map.is_unmapped(cue):
            result.notes.append("its speaker has no voice of their own")
        with _reporting(utterance.results):
            if original:
                moment, is_then = original.moment(cue)
                if not is_then:
                    result.notes.append(f"its manner is from the original's cue {moment[0].number}")
                recording, text, language = original.prompt(moment)
                key = self.cues.key(recording, text, language)
                style = self.cues.voice(
                    key, lambda: synthesizer.prompts.voice(recording, text, language)
                )
            assert style
            prompt = synthesizer.requests.prompt_info(style)
        estimate = sum(
            synthesizer.planner.estimate(prompt, chunk.phonemized) for chunk in parsed.chunks
        )
        request = Request(
            cue.text, voice or style, None, self.seed, parsed.language, self.best_of, style
        )
        return Slot(utterance, request, estimate - synthesizer.planner.silence, room)

    def synthesize(self, slots: Sequence[Slot]) -> list[NDArray]:
        """At the pace asked for if that fits the room; else faster, but never past the cap."""
        for slot in slots:
            slot.speed = self._speed_to_fit(slot, slot.natural, _AIM_SECONDS)
        audios = self._synthesize_once(slots)
        # With its silences within the room too, a cue that came out too long cannot again.
        late = {
            index: slot
            for index, slot in enumerate(slots)
            if len(audios[index]) > slot.room * SAMPLE_RATE and slot.speed < self.max_speed
        }
        for slot in late.values():
            whole = slot.natural + self.synthesizer.planner.silence
            slot.speed = self._speed_to_fit(slot, whole, 0.001)
        for index, audio in zip(late, self._synthesize_once(list(late.values())), strict=True):
            audios[index] = audio
        for slot, audio in zip(slots, audios, strict=True):
            self._report(slot, samples_to_seconds(len(audio)))
        return audios

    def _speed_to_fit(self, slot: Slot, seconds: float, spare: float) -> float:
        room = slot.room - slot.utterance.parsed.pause_seconds - spare
        return min(self.max_speed, max(self.speed, seconds / max(room, 1e-3)))

    def _duration(self, slot: Slot) -> float:
        """Written pauses keep their length, and each phone keeps a frame."""
        parsed = slot.utterance.parsed
        least = frames_to_seconds(sum(chunk.phonemized.phone_count + 1 for chunk in parsed.chunks))
        speaking = max(least, (slot.natural + self.synthesizer.planner.silence) / slot.speed)
        return math.floor(1000 * (speaking + parsed.pause_seconds)) / 1000

    def _report(self, slot: Slot, seconds: float) -> None:
        cue, first = slot.utterance.cue, slot.utterance.results[0]
        for result in slot.utterance.results:
            result.speed, result.is_new = slot.speed, slot.is_new
        first.seconds = seconds
        if (over := min(seconds, slot.room) - max(0, cue.end - cue.start)) >= 0.01:
            first.notes.append(f"uses {over:.2f} s of the gap after it")
        if slot.speed > self.speed:
            first.notes.append(f"is {slot.speed:.2f} times as fast")

    def _synthesize_once(self, slots: Sequence[Slot]) -> list[NDArray]:
        synthesizer, jobs, keys = self.synthesizer, {}, []
        audios: dict[str, NDArray] = {}
        for slot in slots:
            with _reporting(slot.utterance.results):
                job = synthesizer.requests.from_request(
                    dataclasses.replace(slot.request, duration=self._duration(slot)), self.preset
                )
            keys.append(key := self.cues.key(job))
            if key not in jobs and (kept := self.cues.load(key)):
                audios[key] = kept["audio"]
            else:
                jobs[key], slot.is_new = job, True
        for key, speech in zip(jobs, synthesizer.synthesize(list(jobs.values())), strict=True):
            audios[key] = _speech_alone(speech.audio).astype(np.float16)
            self.cues.store(key, audio=audios[key])
        # Trimming has taken the pause that a cue may open with.
        leads = (slot.utterance.parsed.chunks[0].passage.pause or 0 for slot in slots)
        return [
            np.pad(audios[key].astype(np.float32), (seconds_to_samples(lead), 0))
            for key, lead in zip(keys, leads, strict=True)
        ]


@contextmanager
def _reporting(results: Sequence[CueResult]) -> Iterator[None]:
    """An utterance's warnings go into its notes, and its errors name it."""
    try:
        with collect_notes(results):
            yield
    except MaskGCTError as error:
        raise MaskGCTError(f"{results[0].place}: {error}") from error


def _speech_alone(audio: NDArray) -> NDArray:
    spans = Activity.of(Recording(audio, SAMPLE_RATE)).spans
    start = max(0, spans[0][0] - seconds_to_samples(_ONSET_SECONDS))
    return fade_edges(
        audio[start : spans[-1][1] + seconds_to_samples(_RELEASE_SECONDS)], SAMPLE_RATE
    )
