"""The real recording through a model's acoustic codec: the best that the model could do."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from maskgct_eval.clips import Clip
from maskgct_plugin.audio.output import write_audio
from maskgct_plugin.audio.units import SAMPLE_RATE
from maskgct_plugin.checkpoints.checkpoint import Checkpoint
from maskgct_plugin.checkpoints.loading import load_parts
from maskgct_plugin.models.codecs.base import AcousticCodec
from maskgct_plugin.runtime.device import choose_device


def load(settings: dict[str, Any]) -> tuple[Callable[[dict[str, Any]], None], dict[str, Any]]:
    device = choose_device(settings["device"])
    (codec,) = load_parts(Checkpoint.open(settings["model"]), ["acoustic_codec"], device).values()
    return lambda request: round_trip(codec, device, request["reference"], request["out"]), {}


@torch.inference_mode()
def round_trip(codec: AcousticCodec, device: torch.device, source: str, out: str) -> None:
    wave = torch.tensor(Clip.open(Path(source)).read().at_rate(SAMPLE_RATE), device=device)
    write_audio(Path(out), codec.decode(*codec.encode(wave)).cpu().numpy(), SAMPLE_RATE)
