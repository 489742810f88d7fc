"""Kaldi's `wav.scp` and `segments`, as a file for each utterance.

As in ESPnet, what a command prints and what a segment spans is written out once, as FLAC.
"""

import contextlib
import logging
import math
import os
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import soundfile

from maskgct_plugin.audio.sound import MAX_RECORDING_SECONDS, Sound
from maskgct_plugin.audio.units import seconds_to_samples
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.files import atomic_path
from maskgct_plugin.fingerprint import fingerprint
from maskgct_plugin.formats.kaldi import read_table

log = logging.getLogger(__name__)

_OVERSHOOT_SECONDS = 0.5  # by which a segment may pass its recording's end, as in Kaldi
_AT_ONCE = 4  # recordings, each held in memory while it is cut

Files = dict[str, Path | MaskGCTError]  # by utterance: its file, or why it has none


class Segment(NamedTuple):
    recording: str
    start: float = 0
    end: float = -1  # in seconds; -1 is the recording's own
    channel: int | None = None


def read_segments(path: Path) -> dict[str, Segment]:
    segments = {}
    for key, value in read_table(path).items():
        try:
            recording, start, end, *channel = value.split()
            segment = Segment(recording, float(start), float(end), *map(int, channel))
        except (ValueError, TypeError):
            segment = Segment("", math.nan)
        if not 0 <= segment.start < (math.inf if segment.end == -1 else segment.end):
            raise MaskGCTError(
                f"{path}: {key} needs a recording, then a start and a later end in seconds, "
                f"not {quoted(value)}"
            )
        segments[key] = segment
    if not segments:
        raise MaskGCTError(f"{path} is empty: fill it, or remove it")
    return segments


def named_files(entry: str) -> list[str]:
    """What an entry may read: itself, or a command's words."""
    with contextlib.suppress(ValueError):
        return shlex.split(entry) if entry.endswith("|") else [entry]
    return []


def audio_files(scp: Path, segments: Mapping[str, Segment] | None, store: Path) -> Files:
    """A plain path stays as it is. Other audio goes under `store`, where a later call finds it."""
    entries, files = {key: entry for key, entry in read_table(scp).items() if entry}, Files()
    by_recording: dict[str, dict[str, Segment]] = defaultdict(dict)
    for key, segment in (
        {k: Segment(k) for k in entries} if segments is None else segments
    ).items():
        if segment.recording not in entries:
            files[key] = MaskGCTError(f"{scp.name} lacks its recording, {segment.recording}")
        elif segments is None and not entries[key].endswith("|"):
            files[key] = Path(entries[key])
        else:
            by_recording[segment.recording][key] = segment

    missing = []
    for recording, its in by_recording.items():
        entry = entries[recording]
        sources = [
            (os.path.abspath(f), os.stat(f)) for f in named_files(entry) if os.path.isfile(f)
        ]
        states = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in sources]
        folder = store.absolute() / fingerprint(entry, states or os.getcwd(), [*its.items()])
        paths = {key: folder / f"{quote(key, safe='')}.flac" for key in its}
        files |= paths
        if not all(path.exists() for path in paths.values()):
            missing.append((entry, its, paths))
    if by_recording:
        log.info(
            "%s: running or cutting %d recordings into %s, and reusing %d",
            *(scp, len(missing), store, len(by_recording) - len(missing)),
        )
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for faults in pool.map(lambda job: _cut(*job), missing):
            files |= faults
    return files


def _cut(entry: str, segments: Mapping[str, Segment], paths: Mapping[str, Path]) -> Files:
    """Returns the faults."""
    try:
        sound = (
            _run(entry)
            if entry.endswith("|")
            else Sound.read(Path(entry), MAX_RECORDING_SECONDS, "audio")
        )
    except MaskGCTError as error:
        return dict.fromkeys(segments, error)
    faults, (length, channels) = Files(), sound.samples.shape
    for key, (recording, start, end, channel) in segments.items():
        if start >= length / sound.rate or end > length / sound.rate + _OVERSHOOT_SECONDS:
            faults[key] = MaskGCTError(f"its segment passes the end of {recording}")
        elif channel is not None and not 0 <= channel < channels:
            faults[key] = MaskGCTError(f"{recording} has no channel {channel}")
        else:
            last = length if end == -1 else seconds_to_samples(end, sound.rate)
            samples = sound.samples[seconds_to_samples(start, sound.rate) : last]
            samples = samples if channel is None else samples[:, channel]
            subtype = "PCM_16" if sound.subtype == "PCM_16" else "PCM_24"
            with atomic_path(paths[key]) as scratch:
                soundfile.write(scratch, samples.clip(-1, 1), sound.rate, subtype, format="FLAC")
    return faults


def _run(entry: str) -> Sound:
    with tempfile.NamedTemporaryFile() as output:
        command = ["bash", "-o", "pipefail", "-c", entry.removesuffix("|")]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise MaskGCTError(f"its command ended with status {done.returncode}: {said}")
        return Sound.read(Path(output.name), MAX_RECORDING_SECONDS, "its command's output")
