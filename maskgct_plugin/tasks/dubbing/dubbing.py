"""Dubbing: each cue starts at its time and fits its slot, and no cue ever moves another."""

import bisect
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import clock, seconds_to_samples
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, MAX_SPEED
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, warn
from maskgct_plugin.formats.subtitles import read_cues
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.cache import open_cache
from maskgct_plugin.synthesis.pace import check_speed
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.reuse import folder_seed
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.tasks.dubbing.collisions import note_collisions
from maskgct_plugin.tasks.dubbing.result import CueResult, Dub
from maskgct_plugin.tasks.dubbing.script import Utterance, read_script
from maskgct_plugin.tasks.dubbing.soundtrack import Soundtrack
from maskgct_plugin.tasks.dubbing.speakers import SourceTrack, SpeakerMap
from maskgct_plugin.tasks.dubbing.timing import CueTimer, Slot
from maskgct_plugin.text.languages import known_language

_TOGETHER = {"cpu": 4, "mps": 4, "cuda": 32}  # cues between one saving and the next

File = str | os.PathLike[str]


class Options(TypedDict, total=False):
    source: File | None
    source_subtitles: File | None
    source_language: str | None
    background: File | None
    language: str
    encoding: str | None
    speed: float
    max_speed: float
    seed: int | None
    preset: str | Preset
    best_of: int
    cache: File | None
    force: bool
    progress: Progress | None


def dub(
    synthesizer: Synthesizer,
    subtitles: Path,
    usual: Voice | None,
    speakers: Mapping[str, Voice],
    source: File | None = None,
    source_subtitles: File | None = None,
    source_language: str | None = None,
    background: File | None = None,
    language: str = DEFAULT_LANGUAGE,
    encoding: str | None = None,
    speed: float = 1.0,
    max_speed: float = MAX_SPEED,
    seed: int | None = None,
    preset: str | Preset = DEFAULT_PRESET,
    best_of: int = 1,
    cache: File | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Dub:
    synthesizer.planner.require_control("dubbing")
    preset = synthesizer.checkpoint.config.presets.resolve(preset)
    check_speed(speed)
    if not 1 <= max_speed <= 3:
        raise MaskGCTError(f"the most speed must be from 1 to 3, not {max_speed!r}")
    if source is None and source_subtitles is not None:
        raise MaskGCTError("--source-subtitles needs --source")
    tokenizer = synthesizer.checkpoint.tokenizer
    language = known_language(language, tokenizer.vocabulary.languages)
    cues, original = read_cues(subtitles, language, encoding, speakers), None
    if (last := max(max(cue.start, cue.end) for cue in cues)) > MAX_RECORDING_SECONDS:
        raise MaskGCTError(
            f"a cue ends at {clock(last)}; the limit is {clock(MAX_RECORDING_SECONDS)}"
        )
    results = [CueResult(cue) for cue in cues]
    utterances = read_script(subtitles, results, language, tokenizer, speed)
    source = None if source is None else Path(source).absolute()
    if source and source_subtitles is not None:
        spoken_in = known_language(source_language or language, tokenizer.vocabulary.languages)
        its_cues = read_cues(Path(source_subtitles), spoken_in, encoding, speakers)
        original = SourceTrack(Track.open(source, "the source"), its_cues, spoken_in)
        original.check((each.cue for each in utterances), Path(source_subtitles), tokenizer)
    speaker_map = SpeakerMap(usual, speakers, original)
    speaker_map.check(cues)
    soundtrack = Soundtrack.open(source, background)
    end = soundtrack.seconds or math.inf

    folder = None if cache is None else Path(cache)
    with open_cache(synthesizer, preset, folder, str(subtitles.resolve()), force) as cue_cache:
        seed = folder_seed(folder, seed, resumes=True) if folder else choose_seed(seed)
        speeds = speed, max(speed, max_speed)
        timer = CueTimer(synthesizer, speaker_map, cue_cache, preset, *speeds, seed, best_of)
        speech = _build_track(timer, utterances, end, progress)
    note_collisions(utterances, end)
    for result in results:
        if not result.is_whole:
            warn(f"{result.place}: {'; '.join(result.notes)}", IncompleteWarning)
    mix = soundtrack.mix(speech, utterances, original, last)
    return Dub(mix, tuple(results), seed, language, source)


def _build_track(
    timer: CueTimer, utterances: Sequence[Utterance], end: float, progress: Progress | None
) -> Track:
    """The source's `end` bounds a cue as the next cue's start does."""
    bounds = sorted([*(utterance.cue.start for utterance in utterances), end, math.inf])
    track, slots, size = Track(), list[Slot](), _TOGETHER[timer.synthesizer.device.type]
    for done, utterance in enumerate(
        with_progress(utterances, len(utterances), "Dubbing", progress), 1
    ):
        cue = utterance.cue
        following = bounds[bisect.bisect(bounds, cue.start)]
        slots.append(timer.plan(utterance, max(min(cue.end, end), following) - cue.start))
        if len(slots) == size or done == len(utterances):
            for slot, audio in zip(slots, timer.synthesize(slots), strict=True):
                track.mix(seconds_to_samples(slot.utterance.cue.start), audio)
            slots = []
    return track
