"""The page's voice, for all tabs: a new recording, or one of those that are kept."""

from collections.abc import Callable
from typing import Any

import gradio as gr
import numpy as np

from maskgct_plugin.errors import MaskGCTError
from maskgct_plugin.web.actions import Actions, Clip, Outcome
from maskgct_plugin.web.fields import UNSEEN, ClipField, Form, Values, shown_for
from maskgct_plugin.web.jobs import AT_ONCE, Job
from maskgct_plugin.web.messages import message, message_box
from maskgct_plugin.web.terms import sentence

NEW = "A new recording"
_CONFIRM = "(name) => confirm(`Delete the voice ${name}? This cannot be undone.`) ? name : ''"
_CLICK_ON_FOCUS = "addEventListener('focus', () => trigger('click'));"
# A name from the browser may no longer be among the choices, which Gradio would refuse.
_UNCHECKED: Any = {**AT_ONCE, "preprocess": False}


class Library(ClipField):
    """Either a kept voice or the recording is on screen, and that one is used."""

    def __init__(self, actions: Actions, languages: list[str], new_job: Callable[..., Job]) -> None:
        self._voices = actions.voices
        self.picker = gr.Radio(self._choices(), value="", label="Voice", elem_id="voices")
        with shown_for(self.picker, ""):
            super().__init__("A recording of the voice, 3 to 10 s", "What it says", languages)
            self.name = gr.Textbox(
                "", label="Name", placeholder="To keep it for later", max_lines=1
            )
            keeping = new_job("Keep the voice", is_main=False)
        with shown_for(self.picker, "", is_inverted=True):
            self._sample = gr.Audio(label="Its recording", interactive=False, buttons=[])
            self._about = message_box()
            delete = gr.Button("Delete the voice", size="md")
        self._message = keeping.message.unrender().render()  # below both
        self.components.append(self.picker)

        form: Form = {"clip": self, "name": self.name}
        keeping.connect(actions.keep, form, [self.picker, self.name, self.audio], self._pick)
        self.picker.change(self._open, self.picker, [self._sample, self._about], **_UNCHECKED)
        self.picker.input(None, None, self._message, js="() => ''")
        delete.click(
            self._delete, self.picker, [self.picker, self._message], js=_CONFIRM, **_UNCHECKED
        )

    def read(self, values: Values) -> Clip | str:
        return values[self.picker] or super().read(values)

    def refresh_after(self, event: gr.events.Dependency) -> None:
        """And whenever the user comes back, since other tabs and commands change the folder."""
        comeback = gr.HTML(js_on_load=_CLICK_ON_FOCUS, elem_classes=UNSEEN)
        for listen in (event.then, comeback.click):
            listen(self._refresh, self.picker, self.picker, **_UNCHECKED)

    def _choices(self) -> list[tuple[str, str]]:
        return [(NEW, ""), *((name, name) for name in self._voices.names())]

    def _listing(self, **changes: Any) -> dict[str, Any]:
        return gr.update(choices=self._choices(), **changes)

    def _refresh(self, chosen: str) -> dict[str, Any]:
        return self._listing() if chosen in ["", *self._voices.names()] else self._listing(value="")

    def _pick(self, outcome: Outcome | None) -> Values:
        if not outcome:
            return {}
        return {self.picker: self._listing(value=outcome.text), self.name: "", self.audio: None}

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
        return sample, about

    def _delete(self, name: str) -> Values:
        if not name:  # the answer was no
            return gr.skip()
        try:
            self._voices.delete(name)
        except MaskGCTError as error:
            return {self._message: message(sentence(str(error)), "error")}
        deleted = message(f"The voice {name} is deleted.", "done")
        return {self.picker: self._listing(value=""), self._message: deleted}
