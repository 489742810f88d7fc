"""One HTML file that holds all it shows: tables, plots, breakdowns, and the worst items' audio."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
import jiwer
import numpy as np
import soundfile

from maskgct_eval.clips import Clip
from maskgct_eval.columns import RTF, Column
from maskgct_eval.report.comparison import ABSENT, Comparison, Entry, shown
from maskgct_eval.report.markup import Table
from maskgct_eval.report.plots import scatter
from maskgct_eval.results import Row
from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.errors import MaskGCTError

WORST_ITEMS = 5
_LENGTH_BANDS = 4


@dataclass(frozen=True)
class _Example:
    row: Row
    pieces: list[tuple[str, str]]  # (a tag, its words)
    audio: str | None
    why_silent: str


def render_page(comparison: Comparison, worst: int = WORST_ITEMS) -> str:
    rate, entries = comparison.error_rate, comparison.entries
    speed = [column for column in comparison.metrics if column == RTF]
    others = [column for column in comparison.metrics if column.is_main and column is not rate]
    plots = {
        f"{rate.title} against {across.title}": _uri(
            "image/svg+xml", scatter(entries, across, rate)
        )
        for across in (*others, *speed)
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("maskgct_eval.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html.jinja").render(
        comparison=comparison,
        plots=plots,
        by_length=[_by_length(comparison, metric) for metric in (rate, *others)],
        by_speaker=[_by_speaker(entries, metric) for metric in (rate, *others)],
        worst={entry.name: _worst(entry, rate, worst) for entry in comparison.systems},
    )


def _by_length(comparison: Comparison, metric: Column) -> Table:
    lengths = {row.id: row.units for row in comparison.first.items}
    ordered = np.sort(list(lengths.values()))
    tops = np.unique([band[-1] for band in np.array_split(ordered, _LENGTH_BANDS) if len(band)])
    rows = []
    for below, top in zip([ordered[0] - 1, *tops], tops, strict=False):
        ids = {key for key, length in lengths.items() if below < length <= top}
        bands = ([row for row in e.scores.items if row.id in ids] for e in comparison.entries)
        figures = [shown(metric.estimate(band), metric.digits) for band in bands]
        rows.append([f"{below + 1} to {top}", str(len(ids)), *figures])
    unit = "Characters" if comparison.error_rate.name == "cer" else "Words"
    return Table(metric.title, [unit, "Items", *(e.name for e in comparison.entries)], rows)


def _by_speaker(entries: Sequence[Entry], metric: Column) -> Table:
    groups = defaultdict[str, dict[str, list[Row]]](lambda: defaultdict(list))
    for entry in entries:
        for row in entry.scores.items:
            groups[row.speaker][entry.name].append(row)
    rows = []
    for speaker in sorted(groups, key=lambda name: (len(name), name)):
        count = max(len({row.id for row in own}) for own in groups[speaker].values())
        values = (metric.value(groups[speaker][entry.name]) for entry in entries)
        figures = (ABSENT if v is None else f"{v:.{metric.digits}f}" for v in values)
        rows.append([speaker, str(count), *figures])
    caption = "One speaker's items are too few for an interval."
    return Table(metric.title, ["Speaker", "Items", *(e.name for e in entries)], rows, caption)


def _worst(entry: Entry, rate: Column, count: int) -> list[_Example]:
    flawed = [row for row in entry.scores.items if not row.fault and row.scores[rate.key] > 0]
    flawed.sort(key=lambda row: -row.scores[rate.key])
    space = "" if rate.name == "cer" else " "
    return [_Example(row, _differences(row, space), *_audio(entry, row)) for row in flawed[:count]]


def _differences(row: Row, space: str) -> list[tuple[str, str]]:
    aligned, pieces = jiwer.process_words(row.asked, row.heard), []
    for chunk in aligned.alignments[0]:
        asked = space.join(aligned.references[0][chunk.ref_start_idx : chunk.ref_end_idx])
        heard = space.join(aligned.hypotheses[0][chunk.hyp_start_idx : chunk.hyp_end_idx])
        pieces += [("span", asked)] if chunk.type == "equal" else [("del", asked), ("ins", heard)]
    return [(tag, words) for tag, words in pieces if words]


def _audio(entry: Entry, row: Row) -> tuple[str | None, str]:
    try:
        clip = Clip.open(entry.folder / (row.audio or ""))
    except MaskGCTError:
        return None, "Its audio is no longer where it was scored."
    if clip.content != row.content:
        return None, "Its audio has changed since it was scored."
    encoded = io.BytesIO()
    soundfile.write(
        encoded, clip.read().at_rate(SAMPLE_RATE).clip(-1, 1), SAMPLE_RATE, format="MP3"
    )
    return _uri("audio/mpeg", encoded.getvalue()), ""


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
