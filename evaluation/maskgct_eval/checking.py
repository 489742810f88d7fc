"""Whether a model speaks as well as the published weights are known to.

A few sentences are easier or harder than the whole list, so each output is set against the real
recording of the same sentence, and that gap against the published gap.
"""

from dataclasses import dataclass

import torch

from maskgct_eval.intervals import Estimate
from maskgct_eval.report.published import RELEASED_ON_PAIRS
from maskgct_eval.results import Results
from maskgct_plugin.runtime.device import has_fast_bf16, has_fp8, has_int8

PROTOCOL = "hubert"  # of the published figures
IN_RANGE, OUT_OF_RANGE, UNCLEAR = "in range", "OUT OF RANGE", "unclear"

# Past the published gap: our choice, about the sampling error of 20 sentences.
_WER_MARGIN, _SIMILARITY_MARGIN = 2.5, 0.04
_REAL, _RELEASED = RELEASED_ON_PAIRS
MOST_WER_GAP = float(_RELEASED.error_rate) - float(_REAL.error_rate) + _WER_MARGIN
LEAST_SIMILARITY_GAP = float(_RELEASED.sim_o or 0) - float(_REAL.sim_o or 0) - _SIMILARITY_MARGIN


@dataclass(frozen=True)
class Finding:
    title: str
    digits: int
    value: float
    real: float
    verdict: str


def precisions(device: torch.device) -> dict[str, bool]:
    """Each, and whether the device has instructions for it."""
    fast = {"bf16": has_fast_bf16(device), "int8": has_int8(device), "fp8": has_fp8(device)}
    return {"fp32": True, **fast}


def findings(results: Results) -> list[Finding]:
    """For WER and for similarity."""
    assert results.real
    found = []
    for metric in results.definitions:
        if metric.name in ("wer", results.speaker_metric):
            gap = metric.estimate(results.items, less=results.real.items)
            assert gap
            limit = MOST_WER_GAP if metric.lower_is_better else LEAST_SIMILARITY_GAP
            values = (scores.metrics[metric.name].value for scores in (results, results.real))
            its = verdict(gap, limit, metric.lower_is_better)
            found.append(Finding(metric.title, metric.digits, next(values), next(values), its))
    return found


def verdict(gap: Estimate, limit: float, lower_is_better: bool) -> str:
    """Out of range only if the whole of the gap's interval is past the limit."""
    sign, best = (1, gap.low) if lower_is_better else (-1, gap.high)
    if sign * gap.value <= sign * limit:
        return IN_RANGE
    return OUT_OF_RANGE if sign * best > sign * limit else UNCLEAR
