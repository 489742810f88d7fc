"""Where to compute, and in what precision."""

import torch

from maskgct_plugin.choices import PRECISIONS
from maskgct_plugin.errors import MaskGCTError, quoted


def choose_device(name: str | torch.device) -> torch.device:
    gpus = torch.cuda.device_count()
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    present = ["cpu", *["cuda"] * bool(gpus), *(f"cuda:{index}" for index in range(gpus))]
    if str(name) not in present:
        raise MaskGCTError(
            f"device {quoted(str(name))} is not available; choose from auto, {', '.join(present)}"
        )
    return torch.device(name)


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The precision of T2S and S2A. `auto` is bf16 on a GPU that has it, else fp32."""
    if precision not in PRECISIONS:
        raise MaskGCTError(
            f"unknown precision {quoted(precision)}; choose from {', '.join(PRECISIONS)}"
        )
    native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    half = precision == "bf16" or (precision == "auto" and native)
    return torch.bfloat16 if half else torch.float32
