"""A prompt's audio, read and checked."""

import os
from pathlib import Path

from numpy.typing import NDArray

from maskgct_plugin.audio.recording import Recording
from maskgct_plugin.errors import MaskGCTError

Prompt = str | os.PathLike[str] | tuple[NDArray, int] | Recording

_SHORTEST_SECONDS = 0.1


def read_prompt(prompt: Prompt, max_seconds: float) -> Recording:
    name = "the prompt"
    if isinstance(prompt, str | os.PathLike):
        name = f"the prompt {prompt}"
        recording = Recording.read(Path(prompt), max_seconds, "the prompt")
    elif isinstance(prompt, tuple) and len(prompt) == 2:
        recording = Recording.from_array(*prompt, name)
    elif isinstance(prompt, Recording):
        recording = prompt
    else:
        raise MaskGCTError("the prompt must be a file's path, or a pair (samples, sample rate)")

    if not _SHORTEST_SECONDS <= recording.seconds <= max_seconds:
        raise MaskGCTError(
            f"{name} lasts {recording.seconds:.2f} s; "
            f"it must be between {_SHORTEST_SECONDS} and {max_seconds:g} s"
        )
    if recording.is_silent:
        raise MaskGCTError(f"{name} is silent")
    return recording
