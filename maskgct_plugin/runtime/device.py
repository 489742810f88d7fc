"""Where to compute, and in what precision."""

import torch

from maskgct_plugin.choices import FAST_PRESET, PRECISIONS, REFERENCE_PRESET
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


def choose_precision(precision: str, device: torch.device, preset: str, is_wide: bool) -> str:
    """That of T2S and S2A, with `auto` settled."""
    if precision not in PRECISIONS:
        raise MaskGCTError(
            f"unknown precision {quoted(precision)}; choose from {', '.join(PRECISIONS)}"
        )
    if precision == "int8" and not has_int8(device):
        raise MaskGCTError("int8 needs device cpu, and an x86 processor with AVX2")
    if precision == "fp8" and not has_fp8(device):
        raise MaskGCTError("fp8 needs a GPU of compute capability 8.9 or more, such as an H100")
    if preset == REFERENCE_PRESET:
        if precision not in ("auto", "fp32"):
            raise MaskGCTError(f"the preset {REFERENCE_PRESET} needs precision fp32 or auto")
        return "fp32"
    if precision != "auto":
        return precision
    if device.type == "cpu" and not is_wide:  # converting would cost what it saves
        return "fp32"
    if has_int8(device) and preset == FAST_PRESET:
        return "int8"
    return "bf16" if has_fast_bf16(device) else "fp32"


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def has_fp8(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 9)
