"""The ASR model and the metrics of one evaluation."""

import gc
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskgct_eval.clips import Clip
from maskgct_eval.metrics import AnyMetric, UnknownMetricError, built_in, campplus, find_metrics
from maskgct_eval.metrics.base import Metric, SpeakerMetric
from maskgct_eval.results import Model
from maskgct_eval.scorers.asr import open_asr
from maskgct_eval.scorers.base import Runtime
from maskgct_plugin.errors import IncompleteWarning, MaskGCTError, quoted, warn
from maskgct_plugin.files import user_cache

DEFAULT_METRICS = "distillmos", "utmos"


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to score. Each is also an option of `maskgct-eval score`.

    Attributes:
        protocol: How errors are counted. By default, as is published for the kind of list.
        asr: A hub name or a folder. By default, the protocol's model.
        speaker: The speaker model: wavlm (SIM-O), campplus, resemblyzer, an x-vector model's hub
            name, a file or folder of weights, or none.
        metrics: Further metrics, by name, file, class or instance. By default Distill-MOS and
            UTMOS, of which one that is not available is left out with a warning.
        device: cpu, cuda, cuda:N or auto.
        batch_size: Clips at a time, for the models whose answers do not depend on it.
        cache: Where answers are kept. By default, in the user's cache.
        force: Take no answer from the cache.
    """

    protocol: str | None = None
    asr: str | None = None
    speaker: AnyMetric | None = "wavlm"
    metrics: Sequence[AnyMetric] | None = None
    device: str = "auto"
    batch_size: int = 8
    cache: Path | str | None = None
    force: bool = False


class ScorerSet:
    """It finds every model, and loads none."""

    def __init__(
        self, asr: str, language: str, options: Options, defaults: Sequence[str] = DEFAULT_METRICS
    ) -> None:
        if str(options.device) not in ("auto", "cpu"):
            from maskgct_plugin.runtime.device import choose_device

            choose_device(options.device)
        if options.batch_size < 1:
            raise MaskGCTError("the batch size must be 1 or more")
        cache = Path(options.cache) if options.cache else user_cache() / "eval"
        self.runtime = Runtime(cache, str(options.device), options.batch_size, options.force)
        given = defaults if options.metrics is None else options.metrics
        if isinstance(given, str):
            given = given.split(",")
        asked = [
            m
            for one in given
            if str(one).strip().lower() not in ("none", "")
            for m in find_metrics(one)
        ]
        self.speaker = _find_speaker_model(options.speaker)
        try:
            self.asr = open_asr(str(asr), language)
        except MaskGCTError as error:
            raise MaskGCTError(f"the ASR model is not available: {error}; see --asr") from error

        self.metrics: list[Metric] = []
        self.not_run: dict[str, str] = {}  # by the metrics' names, with the reasons
        for metric in [self.speaker, *asked] if self.speaker else asked:
            try:
                metric.open()
            except MaskGCTError as error:
                if metric is self.speaker or options.metrics is not None:
                    raise MaskGCTError(f"{metric.title} is not available: {error}") from error
                self.not_run[metric.name] = str(error)
                warn(f"{metric.title} is not measured: {error}")
            if not any(_is_same(metric, other) for other in self.metrics):
                self.metrics.append(metric)

    @property
    def working(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.name not in self.not_run]

    @property
    def models(self) -> dict[str, Model]:
        roles = {"speaker" if m is self.speaker else m.name: m.model for m in self.working}
        return {"recogniser": self.asr.model, **roles}

    def transcripts(self, clips: Sequence[Clip]) -> dict[str, str]:
        return self.asr.answers(clips, self.runtime)

    def voices(self, clips: Sequence[Clip]) -> dict[str, NDArray]:
        """Embeddings of length 1."""
        assert self.speaker
        return {key: np.array(one) for key, one in self.answers(self.speaker, clips).items()}

    def answers(self, metric: Metric, clips: Sequence[Clip]) -> dict[str, Any]:
        """A further metric that fails costs its own column alone."""
        try:
            return metric.answers(clips, self.runtime)
        except MaskGCTError as error:
            if metric is self.speaker:
                raise
            self.not_run[metric.name] = str(error)
            warn(f"{metric.title} is not measured: {error}", IncompleteWarning)
            return {}

    def release(self) -> None:
        """Give the device's memory back, for the systems that run next."""
        for scorer in (self.asr, *self.metrics):
            scorer.release()
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            gc.collect()
            torch.cuda.empty_cache()


def _is_same(metric: Metric, other: Metric) -> bool:
    """One that is asked for twice is measured once."""
    return type(metric) is type(other) and vars(metric) == vars(other)


def _find_speaker_model(given: AnyMetric | None) -> Metric | None:
    if isinstance(given, str | Path):
        name = str(given).strip()
        path, word = Path(name).expanduser(), name.lower()
        if word == "none":
            return None
        if word in ("wavlm", "cam++"):
            given = {"wavlm": "sim_o", "cam++": "campplus"}[word]
        elif path.is_file() and path.suffix != ".py":
            given = f"{'campplus' if path.name.startswith('campplus') else 'sim_o'}={path}"
        elif path.is_dir() and word not in built_in():
            given = f"{'campplus' if campplus.weights_in(path) else 'xvector'}={path}"
        elif re.fullmatch(r"[\w.-]+/[\w.-]+", name) and path.suffix not in (
            ".py",
            ".pt",
            ".pth",
            ".bin",
        ):
            given = f"{'campplus' if 'campplus' in word else 'xvector'}={name}"
    try:
        found = find_metrics(given) if given else [None]
    except UnknownMetricError:
        found = []
    if len(found) != 1 or not isinstance(found[0], SpeakerMetric | None):
        raise MaskGCTError(
            f"--speaker {quoted(str(given))} is not wavlm, campplus, resemblyzer, none, "
            "a hub name, a file or a folder"
        )
    return found[0]
