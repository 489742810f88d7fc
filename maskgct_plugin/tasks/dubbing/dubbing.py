"""Dubbing: each cue starts at its time and fits its slot, and no cue ever moves another."""

import bisect
import contextlib
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS
from maskgct_plugin.audio.track import Track
from maskgct_plugin.audio.units import clock, seconds_to_samples
from maskgct_plugin.choices import DEFAULT_LANGUAGE, DEFAULT_PRESET, MAX_SPEED
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, quoted, warn
from maskgct_plugin.fingerprint import fingerprint, name_or_content
from maskgct_plugin.formats.subtitles import read_cues
from maskgct_plugin.locks import lock_folder
from maskgct_plugin.sampling.presets import Preset
from maskgct_plugin.synthesis.parsing import ParsedText
from maskgct_plugin.synthesis.progress import Progress, with_progress
from maskgct_plugin.synthesis.reuse import folder_seed, model_fingerprint
from maskgct_plugin.synthesis.seeds import choose_seed
from maskgct_plugin.synthesis.synthesizer import Synthesizer
from maskgct_plugin.synthesis.voice import Voice
from maskgct_plugin.tasks.dubbing.cache import CueCache
from maskgct_plugin.tasks.dubbing.result import CueResult, Dub, collect_notes
from maskgct_plugin.tasks.dubbing.speakers import SourceTrack, SpeakerMap
from maskgct_plugin.tasks.dubbing.timing import CueTimer, Slot

_TOGETHER = {"cpu": 4, "mps": 4, "cuda": 32}  # cues between one saving and the next

File = str | os.PathLike[str]


class Options(TypedDict, total=False):
    source: File | None
    source_subtitles: File | None
    source_language: str | None
    language: str
    encoding: str | None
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
    language: str = DEFAULT_LANGUAGE,
    encoding: str | None = None,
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
    if not 1 <= max_speed <= 3:
        raise MaskGCTError(f"the most speed must be from 1 to 3, not {max_speed!r}")
    if (source is None) != (source_subtitles is None):
        raise MaskGCTError("--source and --source-subtitles go together")
    cues, original = read_cues(subtitles, language, encoding, speakers), None
    if (last := max(max(cue.start, cue.end) for cue in cues)) > MAX_RECORDING_SECONDS:
        raise MaskGCTError(
            f"a cue ends at {clock(last)}; the limit is {clock(MAX_RECORDING_SECONDS)}"
        )
    results = [CueResult(cue) for cue in cues]
    parsed_texts = [_read(synthesizer, result, language) for result in results]
    _note_labels(results)
    if source is not None and source_subtitles is not None:
        spoken_in = source_language or language
        its_cues = read_cues(Path(source_subtitles), spoken_in, encoding, speakers)
        recording = Track.open(source, "the source")
        original, last = SourceTrack(recording, its_cues, spoken_in), max(last, recording.seconds)
    speaker_map = SpeakerMap(usual, speakers, original)
    speaker_map.check(cues)

    folder, model = None if cache is None else Path(cache), ""
    with lock_folder(folder) if folder else contextlib.nullcontext():
        if folder:
            checkpoint, precision = synthesizer.checkpoint, synthesizer.networks.asked_precision
            model = model_fingerprint(checkpoint, synthesizer.device, precision, preset)
            model = fingerprint(model, name_or_content(synthesizer.asr.name))
        seed = folder_seed(folder, seed, resumes=True) if folder else choose_seed(seed)
        cue_cache = CueCache(folder, subtitles, model, force)
        timer = CueTimer(synthesizer, speaker_map, cue_cache, preset, max_speed, seed, best_of)
        track = _build_track(
            timer, [(r, d) for r, d in zip(results, parsed_texts, strict=True) if d], progress
        )
        cue_cache.drop_unused()
    track.length = max(track.length, seconds_to_samples(last), 1)
    for result in results:
        if not result.is_whole:
            warn(f"{result.place}: {'; '.join(result.notes)}", IncompleteWarning)
    return Dub(track, tuple(results), seed)


def _build_track(
    timer: CueTimer, spoken: Sequence[tuple[CueResult, ParsedText]], progress: Progress | None
) -> Track:
    starts, size = (
        [result.cue.start for result, _ in spoken],
        _TOGETHER[timer.synthesizer.device.type],
    )
    track, slots = Track(), list[Slot]()
    for done, (result, parsed) in enumerate(
        with_progress(spoken, len(spoken), "Dubbing", progress), 1
    ):
        cue = result.cue
        later = bisect.bisect(starts, cue.start)
        following = starts[later] if later < len(starts) else math.inf
        if following < cue.end or later - bisect.bisect_left(starts, cue.start) > 1:
            result.notes.append("overlaps another cue, and is mixed with it")
        slots.append(timer.plan(result, parsed, max(cue.end, following) - cue.start))
        if len(slots) == size or done == len(spoken):
            for slot, audio in zip(slots, timer.synthesize(slots), strict=True):
                track.mix(seconds_to_samples(slot.result.cue.start), audio)
            slots = []
    return track


def _note_labels(results: Sequence[CueResult]) -> None:
    """At its first cue, each word that was taken for a speaker's label by its look alone."""
    firsts = {r.cue.speaker: r for r in reversed(results) if r.cue.is_label_guessed}
    for label, result in firsts.items():
        result.notes.append(f"not spoken, here and later: the speaker's label {quoted(label)}")


def _read(synthesizer: Synthesizer, result: CueResult, language: str) -> ParsedText | None:
    cue, notes = result.cue, result.notes
    if not cue.text:
        notes.append(f"silent: {cue.left_out or 'it is empty'}")
        return None
    notes += [f"not spoken: {cue.left_out}"] * bool(cue.left_out)
    notes += ["it does not end after it starts"] * (cue.end <= cue.start)
    with collect_notes(result):
        return ParsedText.read(cue.text, language, synthesizer.checkpoint.tokenizer)
