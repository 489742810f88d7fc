"""What all scorers share: a name and revision, loading on first need, and the cache."""

import contextlib
import io
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from maskgct_eval.cache import Cache
from maskgct_eval.clips import Clip
from maskgct_eval.results import Model
from maskgct_plugin.errors import MaskGCTError, first_line

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

RATE = 16_000


@dataclass(frozen=True)
class Runtime:
    cache: Path
    device: str = "auto"
    batch_size: int = 8
    force: bool = False  # use no answer that was cached before now


class Scorer(ABC):
    """torch is imported only when an answer is not in the cache."""

    title: str  # for the progress bar
    model: Model
    is_batched = False

    _loaded: Any = None
    _answered: dict[str, Any] | None = None

    @abstractmethod
    def load(self, device: "torch.device") -> Any:
        """What `apply` needs: by default, a function from clips to their answers."""

    def apply(self, loaded: Any, clips: Sequence[Clip]) -> list[Any]:
        """An answer for each clip, fit for JSON."""
        return loaded(clips)

    @abstractmethod
    def identity(self) -> object:
        """All that decides an answer, beside the audio. With None, nothing is kept on disk."""

    def answers(self, clips: Iterable[Clip], runtime: Runtime) -> dict[str, Any]:
        """By the clips' content."""
        cache = Cache(runtime.cache, identity) if (identity := self.identity()) else None
        distinct, known = {clip.content: clip for clip in clips}, self._answered or {}
        self._answered = known
        if cache and not runtime.force:
            stored = {content: cache.get(content) for content in distinct.keys() - known.keys()}
            known |= {content: answer for content, answer in stored.items() if answer is not None}
        waiting = [clip for content, clip in distinct.items() if content not in known]
        waiting.sort(key=lambda clip: clip.seconds)
        size = runtime.batch_size if self.is_batched else 1
        with tqdm(None, self.title, len(waiting), leave=False, disable=None, delay=1) as bar:
            for batch in (waiting[first : first + size] for first in range(0, len(waiting), size)):
                for clip, answer in zip(batch, self._compute(batch, runtime.device), strict=True):
                    known[clip.content] = answer
                    if cache:
                        cache.put(clip.content, answer)
                bar.update(len(batch))
        log.info(
            "%s: %d clips new, %d reused", self.title, len(waiting), len(distinct) - len(waiting)
        )
        return {content: known[content] for content in distinct}

    def release(self) -> None:
        self._loaded = None

    def _compute(self, batch: Sequence[Clip], device: str) -> list[Any]:
        import torch

        from maskgct_plugin.runtime.device import choose_device

        if self._loaded is None:
            with _naming(f"cannot load {self.model.name}"), torch.random.fork_rng(devices=[]):
                self._loaded = self.load(choose_device(device))
        with _naming(f"{self.model.name} failed on {batch[0].path.name}"), torch.inference_mode():
            return self.apply(self._loaded, batch)


@contextlib.contextmanager
def hushed() -> Iterator[io.StringIO]:
    """Some libraries print as they load, and set up logging for the whole process."""
    guard = logging.NullHandler()  # `basicConfig` does nothing if there is a handler
    logging.root.addHandler(guard)
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            yield printed
    finally:
        logging.root.removeHandler(guard)


@contextlib.contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except MaskGCTError:
        raise
    except Exception as error:  # of other people's code, which may raise anything
        raise MaskGCTError(f"{what}: {first_line(error)}") from error
