"""Scores and compares any zero-shot text-to-speech system. Importing this loads no torch."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from maskgct_eval.api import Result as Result
    from maskgct_eval.api import compare as compare
    from maskgct_eval.api import run as run
    from maskgct_eval.api import score as score
    from maskgct_eval.api import table as table
    from maskgct_eval.columns import Column as Column
    from maskgct_eval.metrics.base import IntrusiveMetric as IntrusiveMetric
    from maskgct_eval.metrics.base import Metric as Metric
    from maskgct_eval.metrics.base import SimilarityMetric as SimilarityMetric
    from maskgct_eval.metrics.base import SpeakerMetric as SpeakerMetric
    from maskgct_eval.report.comparison import Comparison as Comparison
    from maskgct_eval.report.paper import PaperTable as PaperTable
    from maskgct_eval.scorer_set import Options as Options
    from maskgct_eval.systems.install import install as install

_MODULE_OF = {
    "Column": "columns",
    "Comparison": "report.comparison",
    "IntrusiveMetric": "metrics.base",
    "Metric": "metrics.base",
    "Options": "scorer_set",
    "PaperTable": "report.paper",
    "Result": "api",
    "SimilarityMetric": "metrics.base",
    "SpeakerMetric": "metrics.base",
    "compare": "api",
    "install": "systems.install",
    "run": "api",
    "score": "api",
    "table": "api",
}
__all__ = [*_MODULE_OF]


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
