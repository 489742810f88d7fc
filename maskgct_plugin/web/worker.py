"""The one thread that uses the model. Requests for speech that wait together are one batch."""

import contextlib
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from maskgct_plugin.errors import MaskGCTError, collected_warnings
from maskgct_plugin.synthesis.narrator import Prepared
from maskgct_plugin.synthesis.tts import MaskGCT

MAX_WAITING = 32
_BATCH = 16


class BusyError(MaskGCTError):
    pass


@dataclass(frozen=True)
class Job:
    """Its future gives the result of `work` and its warnings; a `Prepared` is spoken first."""

    work: Callable[[], Any]
    future: "Future[tuple[Any, list[str]]]" = field(default_factory=Future)


class Worker:
    def __init__(self, tts: MaskGCT) -> None:
        self.tts = tts
        self._waiting: queue.Queue[Job] = queue.Queue(MAX_WAITING)
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[], Any]) -> "Future[tuple[Any, list[str]]]":
        try:
            self._waiting.put_nowait(job := Job(work))
        except queue.Full:
            raise BusyError(f"{MAX_WAITING} requests are waiting: try again soon") from None
        return job.future

    def _serve(self) -> None:
        while True:
            self._run_some()

    def _run_some(self) -> None:
        batch: list[tuple[Job, Prepared, list[str]]] = []
        with contextlib.suppress(queue.Empty):
            while len(batch) < _BATCH:
                job = self._waiting.get(block=not batch)
                if not job.future.set_running_or_notify_cancel():  # its client has gone
                    continue
                try:
                    with collected_warnings() as warnings:
                        result = job.work()
                except Exception as error:  # which is its caller's to report
                    job.future.set_exception(error)
                    continue
                if isinstance(result, Prepared):
                    batch.append((job, result, warnings))
                else:
                    job.future.set_result((result, warnings))
        self._speak(batch)

    def _speak(self, batch: list[tuple[Job, Prepared, list[str]]]) -> None:
        """If a batch fails, each is tried alone, so that only the one at fault hears of it."""
        try:
            speeches = self.tts.speak([prepared for _, prepared, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][0].future.set_exception(error)
            else:
                for entry in batch:
                    self._speak([entry])
            return
        for (job, _, warnings), speech in zip(batch, speeches, strict=True):
            job.future.set_result((speech, warnings))
