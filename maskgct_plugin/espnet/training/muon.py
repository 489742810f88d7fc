"""Muon for the hidden layers' matrices and AdamW for the rest, as ESPnet's one optimizer.

`torch.optim.Muon` always orthogonalises in bf16, which most CPUs do many times slower than fp32.
"""

import re
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from maskgct_plugin.runtime.device import has_fast_bf16

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., 2024
# Of the transformers and the student, of ConvNeXt, and of the codec's encoder under weight norm.
_MATRIX = re.compile(
    r"\.(qkv|out|gate_up|up|down|pwconv\d)\.weight$|^encoder\.\d+\.\d.*\.original1$"
)


class Muon(torch.optim.AdamW):
    def __init__(
        self,
        named_parameters: Iterable[tuple[str, nn.Parameter]],
        lr: float = 4e-3,
        momentum: float = 0.9,
        weight_decay: float = 0.05,
        matrix_gain: float = 1.0,
    ) -> None:
        """The matrices learn at `matrix_gain` times the rate of the rest."""
        self._matrix_gain = matrix_gain
        parameters = dict(named_parameters)
        matrices = [p for name, p in parameters.items() if _MATRIX.search(name)]
        others = [p for name, p in parameters.items() if not _MATRIX.search(name)]
        groups: list[dict[str, Any]] = [
            {"params": others, "weight_decay": 0.0},
            {"params": matrices, "weight_decay": weight_decay, "momentum": momentum},
        ]
        super().__init__(groups, lr=lr, betas=(0.9, 0.98), fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        lr, momentum = self._matrix_gain * float(group["lr"]), group["momentum"]
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            state = self.state[matrix]
            if not state:
                state.update(step=torch.zeros(()), average=torch.zeros_like(matrix))
            state["average"].lerp_(matrix.grad, 1 - momentum)
            update = _orthogonalise(matrix.grad.lerp(state["average"], momentum).flatten(1))
            # Scaled to the size of an AdamW step, so that one learning rate serves both.
            matrix.mul_(1 - lr * group["weight_decay"])
            matrix.add_(update.reshape(matrix.shape), alpha=-lr * 0.2 * max(update.shape) ** 0.5)
            matrix.grad = None  # AdamW passes over it
        super().step()


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-12)
    if has_fast_bf16(x.device):
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
