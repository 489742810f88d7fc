"""One run of the workload, in a process of its own, so that its peak memory is its own."""

import resource
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from maskgct_plugin.audio.units import SAMPLE_RATE, seconds_to_samples
from maskgct_plugin.bench import baseline
from maskgct_plugin.bench.arithmetic import count_operations, multiply_rate, timed
from maskgct_plugin.bench.variants import BASELINE, PROMPT_SECONDS, SPEECH_SECONDS, Variant
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.runtime.onnx_decoder import open_decoder
from maskgct_plugin.sampling.guidance import GuidedForward, Levels
from maskgct_plugin.sampling.presets import Schedule
from maskgct_plugin.synthesis.pipeline import Pipeline, decode_batch
from maskgct_plugin.synthesis.utterance import Utterance
from maskgct_plugin.tts import MaskGCT

_PROMPT_TEXT = "Out in the woods stood a nice little tree."
_TEXT = "In autumn the wood cutters always came, and they felled some of the largest trees."
_GUIDED = Schedule(steps=2, temperature=1, guidance=2.5)  # which multiplies a rounding error
_WARM_UP_BELOW = 1e12  # operations; in a longer run on a CPU, the first call's cost is lost


@dataclass(frozen=True)
class Measurement:
    precision: str
    seconds: dict[str, float]  # by stage
    onnx_seconds: float | None
    peak_bytes: int
    operations: float
    rate: float  # of the machine in this precision, in operations a second
    logits: list[NDArray]  # of T2S and S2A, for one fixed input
    hardware: str


@torch.inference_mode()
def measure(model: str, device: str, variant: Variant, onnx: Path | None) -> Measurement:
    """In the order of `maskgct synthesize`, which frees the speech encoder before it reads T2S."""
    tts = MaskGCT(Checkpoint.open(model), device, variant.precision, compile=variant.is_compiled)
    tts.synthesizer.planner.require_control("the benchmark's fixed length")
    preset, config, seconds = tts.preset(variant.preset), tts.checkpoint.config, {}
    voice = tts.voice(_buzz(), _PROMPT_TEXT, clean=False)
    tts.forget_prompts()
    seconds["Prompt"] = timed(lambda: tts.voice(_buzz(), _PROMPT_TEXT, clean=False), tts.device)
    tts.release_encoders()
    pipeline, utterances = tts.pipeline(preset), list[Utterance]()

    def plan() -> None:
        options: dict[str, Any] = {"voice": voice, "duration": SPEECH_SECONDS, "preset": preset}
        requests = [tts.prepare(_TEXT, **options, seed=n) for n in range(variant.batch)]
        utterances[:] = map(tts.synthesizer.utterance, tts.synthesizer.plan(requests))

    stages = {
        "Text": plan,
        "T2S": lambda: pipeline.text_to_semantic(utterances),
        "S2A": lambda: pipeline.semantic_to_acoustic(utterances),
        "Decoder": lambda: decode_batch(
            pipeline.codec,
            [u.acoustic[u.target_rows()] for u in utterances],
            [voice.timbre.to(tts.device)] * variant.batch,
        ),
    }
    if variant.name == BASELINE:
        stages["T2S"] = lambda: baseline.text_to_semantic(pipeline, utterances[0])
        stages["S2A"] = lambda: baseline.semantic_to_acoustic(pipeline, utterances[0])

    plan()
    first = utterances[0]
    sizes = len(first.phones), int((~first.target).sum()), int(first.target.sum())
    is_graphed = tts.device.type == "cuda" and tts.precision != "fp32"
    is_trimmed = variant.name != BASELINE and not is_graphed
    operations = variant.batch * count_operations(config, preset, *sizes, is_trimmed)
    is_warmed = tts.device.type == "cuda" or operations < _WARM_UP_BELOW
    for _ in range(1 + is_warmed + 2 * is_graphed):  # a shape is captured once it recurs
        seconds |= {name: timed(stage, tts.device) for name, stage in stages.items()}

    peak, onnx_seconds = _peak_bytes(tts.device), None
    if onnx:
        by_onnx, tokens = open_decoder(onnx), first.acoustic[first.target]
        onnx_seconds = variant.batch * min(
            timed(lambda: by_onnx(tokens), tts.device) for _ in range(2)
        )
    rate = multiply_rate(tts.device, tts.precision)
    threads = (
        f"{torch.cpu.get_capabilities().get('cpu_name', 'CPU')}, {torch.get_num_threads()} threads"
    )
    hardware = torch.cuda.get_device_name(tts.device) if tts.device.type == "cuda" else threads
    logits = _logits(pipeline, first)
    return Measurement(
        tts.precision, seconds, onnx_seconds, peak, operations, rate, logits, hardware
    )


def _buzz() -> tuple[NDArray, int]:
    """Speed does not depend on what a prompt says."""
    time = np.arange(seconds_to_samples(PROMPT_SECONDS)) / SAMPLE_RATE
    return 0.2 * ((120 * time + 8 * time**2) % 1 - 0.5) * np.sin(9 * time), SAMPLE_RATE


def _logits(pipeline: Pipeline, utterance: Utterance) -> list[NDArray]:
    """With guidance, with every other frame masked, and the rest the same whatever was sampled."""
    t2s, s2a, target = pipeline.t2s, pipeline.s2a[0], utterance.target
    device, count = utterance.semantic.device, torch.arange(len(target))
    semantic = torch.where(target, count % t2s.config.semantic_codes, utterance.semantic.cpu())
    semantic = semantic.to(device)
    conditionings = {
        t2s: t2s.conditioning(utterance.phones, semantic, target, utterance.phone_frames),
        s2a: s2a.conditioning(semantic, utterance.acoustic, target, 0),
    }
    tokens, masked = (count[target] % 7).to(device), (count[target] % 2 == 0).to(device)
    results = []
    for model, conditioning in conditionings.items():
        forward = GuidedForward(Levels(model, None, False), [conditioning], _GUIDED)
        results.append(forward.head(forward.predict(1, tokens, masked)[masked]).cpu().numpy())
    return results


def _peak_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
