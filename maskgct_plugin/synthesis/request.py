"""What is asked of synthesis."""

import os
from dataclasses import dataclass

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.synthesis.voice import Voice

AnyVoice = Voice | str | os.PathLike[str]  # or the file of one


@dataclass(frozen=True)
class Request:
    """One item of a batch."""

    text: str
    voice: AnyVoice
    duration: float | None = None
    seed: int | None = None
    language: str = DEFAULT_LANGUAGE
    best_of: int = 1
    style: AnyVoice | None = None  # gives the manner, and `voice` then the timbre alone
