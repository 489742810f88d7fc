"""The factorized residual quantizer of both published codecs."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Level(nn.Module):
    def __init__(self, width: int, codes: int, code_width: int) -> None:
        super().__init__()
        self.in_project = nn.Linear(width, code_width)
        self.codebook = nn.Embedding(codes, code_width)
        self.out_project = nn.Linear(code_width, width)

    def encode(self, vectors: Tensor) -> Tensor:
        projected = functional.normalize(self.in_project(vectors))
        return (projected @ functional.normalize(self.codebook.weight).T).argmax(1)

    def forward(self, tokens: Tensor) -> Tensor:
        """Codes are chosen by direction alone, but decoded with their length."""
        return self.out_project(self.codebook(tokens))


class ResidualQuantizer(nn.ModuleList):
    def __init__(self, levels: int, width: int, codes: int, code_width: int) -> None:
        super().__init__(_Level(width, codes, code_width) for _ in range(levels))

    def encode(self, vectors: Tensor) -> Tensor:
        """(frames, width) -> (frames, levels)"""
        tokens = []
        for level in cast("Iterable[_Level]", self):
            tokens.append(level.encode(vectors))
            vectors = vectors - level(tokens[-1])
        return torch.stack(tokens, dim=1)

    def decode(self, tokens: Tensor) -> Tensor:
        """(frames, levels) -> (frames, width)"""
        parts = [level(column) for level, column in zip(self, tokens.T, strict=True)]
        return torch.stack(parts).sum(0)
