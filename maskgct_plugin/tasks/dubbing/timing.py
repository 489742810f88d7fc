"""Synthesise each cue so that it fits its slot."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.pauses import Activity, fade_edges
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import SAMPLE_RATE, samples_to_seconds, seconds_to_samples
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.synthesis.request import Request
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.tasks.dubbing.cache import CueCache
from maskgct_plugin.tasks.dubbing.result import CueResult, collect_notes
from maskgct_plugin.tasks.dubbing.speakers import SpeakerMap

_ONSET_SECONDS, _RELEASE_SECONDS = 0.04, 0.08  # kept around the speech
_AIM_SECONDS = 0.06  # short of the room, since the model's own pauses vary


@dataclass
class Slot:
    result: CueResult
    request: Request
    natural: float  # seconds of speech at the voice's own pace
    room: float  # until the next cue starts, or this one ends if that is later


@dataclass(frozen=True)
class CueTimer:
    synthesizer: Synthesizer
    speaker_map: SpeakerMap
    cues: CueCache
    preset: Preset
    max_speed: float
    seed: int
    best_of: int

    def plan(self, result: CueResult, parsed: ParsedText, room: float) -> Slot:
        synthesizer, cue, original = self.synthesizer, result.cue, self.speaker_map.original
        voice = style = self.speaker_map.timbre(cue)
        if self.speaker_map.is_unmapped(cue):
            result.notes.append("its speaker has no voice of their own")
        with collect_notes(result):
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
        pauses = parsed.closing_pause + sum(chunk.passage.pause or 0 for chunk in parsed.chunks)
        estimate = sum(
            synthesizer.planner.estimate(prompt, chunk.phonemized) for chunk in parsed.chunks
        )
        request = Request(
            cue.text, voice or style, None, self.seed, parsed.language, self.best_of, style
        )
        return Slot(result, request, estimate + pauses - synthesizer.planner.silence, room)

    def synthesize(self, slots: Sequence[Slot]) -> list[NDArray]:
        """At its own pace if that fits the room; else faster, but never past the cap."""
        for slot in slots:
            slot.result.speed = self._speed(slot, slot.room - _AIM_SECONDS)
        audios = self._synthesize_once(slots)
        # With its silences within the room too, a cue that came out too long cannot again.
        late = [
            i
            for i, n in enumerate(slots)
            if len(audios[i]) > n.room * SAMPLE_RATE and n.result.speed < self.max_speed
        ]
        for index in late:
            slot = slots[index]
            whole = slot.natural + self.synthesizer.planner.silence
            slot.result.speed = self._speed(slot, slot.room * slot.natural / whole - 0.001)
        for index, audio in zip(
            late, self._synthesize_once([slots[index] for index in late]), strict=True
        ):
            audios[index] = audio
        for slot, audio in zip(slots, audios, strict=True):
            result, cue = slot.result, slot.result.cue
            result.seconds = samples_to_seconds(len(audio))
            if (over := min(result.seconds, slot.room) - max(0, cue.end - cue.start)) > 0:
                result.notes.append(f"uses {over:.2f} s of the gap after it")
            if result.speed > 1:
                result.notes.append(f"is {result.speed:.2f} times as fast")
            if (over := result.seconds - slot.room) > 0:
                result.notes.append(f"runs {over:.2f} s into the next cue")
        return audios

    def _speed(self, slot: Slot, seconds: float) -> float:
        return min(self.max_speed, max(1.0, slot.natural / max(seconds, 1e-3)))

    def _synthesize_once(self, slots: Sequence[Slot]) -> list[NDArray]:
        synthesizer, jobs, keys = self.synthesizer, {}, []
        audios: dict[str, NDArray | None] = {}
        for slot in slots:
            duration = (
                math.floor(1000 * (slot.natural + synthesizer.planner.silence) / slot.result.speed)
                / 1000
            )
            with collect_notes(slot.result):
                job = synthesizer.requests.from_request(
                    dataclasses.replace(slot.request, duration=duration), self.preset
                )
            keys.append(key := self.cues.key(job))
            audios[key] = None if key in jobs else self.cues.load(key)
            if audios[key] is None:
                jobs[key], slot.result.is_new = job, True
        for key, speech in zip(jobs, synthesizer.synthesize(list(jobs.values())), strict=True):
            audios[key] = self.cues.store(key, _speech_alone(speech.audio))
        return [np.asarray(audios[key]) for key in keys]


def _speech_alone(audio: NDArray) -> NDArray:
    spans = Activity.of(Recording(audio, SAMPLE_RATE)).spans
    start = max(0, spans[0][0] - seconds_to_samples(_ONSET_SECONDS))
    return fade_edges(
        audio[start : spans[-1][1] + seconds_to_samples(_RELEASE_SECONDS)], SAMPLE_RATE
    )
