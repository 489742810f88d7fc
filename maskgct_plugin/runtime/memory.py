"""How a process of ours takes memory. A program that imports the package decides that itself."""

import atexit
import gc
import importlib
import os
from types import ModuleType


def use_huge_pages() -> None:
    """Call it before torch is imported.

    Each large tensor is mapped afresh, and its pages fault in one by one: a fifth of a dump's time.
    """
    if os.path.exists("/sys/kernel/mm/transparent_hugepage/enabled"):
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def import_lasting(name: str) -> ModuleType:
    """torch and ESPnet make millions of objects that last. Sweeping them would take seconds."""
    gc.disable()
    module = importlib.import_module(name)
    gc.freeze()
    gc.enable()
    return module


def skip_last_sweep() -> None:
    """That at exit, which takes a second once torch and transformers are imported."""
    atexit.register(gc.freeze)
