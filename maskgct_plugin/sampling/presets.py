"""Presets: every setting of synthesis that is not part of a request."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.settings import Settings

_TOP_SHARE = 0.02


class Schedule(Settings):
    """Decoding steps, temperature, top-k and classifier-free guidance, for one level of tokens.

    Attributes:
        steps: Iterations of parallel decoding.
        temperature: At the first step; it falls linearly to 0.
        top_k: The codes that may be sampled. None keeps 2% of the codebook.
        guidance: The scale of classifier-free guidance. 0 skips the unconditional pass.
        rescale: How far guided states are brought back to the conditional ones' deviation.
        mask_schedule: The name of one; None takes the one that the network was trained with.
        greedy_single_step: Whether a level of one step takes the likeliest code, as the paper
            says. The released code samples it at a temperature of 0.2.
        guided_steps: An approximation: guidance stops after so many steps. None never stops it.
        prompt_every: An approximation: the keys and values of the prompt and the phones are
            computed at every nth step, and otherwise read from the KV cache.
        inherits_prompt: An approximation: the first step reads them from the previous level's KV
            cache, if the same network generated that level.
    """

    steps: int = Field(gt=0, le=1000)
    temperature: float = Field(ge=0)
    top_k: PositiveInt | None = None
    guidance: float = Field(default=0, ge=0)
    rescale: float = Field(default=0.75, ge=0, le=1)
    mask_schedule: str | None = Field(default=None, exclude_if=lambda name: name is None)
    greedy_single_step: bool = Field(default=False, exclude_if=lambda is_so: not is_so)
    guided_steps: PositiveInt | None = None
    prompt_every: PositiveInt = 1
    inherits_prompt: bool = False

    def time(self, step: int) -> float:
        """The time at `step`: from 1, where all is masked, to 0."""
        return 1 - step * (1 / self.steps) if step < self.steps else 0.0

    def candidates(self, codes: int) -> int:
        """How many of a codebook of `codes` may be sampled."""
        return min(codes, self.top_k or math.ceil(_TOP_SHARE * codes))

    def computes_prompt(self, step: int, follows: bool) -> bool:
        """Whether `step` computes every row. It `follows` a level of the same network, or not."""
        return step % self.prompt_every == 0 and not (
            step == 0 and follows and self.inherits_prompt
        )

    def is_guided(self, step: int) -> bool:
        """Whether `step` has an unconditional pass."""
        return self.guidance > 0 and step < (self.guided_steps or self.steps)


class Schedules(Settings):
    """What a checkpoint stores of a preset."""

    t2s: Schedule
    s2a: tuple[Schedule, ...]


class Preset(Schedules):
    """A model's settings for synthesis. Get one from `MaskGCT.preset`, and change it by `replace`.

    Attributes:
        t2s: The schedule of T2S.
        s2a: A schedule for each RVQ level that S2A samples.
        name: The named preset that it started from.
        noise: "original" draws Amphion's random stream, on the CPU. "device" is faster.
        clean_prompt: Whether a prompt's silence is trimmed and its loudness is normalised.
        length_rule: "original" is Amphion's proportion of phones; "planner" is ours.
        split_sentences: If false, a paragraph that fits the model's window is one utterance.
        opening_seconds: A first sentence that is longer is cut after a clause, so that a stream
            begins sooner. None leaves it whole.
        normalize_loudness: Whether each piece is brought to -20 LUFS, with faded ends.
        precision: What `precision="auto"` aims at: "half" is bf16 where that is fast, and "int8"
            prefers int8. "exact" is fp32 by torch's own kernels, and refuses any other.
    """

    name: str
    noise: Literal["device", "original"] = "device"
    clean_prompt: bool = True
    length_rule: Literal["planner", "original"] = "planner"
    split_sentences: bool = True
    opening_seconds: float | None = Field(default=None, gt=0, exclude_if=lambda its: its is None)
    normalize_loudness: bool = True
    precision: Literal["exact", "half", "int8"] = "half"

    def replace(
        self,
        t2s: Mapping[str, Any] = {},
        s2a: Mapping[Any, Any] | Sequence[Any] = {},
        **fields: Any,
    ) -> "Preset":
        """Return a copy with some settings changed. An unknown or invalid one is an error.

        Args:
            t2s: Fields of T2S's schedule, such as `{"steps": 10}`.
            s2a: Fields of every level's schedule. A level's number, from 0, holds its own, which
                win: `{"guidance": 0, 0: {"steps": 40}}`. A list holds each level's own, from 0.
            **fields: Other attributes.
        """
        values = self.model_dump() | fields
        values["t2s"] |= t2s
        s2a = s2a if isinstance(s2a, Mapping) else dict(enumerate(s2a))
        shared = {key: value for key, value in s2a.items() if isinstance(key, str)}
        if unknown := s2a.keys() - shared.keys() - set(range(len(self.s2a))):
            raise MaskGCTError(
                f"S2A samples the levels 0 to {len(self.s2a) - 1}, not {min(unknown)}"
            )
        values["s2a"] = [own | shared | dict(s2a.get(n, {})) for n, own in enumerate(values["s2a"])]
        return Preset.parse(values, "a setting")

    def with_settings(self, settings: Iterable[str]) -> "Preset":
        """Return a copy with settings as `--set` takes them.

        Args:
            settings: Such as "t2s.steps=10", "s2a.guidance=0", "s2a.0.top_k=none".
        """
        changes: dict[str, Any] = {"t2s": {}, "s2a": {}}
        for setting in settings:
            key, equals, text = setting.partition("=")
            value = None if text.strip().lower() in ("none", "null") else text.strip()
            match key.strip().lower().split(".") if equals else None:
                case ["s2a", level, field] if level.isdecimal():
                    changes["s2a"].setdefault(int(level), {})[field] = value
                case ["t2s" | "s2a" as stage, field]:
                    changes[stage][field] = value
                case [field] if field in Preset.model_fields.keys() - {"t2s", "s2a"}:
                    changes[field] = value
                case _:
                    raise MaskGCTError(
                        f"{quoted(setting)} is not a setting such as t2s.steps=10, s2a.0.steps=8 "
                        "or split_sentences=false"
                    )
        return self.replace(**changes)


# How each named preset differs from `Preset`'s defaults, whatever the checkpoint.
_BEHAVIOUR: dict[str, dict[str, Any]] = {
    "studio": {},
    "fast": {"precision": "int8"},
    "paper": {"split_sentences": False},
    "reference": {
        "noise": "original",
        "clean_prompt": False,
        "length_rule": "original",
        "split_sentences": False,
        "normalize_loudness": False,
        "precision": "exact",
    },
}


class Presets(Settings):
    studio: Schedules
    fast: Schedules
    paper: Schedules
    reference: Schedules

    def resolve(self, preset: str | Preset) -> Preset:
        """The one place where a preset's name is looked at."""
        if isinstance(preset, Preset):
            if len(preset.s2a) != len(self.studio.s2a):
                raise MaskGCTError("the preset is of a model with another number of S2A levels")
            return preset
        if str(preset) not in _BEHAVIOUR:
            raise MaskGCTError(
                f"unknown preset {quoted(str(preset))}; choose from {', '.join(_BEHAVIOUR)}"
            )
        return Preset(name=preset, **dict(getattr(self, preset)), **_BEHAVIOUR[preset])

    @model_validator(mode="after")
    def _same_levels(self) -> Self:
        if len({len(preset.s2a) for _, preset in self}) > 1:
            raise ValueError("all presets must have the same number of S2A levels")
        return self
