"""Faster matrix products for the transformer's blocks. All else stays in fp32.

In 8 bits each row of the input has a scale of its own, so no item affects another.
"""

import functools
import math
import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

ONEDNN = "fp32 by oneDNN"

_BLOCK_WEIGHT = re.compile(r"transformer\.layers\.\d+\.(qkv|out|gate_up|down)\.weight")
# These cost little time, but 0.7 GB in fp32 at the published size.
_SIDE_WEIGHT = re.compile(r"(transformer\..*\.gain|condition_mlp\.\d)\.weight")
_ROTATED_TOGETHER = 32
_IN_CACHE = (
    200_000  # numbers that stay in the processor's cache from one pass over them to the next
)
HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp8": torch.bfloat16}
_TINY = 1e-20
_FP8_TOP = 448.0


def replace_linear(
    model: nn.Module, backend: str, key: str, *pieces: Tensor, device: torch.device | None = None
) -> bool:
    """Put one of these layers in place of the one that `key` names, if `backend` asks for that.

    `pieces` are the weight's rows. They may be a file's own pages, so none of them is kept.
    """
    name, half = key.removesuffix(".weight"), HALVES.get(backend)
    is_side = bool(_SIDE_WEIGHT.fullmatch(key) and (half or backend == "int8"))
    if not is_side and (not _BLOCK_WEIGHT.fullmatch(key) or backend == "fp32"):
        return False
    bias = model.get_parameter(f"{name}.bias") if is_side else None
    join = functools.partial(_joined, pieces, device or pieces[0].device)
    layer: nn.Module
    if backend == "int8":
        layer = Int8Linear(*pieces, bias=bias)
    elif backend == ONEDNN:
        layer = OneDnnLinear(join(torch.float32))
    elif backend == "fp8" and not is_side:
        layer = Fp8Linear(join(torch.float32))
    elif backend == "fp16" and name.endswith((".out", ".down")):
        layer = ScaledFp16Linear(join(torch.float16))
    else:
        layer = HalfLinear(join(HALVES[backend]), HALVES[backend], bias)
    model.set_submodule(name, layer)
    return True


def _joined(pieces: Sequence[Tensor], device: torch.device, dtype: torch.dtype) -> Tensor:
    whole = torch.empty(sum(map(len, pieces)), pieces[0].shape[1], dtype=dtype, device=device)
    for rows, piece in zip(whole.split(list(map(len, pieces))), pieces, strict=True):
        rows.copy_(piece.detach().to(device))
    return whole


class HalfLinear(nn.Module):
    def __init__(
        self, weight: Tensor, dtype: torch.dtype, bias: nn.Parameter | None = None
    ) -> None:
        super().__init__()
        self.dtype, self.bias = dtype, bias
        self.weight = nn.Buffer(weight.to(dtype), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        product = functional.linear(x.to(self.dtype), self.weight)
        return product if self.bias is None else product + self.bias

    def in_halves(self, x: Tensor) -> list[Tensor]:
        """Each in one piece of memory, which a GPU's later kernels read twice as fast."""
        x = x.to(self.dtype)
        return [functional.linear(x, half) for half in self.weight.chunk(2)]


class ScaledFp16Linear(HalfLinear):
    """For what is added to the residual stream, where a Llama's values can pass fp16's 65,504."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__(weight, torch.float16)

    def forward(self, x: Tensor) -> Tensor:
        scales = _row_tops(x)
        return super().forward(x / scales) * scales


class OneDnnLinear(nn.Module):
    """fp32. At these shapes it is a tenth faster than MKL, which `nn.Linear` calls."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self._weight = weight

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self._weight, None, "none", [], "")


class Int8Linear(nn.Module):
    """A Llama has a few channels far larger than the rest, which would leave those no bits.

    So input and weight are both turned by a Hadamard matrix, which changes no product and
    spreads each channel over its neighbours (Ashkboos et al., QuaRot, 2024).
    """

    def __init__(self, *pieces: Tensor, bias: nn.Parameter | None = None) -> None:
        super().__init__()
        self.bias, rows, width = bias, sum(map(len, pieces)), pieces[0].shape[1]
        self._rotation = _hadamard(math.gcd(width, _ROTATED_TOGETHER))
        # Without VNNI, two products are summed in 16 bits, which 8-bit weights would overflow.
        top = 127 if any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni"))) else 63
        whole, self._scales = torch.empty(rows, width, dtype=torch.int8), torch.empty(rows)
        parts = [part for piece in pieces for part in piece.detach().split(-(-_IN_CACHE // width))]
        sizes = list(map(len, parts))
        for part, out, scales in zip(
            parts, whole.split(sizes), self._scales.split(sizes), strict=True
        ):
            rotated = self._rotate(part.float())
            torch.div(_largest(rotated)[:, 0], top, out=scales)
            out.copy_(rotated.div_(scales[:, None]).round_())
        self._weight = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros(len(whole), dtype=torch.int64)
        self._middle = torch.tensor(128.5)  # the zero point, and a half that makes the cast round

    def forward(self, x: Tensor) -> Tensor:
        product = self.multiply(*self.quantize(x))
        return product if self.bias is None else product.add_(self.bias)

    def quantize(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self._rotate(x)
        scales = _largest(x) / 127
        return torch.addcmul(self._middle, x, 1 / scales, out=x).to(torch.uint8), scales

    def multiply(self, whole: Tensor, scales: Tensor) -> Tensor:
        weight = self._weight, self._scales, self._zeros
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scales)

    def _rotate(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)


class Fp8Linear(nn.Module):
    """Its numbers have exponents, so a few large channels do no harm."""

    dtype = torch.bfloat16

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self._weight, self._scales = (part.T for part in self.quantize(weight))

    def forward(self, x: Tensor) -> Tensor:
        return self.multiply(*self.quantize(x))

    def quantize(self, x: Tensor) -> tuple[Tensor, Tensor]:
        scales = _row_tops(x) / _FP8_TOP
        return (x / scales).to(torch.float8_e4m3fn), scales

    def multiply(self, rounded: Tensor, scales: Tensor) -> Tensor:
        return torch._scaled_mm(
            rounded, self._weight, scales, self._scales, out_dtype=torch.bfloat16
        )


def _largest(x: Tensor) -> Tensor:
    """As `_row_tops`, but several times as fast on a CPU."""
    return torch.maximum(x.amax(1, True), -x.amin(1, True)).clamp_(min=_TINY)


def _row_tops(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, math.inf, 1, True, dtype=torch.float32).clamp(min=_TINY)


@functools.cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
