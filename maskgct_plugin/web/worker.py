"""The model's time, shared out in turns, so that no request waits for another's end.

In one turn the API's requests each get their next piece, all as one batch. Those that have had
none yet go first, but not twice running while a listener has run out. A task of the page has
a thread of its own, and passes its turn on whenever it reports progress.
"""

import collections
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from maskgct_plugin.errors import MaskGCTError, MaskGCTWarning, collected_warnings
from maskgct_plugin.synthesis.progress import Progress
from maskgct_plugin.synthesis.request import PreparedRequest
from maskgct_plugin.synthesis.speech import Speech
from maskgct_plugin.tts import MaskGCT

MAX_WAITING = 32
MAX_TASKS = 4  # that take turns; more wait for one of them to end
_PIECES_A_TURN = {"cpu": 1, "mps": 1, "cuda": 16}  # or one for each request, if that is more

# The result and its warnings. Cancelling it frees its place at once, and ends the work at its next
# piece.
Answer = Future[tuple[Any, list[MaskGCTWarning]]]


class BusyError(MaskGCTError):
    pass


class StoppingError(MaskGCTError):
    def __init__(self) -> None:
        super().__init__("the server is stopping")


@dataclass(eq=False)
class _Speaking:
    answer: Answer
    prepare: Callable[[], PreparedRequest]
    deliver: Callable[[Speech], object]
    job: PreparedRequest | None = None
    done: int = 0  # pieces
    played_out: float = 0.0  # the time at which a listener would run out of audio


class Worker:
    def __init__(self, tts: MaskGCT) -> None:
        self.tts = tts
        self._turns, self._lock, self._is_stopping = _Turns(), threading.RLock(), False
        self._open: set[Answer] = set()
        self._speaking: list[_Speaking] = []
        self._speaker, self._tasks = ThreadPoolExecutor(1), ThreadPoolExecutor(MAX_TASKS)

    def speak(
        self, prepare: Callable[[], PreparedRequest], deliver: Callable[[Speech], object]
    ) -> Answer:
        """Each piece goes to `deliver` as soon as it is ready, and the answer has no result."""
        with self._lock:
            self._speaking.append(_Speaking(answer := self._admit(), prepare, deliver))
            self._speaker.submit(self._speak_all)
        return answer

    def run(self, task: Callable[[Progress], Any], progress: Progress) -> Answer:
        with self._lock:
            self._tasks.submit(self._run, task, progress, answer := self._admit())
        return answer

    def stop(self) -> None:
        """Every request is answered at once with a `StoppingError`."""
        with self._lock:
            self._is_stopping = True
            for answer in list(self._open):
                _settle(answer, StoppingError())

    def is_idle_within(self, seconds: float) -> bool:
        """After `stop`: whether the piece in hand ends in that time."""

        def take_turn() -> None:
            with self._turns.taken():
                pass

        return bool(wait([self._speaker.submit(take_turn)], seconds).done)

    def _admit(self) -> Answer:
        if self._is_stopping:
            raise StoppingError
        if len(self._open) >= MAX_WAITING:
            raise BusyError(f"{MAX_WAITING} requests are waiting: try again soon")
        self._open.add(answer := Answer())
        answer.add_done_callback(self._open.discard)
        return answer

    def _run(self, task: Callable[[Progress], Any], progress: Progress, answer: Answer) -> None:
        def pass_turn(doing: str, done: int, total: int) -> None:
            progress(doing, done, total)
            self._turns.pass_on()
            if answer.done():
                raise StoppingError

        try:
            with self._turns.taken(), collected_warnings() as warnings:
                pass_turn("Working", 0, 1)
                _settle(answer, (task(pass_turn), warnings))
        except Exception as error:  # which is its caller's to report
            _settle(answer, error)

    def _speak_all(self) -> None:
        were_new = False
        while True:
            with self._turns.taken():
                with self._lock:
                    self._speaking = [s for s in self._speaking if not s.answer.done()]
                    if not (requests := list(self._speaking)):
                        return
                new = [request for request in requests if not request.job]
                is_late = any(r.job and r.played_out < time.monotonic() for r in requests)
                if were_new := bool(new) and not (were_new and is_late):
                    self._advance(list(filter(self._prepare, new)), 1)
                else:
                    begun = [request for request in requests if request.job]
                    self._advance(begun, max(1, _PIECES_A_TURN[self.tts.device.type] // len(begun)))

    def _prepare(self, request: _Speaking) -> bool:
        try:
            request.job = request.prepare()
        except Exception as error:
            _settle(request.answer, error)
        return request.job is not None

    def _advance(self, requests: list[_Speaking], count: int) -> None:
        """If a batch fails, each is tried alone, so that only the one at fault hears of it."""
        parts = [
            (r, r.job, r.job.part(r.done, count)) for r in requests if r.job and not r.answer.done()
        ]
        try:
            pieces = self.tts.generate([part for *_, part in parts], lambda *_: None)
            for request, job, part in parts:
                for piece in itertools.islice(pieces, len(part.chunks)):
                    request.done += 1
                    request.played_out = max(request.played_out, time.monotonic()) + piece.seconds
                    request.deliver(piece)
                if request.done == len(job.chunks):
                    _settle(request.answer, (None, []))
        except Exception as error:
            if len(requests) == 1:
                _settle(requests[0].answer, error)
            else:
                for request in requests:
                    self._advance([request], count)


def _settle(answer: Answer, outcome: Any) -> None:
    with suppress(InvalidStateError):  # it was cancelled, or the server is stopping
        (answer.set_exception if isinstance(outcome, Exception) else answer.set_result)(outcome)


class _Turns:
    """A lock that is handed over in the order of asking, which Python's own is not."""

    def __init__(self) -> None:
        self._queue: collections.deque[int] = collections.deque()
        self._changed = threading.Condition()

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._wait()
        try:
            yield
        finally:
            self._leave()

    def pass_on(self) -> None:
        self._leave()
        self._wait()

    def _wait(self) -> None:
        with self._changed:
            self._queue.append(me := threading.get_ident())
            self._changed.wait_for(lambda: self._queue[0] == me)

    def _leave(self) -> None:
        with self._changed:
            self._queue.popleft()
            self._changed.notify_all()
