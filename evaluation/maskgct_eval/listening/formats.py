"""The experimenter's key, a rater's returned file, and the outcome."""

from typing import Literal

from pydantic import Field

from maskgct_eval.intervals import Estimate
from maskgct_plugin.settings import Settings, Stored

KEY_FILE = "key.json"
SCALES: dict[str, list[float]] = {
    "cmos": [-3, -2, -1, 0, 1, 2, 3],
    "smos": [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5],
}


class Trial(Settings):
    kind: Literal["cmos", "smos"]
    item: str
    system: str | None  # None for an attention check
    reference: str  # the file of CMOS's anchor, or of SMOS's prompt
    rated: str


class Key(Stored):
    format_version: Literal[1]
    test: str
    anchor: str
    sample_rate: int
    lufs: float
    left_out: list[str]  # items that some system lacks
    trials: dict[str, Trial]


class Answer(Settings):
    first: str  # the file that was shown as A
    score: float  # for CMOS, how much more natural B is


class Return(Stored):
    format_version: Literal[1]
    test: str
    sitting: str  # drawn by the page
    rater: str = Field(max_length=200)
    answers: dict[str, Answer]


class Outcome(Stored):
    format_version: Literal[1]
    anchor: str
    raters: list[str]
    excluded: dict[str, str]  # with the reason
    items: int
    left_out: int
    cmos: dict[str, Estimate]
    smos: dict[str, Estimate]
