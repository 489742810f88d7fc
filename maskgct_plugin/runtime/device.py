"""Where to compute, and in what precision."""

import re
import warnings

import torch

from maskgct_plugin.choices import PRECISIONS
from maskgct_plugin.errors import MaskGCTError, quoted, warn
from maskgct_plugin.sampling.presets import Preset

_OLDER_BUILD = "torch and torchaudio 2.11 for CUDA 12.6 (see pytorch.org/get-started)"


def choose_device(name: str | torch.device) -> torch.device:
    """`auto` is the first GPU that this build of torch can run on, or else the CPU."""
    if str(name) == "cpu":
        return torch.device("cpu")
    gpus = torch.cuda.device_count()  # by the driver's own count, whether or not torch can use it
    if name == "auto":
        faults = [_why_unusable(index) for index in range(gpus)]
        if None in faults:
            return torch.device(f"cuda:{faults.index(None)}" if faults[0] else "cuda")
        if faults:
            warn(f"running on the CPU, since {faults[0]}")
        return torch.device("cpu")
    present = ["cpu", *["cuda"] * bool(gpus), *(f"cuda:{index}" for index in range(gpus))]
    present += ["mps"] * torch.backends.mps.is_available()  # never run, so `auto` does not take it
    if str(name) not in present:
        raise MaskGCTError(
            f"device {quoted(str(name))} is not available; choose from auto, {', '.join(present)}"
        )
    if str(name) != "mps" and (fault := _why_unusable(torch.device(name).index or 0)):
        raise MaskGCTError(f"device {name} cannot be used, since {fault}")
    return torch.device(name)


def _why_unusable(index: int) -> str | None:
    """This takes none of the GPU's memory."""
    build = f"torch {torch.__version__}"
    with warnings.catch_warnings(record=True) as caught:  # torch's own fill a screen
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            cause = re.split(r"\. |\n", str(caught[0].message))[0] if caught else ""
            return (
                f"{build} cannot open the GPU{f' ({cause})' * bool(cause)}: update the NVIDIA "
                f"driver to one for CUDA {torch.version.cuda}, or install {_OLDER_BUILD}"
            )
        capability = torch.cuda.get_device_capability(index)
        # A binary runs on later cards of its generation, and PTX on all later cards.
        targets = [
            (kind, (int(major), int(minor)))
            for kind, major, minor in re.findall(
                r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list())
            )
        ]
        if not targets or any(
            built <= capability and (kind == "compute" or built[0] == capability[0])
            for kind, built in targets
        ):
            return None
        is_old = capability < max(built for _, built in targets)
        return (
            f"{build} has no kernels for the {torch.cuda.get_device_name(index)}: "
            f"install {_OLDER_BUILD if is_old else 'a newer torch'}"
        )


def has_fast_bf16(device: torch.device) -> bool:
    """Without these instructions bf16 still runs, but several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def bf16_where_fast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))


def choose_precision(precision: str, device: torch.device, preset: Preset, is_wide: bool) -> str:
    """That of T2S and S2A, with `auto` settled."""
    if precision not in PRECISIONS:
        raise MaskGCTError(
            f"unknown precision {quoted(precision)}; choose from {', '.join(PRECISIONS)}"
        )
    if precision == "int8" and not has_int8(device):
        raise MaskGCTError("int8 needs device cpu, and an x86 processor with AVX2")
    if precision == "fp16" and device.type == "cpu":
        raise MaskGCTError("fp16 needs a GPU")
    if precision == "fp8" and not has_fp8(device):
        raise MaskGCTError("fp8 needs a GPU of compute capability 8.9 or more, such as an H100")
    if preset.precision == "exact":
        if precision not in ("auto", "fp32"):
            raise MaskGCTError(f"the preset {preset.name} needs precision fp32 or auto")
        return "fp32"
    if precision != "auto":
        return precision
    if device.type == "cpu" and not is_wide:  # converting would cost what it saves
        return "fp32"
    if has_int8(device) and preset.precision == "int8":
        return "int8"
    if has_fast_bf16(device):
        return "bf16"
    return "fp16" if _has_fp16_cores(device) else "fp32"


def _has_fp16_cores(device: torch.device) -> bool:
    """The GTX 16 cards have none, though their compute capability is a T4's."""
    is_recent = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 7
    return is_recent and "GTX 16" not in torch.cuda.get_device_name(device)


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def has_fp8(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 9)
