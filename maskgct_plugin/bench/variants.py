"""The workload, and the ways to run it."""

import re
from dataclasses import dataclass

from maskgct_plugin.choices import PRECISIONS, PRESETS

PROMPT_SECONDS, SPEECH_SECONDS = 3.0, 6.0
BASELINE = "baseline"


@dataclass(frozen=True)
class Variant:
    name: str
    preset: str
    precision: str
    batch: int = 1
    is_compiled: bool = False

    @classmethod
    def parse(cls, text: str) -> "Variant":
        """`baseline`, or PRESET[:PRECISION[:BATCH]][+compile]."""
        if text == BASELINE:
            return cls(text, "reference", "fp32")
        pattern = rf"({'|'.join(PRESETS)})(?::({'|'.join(PRECISIONS)})(?::([1-9]\d{{0,2}}))?)?"
        if not (match := re.fullmatch(rf"{pattern}(\+compile)?", text)):
            raise ValueError(text)
        return cls(text, match[1], match[2] or "auto", int(match[3] or 1), bool(match[4]))
