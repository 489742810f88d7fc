"""The page's voice, for all tabs: a new recording, or one of those that are kept."""

from collections.abc import Callable
from typing import Any

import gradio as gr
import numpy as np

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.web.actions import Actions, Clip, Outcome
from maskgct_plugin.web.fields import ClipField, Form, Values
from maskgct_plugin.web.jobs import AT_ONCE, Job
from maskgct_plugin.web.messages import message, message_box
from maskgct_plugin.web.terms import sentence

NEW = "A new recording"
_CONFIRM = "(name) => confirm(`Delete the voice ${name}? This cannot be undone.`) ? name : ''"
# A name from the browser may no longer be among the choices, which Gradio would refuse.
_UNCHECKED: Any = {**AT_ONCE, "preprocess": False}


class Library(ClipField):
    """Either a kept voice or the recording is on screen, and that one is used."""

    def __init__(self, actions: Actions, languages: list[str], new_job: Callable[..., Job]) -> None:
        self._voices = actions.voices
        self.picker = gr.Dropdown(self._choices(), value="", label="Voice", filterable=False)
        with gr.Column() as self._new:
            super().__init__("A recording of the voice, 3 to 10 s", languages=languages)
            self.name = gr.Textbox(
                "", label="Name", placeholder="To keep it for later", max_lines=1
            )
            keeping = new_job("Keep the voice", is_main=False)
        with gr.Column(visible=False) as self._kept:
            self._sample = gr.Audio(label="Its recording", interactive=False, buttons=[])
            self._about = message_box()
            delete = gr.Button("Delete the voice")
        self._message = keeping.message.unrender().render()  # below both
        self.components.append(self.picker)

        form: Form = {"clip": self, "name": self.name}
        keeping.connect(actions.keep, form, [self.picker, self.name, self.audio], self._pick)
        shown = [self._new, self._kept, self._sample, self._about]
        self.picker.change(self._open, self.picker, shown, **_UNCHECKED)
        self.picker.select(None, None, self._message, js="() => ''")
        self.picker.focus(lambda: gr.update(choices=self._choices()), None, self.picker, **AT_ONCE)
        delete.click(
            self._delete, self.picker, [self.picker, self._message], js=_CONFIRM, **_UNCHECKED
        )

    def read(self, values: Values) -> Clip | str:
        return values[self.picker] or super().read(values)

    def refresh_after(self, event: gr.events.Dependency) -> None:
        event.then(self._listing, self.picker, self.picker, **_UNCHECKED)

    def _choices(self) -> list[tuple[str, str]]:
        return [(NEW, ""), *((name, name) for name in self._voices.names())]

    def _listing(self, chosen: str) -> dict[str, Any]:
        is_kept = chosen in self._voices.names()
        return gr.update(choices=self._choices(), value=chosen if is_kept else "")

    def _pick(self, outcome: Outcome | None) -> Values:
        if not outcome:
            return {}
        return {self.picker: self._listing(outcome.text), self.name: "", self.audio: None}

    def _open(self, name: str) -> tuple[Any, ...]:
        sample, about = None, ""
        try:
            if name:
                voice = self._voices.load(name)
                pcm = (voice.recording.samples.clip(-1, 1) * 32_767).astype(np.int16)
                sample = voice.recording.rate, pcm
                about = message(voice.text, "plain")
        except MaskGCTError:
            about = message("This voice has been deleted, or its file is damaged.", "error")
        return gr.update(visible=not name), gr.update(visible=bool(name)), sample, about

    def _delete(self, name: str) -> Values:
        if not name:  # the answer was no
            return gr.skip()
        try:
            self._voices.delete(name)
        except MaskGCTError as error:
            return {self._message: message(sentence(str(error)), "error")}
        deleted = message(f"The voice {name} is deleted.", "done")
        return {self.picker: self._listing(""), self._message: deleted}
