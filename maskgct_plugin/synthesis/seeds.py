"""Seeds: checked, drawn or derived."""

import hashlib
import numbers
import secrets

from maskgct_plugin.errors import MaskGCTError

# The CPU's generator reads only 32 bits, so larger seeds would repeat smaller ones.
_SEEDS = 2**32


def choose_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(_SEEDS)
    if not (isinstance(seed, numbers.Integral) and 0 <= seed < _SEEDS):
        raise MaskGCTError(f"the seed must be a whole number from 0 to {_SEEDS - 1}, not {seed!r}")
    return int(seed)


def derive_seed(seed: int, *parts: object) -> int:
    """The same for the same parts, whatever else a run holds."""
    return int.from_bytes(hashlib.sha256(ascii((seed, *parts)).encode()).digest()) % _SEEDS
