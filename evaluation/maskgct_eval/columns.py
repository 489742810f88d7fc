"""A column of the tables: a weighted mean of one score of the items, and how to show it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from maskgct_eval.intervals import Estimate, weighted_mean
from maskgct_eval.rows import Row
from maskgct_plugin.settings import Settings

ERROR_KINDS = "substitution_rate", "deletion_rate", "insertion_rate"
OVER_50 = "over_50"


class Column(Settings):
    """Results store theirs, so a metric's own file is not needed to compare them."""

    name: str
    title: str
    digits: int = Field(ge=0, le=9)
    lower_is_better: bool
    score: str | None = None  # its key in `Row.scores`, if that is not its name
    weight: Literal["units", "seconds"] | None = None  # a field of `Row`
    is_main: bool = False  # it is plotted, broken down, and in a paper's table by default
    is_share: bool = False  # an item's score is 0 or 100

    @property
    def key(self) -> str:
        return self.score or self.name

    def value(self, rows: Sequence[Row]) -> float | None:
        terms = [(r.scores[self.key], self._weight(r)) for r in rows if self.key in r.scores]
        return sum(v * w for v, w in terms) / sum(w for _, w in terms) if terms else None

    def estimate(self, rows: Sequence[Row], less: Sequence[Row] = ()) -> Estimate | None:
        """With `less`, the paired difference from those rows, on the items that both have."""
        key = self.key
        sides = [[row for row in side if key in row.scores] for side in (rows, less)]
        ids = {row.id for row in sides[0]} & {row.id for row in sides[1 if less else 0]}
        signed = [(r, s) for side, s in zip(sides, (1, -1), strict=True) for r in side]
        signed = [(row, sign) for row, sign in signed if row.id in ids]
        if not signed:
            return None
        one_speaker = len({row.speaker for row, _ in signed}) == 1
        return weighted_mean(
            [row.scores[key] for row, _ in signed],
            [self._weight(row) for row, _ in signed],
            [row.id if one_speaker else row.speaker for row, _ in signed],
            [sign for _, sign in signed],
            span=(0, 100) if self.is_share and not less else None,
        )

    def _weight(self, row: Row) -> float:
        return getattr(row, self.weight) if self.weight else 1.0


def error_columns(rate: str, average: str) -> list[Column]:
    """`rate` is wer or cer, and `average` the protocol's. The headline error rate is first."""
    weights, title = {"mean": None, "pooled": "units"}, f"{rate.upper()} %"

    def column(name: str, title: str, how: str = average, **more: object) -> Column:
        shared = {"digits": 2, "lower_is_better": True, "weight": weights[how]}
        return Column.model_validate({"name": name, "title": title, **shared, **more})

    return [
        column(rate, title, is_main=True),
        *(column(f"{rate}_{how}", f"{title}, {how}", how, score=rate) for how in weights),
        *(column(kind, f"{kind.split('_')[0].capitalize()}s %") for kind in ERROR_KINDS),
        column(OVER_50, f"Items over 50% {rate.upper()}, %", "mean", digits=1, is_share=True),
    ]


def speaker_columns(name: str, title: str) -> list[Column]:
    """Cosines to the prompt, to the prompt after the system's codec, and to other speakers."""
    codec = (
        ("sim_r", "SIM-R")
        if name == "sim_o"
        else (f"{name}_codec", f"{title}, to the codec's prompt")
    )
    return [
        Column(name=name, title=title, digits=3, lower_is_better=False, is_main=True),
        Column(name=codec[0], title=codec[1], digits=3, lower_is_better=False),
        Column(
            name=f"{name}_others",
            title=f"{title}, to other speakers",
            digits=3,
            lower_is_better=True,
        ),
    ]


DURATION_ERROR = Column(
    name="duration_error", title="Duration error %", digits=1, lower_is_better=True
)
RTF = Column(name="rtf", title="RTF", digits=3, lower_is_better=True, weight="seconds")
