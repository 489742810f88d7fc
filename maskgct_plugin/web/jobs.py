"""A button of the page that starts a job, with its Stop button and its message."""

import functools
import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from maskgct_plugin.checkpoints import hub
from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.synthesis.progress import Progress
from maskgct_plugin.web.actions import Outcome
from maskgct_plugin.web.fields import ClipField, Form, Values, components_of, read_form
from maskgct_plugin.web.messages import cue_report, message, message_box
from maskgct_plugin.web.terms import in_page_terms
from maskgct_plugin.web.worker import Answer, Worker

# For short events. Gradio may close its queue's stream just as a second event needs it.
AT_ONCE: Any = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}
# The second click may come after a short job's end, or land on Stop.
IGNORE_DOUBLE_CLICKS = """
addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest(".job button")) event.stopPropagation();
}, true);
"""
_MAIN: Any = "primary", "lg"
_MINOR: Any = "secondary", "md"
_POLL_SECONDS = 0.3
_FAILED = "The server could not do this. Reload the page, and try again."

Show = Callable[[Outcome | None], Values]  # with None while there is no result

_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)


class _DownloadNotices(logging.Handler):
    """A job that starts a download says so as its progress."""

    def emit(self, record: logging.LogRecord) -> None:
        if progress := _progress.get():
            progress(record.getMessage(), 0, 1)


hub.log.addHandler(_DownloadNotices())


class Job:
    """It takes its place in the page where it is made. `connect` then gives it its work."""

    def __init__(self, worker: Worker, scratch: Path, title: str, is_main: bool = True) -> None:
        self._worker = worker
        self._reword = functools.partial(in_page_terms, scratch=scratch)
        self._sessions: dict[Answer, str | None] = {}  # of the jobs that are under way
        variant, size = _MAIN if is_main else _MINOR
        with gr.Row(elem_classes="job"):
            self._start = gr.Button(title, variant=variant, size=size, scale=3)
            self._stop = gr.Button(
                "Stop", variant="stop", size=size, visible=False, scale=1, min_width=80
            )
        self.message = message_box()

    def connect(
        self, action: Callable[..., Outcome], form: Form, outputs: Sequence[Component], show: Show
    ) -> None:
        """`action` gets the form's values by name, and `show` gives those of `outputs`."""
        clips = {name: field for name, field in form.items() if isinstance(field, ClipField)}

        def run(values: Values, request: gr.Request) -> Iterator[Values]:
            arguments = read_form(form, values)
            for update in self._run(functools.partial(action, **arguments), show, request):
                heard = (field.show(arguments[name]) for name, field in clips.items())
                yield {key: value for part in (update, *heard) for key, value in part.items()}

        own = [self._start, self._stop, self.message, *outputs]
        failed = {**self._state(message(_FAILED, "error")), **show(None)}
        self._start.click(
            run,
            set(components_of(form)),
            [*own, *(field.heard for field in clips.values())],
            show_progress_on=self._start,  # which shows none; the message would be covered
            api_visibility="private",
            concurrency_limit=None,
        ).failure(None, None, list(failed), js=f"() => {json.dumps(list(failed.values()))}")
        self._stop.click(self.cancel, **AT_ONCE)

    def cancel(self, request: gr.Request) -> None:
        """End what this browser tab has started here."""
        for answer, session in list(self._sessions.items()):
            if session == request.session_hash:
                answer.cancel()

    def _run(
        self, task: Callable[[Progress], Outcome], show: Show, request: gr.Request
    ) -> Iterator[Values]:
        doing, began = "Waiting for other jobs", time.monotonic()

        def note(stage: str, done: int, total: int) -> None:
            nonlocal doing
            doing = f"{stage}: {done} of {total}" if total > 1 else stage

        def noting_downloads(progress: Progress) -> Outcome:
            _progress.set(note)
            return task(progress)

        def status() -> str:
            return message(f"{doing}… ({time.monotonic() - began:.0f} s)", "plain")

        try:
            answer = self._worker.run(noting_downloads, note)
            self._sessions[answer] = request.session_hash
            answer.add_done_callback(self._sessions.pop)
            yield {**self._state(status(), is_running=True), **show(None)}
            while not (answer.done() or wait([answer], _POLL_SECONDS).done):
                yield {self.message: status()}
            outcome, warnings = answer.result()
        except CancelledError:
            yield self._state(message("Stopped.", "plain"))
        except MaskGCTError as error:
            yield {**self._state(message(self._reword(str(error)), "error")), **show(None)}
        else:
            in_report = tuple(f"{result.place}:" for result in outcome.cues)
            others = (text for text in map(str, warnings) if not text.startswith(in_report))
            parts = [message(outcome.remark, "done")]
            parts += [message(self._reword(text), "warning") for text in others]
            parts.append(cue_report(outcome.cues, self._reword))
            yield {**self._state("".join(parts)), **show(outcome)}

    def _state(self, html: str, is_running: bool = False) -> Values:
        return {
            self._start: gr.update(interactive=not is_running),
            self._stop: gr.update(visible=is_running),
            self.message: html,
        }
