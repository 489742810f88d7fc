"""`results.json` and `items.csv`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from maskgct_eval.intervals import Estimate
from maskgct_eval.metrics import Metric, SpeakerMetric, metrics_of
from maskgct_eval.outputs import Provenance
from maskgct_eval.rows import Row
from maskgct_plugin.formats.any_list import Kind
from maskgct_plugin.formats.tables import write_sheet
from maskgct_plugin.settings import Settings, Stored

RESULTS_FILE = "results.json"
_MAX_MEGABYTES = 1024  # about a million rows


class ScoredItems(Settings):
    expected: int
    scored: int  # the outputs that could be read
    metrics: dict[str, Estimate]
    missing: list[str]
    items: list[Row] = Field(min_length=1)


class Model(Settings):
    name: str
    revision: str


class ListInfo(Settings):
    name: str
    kind: Kind
    language: str
    items: int
    speakers: int
    fingerprint: str


class ProtocolInfo(Settings):
    name: str
    metric: Literal["wer", "cer"]
    normalisation: str
    average: Literal["mean", "pooled"]
    departures: list[str]  # empty if the figures can stand beside published ones


class About(Stored):
    format_version: Literal[1]
    system: Provenance
    test_set: ListInfo
    protocol: ProtocolInfo
    speaker_metric: SpeakerMetric | None
    models: dict[str, Model]  # by role: recogniser, speaker, utmos
    software: dict[str, str]
    interval: str
    not_run: dict[str, str]  # metrics, each with the reason
    notes: list[str]


class Results(ScoredItems, About):
    real: ScoredItems | None  # the list's real recordings, scored alike

    @property
    def definitions(self) -> list[Metric]:
        return metrics_of(self.protocol.metric, self.protocol.average, self.speaker_metric)

    @classmethod
    def load(cls, path: Path) -> "Results":
        return cls.read(path, _MAX_MEGABYTES)

    def save(self, folder: Path) -> None:
        _write_rows(folder / "items.csv", self.items)
        if self.real:
            _write_rows(folder / "real_items.csv", self.real.items)
        self.write(folder / RESULTS_FILE)


def _write_rows(path: Path, rows: Sequence[Row]) -> None:
    fields = [name for name in Row.model_fields if name not in ("scores", "content")]
    scores = list(dict.fromkeys(name for row in rows for name in row.scores))
    cells = ([*(getattr(row, f) for f in fields), *map(row.scores.get, scores)] for row in rows)
    write_sheet(path, [*fields, *scores], cells)
