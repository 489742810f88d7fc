"""Each kind of system: its settings, and what decides its outputs."""

import contextlib
import inspect
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from maskgct_eval.systems.installation import Installation
from maskgct_plugin.checkpoints.hub import revision_of
from maskgct_plugin.choices import DEFAULT_PRESET, PRECISIONS, PRESETS, PUBLISHED_MODEL
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.fingerprint import code_fingerprint, fingerprint
from maskgct_plugin.settings import Settings

if TYPE_CHECKING:
    from maskgct_plugin.checkpoints.checkpoint import Checkpoint

_TEXT_FIELD = r"\{(id|text|prompt|prompt_text|language|out)\}"
_LIST_PACKAGES = (
    "import importlib.metadata as m; "
    "print(sorted({(str(d.metadata['Name']), str(d.version)) for d in m.distributions()}))"
)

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

    languages: ClassVar[tuple[str, ...] | None] = None  # that it speaks, if they are known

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

    def check(self) -> None:
        """Raise what would keep it from starting, as far as that shows with nothing loaded."""

    def fingerprint(self, folder: Path) -> str:
        """Of its settings, code and weights. `folder` will hold its outputs."""
        adapters = code_fingerprint(Path(__file__).parents[1] / "adapters")
        return fingerprint(self.kind, self.settings, adapters, self._sources(folder.resolve()))

    def _sources(self, folder: Path) -> object:
        """The files and folders that its settings name, and the modules beside a script."""
        paths = self.model_dump(exclude={"kind", "lengths", "device", "revision"})
        named = {Path(word.rpartition("=")[2]) for word in _strings(paths)}
        found = {path for path in named if path.name and os.path.exists(path)}
        found |= {
            module for path in found if path.suffix == ".py" for module in path.parent.glob("*.py")
        }
        return sorted(
            path
            for path in found
            if path.is_file() or (path.is_dir() and not folder.is_relative_to(path.resolve()))
        )


class _OurModel(System):
    model: str = PUBLISHED_MODEL

    def check(self) -> None:
        from maskgct_plugin.runtime.device import choose_device

        choose_device(self.device)
        self._checkpoint()

    def _checkpoint(self) -> "Checkpoint":
        from maskgct_plugin.checkpoints.checkpoint import Checkpoint

        return Checkpoint.open(self.model)

    def _sources(self, folder: Path) -> object:
        from maskgct_plugin.runtime.device import choose_device
        from maskgct_plugin.synthesis.reuse import model_fingerprint

        checkpoint, precision = self._checkpoint(), getattr(self, "precision", "fp32")
        preset = checkpoint.config.presets.resolve(getattr(self, "preset", DEFAULT_PRESET))
        return model_fingerprint(checkpoint, choose_device(self.device), precision, preset)

    def find_revision(self) -> str:
        return revision_of(self._checkpoint().fetch())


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


class Peer(System):
    python: Place  # of its own environment; by default, the one that `install` builds

    package: ClassVar[str] = "torch"  # that the environment must have

    @model_validator(mode="before")
    @classmethod
    def _installed_by_default(cls, values: Any) -> Any:
        own = Installation(values["kind"])
        defaults = {"python": str(own.python), "checkout": str(own.checkout)}
        return {key: defaults[key] for key in defaults if key in cls.model_fields} | values

    @property
    def is_managed(self) -> bool:
        """Whether it runs in the environment that `install` builds."""
        return self.python == str(Installation(self.kind).python)

    def interpreter(self) -> str:
        return self.python

    def check(self) -> None:
        if self.is_managed and not Installation(self.kind).has_environment:
            raise MaskGCTError(f"it is not installed: run maskgct-eval install {self.kind}")
        if not shutil.which(self.python):
            raise MaskGCTError(f"its Python, {self.python}, does not exist")
        if not self._package_folder():
            raise MaskGCTError(f"the environment of {self.python} has no {self.package}")

    def _package_folder(self) -> str | None:
        spec = f"u.find_spec({self.package!r})"
        code = f"import importlib.util as u; print([*{spec}.submodule_search_locations][0])"
        return _output_of(self.python, "-c", code)

    def _sources(self, folder: Path) -> object:
        return super()._sources(folder), _output_of(self.python, "-c", _LIST_PACKAGES)


class F5(Peer):
    kind: Literal["f5-tts"]
    load: dict[str, JsonValue] = {}  # for F5TTS()
    options: dict[str, JsonValue] = {}  # for F5TTS.infer()
    package: ClassVar[str] = "f5_tts"

    def _sources(self, folder: Path) -> object:
        """An editable install keeps its version when its code changes."""
        return super()._sources(folder), sorted(Path(self._package_folder() or "").rglob("*.py"))

    def find_revision(self) -> str | None:
        code = "import importlib.metadata as m; print('f5-tts', m.version('f5-tts'))"
        return _output_of(self.python, "-c", code)


class Amphion(Peer):
    checkout: Place  # by default, the one that `install` has fetched or been given
    weights: Place | None = None  # by default, from the hub
    options: dict[str, JsonValue] = {}

    def check(self) -> None:
        super().check()
        for key in ("checkout", "weights"):
            if (place := getattr(self, key)) and not os.path.isdir(place):
                raise MaskGCTError(f"its {key}, {place}, is not a folder")

    def find_revision(self) -> str | None:
        commit = _output_of("git", "-C", self.checkout, "rev-parse", "HEAD")
        is_changed = commit and _output_of("git", "-C", self.checkout, "status", "-suno")
        return f"{commit}, changed" if is_changed else commit


class AmphionMaskGCT(Amphion):
    kind: Literal["amphion-maskgct"]


class AmphionValle(Amphion):
    kind: Literal["amphion-valle"]
    languages: ClassVar[tuple[str, ...]] = ("en",)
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

    def check(self) -> None:
        if not shutil.which(self.command[0]):
            raise MaskGCTError(f"there is no program {self.command[0]}")
        for word in self.command[1:2]:
            if word.endswith((".py", ".sh")) and not os.path.isfile(word):
                raise MaskGCTError(f"its script, {word}, does not exist")

    def _sources(self, folder: Path) -> object:
        program = Path(shutil.which(self.command[0]) or self.command[0])
        is_python = re.fullmatch(r"python[\d.]*", program.name)
        packages = is_python and _output_of(str(program), "-c", _LIST_PACKAGES)
        return super()._sources(folder), program, packages


class Function(System):
    """A Python callable, run in this process. Its audio is reused only under a stated revision."""

    kind: Literal["function"] = "function"
    function: Callable[..., Any] = Field(exclude=True)
    revision: str | None = None

    def find_revision(self) -> str | None:
        return self.revision

    def _sources(self, folder: Path) -> object:
        if not self.revision:
            return secrets.token_hex()
        with contextlib.suppress(OSError, TypeError):  # not every callable has source
            return inspect.getsource(self.function)
        return None


AnySystem = Annotated[
    Ours | Codec | F5 | AmphionMaskGCT | AmphionValle | Command | Function,
    Field(discriminator="kind"),
]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _output_of(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None
