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


def has_fast_bf16(device: torch.device) -> bool:
    """Without these instructions bf16 still runs, but several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def bf16_where_fast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The precision of T2S and S2A. `auto` is bf16 on a GPU that has it, else fp32."""
    if precision not in PRECISIONS:
        raise MaskGCTError(
            f"unknown precision {quoted(precision)}; choose from {', '.join(PRECISIONS)}"
        )
    native = device.type == "cuda" and has_fast_bf16(device)
    half = precision == "bf16" or (precision == "auto" and native)
    return torch.bfloat16 if half else torch.float32
