"""Run the variants in turn, round after round, and tabulate each one's median round."""

import multiprocessing
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from maskgct_plugin.bench.measure import Measurement, measure
from maskgct_plugin.bench.variants import BASELINE, PROMPT_SECONDS, SPEECH_SECONDS, Variant
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.device import has_fast_bf16, has_fp8, has_int8


def usual_variants(device: torch.device) -> list[Variant]:
    names = [BASELINE, "studio:fp32"]
    names += ["studio:bf16"] * has_fast_bf16(device) + ["studio:int8"] * has_int8(device) + ["fast"]
    if device.type == "cuda":
        names += ["studio:auto:16", "fast:auto:16"]
        names += ["studio:fp8", "studio:fp8:16"] * has_fp8(device)
    return list(map(Variant.parse, names))


def run_rounds(
    model: str, device: str, variants: Sequence[Variant], rounds: int, onnx: Path | None
) -> Iterator[tuple[Variant, Measurement]]:
    """Interleaved, so that a machine whose speed drifts treats all alike."""
    context = multiprocessing.get_context("spawn")
    for variant in tqdm(
        [*dict.fromkeys(variants)] * rounds, "Measuring", leave=False, disable=None
    ):
        try:
            with ProcessPoolExecutor(1, context) as pool:
                measured = pool.submit(measure, model, device, variant, onnx).result()
        except BrokenProcessPool as error:
            raise MaskGCTError(
                f"the run of {variant.name} was killed: too little memory?"
            ) from error
        yield variant, measured


def table(results: Mapping[Variant, Sequence[Measurement]]) -> str:
    medians = {v: sorted(runs, key=_total)[(len(runs) - 1) // 2] for v, runs in results.items()}
    baseline = next((m for v, m in medians.items() if v.name == BASELINE), None)
    exact = next((m for m in medians.values() if m.precision == "fp32"), None)
    rows = []
    for variant, m in medians.items():
        speed = m.operations / (m.seconds["T2S"] + m.seconds["S2A"])
        row = {"Variant": variant.name, "Precision": m.precision}
        row |= {f"{stage}, s": f"{seconds:.3g}" for stage, seconds in m.seconds.items()}
        row |= {"ONNX decoder, s": f"{m.onnx_seconds:.3g}"} if m.onnx_seconds else {}
        row |= {"Total, s": f"{_total(m):.3g}"}
        row |= {"RTF": f"{_total(m) / SPEECH_SECONDS / variant.batch:.3g}"}
        if baseline:
            row["Speed-up"] = f"{_total(baseline) * variant.batch / _total(m):.2f}"
        row |= {"Peak, GB": f"{m.peak_bytes / 1e9:.2f}", "TFLOP": f"{m.operations / 1e12:.3g}"}
        row["Share of rate"] = f"{speed / m.rate:.0%} of {m.rate / 1e9:,.0f} G/s"
        if exact:
            row["Logit error"] = _error(m, exact)
        rows.append(row)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    rounds, hardware = len(next(iter(results.values()))), next(iter(medians.values())).hardware
    return "\n".join(
        [
            f"A {PROMPT_SECONDS:g} s prompt and {SPEECH_SECONDS:g} s of speech, on {hardware}; "
            f"the median of {rounds} round{'s' * (rounds > 1)}.\n",
            *(f"| {' | '.join(line)} |" for line in lines),
        ]
    )


def _total(measurement: Measurement) -> float:
    return sum(measurement.seconds.values())


def _error(measurement: Measurement, exact: Measurement) -> str:
    """For T2S and S2A: the error's spread, as a share of the logits' own."""
    if measurement.precision == "fp32":
        return "–"
    pairs = zip(measurement.logits, exact.logits, strict=True)
    return ", ".join(f"{np.std(ours - true) / np.std(true):.1%}" for ours, true in pairs)
