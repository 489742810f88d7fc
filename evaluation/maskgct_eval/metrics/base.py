"""What a metric's one file builds on. The cache, intervals, tables and plots come with it."""

import inspect
import math
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maskgct_eval.clips import Clip, Pair, Take
from maskgct_eval.columns import Column, speaker_columns
from maskgct_eval.results import Model
from maskgct_eval.scorers.base import RATE, Scorer
from maskgct_plugin.fingerprint import fingerprint, name_or_content

if TYPE_CHECKING:
    import torch

Answers = Mapping[str, Any]  # by the clips' content
ItemScores = list[dict[str, float]]  # for each take, by column

_MOST_MISALIGNED_SECONDS = 0.1


class Metric(Scorer):
    """A score of the audio alone. A subclass sets `title` and defines `load`.

    Attributes:
        name: Its key in the results. By default, the class's name in lower case.
        title: Its heading in tables.
        digits: The decimals that tables show.
        lower_is_better: Which way the arrow points.
        worst: The score of a missing output. With None, missing outputs are left out.
        rate: The sample rate of the waves that it gets.
        source: What follows `=` in `--metrics NAME=SOURCE`: a file, a folder or a hub name.
    """

    name: str
    digits = 2
    lower_is_better = False
    worst: float | None = None
    rate = RATE
    needs = "an output that it can score"  # for the note that says why it was not measured

    def __init__(self, source: str | None = None) -> None:
        self.source = source

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())
        cls.title = vars(cls).get("title", cls.__name__)

    @abstractmethod
    def load(self, device: "torch.device") -> Any:
        """Return a function from a mono float32 wave to its score, or to None if it has none."""

    def open(self) -> None:
        """Find the weights and name them in `model`, before any work. Load nothing."""
        source = self.source and (
            Path(self.source) if Path(self.source).is_file() else name_or_content(self.source)
        )
        self.model = Model(
            name=self.source or type(self).__name__, revision=fingerprint(self._code(), source)
        )

    def columns(self) -> list[Column]:
        shown = {"digits": self.digits, "lower_is_better": self.lower_is_better}
        return [
            Column.parse(
                {"name": self.name, "title": self.title, "is_main": True, **shown},
                f"the metric {self.name}",
            )
        ]

    def clips(self, takes: Sequence[Take]) -> list[Clip]:
        """Those that it needs an answer for."""
        return [take.clip for take in takes if take.clip]

    def read(self, clip: Clip) -> NDArray:
        return clip.read().at_rate(self.rate)

    def apply(self, loaded: Any, clips: Sequence[Clip]) -> list[Any]:
        return [self._by_column(loaded(self.read(clip))) for clip in clips]

    def item_scores(self, takes: Sequence[Take], answers: Answers) -> ItemScores:
        return [answers[t.clip.content] if t.clip else self._by_column(self.worst) for t in takes]

    def identity(self) -> object:
        """A class that no file holds, as in a notebook, may use names that have changed since."""
        own = {k: v for k, v in vars(self).items() if k[0] != "_" and k not in ("model", "source")}
        try:
            return self._code() and fingerprint(self._code(), self.name, self.model.revision, own)
        except TypeError:  # it holds an object of which no digest can be made
            return None

    def _code(self) -> list[Path] | None:
        classes = [cls for cls in type(self).__mro__ if issubclass(cls, Metric)]
        try:
            files = [Path(inspect.getfile(cls)) for cls in classes]
        except (OSError, TypeError):
            return None
        is_filed = all(map(Path.is_file, files)) and "<locals>" not in type(self).__qualname__
        return files if is_filed else None

    def _by_column(self, answer: Any) -> dict[str, float]:
        scores = answer if isinstance(answer, Mapping) else {self.name: answer}
        numbers = {name: float(score) for name, score in scores.items() if score is not None}
        return {name: number for name, number in numbers.items() if math.isfinite(number)}


