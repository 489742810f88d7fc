"""A prompt's audio: read, checked and tidied."""

import os
from pathlib import Path

from numpy.typing import NDArray

from maskgct_plugin.audio.loudness import levelled
from maskgct_plugin.audio.pauses import Activity, trimmed
from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.audio.units import SAMPLE_RATE, seconds_to_samples
from maskgct_plugin.errors import MaskGCTError

Prompt = str | os.PathLike[str] | tuple[NDArray, int] | Recording

MAX_PROMPT_SECONDS = 1800
_SHORTEST_SECONDS = 0.1
_LEAD_SECONDS, _TAIL_SECONDS, _LONGEST_PAUSE_SECONDS = 0.15, 0.2, 0.6


def read_prompt(prompt: Prompt) -> Recording:
    name = "the prompt"
    if isinstance(prompt, str | os.PathLike):
        name = f"the prompt {prompt}"
        recording = Recording.read(Path(prompt), MAX_PROMPT_SECONDS, "the prompt")
    elif isinstance(prompt, tuple) and len(prompt) == 2:
        recording = Recording.from_array(*prompt, name)
    elif isinstance(prompt, Recording):
        recording = prompt
    else:
        raise MaskGCTError("the prompt must be a file's path, or a pair (samples, sample rate)")

    if not _SHORTEST_SECONDS <= recording.seconds <= MAX_PROMPT_SECONDS:
        raise MaskGCTError(
            f"{name} lasts {recording.seconds:.2f} s; "
            f"it must be between {_SHORTEST_SECONDS} and {MAX_PROMPT_SECONDS} s"
        )
    if recording.is_silent:
        raise MaskGCTError(f"{name} is silent")
    return recording


def tidied(recording: Recording) -> Recording:
    """Trimmed, at one loudness, and ending in a pause, so that new speech starts afresh."""
    samples = recording.at_rate(SAMPLE_RATE)
    centred = Recording(samples - samples.mean(), SAMPLE_RATE)
    kept = trimmed(centred, _LEAD_SECONDS, _TAIL_SECONDS, _LONGEST_PAUSE_SECONDS)
    return Recording(levelled(kept.samples, SAMPLE_RATE), SAMPLE_RATE)


def openings(recording: Recording, least: float, most: float) -> list[Recording]:
    """Its beginnings that end in a pause, of `least` to `most` seconds. Longest pause first."""
    first, last = (seconds_to_samples(seconds, recording.rate) for seconds in (least, most))
    pauses = [(a, b) for a, b in Activity.of(recording).pauses if first <= (a + b) // 2 <= last]
    pauses.sort(key=lambda pause: pause[0] - pause[1])
    return [Recording(recording.samples[: (a + b) // 2], recording.rate) for a, b in pauses]
