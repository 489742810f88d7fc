"""Each item's own random numbers, so that it comes out the same alone and in company."""

import itertools
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from maskgct_plugin.models.attention import upload

_NUMBERS_AT_ONCE = 1 << 23


class Noise:
    """Drawn on the device, for the candidates alone."""

    is_for_every_code = False

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generator, self._device = torch.Generator(device).manual_seed(seed), device

    def uniform(self, sizes: Sequence[int]) -> Iterator[Tensor]:
        """A vector of each size. Many are drawn at once, which spares a GPU the launches."""
        ends = itertools.accumulate(sizes)
        pairs = zip(sizes, ends, strict=True)
        for _, group in itertools.groupby(pairs, lambda pair: pair[1] // _NUMBERS_AT_ONCE):
            some = [size for size, _ in group]
            drawn = torch.rand(sum(some), generator=self._generator, device=self._generator.device)
            yield from upload(drawn, self._device).split(some)


class ReferenceNoise(Noise):
    """The original's stream: on the CPU, with a number for every code of every frame."""

    is_for_every_code = True

    def __init__(self, seed: int, device: torch.device) -> None:
        super().__init__(seed, torch.device("cpu"))
        self._device = device


def gumbel(uniform: Tensor) -> Tensor:
    return -torch.log(-torch.log(uniform + 1e-10) + 1e-10)
