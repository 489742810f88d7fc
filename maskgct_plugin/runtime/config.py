"""`checkpoint.json`: everything about a model but its weights."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from maskgct_plugin.choices import PRESETS
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.models.config import (
    DurationConfig,
    RvqVocosConfig,
    S2AConfig,
    SourceFilterConfig,
    T2SConfig,
    UnitsConfig,
    VqVaeConfig,
)
from maskgct_plugin.runtime.downloads import hub_folder
from maskgct_plugin.sampling.presets import Preset, Presets
from maskgct_plugin.settings import Settings, Stored
from maskgct_plugin.text.tokenizer import Vocabulary

FORMAT_VERSION = 1
CODEC_PARTS = ("standardizer", "semantic_codec", "acoustic_codec")
TIMER_PARTS = ("aligner", "duration")


class SpeechEncoderConfig(Settings):
    name: str  # on the hub, or a folder
    layer: PositiveInt

    def fetch(self) -> Path:
        return hub_folder(
            self.name, ("config.json", "preprocessor_config.json", "model.safetensors")
        )


class CodecsConfig(Settings):
    """What turns audio into tokens and back."""

    speech_encoder: SpeechEncoderConfig
    semantic_codec: Annotated[VqVaeConfig | UnitsConfig, Field(discriminator="kind")]
    acoustic_codec: Annotated[RvqVocosConfig | SourceFilterConfig, Field(discriminator="kind")]


class CheckpointConfig(CodecsConfig, Stored):
    format_version: Literal[1]
    t2s: T2SConfig
    s2a: tuple[S2AConfig, ...] = Field(min_length=1)  # a level goes to the first that has it
    duration: DurationConfig | None = None
    window_seconds: PositiveFloat  # prompt and target together
    presets: Presets
    vocabulary: Vocabulary

    @property
    def generator_parts(self) -> tuple[str, ...]:
        return "t2s", *(f"s2a_{index}" for index in range(len(self.s2a)))

    @property
    def parts(self) -> tuple[str, ...]:
        """The networks. In our own layout each has a file."""
        return *CODEC_PARTS, *self.generator_parts, *(TIMER_PARTS if self.duration else ())

    def preset(self, name: str) -> Preset:
        if name not in PRESETS:
            raise MaskGCTError(f"unknown preset {quoted(name)}; choose from {', '.join(PRESETS)}")
        return getattr(self.presets, name)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        tokens = len(self.vocabulary.tokens)
        rows = min(model.phones for model in (self.t2s, self.duration) if model)
        if tokens > rows:
            raise ValueError(f"{tokens} tokens do not fit an embedding of {rows} phones")
        semantic = [
            self.semantic_codec.codes,
            self.t2s.semantic_codes,
            *(m.semantic_codes for m in self.s2a),
        ]
        acoustic = [self.acoustic_codec.codes, *(m.acoustic_codes for m in self.s2a)]
        levels = [
            self.acoustic_codec.levels,
            max(m.levels for m in self.s2a),
            len(self.presets.studio.s2a),
        ]
        for what, sizes in (
            ("semantic codes", semantic),
            ("acoustic codes", acoustic),
            ("acoustic levels", levels),
        ):
            if len(set(sizes)) > 1:
                raise ValueError(f"its parts disagree on the number of {what}: {sizes}")
        return self
