"""Strict loading of safetensors into modules, with no second copy in memory."""

import math
from collections.abc import Callable, Collection
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from maskgct_plugin.checkpoints.config import Origin
from maskgct_plugin.errors import MaskGCTError, first_line
from maskgct_plugin.files import atomic_path

Shape = tuple[int, ...]


class Weights:
    """One module's tensors on disk. Creating it checks every name and shape, and reads none."""

    def __init__(
        self,
        module: nn.Module,
        folder: Path,
        origin_of: Callable[[str], Origin],
        unused: Collection[str] = (),
    ) -> None:
        self._module, self._folder = module, folder
        self._shapes = {key: tuple(value.shape) for key, value in module.state_dict().items()}
        self.size = sum(map(math.prod, self._shapes.values()))
        self._origins = {key: origin_of(key) for key in self._shapes}
        files = dict.fromkeys(origin.file for origin in self._origins.values())
        unclaimed = {file: _shapes_in(folder / file) for file in files}
        for key, origin in self._origins.items():
            for name, wanted in _stored_shapes(origin, self._shapes[key]).items():
                found = unclaimed[origin.file].pop(name, None)
                if found is None:
                    raise self._mismatch(origin.file, f"it lacks {name}")
                if _without_unit_tail(found) != _without_unit_tail(wanted):
                    raise self._mismatch(origin.file, f"{name} has shape {found}, not {wanted}")
        for file, rest in unclaimed.items():
            if extra := sorted(rest.keys() - unused):
                raise self._mismatch(file, f"it has an unexpected tensor, {extra[0]}")

    def load(
        self,
        device: torch.device,
        advance: Callable[[int], object] = int,
        absorb: Callable[..., bool] = lambda *_: False,
    ) -> None:
        """Fill the module, which may be on the meta device. `advance` counts the numbers read.

        `absorb` gets a key and its rows as the file has them, in one piece or several. It may put
        them into the module in another form, and then says so.
        """
        state = {}
        integers = {
            k: v.dtype for k, v in self._module.state_dict().items() if not v.is_floating_point()
        }
        for key, origin in self._origins.items():
            shape, dtype = self._shapes[key], integers.get(key, torch.float32)
            # Opened anew for each tensor, so that the file's pages never pile up beside it.
            with safe_open(self._folder / origin.file, "pt") as file:
                pieces = [file.get_tensor(name) for name in origin.names]
                if origin.weight_normed:
                    pieces = [_fold_weight_norm(*pieces)]
                if not absorb(key, *pieces):
                    state[key] = torch.empty(shape, device=device, dtype=dtype)
                    for rows, piece in zip(
                        state[key].view(-1).chunk(len(pieces)), pieces, strict=True
                    ):
                        rows.copy_(piece.reshape(rows.shape))
            advance(math.prod(shape))
        self._module.load_state_dict(state, assign=True)
        self._module.to(device).eval().requires_grad_(False)

    def _mismatch(self, file: str, fault: str) -> MaskGCTError:
        return MaskGCTError(f"{self._folder / file} does not match the model's config: {fault}")


def save_weights(module: nn.Module, path: Path, dtype: torch.dtype = torch.float32) -> None:
    tensors = {
        name: (tensor.to(dtype) if tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in module.state_dict().items()
    }
    with atomic_path(path) as scratch:  # `save_file` would make it readable by its owner alone
        scratch.write_bytes(save(tensors))


def _shapes_in(path: Path) -> dict[str, Shape]:
    if not path.is_file():
        raise MaskGCTError(f"the checkpoint lacks {path}")
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: tuple(file.get_slice(name).get_shape()) for name in names}
    except (SafetensorError, OSError) as error:
        raise MaskGCTError(f"{path} is truncated or damaged ({first_line(error)})") from error


def _stored_shapes(origin: Origin, shape: Shape) -> dict[str, Shape]:
    if origin.weight_normed:
        return dict(zip(origin.names, (shape[:1], shape), strict=True))
    return dict.fromkeys(
        origin.names, (*(rows // len(origin.names) for rows in shape[:1]), *shape[1:])
    )


def _without_unit_tail(shape: Shape) -> Shape:
    """A convolution of width 1 is a linear layer."""
    return _without_unit_tail(shape[:-1]) if shape[-1:] == (1,) else shape


def _fold_weight_norm(gain: Tensor, direction: Tensor) -> Tensor:
    direction = direction.float().flatten(1)
    return direction * (gain.reshape(-1, 1) / direction.norm(dim=1, keepdim=True))
