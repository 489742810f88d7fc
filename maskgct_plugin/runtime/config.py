"""`checkpoint.json`: everything about a model but its weights."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from maskgct_plugin.models.config import (
    RvqVocosConfig,
    S2AConfig,
    SourceFilterConfig,
    T2SConfig,
    UnitsConfig,
    VqVaeConfig,
)
from maskgct_plugin.runtime.downloads import hub_folder
from maskgct_plugin.sampling.presets import Presets
from maskgct_plugin.settings import Settings
from maskgct_plugin.text.timing import Timing

FORMAT_VERSION = 1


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


class CheckpointConfig(CodecsConfig):
    format_version: Literal[1]
    t2s: T2SConfig
    s2a: tuple[S2AConfig, ...] = Field(min_length=1)  # a level goes to the first that has it
    window_seconds: PositiveFloat  # prompt and target together
    presets: Presets
    aliases: dict[str, str] = Field(default_factory=dict)
    tokens: tuple[str, ...]
    timing: Timing | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(self.tokens) > self.t2s.phones:
            raise ValueError(f"{len(self.tokens)} tokens do not fit T2S's {self.t2s.phones} phones")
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
