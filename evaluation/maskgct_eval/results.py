"""`results.json` and `items.csv`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PrivateAttr

from maskgct_eval.columns import DURATION_ERROR, RTF, Column, error_columns, speaker_columns
from maskgct_eval.intervals import Estimate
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
    speaker_metric: str | None
    models: dict[str, Model]  # under "recogniser", "speaker", and each other metric's name
    columns: list[Column] = []  # the headline error rate is first
    software: dict[str, str]
    interval: str
    not_run: dict[str, str]  # metrics, each with the reason
    notes: list[str]


class Results(ScoredItems, About):
    real: ScoredItems | None  # the list's real recordings, scored alike

    _folder: Path = PrivateAttr(default_factory=Path)

    @property
    def folder(self) -> Path:
        """Where its items' paths start."""
        return self._folder

    def at(self, folder: Path) -> Self:
        self._folder = folder.resolve()
        return self

    @property
    def definitions(self) -> list[Column]:
        return self.columns or _unstored_columns(self)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.read(path, _MAX_MEGABYTES).at(path.parent)

    def save(self, folder: str | Path) -> None:
        """Write `results.json` and `items.csv`."""
        target = Path(folder).resolve()

        def moved(scored: ScoredItems) -> list[Row]:
            paths = (
                r.audio and os.path.relpath(self.folder / r.audio, target) for r in scored.items
            )
            return [
                r.model_copy(update={"audio": p}) for r, p in zip(scored.items, paths, strict=True)
            ]

        real = self.real and self.real.model_copy(update={"items": moved(self.real)})
        stored = self.model_copy(update={"items": moved(self), "real": real})
        _write_rows(target / "items.csv", stored.items)
        if real:
            _write_rows(target / "real_items.csv", real.items)
        stored.write(target / RESULTS_FILE)


def _unstored_columns(results: About) -> list[Column]:
    """Release 0.1.0 stored no columns, and had these alone."""
    titles = {
        "sim_o": "SIM-O",
        "resemblyzer": "Resemblyzer cosine",
        "other_wavlm": "Unofficial WavLM cosine",
    }
    speaker = results.speaker_metric
    return [
        *error_columns(results.protocol.metric, results.protocol.average),
        *(speaker_columns(speaker, titles.get(speaker, speaker)) if speaker else ()),
        Column(name="utmos", title="UTMOS", digits=2, lower_is_better=False, is_main=True),
        DURATION_ERROR,
        RTF,
    ]


def _write_rows(path: Path, rows: Sequence[Row]) -> None:
    fields = [name for name in Row.model_fields if name not in ("scores", "content")]
    scores = list(dict.fromkeys(name for row in rows for name in row.scores))
    cells = ([*(getattr(row, f) for f in fields), *map(row.scores.get, scores)] for row in rows)
    write_sheet(path, [*fields, *scores], cells)
