"""What Amphion's two systems share."""

from __future__ import annotations

import os
import sys
from typing import Any


def enter(settings: dict[str, Any], needed: str, commit: str) -> str:
    """Amphion runs from its root alone. Returns the device."""
    import torch

    if not os.path.isdir(os.path.join(settings["checkout"], needed)):
        raise RuntimeError(f"{settings['checkout']} has no {needed}; Amphion has it at {commit}")
    os.chdir(settings["checkout"])
    sys.path.insert(0, settings["checkout"])
    os.environ["WORK_DIR"] = settings["checkout"]
    os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"  # it calls torch.load with no such care
    if settings["device"] != "auto":
        return settings["device"]
    return "cuda" if torch.cuda.is_available() else "cpu"
