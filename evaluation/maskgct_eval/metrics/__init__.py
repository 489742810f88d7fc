"""A file for each metric, found by its name. A user's own is found by entry point or by path."""

import copy
import importlib
import importlib.metadata
import importlib.util
import inspect
import os
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from typing import TypeGuard

from maskgct_eval.metrics.base import Metric
from maskgct_plugin.errors import MaskGCTError, first_line, quoted
from maskgct_plugin.fingerprint import fingerprint

ENTRY_POINTS = "maskgct_eval.metrics"

AnyMetric = str | Path | Metric | type[Metric]


class UnknownMetricError(MaskGCTError):
    pass


def find_metrics(given: AnyMetric) -> list[Metric]:
    """A name or a `.py` file may be followed by `=SOURCE`. A file may define several metrics."""
    if isinstance(given, Metric):
        return [copy.copy(given)]  # it is about to hold weights and answers
    if not isinstance(given, str | Path):
        return [_instance(given, None)]
    name, _, source = (part.strip() for part in str(given).partition("="))
    found = _find(name)
    kinds = _defined_in(found) if isinstance(found, ModuleType) else [found]
    if not kinds:
        raise MaskGCTError(f"{name} defines no subclass of maskgct_eval.Metric that has load()")
    return [_instance(kind, os.path.expanduser(source) or None) for kind in kinds]


def built_in() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "base"]


def _find(name: str) -> object:
    plain = name.lower().replace("-", "").replace("_", "")
    for own in built_in():
        if plain == own.replace("_", ""):
            return importlib.import_module(f"{__name__}.{own}")
    added = importlib.metadata.entry_points(group=ENTRY_POINTS)
    if name not in added.names and not name.endswith(".py"):
        known = ", ".join([*built_in(), *sorted(added.names)])
        raise UnknownMetricError(
            f"unknown metric {quoted(name)}; choose from {known}, or name a .py file"
        )
    try:
        return added[name].load() if name in added.names else _run(Path(name).expanduser())
    except Exception as error:  # of the user's own code
        raise MaskGCTError(f"cannot import the metric {name}: {first_line(error)}") from error


def _run(file: Path) -> ModuleType:
    module = ModuleType(f"maskgct_metric_{fingerprint(str(file.resolve()))}")
    module.__file__, sys.modules[module.__name__] = str(file.resolve()), module
    # Not by import: its cached bytecode can outlive an edit, and the cache goes by the source.
    exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
    return module


def _defined_in(module: ModuleType) -> list[object]:
    kinds = vars(module).values()
    return [kind for kind in kinds if _is_metric(kind) and kind.__module__ == module.__name__]


def _is_metric(kind: object) -> TypeGuard[type[Metric]]:
    return inspect.isclass(kind) and issubclass(kind, Metric) and not inspect.isabstract(kind)


def _instance(kind: object, source: str | None) -> Metric:
    if not _is_metric(kind):
        raise MaskGCTError(f"{kind!r} is not a subclass of maskgct_eval.Metric that has load()")
    return kind(source) if source else kind()
