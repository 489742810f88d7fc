"""Scatter plots with intervals, as SVG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from maskgct_eval.columns import Column
from maskgct_eval.intervals import Estimate
from maskgct_eval.report.comparison import Entry

# Okabe and Ito's, which stay apart for colour-blind readers.
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^v"
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def scatter(entries: Sequence[Entry], across: Column, up: Column) -> bytes:
    """An entry keeps its colour and marker in every plot, whether or not it is in this one."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(6, 3.8 + 0.12 * len(entries)), layout="constrained")
        axes, marks, names = figure.subplots(), [], []
        for index, entry in enumerate(entries):
            x, y = (entry.scores.metrics.get(metric.name) for metric in (across, up))
            if x and y:
                look = _MARKERS[index % len(_MARKERS)]
                colour = _COLOURS[index % len(_COLOURS)]
                bars = axes.errorbar(x.value, y.value, _arms(y), _arms(x), look, ecolor=colour)
                bars.lines[0].set_color(colour)
                marks.append(bars.lines[0])
                names.append(entry.name)
        axes.set(xlabel=_label(across), ylabel=_label(up))
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.25)
        figure.legend(marks, names, loc="outside lower center", ncols=2, frameon=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()


def _arms(estimate: Estimate) -> list[list[float]]:
    return [[max(0, estimate.value - estimate.low)], [max(0, estimate.high - estimate.value)]]


def _label(metric: Column) -> str:
    return f"{metric.title} ({'lower' if metric.lower_is_better else 'higher'} is better)"
