"""The YAML file of `run`: which systems speak, with what settings and seeds."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from maskgct_plugin.choices import DEFAULT_PRESET, PRECISIONS, PRESETS, PUBLISHED_MODEL
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.runtime.checkpoint import Checkpoint
from maskgct_plugin.runtime.downloads import revision_of
from maskgct_plugin.settings import Settings
from maskgct_plugin.text.files import read_text

_TEXT_FIELD = r"\{(id|text|prompt|prompt_text|language|out)\}"
_MAX_NESTING = 16

Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1, max_length=100)]
# From the working folder. Links are kept, since an environment's python is one.
Place = Annotated[str, AfterValidator(lambda path: os.path.abspath(os.path.expanduser(path)))]


class System(Settings):
    kind: str  # names its module in `adapters`
    seeds: Seeds | None = None
    lengths: Literal["estimated", "true"] = "estimated"
    length_scale: PositiveFloat = 1.0  # of the true lengths
    device: str = "auto"
    timeout: PositiveFloat = 3600  # seconds for loading, and for one item

    @field_validator("lengths", mode="before")
    @classmethod
    def _true_is_a_word(cls, value: object) -> object:
        return "true" if value is True else value

    @model_validator(mode="after")
    def _scale_has_lengths(self) -> Self:
        if self.length_scale != 1 and self.lengths != "true":
            raise ValueError("length_scale needs lengths: true")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides its outputs."""
        return self.model_dump(exclude={"kind", "seeds", "timeout"}, exclude_none=True)

    def interpreter(self) -> str:
        return sys.executable

    def find_revision(self) -> str | None:
        return None


class _OurModel(System):
    model: str = PUBLISHED_MODEL

    def find_revision(self) -> str:
        return revision_of(Checkpoint.open(self.model).fetch())


class Ours(_OurModel):
    kind: Literal["maskgct"]
    preset: Literal[PRESETS] = DEFAULT_PRESET  # type: ignore[valid-type]
    precision: Literal[PRECISIONS] = "auto"  # type: ignore[valid-type]
    best_of: PositiveInt = 1
    # These replace the preset's values. `levels` has a mapping for each of S2A's first few.
    t2s: dict[str, JsonValue] = {}
    s2a: dict[str, JsonValue] = {}
    levels: list[dict[str, JsonValue]] = []


class Codec(_OurModel):
    """The real recording, through a model's acoustic codec."""

    kind: Literal["codec"]
    lengths: Literal["true"] = "true"


class _Peer(System):
    python: Place  # of its own environment

    def interpreter(self) -> str:
        return self.python


class F5(_Peer):
    kind: Literal["f5-tts"]
    load: dict[str, JsonValue] = {}  # for F5TTS()
    options: dict[str, JsonValue] = {}  # for F5TTS.infer()

    def find_revision(self) -> str | None:
        code = "import importlib.metadata as m; print('f5-tts', m.version('f5-tts'))"
        return _output_of(self.python, "-c", code)


class _Amphion(_Peer):
    checkout: Place
    options: dict[str, JsonValue] = {}

    def find_revision(self) -> str | None:
        return _output_of("git", "-C", self.checkout, "rev-parse", "HEAD")


class AmphionMaskGCT(_Amphion):
    kind: Literal["amphion-maskgct"]
    weights: Place | None = None  # else from the hub


class AmphionValle(_Amphion):
    kind: Literal["amphion-valle"]
    weights: Place
    lengths: Literal["estimated"] = "estimated"  # it stops when it likes


class Command(System):
    kind: Literal["command"]
    command: list[str] = Field(min_length=1)
    revision: str | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _into_words(cls, value: object) -> object:
        if isinstance(value, list):
            return [str(word) if isinstance(word, int | float) else word for word in value]
        return shlex.split(value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _text_stays_text(self) -> Self:
        for word in self.command:
            if re.search(_TEXT_FIELD, word) and not re.fullmatch(
                rf"([\w.-]+=)?{_TEXT_FIELD}", word
            ):
                raise ValueError(f"in {word!r}, a placeholder must be an argument of its own")
        has = " ".join(self.command).__contains__
        if has("{out}") and has("{duration}") != (self.lengths == "true"):
            raise ValueError("{duration} and lengths: true go together")
        if not has("{out}") and re.search(_TEXT_FIELD + r"|\{seed\}", " ".join(self.command)):
            raise ValueError("a command with placeholders needs {out}")
        return self

    def find_revision(self) -> str | None:
        return self.revision


AnySystem = Annotated[
    Ours | Codec | F5 | AmphionMaskGCT | AmphionValle | Command, Field(discriminator="kind")
]


class Systems(Settings):
    seeds: Seeds = [0]
    systems: dict[Annotated[str, Field(pattern=r"^\w[\w .+-]{0,79}$")], AnySystem] = Field(
        min_length=1
    )

    @classmethod
    def read(cls, path: Path) -> "Systems":
        try:
            return cls.parse(yaml.load(read_text(path), _Loader), path)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f"{path}, line {mark.line + 1}" if mark else path
            raise MaskGCTError(f"{place}: {getattr(error, 'problem', 'it is not YAML')}") from error

    @model_validator(mode="after")
    def _folders_differ(self) -> Self:
        if len({name.casefold() for name in self.systems}) < len(self.systems):
            raise ValueError("two systems' names differ only in case")
        return self


class _Loader(yaml.SafeLoader):
    """PyYAML lets a repeated key replace the first, which would lose a system."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise yaml.MarkedYAMLError(None, None, "it is nested too deeply", self.get_mark())
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    fault = f"{key.value} is there twice"
                    raise yaml.MarkedYAMLError(None, None, fault, key.start_mark)
                seen.add(key.value)
        return node


def _output_of(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None
