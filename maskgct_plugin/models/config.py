"""The sizes of every network, as a checkpoint stores them."""

from typing import Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveInt, model_validator

from maskgct_plugin.settings import Settings

MAX_DEPTH = 256  # layers or levels; far above any real model, and quick to refuse


class TransformerConfig(Settings):
    width: PositiveInt
    layers: int = Field(gt=0, le=MAX_DEPTH)
    heads: PositiveInt
    rotary_base: float = Field(default=10_000.0, gt=1)
    # ALiBi: for each head, the frames over which its attention fades by a factor of e. 0 makes a
    # head that ignores position. None is the published model's attention, with RoPE alone.
    alibi_scales: tuple[NonNegativeFloat, ...] | None = Field(default=None, alias="reaches")

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads) or self.width < 4:
            raise ValueError("width must be a multiple of twice the heads, and at least 4")
        if self.alibi_scales is not None and len(self.alibi_scales) != self.heads:
            raise ValueError("reaches must have one value for each head")
        return self


class MaskedConfig(Settings):
    transformer: TransformerConfig
    mask_schedule: str = Field(default="sine", exclude_if=lambda name: name == "sine")


class T2SConfig(MaskedConfig):
    phones: PositiveInt
    semantic_codes: PositiveInt
    # Whether a phone's position is the frame at which it is spoken, and not its index.
    timed_phones: bool = False
    # The paper's baseline: one token after another, until it says that the speech has ended.
    autoregressive: bool = Field(default=False, exclude_if=lambda is_so: not is_so)

    @model_validator(mode="after")
    def _is_plain_if_autoregressive(self) -> Self:
        is_plain = not (self.timed_phones or self.transformer.alibi_scales)
        if self.autoregressive and not (is_plain and self.mask_schedule == "sine"):
            raise ValueError("an autoregressive T2S has no timed_phones, reaches or mask_schedule")
        return self


class S2AConfig(MaskedConfig):
    semantic_codes: PositiveInt
    acoustic_codes: PositiveInt
    levels: int = Field(gt=0, le=MAX_DEPTH)
    # RVQ levels after those, which are predicted in one pass and not sampled.
    predicted_levels: int = Field(default=0, ge=0, le=MAX_DEPTH, alias="shape_levels")

    @property
    def codec_levels(self) -> int:
        return self.levels + self.predicted_levels

    @model_validator(mode="after")
    def _levels_fit(self) -> Self:
        if self.predicted_levels and self.levels > 1:
            raise ValueError("with shape_levels, levels must be 1: the pitch")
        return self


class DurationConfig(Settings):
    transformer: TransformerConfig
    phones: PositiveInt
    steps: int = Field(default=4, gt=0, le=100)  # of the midpoint solver
    draw_pairs: int = Field(default=2, gt=0, le=100)
    guidance: float = Field(default=0, ge=0, le=100, exclude_if=lambda scale: not scale)


class BackboneConfig(Settings):
    """The ConvNeXt stack of Vocos."""

    width: PositiveInt
    inner_width: PositiveInt
    layers: int = Field(gt=0, le=MAX_DEPTH)


class VqVaeConfig(Settings):
    kind: Literal["vq_vae"] = "vq_vae"
    feature_width: PositiveInt
    codes: PositiveInt
    code_width: PositiveInt
    backbone: BackboneConfig


class RvqVocosConfig(Settings):
    kind: Literal["rvq_vocos"] = "rvq_vocos"
    levels: int = Field(gt=0, le=MAX_DEPTH)
    codes: PositiveInt
    code_width: PositiveInt
    encoder_width: PositiveInt
    strides: tuple[PositiveInt, ...]
    latent_width: PositiveInt
    backbone: BackboneConfig
    fft_size: PositiveInt


class CustomCodecConfig(Settings):
    """What the class of a registered acoustic codec is called with.

    Attributes:
        kind: The name under which it is registered.
        levels: Tokens in each frame.
        codes: The size of each level's codebook. A dump stores tokens as int16.
        options: Whatever else the codec needs.
    """

    kind: str
    levels: int = Field(gt=0, le=MAX_DEPTH)
    codes: int = Field(gt=0, le=2**15)
    options: dict[str, JsonValue] = {}
