"""MaskGCT zero-shot text-to-speech. Importing this loads no torch and touches no network."""

import importlib
from typing import TYPE_CHECKING

from maskgct_plugin.choices import VERSION
from maskgct_plugin.errors import FaultsError, IncompleteWarning, MaskGCTError, MaskGCTWarning

if TYPE_CHECKING:
    from maskgct_plugin.checkpoints.loading import (
        register_acoustic_codec as register_acoustic_codec,
    )
    from maskgct_plugin.models.codecs.base import AcousticCodec as AcousticCodec
    from maskgct_plugin.models.codecs.tokenizer import Tokens as Tokens
    from maskgct_plugin.models.config import CustomCodecConfig as CustomCodecConfig
    from maskgct_plugin.models.mask_schedules import (
        register_mask_schedule as register_mask_schedule,
    )
    from maskgct_plugin.sampling.presets import Preset as Preset
    from maskgct_plugin.sampling.presets import Schedule as Schedule
    from maskgct_plugin.synthesis.request import Request as Request
    from maskgct_plugin.synthesis.speech import Piece as Piece
    from maskgct_plugin.synthesis.speech import Speech as Speech
    from maskgct_plugin.synthesis.voice import Voice as Voice
    from maskgct_plugin.tts import MaskGCT as MaskGCT

__version__ = VERSION
_MODULE_OF = {
    "AcousticCodec": "models.codecs.base",
    "CustomCodecConfig": "models.config",
    "MaskGCT": "tts",
    "Piece": "synthesis.speech",
    "Preset": "sampling.presets",
    "Request": "synthesis.request",
    "Schedule": "sampling.presets",
    "Speech": "synthesis.speech",
    "Tokens": "models.codecs.tokenizer",
    "Voice": "synthesis.voice",
    "register_acoustic_codec": "checkpoints.loading",
    "register_mask_schedule": "models.mask_schedules",
}
__all__ = ["FaultsError", "IncompleteWarning", "MaskGCTError", "MaskGCTWarning", *_MODULE_OF]


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
