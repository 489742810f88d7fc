"""What a peer really runs with, for the record."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from typing import Any


def with_defaults(function: Callable[..., Any], given: dict[str, Any]) -> dict[str, Any]:
    """`given`, over those of the function's defaults that are numbers, texts or lists."""
    defaults = {n: p.default for n, p in inspect.signature(function).parameters.items()}
    return {
        **{n: v for n, v in defaults.items() if isinstance(v, (int, float, str, list))},
        **given,
    }


def hub_weights(name: str, patterns: list[str]) -> tuple[str, str]:
    """The folder of a download, and its name with its commit."""
    from huggingface_hub import snapshot_download

    folder = snapshot_download(name, allow_patterns=patterns)
    return folder, f"{name}@{os.path.basename(folder)}"
