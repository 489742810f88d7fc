"""What is asked of synthesis."""

import numbers
import os
from dataclasses import dataclass

from maskgct_plugin.choices import DEFAULT_LANGUAGE
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.synthesis.voice import Voice

MAX_BEST_OF = 100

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


def check_best_of(best_of: object) -> None:
    if not (isinstance(best_of, numbers.Integral) and 1 <= int(best_of) <= MAX_BEST_OF):
        raise MaskGCTError(f"best_of must be from 1 to {MAX_BEST_OF}, not {best_of!r}")
