"""Each item's own random numbers, so that it comes out the same alone and in company."""

import torch
from torch import Tensor


class Noise:
    """Gumbel noise drawn on the device, for the candidates alone."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generator = torch.Generator(device).manual_seed(seed)

    def for_candidates(self, candidates: Tensor, rows: Tensor, frames: int, codes: int) -> Tensor:
        """For (rows, k) indices into a vocabulary of `codes`, at those `rows` of the `frames`."""
        return _gumbel(self._uniform(frames, candidates.shape[1])[rows])

    def for_frames(self, frames: int) -> Tensor:
        return _gumbel(self._uniform(frames))

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self._generator.device)


class ReferenceNoise(Noise):
    """The original's stream: on the CPU, with a number for every code of every frame."""

    def __init__(self, seed: int, device: torch.device) -> None:
        super().__init__(seed, torch.device("cpu"))
        self._device = device

    def for_candidates(self, candidates: Tensor, rows: Tensor, frames: int, codes: int) -> Tensor:
        uniform = self._uniform(frames, codes)[rows.cpu()[:, None], candidates.cpu()]
        return _gumbel(uniform).to(self._device)

    def for_frames(self, frames: int) -> Tensor:
        return super().for_frames(frames).to(self._device)


def _gumbel(uniform: Tensor) -> Tensor:
    return -torch.log(-torch.log(uniform + 1e-10) + 1e-10)
