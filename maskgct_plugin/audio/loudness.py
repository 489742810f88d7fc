"""Loudness by ITU-R BS.1770, in LUFS."""

import contextlib
import gc
from collections.abc import Iterable

import av
import numpy as np
from numpy.typing import NDArray

from maskgct_plugin.audio.units import seconds_to_samples

SPEECH_LUFS = -20.0
_PEAK = 0.89  # -1 dBFS
_LEAST_SECONDS, _GATE_LUFS = 0.5, -70.0  # the meter needs over 0.4 s


def loudness(samples: NDArray[np.float32], rate: int) -> float:
    """Minus infinity for silence."""
    peak = float(np.abs(samples).max(initial=0))
    if not peak:
        return -np.inf
    # At full scale, so that the meter's gate takes nothing from a quiet recording.
    scaled = np.resize(samples, max(len(samples), seconds_to_samples(_LEAST_SECONDS, rate)))
    level = _integrated(scaled.astype(np.float64) / peak, rate)
    gc.collect(0)  # the meter's graph is a cycle of a few objects, which hold megabytes
    return level + 20 * float(np.log10(peak))


def _integrated(samples: NDArray[np.float64], rate: int) -> float:
    """By FFmpeg's meter. pyloudnorm would bring SciPy, which takes a second to import."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="dbl", sample_rate=rate, layout="mono")
    meter = graph.add("ebur128", metadata="1")
    graph.link_nodes(source, meter, graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], "dbl", "mono")
    frame.rate, frame.pts = rate, 0
    graph.push(frame)
    level = _GATE_LUFS
    with contextlib.suppress(av.BlockingIOError):
        while True:  # each tenth of a second bears the loudness so far
            level = float(graph.pull().metadata["lavfi.r128.I"])
    return level if level > _GATE_LUFS else -np.inf


def at_loudness(samples: NDArray[np.float32], rate: int, lufs: float) -> NDArray[np.float32]:
    """Silence stays as it is. The result may pass full scale."""
    level = loudness(samples, rate)
    return samples * np.float32(10 ** ((lufs - level) / 20)) if np.isfinite(level) else samples


def normalize_loudness(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """At the loudness of prompts and of speech, or as near as its peaks allow."""
    return below_full_scale(at_loudness(samples, rate, SPEECH_LUFS))


def below_full_scale(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    return samples * np.float32(_PEAK / np.abs(samples).max(initial=_PEAK))


def speech_gain(windows: Iterable[NDArray[np.float32]], rate: int) -> float:
    """The gain of `normalize_loudness` for a recording, from windows of half a minute or so."""
    measured = [(loudness(w, rate), len(w), np.abs(w).max(initial=0)) for w in windows]
    levels, lengths, peaks = np.array(measured).T
    powers = 10 ** (levels / 10)
    is_counted = powers >= np.average(powers, weights=lengths) / 10  # the standard's relative gate
    power = np.average(powers, weights=lengths * is_counted)
    return float(min(np.sqrt(10 ** (SPEECH_LUFS / 10) / power), _PEAK / peaks.max()))