class IntrusiveMetric(Metric):
    """A score against the real recording, for outputs that are aligned with it, as a codec's are.

    `load` returns a function of two waves of one length: the output, then the real recording.
    """

    needs = f"real recordings, and outputs that last as long to within {_MOST_MISALIGNED_SECONDS} s"

    def clips(self, takes: Sequence[Take]) -> list[Clip]:
        return list(filter(None, map(_pair, takes)))

    def apply(self, loaded: Any, clips: Sequence[Any]) -> list[Any]:
        pairs = ((self.read(pair), self.read(pair.real)) for pair in clips)
        return [self._by_column(loaded(a[: len(b)], b[: len(a)])) for a, b in pairs]

    def item_scores(self, takes: Sequence[Take], answers: Answers) -> ItemScores:
        missing = [self._by_column(self.worst if t.real and not t.clip else None) for t in takes]
        return [
            answers[p.content] if p else m for p, m in zip(map(_pair, takes), missing, strict=True)
        ]


def _pair(take: Take) -> Pair | None:
    if (
        take.clip
        and take.real
        and abs(take.clip.seconds - take.real.seconds) <= _MOST_MISALIGNED_SECONDS
    ):
        return Pair.of(take.clip, take.real)
    return None


class SimilarityMetric(Metric):
    """The cosine between embeddings of the output and of its prompt.

    `load` returns a function from a wave to its embedding.
    """

    digits, worst = 3, 0.0
    needs = "prompts that can be read"

    def clips(self, takes: Sequence[Take]) -> list[Clip]:
        return [clip for t in takes if t.prompt for clip in (t.prompt, t.clip) if clip]

    def apply(self, loaded: Any, clips: Sequence[Clip]) -> list[Any]:
        return [unit(loaded(self.read(clip))).tolist() for clip in clips]

    def item_scores(self, takes: Sequence[Take], answers: Answers) -> ItemScores:
        return [
            {self.name: _cosine(t, answers[t.prompt.content], answers)} if t.prompt else {}
            for t in takes
        ]


class SpeakerMetric(SimilarityMetric):
    """Speaker similarity, beside what the same model gives a codec's prompt and a wrong voice."""

    def columns(self) -> list[Column]:
        return speaker_columns(self.name, self.title)

    def clips(self, takes: Sequence[Take]) -> list[Clip]:
        return [
            *super().clips(takes),
            *(t.codec_prompt for t in takes if t.prompt and t.codec_prompt),
        ]

    def item_scores(self, takes: Sequence[Take], answers: Answers) -> ItemScores:
        _, to_codec, to_others = (column.name for column in self.columns())
        scores, strangers = super().item_scores(takes, answers), _strangers(takes, answers)
        for take, own in zip(takes, scores, strict=True):
            if take.prompt and take.codec_prompt:
                own[to_codec] = _cosine(take, answers[take.codec_prompt.content], answers)
            if take.prompt and take.clip and strangers:
                own[to_others] = _cosine(take, strangers[take.item.speaker], answers)
        return scores


def unit(vector: Any) -> NDArray:
    """Of length 1, or 0 where a model found no voice."""
    vector = np.ravel(vector.tolist() if hasattr(vector, "tolist") else vector).astype(float)
    return vector / norm if 0 < (norm := np.linalg.norm(vector)) < np.inf else np.zeros(len(vector))


def _cosine(take: Take, other: ArrayLike, answers: Answers) -> float:
    return float(np.dot(answers[take.clip.content], other)) if take.clip else 0.0


def _strangers(takes: Sequence[Take], answers: Answers) -> dict[str | None, NDArray]:
    """For each speaker, the mean embedding of all other speakers' prompts."""
    sums, counts = defaultdict[str | None, NDArray](lambda: np.zeros(1)), Counter[str | None]()
    for take in takes:
        if take.prompt:
            sums[take.item.speaker] = sums[take.item.speaker] + answers[take.prompt.content]
            counts[take.item.speaker] += 1
    if len(sums) < 2:
        return {}
    whole, total = sum(sums.values()), counts.total()
    return {speaker: (whole - sums[speaker]) / (total - counts[speaker]) for speaker in sums}
