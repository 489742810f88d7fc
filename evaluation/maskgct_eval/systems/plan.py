"""Which systems speak, with what settings and seeds: a YAML file, or just their names."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, field_validator, model_validator

from maskgct_eval.systems.installation import PEERS
from maskgct_eval.systems.kinds import AnySystem, Seeds
from maskgct_plugin.choices import BUNDLED_MODEL
from maskgct_plugin.errors import MaskGCTError, quoted
from maskgct_plugin.settings import Settings
from maskgct_plugin.text.files import read_text

_MAX_NESTING = 16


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

    @classmethod
    def gather(cls, given: Sequence[str | Path], seeds: Sequence[int] | None = None) -> "Systems":
        """From YAML files and names. `seeds` replace a file's, but not those of a single system."""
        systems: dict[str, object] = {}
        for name in map(str, given):
            if name.lower().endswith((".yaml", ".yml")) or Path(name).is_file():
                plan = cls.read(Path(name))
                own = seeds or plan.seeds
                found: Any = {
                    k: s.model_copy(update={"seeds": s.seeds or own})
                    for k, s in plan.systems.items()
                }
            else:
                found = {_title(name): name}
            if twice := sorted(found.keys() & systems.keys()):
                raise MaskGCTError(
                    f"two systems are named {quoted(twice[0])}: name them in a YAML file"
                )
            systems |= found
        return cls.parse({"seeds": seeds or [0], "systems": systems}, "an option")

    def on(self, device: str) -> Self:
        """The systems that name no device of their own take this one."""
        own = {
            n: s.model_copy(update={"device": device})
            for n, s in self.systems.items()
            if s.device == "auto"
        }
        return self.model_copy(update={"systems": self.systems | own})

    @field_validator("systems", mode="before")
    @classmethod
    def _spelled_out(cls, systems: object) -> object:
        if not isinstance(systems, Mapping):
            return systems
        return {name: _settings_of(system) for name, system in systems.items()}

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


def _settings_of(system: object) -> object:
    """A system may be given as a callable, a peer's name, or a model's."""
    if callable(system):
        return {"kind": "function", "function": system}
    if isinstance(system, Mapping) and "function" in system:
        return {"kind": "function", **system}
    if not isinstance(system, str | Path):
        return system
    if (name := str(system)).lower() in PEERS:
        return {"kind": name.lower()}
    if name == BUNDLED_MODEL or "/" in name or Path(name).is_dir():
        return {"kind": "maskgct", "model": name}
    raise MaskGCTError(
        f"the system {quoted(name)} is not a YAML file, a model's folder or hub name, "
        f"{BUNDLED_MODEL}, or one of {', '.join(PEERS)}"
    )


def _title(name: str) -> str:
    if name.lower() in PEERS:
        return PEERS[name.lower()].title
    path = Path(name).resolve() if Path(name).is_dir() else Path(name)
    # A recipe exports every experiment under the same name.
    return re.sub(r"^\W+|[^\w .+-]", "", path.parent.name if path.name == "export" else path.name)
